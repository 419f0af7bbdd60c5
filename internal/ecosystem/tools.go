package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

func isPython(name string) bool {
	return strings.TrimRight(name, "0123456789.") == "python" || name == "py" || name == "pypy3"
}

// unwrap moves launchers out of the way of the command that does the work.
func unwrap(c call) call {
	for {
		n := launcherLength(c.args)
		if n == 0 || n >= len(c.args) {
			return c
		}
		head := c.args[:n]
		for _, dir := range head.Values("--directory") {
			c.dir = join(c.dir, dir)
		}
		c.launcher, c.args = append(slices.Clone(c.launcher), head...), c.args[n:]
	}
}

// launcherLength also takes "python -m" for a launcher, of the module.
func launcherLength(c shell.Command) int {
	if !isPython(c.Name()) {
		n, _ := c.Launcher()
		return n
	}
	for i := 1; i < len(c) && (strings.HasPrefix(c[i], "-") || c[i-1] == "-W" || c[i-1] == "-X"); i++ {
		if c[i] == "-m" {
			return i + 1
		}
	}
	return 0
}

// A tool is a program that we know to check code.
type tool struct {
	name string
	lang language
	kind proof.Kind
}

var tools = []struct {
	lang  language
	kind  proof.Kind
	names match.Words
}{
	{langGo, proof.KindTest, "go:test gotestsum ginkgo richgo"},
	{langGo, proof.KindTypecheck, "go:build"},
	{langGo, proof.KindLint, "go:vet go:fmt golangci-lint staticcheck revive gofmt gofumpt goimports errcheck govulncheck"},
	{langJS, proof.KindTest, "vitest jest mocha ava tap tape uvu jasmine karma node:--test bun:test deno:test playwright:test cypress:run react-scripts:test ng:test"},
	{langJS, proof.KindTypecheck, "tsc tsgo vue-tsc svelte-check flow deno:check astro:check"},
	{langJS, proof.KindLint, "eslint oxlint biome prettier stylelint xo standard deno:lint next:lint knip"},
	{langPython, proof.KindTest, "pytest py.test unittest doctest nose2 tox nox"},
	{langPython, proof.KindTypecheck, "mypy pyright basedpyright ty pyrefly"},
	{langPython, proof.KindLint, "ruff flake8 pylint pyflakes pycodestyle black isort bandit"},
	{langRust, proof.KindTest, "cargo:test cargo:t cargo:nextest"},
	{langRust, proof.KindTypecheck, "cargo:check cargo:build"},
	{langRust, proof.KindLint, "cargo:clippy cargo:fmt rustfmt"},
	{langShell, proof.KindLint, "shellcheck shfmt"},
	{langOther, proof.KindLint, "rubocop clang-tidy clang-format swiftlint ktlint"},
	{noLanguage, proof.KindLint, "markdownlint markdownlint-cli2 yamllint hadolint actionlint codespell"},
}

func toolOf(c call) (tool, bool) {
	name, _, _ := strings.Cut(c.name(), "@")
	withVerb := name
	if verbs := filter(c.args.Operands(toolValued), func(arg string) bool { return !strings.HasPrefix(arg, "+") }); len(verbs) > 0 {
		withVerb += ":" + verbs[0]
	}
	if (name == "node" || name == "tsx") && c.args.Has("--test") {
		withVerb = "node:--test"
	}
	for _, group := range tools {
		for _, key := range []string{withVerb, name} {
			if group.names.Has(key) {
				return tool{key, group.lang, group.kind}, true
			}
		}
	}
	return tool{}, false
}

const (
	toolValued = match.Words("-C --manifest-path --color")
	// These neither check nor run anything of the project's.
	inert = match.Words("echo printf true : set export exit pwd mkdir rm touch cp mv sleep dirname basename popd trap unset mktemp command which tee")
	// These judge what they are given, and run nothing.
	comparers = match.Words("test [ grep egrep fgrep rg diff cmp jq sha256sum shasum md5sum")
	// These only pass text along.
	textTools = match.Words("cat head tail sort uniq wc tr cut sed find ls read false")
)

// KindOf places a user's command. It is lint or typecheck only when the whole
// command plainly is one, since those are judged less strictly than tests.
func KindOf(command string) proof.Kind {
	s, _ := readShell(command, "", "")
	return kindOfCalls(s.calls)
}

func kindOfCalls(calls []call) proof.Kind {
	var kinds []proof.Kind
	for i, c := range calls {
		kind, known := kindOfCall(c)
		switch {
		case known && kind.Static():
			kinds = append(kinds, kind)
		case inert.Has(c.name()) || c.observed && c.args.Has("list", "ls-files"):
		case i > 0 && c.args.Has("-z") && calls[i-1].observed && len(kinds) > 0: // test -z "$(gofmt -l .)"
		default:
			return proof.KindTest
		}
	}
	switch {
	case len(kinds) == 0:
		return proof.KindTest
	case slices.Contains(kinds, proof.KindLint):
		return proof.KindLint
	}
	return proof.KindTypecheck
}

var (
	scriptRunners  = shell.Managers + " make just"
	typecheckNames = []string{"typecheck", "type-check", "check-types", "check:types", "test:types", "test:typecheck", "lint:types", "types:check", "tsc"}
)

func kindOfCall(c call) (proof.Kind, bool) {
	if t, ok := toolOf(c); ok {
		return t.kind, true
	}
	operands := c.args.Operands("-C --dir --prefix --cwd --filter -f")
	if len(operands) > 0 && operands[0] == "run" {
		operands = operands[1:]
	}
	switch {
	case !scriptRunners.Has(c.name()) || len(operands) == 0:
	case len(operands) > 1 && shell.DialectOf(c.args) != "":
	case slices.Contains(typecheckNames, operands[0]):
		return proof.KindTypecheck, true
	case operands[0] == "lint" || strings.HasPrefix(operands[0], "lint:"):
		return proof.KindLint, true
	case shell.Managers.Has(c.name()):
		t, ok := toolOf(call{args: operands})
		return t.kind, ok
	}
	return "", false
}

// SingleTest is an example of a command that runs one test of the check's, in
// the check's folder. It is empty when the runner is unknown.
func SingleTest(c proof.Check, files Files) string {
	for _, run := range follow(newTree(files), c).calls {
		switch used, _ := toolOf(run); used.name {
		case "go:test":
			return "go test ./... -run '^TestName$'"
		case "vitest":
			return "npx vitest run FILE -t 'test name'"
		case "jest":
			return "npx jest FILE -t 'test name'"
		case "node:--test":
			return "node --test --test-name-pattern='test name' FILE"
		case "cargo:test":
			return "cargo test test_name"
		case "pytest":
			if mentions(c.Command, "pytest") && !containsAny(c.Command, "&", "|", ";") {
				return c.Command + " FILE::test_name"
			}
		}
	}
	return ""
}
