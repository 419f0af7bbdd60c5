package results

import (
	"strings"
	"sync"
)

var refusals = sync.OnceValue(func() []refusal {
	rule := func(tools, pattern string, exit int, missing string) refusal {
		return refusal{strings.Fields(tools), lazy(pattern), exit, missing}
	}
	const managers = "npm pnpm yarn bun"
	// These are the tools whose options we trust not to be under test.
	const known = "go gofmt staticcheck golangci-lint cargo node vitest jest tsc eslint prettier biome oxlint ruff mypy pyright uv poetry make gmake just " + managers
	return []refusal{
		rule("", `^\S*python[\d.]*(?:\.exe)?: No module named '?(pytest|mypy|ruff|pyright|tox|nox|flake8|black|pylint|coverage)'?$`, 0, "$1"),
		rule("uv", "^error: Failed to spawn: `(.+)`", 0, "$1"),
		rule("poetry", `^Command not found: (\S+)`, 0, "$1"),
		rule("pnpm", `ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL.*Command "(vitest|jest|tsc|eslint|prettier)" not found`, 0, "$1"),
		rule("pnpm", `^\W*(?:ERROR\W+(?:Refusing to run pnpm@|Failed to switch pnpm|This project is configured to use )|ERR_PNPM_BAD_PM_VERSION)`, 0, "packageManager"),
		rule("pnpm", `^\W*ERROR\W+Command failed with .*pnpm\S* add (?:pnpm|@pnpm/[\w-]+)@`, 0, "packageManager"),
		rule(managers, `^(?:Usage Error: |\w*Error: )?(?:This project is configured to use \w+ because|Network access disabled by the environment|`+
			`Cannot find matching keyid|.* see https://github\.com/nodejs/corepack#troubleshooting)`, 0, "packageManager"),
		rule(managers, `^\W*ERR_PNPM_UNSUPPORTED_ENGINE|^error \S+ The engine "\w+" is incompatible|^npm (?:error|ERR!) code EBAD(?:DEVENGINES|ENGINE)$|`+
			`^ERROR: This version of pnpm requires at least Node`, 0, "engines"),
		rule("yarn", `^error This project's package\.json defines "packageManager"`, 0, "packageManager"),
		rule("yarn", `^(?:error Command |Usage Error: Couldn't find a script named )"(vitest|jest|tsc|eslint|prettier)"`, 0, "$1"),
		rule("yarn", `^Usage Error: (?:Couldn't find the node_modules state file|The project in .* doesn't seem to have been installed)`, 0, "node_modules"),
		rule("npx npm", `^npm (?:error|ERR!) (?:npx canceled due to missing packages|could not determine executable to run|code (?:ENOTCACHED|E404|ENOTFOUND|EAI_AGAIN))`, 0, "node_modules"),
		rule("cargo", "^error: no such (?:sub)?command: `(clippy|fmt|nextest|audit|deny|llvm-cov|tarpaulin|hack|insta|machete)`", 0, "cargo-$1"),
		rule("cargo", `^error: 'cargo-(\w+)(?:\.exe)?' is not installed for the toolchain`, 0, "cargo-$1"),
		rule("cargo", `^error: (?:toolchain '.*' is not install|override toolchain '.*' is not installed|rustup could not choose a version|could not download file from .*channel-rust|custom toolchain '.*' .*is not installed)`, 0, "toolchain"),
		rule("cargo", "^error: linker `.*` not found", 0, "cc"),
		rule("go", `^go: (?:download go1\S+ for .*|go\.(?:mod|work) requires go >= .*|cannot find GOROOT.*)`, 0, "go"),
		rule("go", `^go: -race requires cgo`, 0, "cc"),
		rule("go", `^go: no such tool "(.+)"`, 0, "$1"),

		rule("", `^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?(?:[Ss]yntax error|unexpected EOF)`, 2, ""),
		rule("make gmake just "+managers, `^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?(?:[Ss]yntax error|unexpected EOF)`, 0, ""),
		rule("", `^(\S+): (?:line )?\d+: [Ss]yntax error`, 2, ""),
		rule("go", `^go (?:\w+ )?(\S+): unknown command`, 0, ""),
		rule("go", `^invalid (?:boolean )?value ".*" for (?:flag )?(-\S+):`, 0, ""),
		rule("go", `^(?:go: )?(?:cannot find main module|go\.mod file not found)`, 0, ""),
		rule(known, `^flag (?:provided but not defined|needs an argument): (\S+)`, 0, ""),
		rule(known, "(?i)^(?:\\w*error:?|\\S+: error:|g?make:|node:) (?:unexpected argument|unrecognized (?:option|arguments|subcommand)|unknown (?:option|flag|command)|invalid option(?: --)?|bad option|no such (?:sub)?command):? ['`\"]?([\\w-]+)", 0, ""),
		rule("cargo", `^error: (?:could not find .Cargo\.toml.|no (?:test|bin|example) target named|package ID specification .* did not match)`, 0, ""),
		rule(pytest, `^(?:\S+: error: (?:unrecognized arguments|argument )|ERROR: (?:file or directory not found|Wrong expression passed to))`, 0, ""),
		rule("jest", `Unrecognized (?:option "([\w-]+)")`, 0, ""),
		rule("jest", `^\W*Unrecognized CLI Parameters:`, 0, ""),
		rule("tsc", `^error TS502[35]: Unknown compiler option '(.+?)'`, 0, ""),
		rule("eslint", `^Invalid option '(.+?)'`, 0, ""),
		rule(managers, `^"?Error: no test specified"?$`, 0, ""),
		rule("npm", `^Unknown command: "(.+)"`, 0, ""),
		rule(managers, `(?:Missing script: |^error Command |^error: Script not found |find a script named |EXEC_FIRST_FAIL.*Command )"?([^"\s]+)`, 0, ""),
		rule("npm", `^npm (?:error|ERR!) enoent Could not read package\.json`, 0, ""),
		rule("make gmake", "^g?make(?:\\[\\d+\\])?: \\*\\*\\* No rule to make target ['`](.+)'\\.  Stop", 0, ""),
		rule("make gmake", `^g?make(?:\[\d+\])?: \*\*\* No targets|^\S*[Mm]akefile:\d+: \*\*\* missing separator`, 0, ""),
		rule("just", "^error: [Jj]ustfile does not contain recipes? `(.+?)`", 0, ""),
		rule("just", `^error: [Nn]o justfile found`, 0, ""),
	}
})

const (
	installGo   = "Install Go from https://go.dev/dl, at the version that go.mod asks for or later."
	installNode = "Install Node.js, which includes npm, from https://nodejs.org."
	installRust = "Install Rust with rustup, from https://rustup.rs."
)

var installHints = map[string]string{
	"go": installGo, "gofmt": installGo,
	"node": installNode, "npm": installNode, "npx": installNode,
	"cargo": installRust, "rustc": installRust,
	"toolchain":      "Install that Rust toolchain with `rustup toolchain install`.",
	"cargo-clippy":   "Install clippy with `rustup component add clippy`.",
	"cargo-fmt":      "Install rustfmt with `rustup component add rustfmt`.",
	"cargo-nextest":  "Install nextest with `cargo install --locked cargo-nextest`.",
	"cc":             "Install a C compiler; for Go, also set CGO_ENABLED=1.",
	"node_modules":   "Install the project's dependencies with its package manager, as in `npm install`.",
	"packageManager": "Install the package manager that packageManager names in package.json, at that version.",
	"engines":        "Install the versions of Node.js and of the package manager that package.json asks for under engines or devEngines.",
	"pnpm":           "Install pnpm with `npm install -g pnpm` or `corepack enable`.",
	"yarn":           "Install yarn with `npm install -g yarn` or `corepack enable`.",
	"bun":            "Install bun from https://bun.sh.",
	"python":         "Install Python, activate the project's environment, or write python3 in the command.",
	"python3":        "Install Python 3 from https://www.python.org/downloads.",
	"uv":             "Install uv with `pipx install uv`.",
	"poetry":         "Install Poetry with `pipx install poetry`.",
	"make":           "Install make with your system's package manager.",
	"just":           "Install just with your system's package manager, or `cargo install just`.",
	"staticcheck":    "Install it with `go install honnef.co/go/tools/cmd/staticcheck@latest`.",
	"gotestsum":      "Install it with `go install gotest.tools/gotestsum@latest`.",
	"golangci-lint":  "Install golangci-lint from https://golangci-lint.run.",
}
