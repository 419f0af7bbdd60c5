package node_test

import (
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func scripts(members string) string { return `{"scripts": {` + members + `}}` }

const (
	jsTest   = "import {test} from 'vitest'\ntest('a', () => {})\n"
	nodeTest = "const test = require('node:test')\ntest('a', () => {})\n"
)

var monorepo = ecotest.Files{
	"pnpm-workspace.yaml":     "packages:\n  - packages/*\n",
	"packages/a/package.json": `{"name": "@x/a", "scripts": {"test": "vitest", "build": "node build.js"}}`, "packages/a/a.test.js": jsTest,
	"packages/b/package.json": `{"name": "@x/b", "scripts": {"test": "node --test"}}`, "packages/b/b.test.js": nodeTest,
}

func TestDetect(t *testing.T) {
	const (
		build   = "; build@packages/a: pnpm run build"
		members = "test@packages/a: pnpm test; test@packages/b: pnpm test" + build
	)
	vitest := ecotest.Files{"package.json": scripts(`"test": "vitest"`)}
	typescript := ecotest.Files{"package.json": `{"devDependencies": {"typescript": "5"}}`, "tsconfig.json": "{}", "src/a.ts": ""}
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"npm": {
			ecotest.Files{"package.json": scripts(`"test": "jest", "type-check": "tsc", "lint": "eslint ."`)},
			"test: npm test; typecheck: npm run type-check; lint: npm run lint",
		},
		"pnpm":               {vitest.With(ecotest.Files{"pnpm-lock.yaml": ""}), "test: pnpm test"},
		"yarn":               {vitest.With(ecotest.Files{"yarn.lock": ""}), "test: yarn test"},
		"bun":                {vitest.With(ecotest.Files{"bun.lockb": ""}), "test: bun run test"},
		"packageManager":     {ecotest.Files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}`, "package-lock.json": ""}, "test: yarn test"},
		"as Notepad saves":   {ecotest.Files{"package.json": "\uFEFF" + "{\r\n\"scripts\": {\"test\": \"jest\"}\r\n}"}, "test: npm test"},
		"placeholder":        {ecotest.Files{"package.json": scripts(`"test": "echo \"Error: no test specified\" && exit 1"`)}, ""},
		"empty script":       {ecotest.Files{"package.json": scripts(`"test": "", "lint": "true"`)}, ""},
		"tests, no script":   {ecotest.Files{"package.json": scripts(`"test": "exit 1"`), "a.test.js": nodeTest}, "test: node --test"},
		"tests, no manifest": {ecotest.Files{"test/a.js": nodeTest}, "test: node --test"},
		"vitest, no script":  {ecotest.Files{"package.json": `{"devDependencies": {"vitest": "4"}}`, "a.test.js": jsTest}, "test: npx --no-install vitest run"},
		"watching script":    {ecotest.Files{"package.json": scripts(`"test": "mocha --watch", "test:ci": "mocha"`)}, "test: npm run test:ci"},
		"only watching":      {ecotest.Files{"package.json": scripts(`"test": "jest --watchAll"`)}, "test: npm test"},
		"fixing linter":      {ecotest.Files{"package.json": scripts(`"lint": "eslint --fix .", "lint:check": "eslint ."`)}, "lint: npm run lint:check"},
		"check of types":     {ecotest.Files{"package.json": scripts(`"check": "svelte-kit sync && svelte-check"`)}, "typecheck: npm run check"},
		"maker of types":     {ecotest.Files{"package.json": scripts(`"types": "tsc a.js --allowJs --declaration --outDir ."`)}, ""},
		"check of all":       {ecotest.Files{"package.json": scripts(`"check": "tsc && npm run e2e"`)}, ""},
		"tsconfig":           {typescript, "typecheck: npx --no-install tsc --noEmit"},
		"tsconfig with vue":  {typescript.With(ecotest.Files{"src/A.vue": ""}), ""},
		"tsconfig of references": {
			typescript.With(ecotest.Files{"tsconfig.json": `{"files": [], /* app */ "references": [{"path": "./tsconfig.app.json"},]}`}),
			"typecheck: npx --no-install tsc --noEmit -p ./tsconfig.app.json",
		},
		"build":                     {ecotest.Files{"package.json": scripts(`"build": "tsc"`)}, "build: npm run build"},
		"build that deploys":        {ecotest.Files{"package.json": scripts(`"build": "tsc && npm run deploy", "deploy": "node up.js"`)}, ""},
		"build that watches":        {ecotest.Files{"package.json": scripts(`"build": "tsc --watch"`)}, ""},
		"build of an image":         {ecotest.Files{"package.json": scripts(`"build": "docker build ."`)}, ""},
		"root build that delegates": {monorepo.With(ecotest.Files{"package.json": scripts(`"build": "turbo run build"`)}), members},
		"nested package":            {ecotest.Files{"web/package.json": scripts(`"test": "jest"`), "web/yarn.lock": "", "web/a.test.js": ""}, "test@web: yarn test"},
		"js fixture":                {vitest.With(ecotest.Files{"test/fixtures/x/package.json": "{"}), "test: npm test"},
		"workspace":                 {monorepo, members},
		"recursive root":            {monorepo.With(ecotest.Files{"package.json": scripts(`"test": "pnpm -r test"`)}), members},
		"filtering root":            {monorepo.With(ecotest.Files{"package.json": scripts(`"test": "pnpm --filter './packages/*' run test"`)}), members},
		"turbo root":                {monorepo.With(ecotest.Files{"package.json": scripts(`"test": "turbo run test"`)}), members},
		"root that builds":          {monorepo.With(ecotest.Files{"package.json": scripts(`"test": "pnpm -r build && pnpm -r test"`)}), "test: pnpm test" + build},
		"root with its own":         {monorepo.With(vitest), "test: pnpm test; " + members},
		"member awaiting tests":     {monorepo.With(ecotest.Files{"packages/a/a.test.js": ecotest.Removed}), "test@packages/b: pnpm test" + build},
		"npm workspaces": {
			monorepo.With(ecotest.Files{"pnpm-workspace.yaml": ecotest.Removed, "package.json": `{"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces --if-present"}}`}),
			"test@packages/a: npm test; test@packages/b: npm test; build@packages/a: npm run build",
		},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}

func TestDetectNamesUTF16(t *testing.T) {
	if _, err := all.Ecosystems.Detect(ecotest.Files{"package.json": "\xff\xfe{\x00}\x00"}, ""); err == nil || !strings.Contains(err.Error(), "save it as UTF-8") {
		t.Errorf("got %v", err)
	}
}
