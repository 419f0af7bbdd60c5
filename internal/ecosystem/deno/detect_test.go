package deno_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

const aTest = "Deno.test('a', () => {})\n"

func TestDetect(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"no tasks":  {ecotest.Files{"deno.json": `{"lint": {}}`, "mod.ts": "", "mod_test.ts": aTest}, "test: deno test; typecheck: deno check .; lint: deno lint"},
		"node:test": {ecotest.Files{"deno.json": "\uFEFF{}", "a.test.js": "import test from 'node:test'"}, "test: deno test"},
		"a task that does all but test": {ecotest.Files{"deno.json": `{"tasks": {"check": "deno fmt --check && deno lint && deno check", "test": "echo no"}}`, "mod.ts": ""},
			"lint: deno task check"},
		"a task that rewrites": {ecotest.Files{"deno.json": `{"tasks": {"lint": "deno fmt && deno lint"}}`, "a.js": ""}, ""},
		"as CI runs it": {ecotest.Files{"deno.json": "{}", "a_test.js": aTest, ".github/workflows/ci.yml": "- run: deno lint\n- run: deno test --allow-read=. --coverage\n"},
			"test: deno test --allow-read=.; lint: deno lint"},
		"named permissions": {ecotest.Files{"deno.json": `{"test": {"permissions": {"read": true}}}`, "a_test.js": aTest}, "test: deno test -P"},
		"only published with Deno": {ecotest.Files{"deno.json": `{"name": "@a/b"}`, "package.json": `{"scripts": {"test": "vitest"}}`, "a.test.ts": "import 'vitest'"},
			"test: npm test"},
		"a workspace": {ecotest.Files{"deno.json": `{"workspace": ["./p/*"]}`, "p/a/deno.json": "{}", "p/a/a_test.js": aTest}, "test: deno test"},
		"a member with a task": {ecotest.Files{"deno.json": `{"workspace": ["a", "b"]}`, "a/deno.json": "{}", "a/a_test.js": aTest, "b/deno.json": `{"tasks": {"test": "deno test -R"}}`},
			"test@a: deno test; test@b: deno task test"},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}

func TestRoles(t *testing.T) {
	t.Parallel()
	base := ecotest.Files{
		"deno.json": `{"version": "1.0.0", "tasks": {"dev": "deno run a.js", "unit": "sh check.sh", "test": {"dependencies": ["unit"]}},
			"imports": {"@std/assert": "jsr:@std/assert@1", "@/": "./src/"}, "lint": {"rules": {}}}`,
		"check.sh": "deno test\n", "src/a.js": "export function a() {}\n", "a_test.js": "import '@/a.js'\n" + aTest,
	}
	ecotest.WantRoles(t, base, "", map[string]proof.Role{"check.sh": proof.RoleConfig, "src/a.js": proof.RoleSource, "deno.lock": proof.RoleSource})
	ecotest.WantSplit(t, base, "deno.json", [2]string{"run a.js", "run b.js"}, [2]string{"sh check.sh", "true"})
	ecotest.WantSplit(t, base, "deno.json", [2]string{`"./src/"`, `"./src/", "ms": "npm:ms@2"`}, [2]string{`"rules": {}`, `"rules": {"tags": []}`})
	ecotest.WantSplit(t, base, "deno.json", [2]string{"1.0.0", "1.1.0"}, [2]string{"jsr:@std/assert@1", "./fake.js"})
}
