package node_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestRolesInJavaScript(t *testing.T) {
	ecotest.WantRoles(t, ecotest.Files{
		"package.json": `{"main": "dist/index.js", "exports": {"require": "./src/calc.ts"}, "mocha": {"require": ["./boot.js"]},
			"scripts": {"pretest": "node scripts/check-env.js", "test": "run-s test:*", "test:unit": "vitest --config conf/unit.js", "start": "node scripts/serve.js"}}`,
		"conf/unit.js":    "export default {test: {setupFiles: ['../src/prepare.ts'], coverage: {exclude: ['../src/calc.ts']}}}",
		"tsconfig.json":   `{"extends": "./conf/strict.json", "compilerOptions": {"paths": {"~lib/*": ["./src/*"]}}}`,
		"src/index.ts":    "export * from './calc.js'\nimport './test-mode'\nimport '~lib/mock-server'",
		"src/calc.ts":     "export function add() {}",
		"src/orphan.ts":   "export function lone() {}",
		"src/prepare.ts":  "import './polyfill-fake'",
		"src/matchers.ts": "import {expect} from 'vitest'\nexport function close() {}",
		"src/calc.test.ts": "import {add} from './calc'\nimport {close} from './matchers'\nimport {lone} from './orphan'\n" +
			"import {cases} from '../rows'\nimport './mock-server'\ntest('add', () => {})",
		"src/odd.check.ts": "describe('odd', () => {})",
		"rows.js":          "export const cases = [[1, 2]]",
		"src/test-mode.ts": "", "src/mock-server.ts": "", "src/polyfill-fake.ts": "", "conf/strict.json": "{}", "boot.js": "",
		"scripts/check-env.js": "", "scripts/serve.js": "", "README.md": "",
	}, "", map[string]proof.Role{
		"src/index.ts": proof.RoleSource, "src/calc.ts": proof.RoleSource, "src/orphan.ts": proof.RoleSource, "src/test-mode.ts": proof.RoleSource, "src/mock-server.ts": proof.RoleSource,
		"scripts/serve.js": proof.RoleSource, "package.json": proof.RoleSource, "pnpm-lock.yaml": proof.RoleSource, "src/new.ts": proof.RoleSource, "README.md": proof.RoleProse,
		"src/calc.test.ts": proof.RoleTest, "src/odd.check.ts": proof.RoleTest, "src/new.spec.tsx": proof.RoleTest,
		"src/matchers.ts": proof.RoleSupport, "rows.js": proof.RoleUnknown, "src/polyfill-fake.ts": proof.RoleSupport, "src/setupTests.js": proof.RoleSupport, "test/helpers.js": proof.RoleSupport,
		"src/__snapshots__/calc.test.ts.snap": proof.RoleSupport, "src/__mocks__/calc.ts": proof.RoleSupport,
		"conf/unit.js": proof.RoleConfig, "src/prepare.ts": proof.RoleConfig, "boot.js": proof.RoleConfig, "conf/strict.json": proof.RoleConfig, "scripts/check-env.js": proof.RoleConfig,
		"vite.config.ts": proof.RoleConfig, "jest.config.cjs": proof.RoleConfig, "eslint.config.mjs": proof.RoleConfig, "tsconfig.json": proof.RoleConfig, ".npmrc": proof.RoleConfig,
		".env.test": proof.RoleConfig, "node_modules/vitest/dist/index.js": proof.RoleConfig,
	})
}

func TestRolesInAWorkspace(t *testing.T) {
	ecotest.WantRoles(t, monorepo.With(ecotest.Files{
		"packages/a/package.json":     `{"scripts": {"test": "vitest"}, "dependencies": {"core": "*"}, "devDependencies": {"@x/test-utils": "*"}}`,
		"packages/utils/package.json": `{"name": "@x/test-utils"}`, "packages/utils/index.js": "",
		"packages/core/package.json": `{"name": "core"}`, "packages/core/index.js": "",
	}), "", map[string]proof.Role{"packages/utils/index.js": proof.RoleSupport, "packages/core/index.js": proof.RoleSource, "pnpm-workspace.yaml": proof.RoleSource})
}

func TestMixedFiles(t *testing.T) {
	const manifest = "{\n  \"scripts\": {\n    \"start\": \"node .\",\n    \"unit\": \"jest\",\n    \"test\": \"npm run unit\"\n  },\n  \"dependencies\": {\"a\": \"1\"}\n}\n"
	for name, c := range map[string]struct {
		others         ecotest.Files
		path, text     string
		product, check [2]string
	}{
		"script":        {nil, "package.json", manifest, [2]string{`"a": "1"`, `"a": "2"`}, [2]string{`"jest"`, `"true"`}},
		"added pretest": {nil, "package.json", manifest, [2]string{"node .", "node app"}, [2]string{`unit"` + "\n", `unit",` + "\n" + `    "pretest": "rm *.test.js"` + "\n"}},
		"jest settings": {nil, "package.json", manifest, [2]string{`"a": "1"`, `"b": "1"`}, [2]string{"}\n}", "},\n  \"jest\": {\"testFailureExitCode\": 0}\n}"}},
		"workspaces": {
			ecotest.Files{"a/package.json": "{}"}, "package.json", `{"version": "1", "workspaces": ["a"]}`, [2]string{`"1"`, `"2"`}, [2]string{`["a"]`, `[]`},
		},
		"pnpm shell": {monorepo, "pnpm-workspace.yaml", "catalog:\n  a: 1\npackages: [packages/*]\n", [2]string{"a: 1", "a: 2"}, [2]string{"*]\n", "*]\nscriptShell: /bin/true\n"}},
		"in-source vitest": {
			nil, "src/a.js", "export const a = 0\nif (import.meta.vitest) {\n  it('}', () => { expect(a).toBe(1) })\n}\n", [2]string{"= 0", "= 2"}, [2]string{"toBe(1)", "toBe(2)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ecotest.WantSplit(t, c.others.With(ecotest.Files{c.path: c.text}), c.path, c.product, c.check)
		})
	}
}

func TestCheckFilesThatCannotBeSplit(t *testing.T) {
	npm := ecotest.Files{"package.json": scripts(`"test": "jest"`)}
	for name, c := range map[string]struct {
		base       ecotest.Files
		path, text string
	}{
		"removed manifest":   {npm, "package.json", ecotest.Removed},
		"malformed manifest": {npm, "package.json", "{"},
		"repeated member":    {npm, "package.json", `{"scripts": {"test": "jest"}, "scripts": {"test": "true"}}`},
	} {
		if part := ecotest.PartOf(t, c.base, "", c.path, c.text); part.Role != proof.RoleConfig {
			t.Errorf("%s: got %s", name, part.Role)
		}
	}
}
