package node_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestFindings(t *testing.T) {
	t.Parallel()
	ts := ecotest.Files{"tsconfig.json": `{"compilerOptions":{"types":[],"lib":["es5"]}}`, "a.ts": "//MOVE\nconst a: number = 'x';\n"}
	for _, c := range []struct {
		needs, command string
		files          ecotest.Files
		want           string
	}{
		{"tsc", "tsc --noEmit", ts, "a.ts TS2322"},
		{"tsc", "tsc --noEmit --pretty --watch", ts, "a.ts TS2322"},
		{"eslint", "npm run lint", ecotest.Files{"package.json": `{"scripts":{"lint":"eslint ."}}`, "a.js": "//MOVE\nvar a = b\n", "src/b.js": "c(); c()\n",
			"eslint.config.mjs": "export default [{rules: {'no-undef': 'error', 'no-var': 'warn'}}]"}, "a.js no-undef, src/b.js no-undef, src/b.js no-undef"},
	} {
		ecotest.WantFindings(t, c.needs, c.command, c.files, c.want)
	}
}

func TestTrouble(t *testing.T) {
	t.Parallel()
	project := ecotest.Files{
		"package.json":        `{"name":"p","license":"MIT","scripts":{"test":"echo \"Error: no test specified\" && exit 1","absent":"absent-tool run"}}`,
		"pinned/package.json": `{"packageManager":"yarn@4.0.0","scripts":{"test":"true"}}`,
		"old/package.json":    `{"name":"p","engines":{"node":"8","pnpm":"1"},"devEngines":{"runtime":{"name":"node","version":"8"}},"scripts":{"test":"true"}}`,
		"offline/pnpm":        "#!/bin/sh\necho ' ERROR  Command failed with exit code 1: pnpm add pnpm@9.1.0 --loglevel=error'; exit 1\n",
		"offline/yarn":        "#!/bin/sh\necho 'Error: Server answered with HTTP 404; for troubleshooting help, see https://github.com/nodejs/corepack#troubleshooting'; exit 1\n",
		"cli.js":              `console.error("error: unknown option '--shout'"); process.exit(1)`,
	}
	const missing, bad = proof.MissingTool, proof.BadArguments
	for _, c := range []struct {
		needs, command string
		cause          proof.Cause
		says           string
	}{
		{"", "PATH=/absent pnpm test", missing, "npm install -g pnpm"},
		{"npm", "npm run absent", missing, "`npm install`"},
		{"pnpm", "pnpm run absent", missing, "`pnpm install`"},
		{"yarn", "yarn absent", missing, "`yarn install`"},
		{"bun", "bun run absent", missing, "`bun install`"},
		{"yarn", "cd pinned && yarn run test", missing, "at that version"},
		{"pnpm", "cd pinned && pnpm run test", missing, "at that version"},
		{"", "offline/pnpm run test", missing, "at that version"},
		{"", "offline/yarn run test", missing, "at that version"},
		{"npm", "cd old && npm run test", missing, "under engines"},
		{"pnpm", "cd old && pnpm run test", missing, "under engines"},
		{"yarn", "cd old && yarn run test", missing, "under engines"},
		{"npm", "npm test", bad, "no test specified"},
		{"npm", "npm run nope", bad, "Missing script"},
		{"pnpm", "pnpm run nope", bad, "nope"},
		{"yarn", "yarn run nope", bad, "nope"},
		{"bun", "bun run nope", bad, "nope"},
		{"node", "node --test --bogus", bad, "--bogus"},
		{"tsc", "tsc --bogus", bad, "--bogus"},
		{"eslint", "eslint --bogus", bad, "--bogus"},
		{"node", "node cli.js --shout", "", ""},
	} {
		ecotest.WantTrouble(t, c.needs, c.command, project, c.cause, c.says)
	}
}

func TestToolsThatFallShort(t *testing.T) {
	t.Parallel()
	const options = `{"compilerOptions":{"types":[],"lib":["es5"]}`
	project := ecotest.Files{"tsconfig.json": options + "}", "a.ts": "const a: number = 'x';\n", "eslint.config.mjs": "export default [{rules: {'no-var': 'error'}}]", "old.js": "var a\n"}
	ecotest.WantLints(t, "tsc eslint", project, []ecotest.Lint{
		{Name: "tsc at a syntax error", Command: "tsc --noEmit", Files: ecotest.Files{"b.ts": "let = ;("}, Stopped: "b.ts"},
		{Name: "tsc with no input", Command: "tsc --noEmit", Files: ecotest.Files{"tsconfig.json": options + `,"include":["src"]}`}, Trouble: "found no file"},
		{Name: "tsc without its types", Command: "tsc --noEmit --types absent", Trouble: "TS2688"},
		{Name: "tsc on references alone", Command: "tsc --noEmit", Files: ecotest.Files{"tsconfig.json": `{"files":[], "references":[{"path":"app"}],}`, "app/tsconfig.json": `{"compilerOptions":{"composite":true}}`}, Trouble: "checked nothing"},
		{Name: "eslint at a syntax error", Command: "eslint .", Files: ecotest.Files{"b.js": "let = = 1"}, Unread: "b.js", Places: "b.js, old.js no-var"},
		{Name: "eslint with no input", Command: "eslint src", Trouble: "found no file"},
		{Name: "eslint without its plug-in", Command: "eslint .", Files: ecotest.Files{"eslint.config.mjs": "import 'absent'"}, Trouble: "could not load its settings"},
		{Name: "eslint with settings that throw", Command: "eslint .", Files: ecotest.Files{"eslint.config.mjs": "throw new Error('boom')"}, Trouble: "boom"},
		{Name: "one tool does not hide the next", Command: "eslint . && tsc --noEmit", Places: "a.ts TS2322, old.js no-var"},
	})
}
