package results

import (
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A refusal is the way in which some tools say that they will not run.
type refusal struct {
	// tools must be in the command; with none, any program will do.
	tools match.Words
	// The first group of form, if there is one, is an argument that the tool
	// must have been given.
	form *match.Pattern
	// exit is the status that goes with it, where the words are not enough.
	exit int
	// missing names what is not installed: "$1" for the argument. It is empty
	// when the arguments are at fault.
	missing string
}

func (r refusal) match(p *Probe, line string, exit int, report *proof.Report) *proof.Trouble {
	m := r.form.Groups(line)
	if m == nil || r.exit != 0 && exit != r.exit {
		return nil
	}
	switch tools := r.tools.List(); {
	case len(m) > 1 && !p.plan.passes(m[1], tools...):
		return nil
	case len(m) == 1 && len(tools) > 0 && !p.plan.uses(tools...) && !p.plan.names(tools[0]):
		return nil
	case len(m) == 1 && report != nil && len(report.Broken) > 0:
		return nil
	case r.missing == "":
		t := &proof.Trouble{Cause: proof.BadArguments, Remedy: "Correct the check's command, or the script that it runs."}
		if len(m) > 1 && r.exit == 0 {
			t.Undefined = p.undefined(m[1])
		}
		return t
	}
	return &proof.Trouble{Cause: proof.MissingTool, Remedy: p.remedy(strings.ReplaceAll(r.missing, "$1", m[len(m)-1]))}
}

const (
	managers = shell.Managers
	// knownTools are those whose options we trust not to be under test.
	knownTools = "go gofmt staticcheck golangci-lint cargo node vitest jest tsc eslint prettier biome oxlint ruff mypy pyright uv poetry make gmake just " + managers
)

var refusals = []refusal{
	{"", match.Regexp(`^\S*python[\d.]*(?:\.exe)?: No module named '?(pytest|mypy|ruff|pyright|tox|nox|flake8|black|pylint|coverage)'?$`), 0, "$1"},
	{"uv", match.Regexp("^error: Failed to spawn: `(.+)`"), 0, "$1"},
	{"poetry", match.Regexp(`^Command not found: (\S+)`), 0, "$1"},
	{"pnpm", match.Regexp(`ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL.*Command "(vitest|jest|tsc|eslint|prettier)" not found`), 0, "$1"},
	{"pnpm", match.Regexp(`^\W*(?:ERROR\W+(?:Refusing to run pnpm@|Failed to switch pnpm|This project is configured to use )|ERR_PNPM_BAD_PM_VERSION)`), 0, "packageManager"},
	{"pnpm", match.Regexp(`^\W*ERROR\W+Command failed with .*pnpm\S* add (?:pnpm|@pnpm/[\w-]+)@`), 0, "packageManager"},
	{managers, match.Regexp(`^(?:Usage Error: |\w*Error: )?(?:This project is configured to use \w+ because|Network access disabled by the environment|` +
		`Cannot find matching keyid|.* see https://github\.com/nodejs/corepack#troubleshooting)`), 0, "packageManager"},
	{managers, match.Regexp(`^\W*ERR_PNPM_UNSUPPORTED_ENGINE|^error \S+ The engine "\w+" is incompatible|^npm (?:error|ERR!) code EBAD(?:DEVENGINES|ENGINE)$|` +
		`^ERROR: This version of pnpm requires at least Node`), 0, "engines"},
	{"yarn", match.Regexp(`^error This project's package\.json defines "packageManager"`), 0, "packageManager"},
	{"yarn", match.Regexp(`^(?:error Command |Usage Error: Couldn't find a script named )"(vitest|jest|tsc|eslint|prettier)"`), 0, "$1"},
	{"yarn", match.Regexp(`^Usage Error: (?:Couldn't find the node_modules state file|The project in .* doesn't seem to have been installed)`), 0, "node_modules"},
	{"npx npm", match.Regexp(`^npm (?:error|ERR!) (?:npx canceled due to missing packages|could not determine executable to run|code (?:ENOTCACHED|E404|ENOTFOUND|EAI_AGAIN))`), 0, "node_modules"},
	{"cargo", match.Regexp("^error: no such (?:sub)?command: `(clippy|fmt|nextest|audit|deny|llvm-cov|tarpaulin|hack|insta|machete)`"), 0, "cargo-$1"},
	{"cargo", match.Regexp(`^error: 'cargo-(\w+)(?:\.exe)?' is not installed for the toolchain`), 0, "cargo-$1"},
	{"cargo", match.Regexp(`^error: (?:toolchain '.*' is not install|override toolchain '.*' is not installed|rustup could not choose a version|could not download file from .*channel-rust|custom toolchain '.*' .*is not installed)`), 0, "toolchain"},
	{"cargo", match.Regexp("^error: linker `.*` not found"), 0, "cc"},
	{"go", match.Regexp(`^go: (?:download go1\S+ for .*|go\.(?:mod|work) requires go >= .*|cannot find GOROOT.*)`), 0, "go"},
	{"go", match.Regexp(`^go: -race requires cgo`), 0, "cc"},
	{"go", match.Regexp(`^go: no such tool "(.+)"`), 0, "$1"},

	{"", match.Regexp(`^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?(?:[Ss]yntax error|unexpected EOF)`), 2, ""},
	{"make gmake just " + managers, match.Regexp(`^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?(?:[Ss]yntax error|unexpected EOF)`), 0, ""},
	{"", match.Regexp(`^(\S+): (?:line )?\d+: [Ss]yntax error`), 2, ""},
	{"go", match.Regexp(`^go (?:\w+ )?(\S+): unknown command`), 0, ""},
	{"go", match.Regexp(`^invalid (?:boolean )?value ".*" for (?:flag )?(-\S+):`), 0, ""},
	{"go", match.Regexp(`^(?:go: )?(?:cannot find main module|go\.mod file not found)`), 0, ""},
	{knownTools, match.Regexp(`^flag (?:provided but not defined|needs an argument): (\S+)`), 0, ""},
	{knownTools, match.Regexp("(?i)^(?:\\w*error:?|\\S+: error:|g?make:|node:) (?:unexpected argument|unrecognized (?:option|arguments|subcommand)|unknown (?:option|flag|command)|invalid option(?: --)?|bad option|no such (?:sub)?command):? ['`\"]?([\\w-]+)"), 0, ""},
	{"cargo", match.Regexp(`^error: (?:could not find .Cargo\.toml.|no (?:test|bin|example) target named|package ID specification .* did not match)`), 0, ""},
	{pytest, match.Regexp(`^(?:\S+: error: (?:unrecognized arguments|argument )|ERROR: (?:file or directory not found|Wrong expression passed to))`), 0, ""},
	{"jest", match.Regexp(`Unrecognized (?:option "([\w-]+)")`), 0, ""},
	{"jest", match.Regexp(`^\W*Unrecognized CLI Parameters:`), 0, ""},
	{"tsc", match.Regexp(`^error TS502[35]: Unknown compiler option '(.+?)'`), 0, ""},
	{"eslint", match.Regexp(`^Invalid option '(.+?)'`), 0, ""},
	{managers, match.Regexp(`^"?Error: no test specified"?$`), 0, ""},
	{"npm", match.Regexp(`^Unknown command: "(.+)"`), 0, ""},
	{managers, match.Regexp(`(?:Missing script: |^error Command |^error: Script not found |find a script named |EXEC_FIRST_FAIL.*Command )"?([^"\s]+)`), 0, ""},
	{"npm", match.Regexp(`^npm (?:error|ERR!) enoent Could not read package\.json`), 0, ""},
	{"make gmake", match.Regexp("^g?make(?:\\[\\d+\\])?: \\*\\*\\* No rule to make target ['`](.+)'\\.  Stop"), 0, ""},
	{"make gmake", match.Regexp(`^g?make(?:\[\d+\])?: \*\*\* No targets|^\S*[Mm]akefile:\d+: \*\*\* missing separator`), 0, ""},
	{"just", match.Regexp("^error: [Jj]ustfile does not contain recipes? `(.+?)`"), 0, ""},
	{"just", match.Regexp(`^error: [Nn]o justfile found`), 0, ""},
}
