package node

import (
	"fmt"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const optionTools = "node vitest jest tsc eslint prettier biome oxlint " + managerNames

var refusals = []ecosystem.Refusal{
	{Tools: optionTools, Form: match.Regexp(`^node: ` + ecosystem.UnknownOption)},
	{Tools: "pnpm", Missing: "$1", Form: match.Regexp(`ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL.*Command "(vitest|jest|tsc|eslint|prettier)" not found`)},
	{Tools: "pnpm", Missing: "packageManager", Form: match.Regexp(`^\W*(?:ERROR\W+(?:Refusing to run pnpm@|Failed to switch pnpm|This project is configured to use )|ERR_PNPM_BAD_PM_VERSION)`)},
	{Tools: "pnpm", Missing: "packageManager", Form: match.Regexp(`^\W*ERROR\W+Command failed with .*pnpm\S* add (?:pnpm|@pnpm/[\w-]+)@`)},
	{Tools: managerNames, Missing: "packageManager", Form: match.Regexp(`^(?:Usage Error: |\w*Error: )?(?:This project is configured to use \w+ because|Network access disabled by the environment|` +
		`Cannot find matching keyid|.* see https://github\.com/nodejs/corepack#troubleshooting)`)},
	{Tools: managerNames, Missing: "engines", Form: match.Regexp(`^\W*ERR_PNPM_UNSUPPORTED_ENGINE|^error \S+ The engine "\w+" is incompatible|^npm (?:error|ERR!) code EBAD(?:DEVENGINES|ENGINE)$|` +
		`^ERROR: This version of pnpm requires at least Node`)},
	{Tools: "yarn", Missing: "packageManager", Form: match.Regexp(`^error This project's package\.json defines "packageManager"`)},
	{Tools: "yarn", Missing: "$1", Form: match.Regexp(`^(?:error Command |Usage Error: Couldn't find a script named )"(vitest|jest|tsc|eslint|prettier)"`)},
	{Tools: "yarn", Missing: "node_modules", Form: match.Regexp(`^Usage Error: (?:Couldn't find the node_modules state file|The project in .* doesn't seem to have been installed)`)},
	{Tools: "npx npm", Missing: "node_modules", Form: match.Regexp(`^npm (?:error|ERR!) (?:npx canceled due to missing packages|could not determine executable to run|code (?:ENOTCACHED|E404|ENOTFOUND|EAI_AGAIN))`)},
	{Tools: "jest", Form: match.Regexp(`Unrecognized (?:option "([\w-]+)")`)},
	{Tools: "jest", Form: match.Regexp(`^\W*Unrecognized CLI Parameters:`)},
	{Tools: "tsc", Form: match.Regexp(`^error TS502[35]: Unknown compiler option '(.+?)'`)},
	{Tools: "eslint", Form: match.Regexp(`^Invalid option '(.+?)'`)},
	{Tools: managerNames, Form: match.Regexp(`^"?Error: no test specified"?$`)},
	{Tools: "npm", Form: match.Regexp(`^Unknown command: "(.+)"`)},
	{Tools: managerNames, Form: match.Regexp(`(?:Missing script: |^error Command |^error: Script not found |find a script named |EXEC_FIRST_FAIL.*Command )"?([^"\s]+)`)},
	{Tools: "npm", Form: match.Regexp(`^npm (?:error|ERR!) enoent Could not read package\.json`)},
}

func readable(c shell.Command) bool {
	return match.Words("tsc tsgo vue-tsc eslint biome oxlint prettier oxfmt").Has(c.Name())
}

// handsOn knows that the arguments after a script's name are the script's.
func handsOn(c shell.Command) int {
	if i := slices.IndexFunc(c[1:], shell.IsOperand); c.Name() == "node" && i >= 0 && !startsNodeTest(c) {
		return i + 1
	}
	return -1
}

func singleTest(tool string, _ proof.Check) string {
	switch {
	case tool == "vitest":
		return "npx vitest run FILE -t 'test name'"
	case tool == "jest":
		return "npx jest FILE -t 'test name'"
	case tool == "ava":
		return "npx ava FILE --match 'test name'"
	case nodeTest.Has(tool):
		return "node --test --test-name-pattern='test name' FILE"
	}
	return ""
}

func remedy(l *ecosystem.Launch, name string) string {
	switch name {
	case "vitest", "jest", "tsc", "eslint", "prettier", "biome", "oxlint", "mocha", "ava", "tsx", "vue-tsc", "next", "turbo", "nx":
		return installDependencies(l, name)
	case "node", "npm", "npx":
		return "Install Node.js, which includes npm, from https://nodejs.org."
	case "node_modules":
		return "Install the project's dependencies with its package manager, as in `npm install`."
	case "packageManager":
		return "Install the package manager that packageManager names in package.json, at that version."
	case "engines":
		return "Install the versions of Node.js and of the package manager that package.json asks for under engines or devEngines."
	case "pnpm", "yarn":
		return fmt.Sprintf("Install %s with `npm install -g %[1]s` or `corepack enable`.", name)
	case "bun":
		return "Install bun from https://bun.sh."
	}
	return ""
}

// likelyRemedy blames a package whose dependencies were never installed.
func likelyRemedy(l *ecosystem.Launch, name string) string {
	if l.Uses(managerNames) && !results.Exists(filepath.Join(packageFolder(l), "node_modules")) {
		return installDependencies(l, name)
	}
	return ""
}

func installDependencies(l *ecosystem.Launch, name string) string {
	manager := "npm"
	for _, other := range managerNames.List() {
		if l.Uses(match.Words(other)) {
			manager = other
		}
	}
	return fmt.Sprintf("Install the project's dependencies with `%s install`; they should include %s.", manager, name)
}
