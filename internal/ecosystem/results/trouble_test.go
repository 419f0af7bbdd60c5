package results

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/testenv"
)

func TestTrouble(t *testing.T) {
	t.Parallel()
	project := files{
		"package.json":        `{"name":"p","license":"MIT","scripts":{"test":"echo \"Error: no test specified\" && exit 1","absent":"absent-tool run"}}`,
		"Makefile":            "direct:\n\tabsent-tool\nshell:\n\tcd . && absent-tool\nred:\n\t@cat words; false\n",
		"pinned/package.json": `{"packageManager":"yarn@4.0.0","scripts":{"test":"true"}}`,
		"old/package.json":    `{"name":"p","engines":{"node":"8","pnpm":"1"},"devEngines":{"runtime":{"name":"node","version":"8"}},"scripts":{"test":"true"}}`,
		"offline/pnpm":        "#!/bin/sh\necho ' ERROR  Command failed with exit code 1: pnpm add pnpm@9.1.0 --loglevel=error'; exit 1\n",
		"offline/yarn":        "#!/bin/sh\necho 'Error: Server answered with HTTP 404; for troubleshooting help, see https://github.com/nodejs/corepack#troubleshooting'; exit 1\n",
		"justfile":            "absent:\n  absent-tool\n",
		"cli.js":              `console.error("error: unknown option '--shout'"); process.exit(1)`,
		"inner.sh":            "#!/bin/sh\nabsent-tool\n",
		"words":               "sh: 1: pytest: not found\ngo tset: unknown command\n/usr/bin/python3: No module named pytest\nerror: unexpected argument '--x'\n",
	}
	const missing, bad = proof.MissingTool, proof.BadArguments
	for _, c := range []struct {
		needs, command string
		cause          proof.Cause
		says           string
	}{
		{"", "absent-tool --all", missing, "Install absent-tool"},
		{"", "absent-tool | cat", missing, "absent-tool"},
		{"", "env absent-tool", missing, "absent-tool"},
		{"", "PATH=/absent pnpm test", missing, "npm install -g pnpm"},
		{"", "./check.sh", missing, "./check.sh exists"},
		{"", "sh check.sh", missing, "check.sh"},
		{"", "./inner.sh", missing, "absent-tool"},
		{"bash", "bash check.sh", missing, "check.sh"},
		{"make", "make direct", missing, "absent-tool"},
		{"make", "make shell", missing, "absent-tool"},
		{"just", "just absent", missing, "absent-tool"},
		{"npm", "npm run absent", missing, "`npm install`"},
		{"pnpm", "pnpm run absent", missing, "`pnpm install`"},
		{"yarn", "yarn absent", missing, "`yarn install`"},
		{"bun", "bun run absent", missing, "`bun install`"},
		{"uv", "uv run --offline --no-project absent-tool", missing, "absent-tool"},
		{"yarn", "cd pinned && yarn run test", missing, "at that version"},
		{"pnpm", "cd pinned && pnpm run test", missing, "at that version"},
		{"", "offline/pnpm run test", missing, "at that version"},
		{"", "offline/yarn run test", missing, "at that version"},
		{"npm", "cd old && npm run test", missing, "under engines"},
		{"pnpm", "cd old && pnpm run test", missing, "under engines"},
		{"yarn", "cd old && yarn run test", missing, "under engines"},
		{"", "if true; then", bad, "yntax error"},
		{"make", "make nope", bad, "No rule"},
		{"just", "just nope", bad, "nope"},
		{"npm", "npm test", bad, "no test specified"},
		{"npm", "npm run nope", bad, "Missing script"},
		{"pnpm", "pnpm run nope", bad, "nope"},
		{"yarn", "yarn run nope", bad, "nope"},
		{"bun", "bun run nope", bad, "nope"},
		{"node", "node --test --bogus", bad, "--bogus"},
		{"ruff", "ruff check --bogus", bad, "--bogus"},
		{"mypy", "mypy --bogus", bad, "--bogus"},
		{"tsc", "tsc --bogus", bad, "--bogus"},
		{"eslint", "eslint --bogus", bad, "--bogus"},
		{"", "grep -q ok missing.txt", "", ""},
		{"", "test -f x", "", ""},
		{"", "exit 127", "", ""},
		{"", "absent-tool || false", "", ""},
		{"", "cat words; exit 1", "", ""},
		{"make", "make red", "", ""},
		{"node", "node cli.js --shout", "", ""},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(c.needs)...)
			root := t.TempDir()
			project.write(t, root)
			got := check(t, root, c.command)
			if c.cause == "" {
				equal(t, "outcome", got.Outcome(), failed)
			} else if got.Trouble == nil {
				t.Fatalf("no trouble in exit %d:\n%s", got.Exit, got.output)
			} else {
				equal(t, "cause", got.Trouble.Cause, c.cause)
				contains(t, "explanation", got.Trouble.Message+"\n"+got.Trouble.Remedy, c.says)
			}
		})
	}
}
