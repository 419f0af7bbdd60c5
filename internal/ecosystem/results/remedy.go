package results

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/shell"
)

var (
	nodeTools   = []string{"vitest", "jest", "tsc", "eslint", "prettier", "biome", "oxlint", "mocha", "tsx", "vue-tsc", "next", "turbo", "nx"}
	pythonTools = []string{"pytest", "ruff", "mypy", "pyright", "tox", "nox", "flake8", "black", "pylint", "coverage"}
)

// remedy says how to get the missing program.
func (p *Probe) remedy(name string) string {
	if strings.Contains(name, "/") || strings.HasSuffix(name, ".sh") {
		if !strings.Contains(name, "node_modules/") {
			return fmt.Sprintf("Make sure that %s exists and is executable, or correct the check's command.", name)
		}
		name = filepath.Base(name)
	}
	dir, _ := packageScripts(p.dir())
	if slices.Contains(nodeTools, name) || installHint(name) == "" && p.plan.uses(shell.Managers.List()...) && !exists(filepath.Join(dir, "node_modules")) {
		manager := "npm"
		for _, other := range []string{"pnpm", "yarn", "bun"} {
			if p.plan.uses(other) {
				manager = other
			}
		}
		return fmt.Sprintf("Install the project's dependencies with `%s install`; they should include %s.", manager, name)
	}
	if slices.Contains(pythonTools, name) {
		return fmt.Sprintf("Install %s in the project's environment with `python3 -m pip install %[1]s` or `uv add --dev %[1]s`, or activate the environment that has it.", name)
	}
	return cmp.Or(installHint(name), fmt.Sprintf("Install %s and put it on PATH, or correct the check's command.", name))
}

// installHint says how to get a program, or is empty.
func installHint(name string) string {
	switch name {
	case "go", "gofmt":
		return "Install Go from https://go.dev/dl, at the version that go.mod asks for or later."
	case "node", "npm", "npx":
		return "Install Node.js, which includes npm, from https://nodejs.org."
	case "cargo", "rustc":
		return "Install Rust with rustup, from https://rustup.rs."
	case "toolchain":
		return "Install that Rust toolchain with `rustup toolchain install`."
	case "cargo-clippy":
		return "Install clippy with `rustup component add clippy`."
	case "cargo-fmt":
		return "Install rustfmt with `rustup component add rustfmt`."
	case "cargo-nextest":
		return "Install nextest with `cargo install --locked cargo-nextest`."
	case "cc":
		return "Install a C compiler; for Go, also set CGO_ENABLED=1."
	case "node_modules":
		return "Install the project's dependencies with its package manager, as in `npm install`."
	case "packageManager":
		return "Install the package manager that packageManager names in package.json, at that version."
	case "engines":
		return "Install the versions of Node.js and of the package manager that package.json asks for under engines or devEngines."
	case "pnpm":
		return "Install pnpm with `npm install -g pnpm` or `corepack enable`."
	case "yarn":
		return "Install yarn with `npm install -g yarn` or `corepack enable`."
	case "bun":
		return "Install bun from https://bun.sh."
	case "python":
		return "Install Python, activate the project's environment, or write python3 in the command."
	case "python3":
		return "Install Python 3 from https://www.python.org/downloads."
	case "uv":
		return "Install uv with `pipx install uv`."
	case "poetry":
		return "Install Poetry with `pipx install poetry`."
	case "make":
		return "Install make with your system's package manager."
	case "just":
		return "Install just with your system's package manager, or `cargo install just`."
	case "staticcheck":
		return "Install it with `go install honnef.co/go/tools/cmd/staticcheck@latest`."
	case "gotestsum":
		return "Install it with `go install gotest.tools/gotestsum@latest`."
	case "golangci-lint":
		return "Install golangci-lint from https://golangci-lint.run."
	}
	return ""
}
