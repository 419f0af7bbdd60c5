package node_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/disk"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

// withModules links the node_modules that holds the tool on PATH.
func withModules(tool string) func(*testing.T, string) {
	return func(t *testing.T, root string) {
		t.Helper()
		testenv.Need(t, "node", "npm", tool)
		path, err := exec.LookPath(tool)
		ecotest.Must(t, err)
		above, _, found := strings.Cut(disk.Resolved(path), "/node_modules/")
		if !found {
			testenv.Skip(t, tool+" is not in a node_modules folder")
		}
		ecotest.Must(t, os.Mkdir(filepath.Join(root, "node_modules"), 0o755))
		for _, entry := range results.Children(filepath.Join(above, "node_modules")) {
			if name := filepath.Base(entry); name == ".bin" || !strings.HasPrefix(name, ".") {
				ecotest.Must(t, os.Symlink(entry, filepath.Join(root, "node_modules", name)))
			}
		}
	}
}

func script(test string) string {
	return `{"name":"p","license":"MIT","scripts":{"test":"` + test + `"}}`
}

func TestNode(t *testing.T) {
	t.Parallel()
	const header = "const {test, describe, before} = require('node:test');\n"
	second := func(body string) ecotest.Files { return ecotest.Files{"b.test.js": header + body} }
	red := second("test('b', () => { throw new Error('wrong sum') })")
	with := func(name, text string) ecotest.Files { return ecotest.Files{name: text} }
	ecotest.Play(t, "node --test", ecotest.Files{"a.test.js": header + "test('a', () => {})"}, func(t *testing.T, _ string) { testenv.Need(t, "node", "npm") }, []ecotest.Scenario{
		{Name: "nesting", Outcome: proof.Failed, Tests: "+a, +d > x, +d > x #2, ~d > y, -p, -p > c, ~s",
			Files: second(`describe('d', () => { test('x', () => {}); test('x', () => {}); test.todo('y', () => { throw 1 }) });
				test('p', async t => { await t.test('c', () => { throw new Error('wrong sum') }) }); test.skip('s')`),
			More: func(t *testing.T, o ecotest.Observed) {
				c := o.Test(t, "b.test.js::p > c")
				ecotest.Equal(t, "group and file", c.Group+" "+c.File, "b.test.js::p b.test.js")
				ecotest.Contains(t, "excerpt", c.Output, "wrong sum\n    at TestContext.<anonymous> (b.test.js:3")
				ecotest.Equal(t, "count", o.Report.Count(), proof.Count{Passed: 3, Failed: 1, Skipped: 2})
			}},
		{Name: "no tests", Command: "mkdir e && cd e && node --test", Outcome: proof.Failed},
		{Name: "empty file", Command: "node --test b.test.js", Files: with("b.test.js", ""), Outcome: proof.Failed},
		{Name: "plain script", Files: with("b.test.js", "require('assert').ok(true)"), Outcome: proof.Passed, Tests: "+(script), +a"},
		{Name: "exit on load", Files: second("process.exit(0)"), Outcome: proof.Failed, Tests: "+a", Incomplete: "b.test.js exited"},
		{Name: "exit in a test", Files: second("test('b', () => process.exit(0))"), Outcome: proof.Failed, Tests: "+a", Incomplete: "b.test.js exited"},
		{Name: "import error", Files: second("require('./nope')"), Outcome: proof.Failed, Tests: "+a", Broken: "b.test.js",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Report.Broken[0].Output, "Cannot find module")
			}},
		{Name: "only is ignored", Files: second("test.only('b', () => {}); test('c', () => { throw 1 })"), Env: []string{"NODE_OPTIONS=--test-only"}, Outcome: proof.Failed, Tests: "+a, +b, -c"},
		{Name: "own reporter", Command: "node --test --test-reporter=spec a.test.js && node b.test.js", Files: second("test('b', () => {})"), Outcome: proof.Passed, Tests: "+a, +b", Prints: "✔ a"},
		{Name: "inherited context", Env: []string{"NODE_TEST_CONTEXT=child-v8"}, Files: red, Outcome: proof.Failed, Tests: "+a, -b"},
		{Name: "watch", Command: "node --test --watch", Outcome: proof.Passed, Tests: "+a"},
		{Name: "own NODE_OPTIONS", Command: "npm test", Files: with("package.json", script("NODE_OPTIONS=--no-warnings node --test")), Outcome: proof.Passed, Tests: "+a"},
		{Name: "a test that runs node", Outcome: proof.Passed, Tests: "+a, +b", Files: ecotest.Files{
			"fixture.js": red["b.test.js"],
			"b.test.js":  header + "test('b', () => { require('child_process').spawnSync('node', ['fixture.js']) })"}},
		{Name: "pnpm", Needs: "pnpm", Command: "pnpm test", Files: with("package.json", script("node --test")), Outcome: proof.Passed, Tests: "+a"},
		{Name: "yarn", Needs: "yarn", Command: "yarn test", Files: with("package.json", script("node --test")), Outcome: proof.Passed, Tests: "+a"},
		{Name: "bun", Needs: "bun", Command: "bun run test", Files: with("package.json", script("node --test")), Outcome: proof.Passed, Tests: "+a"},
		{Name: "just", Needs: "just", Command: "just test", Files: with("justfile", "test:\n  node --test\n"), Outcome: proof.Passed, Tests: "+a"},
		{Name: "script shell", Command: "npm test", Files: ecotest.Files{"package.json": script("node --test"), ".npmrc": "script-shell=/bin/true\n"}, Outcome: proof.Failed, Incomplete: "no report came"},
		{Name: "script shell, unknown runner", Command: "npm test", Files: ecotest.Files{"package.json": script("tap"), ".npmrc": "script-shell=/bin/true\n"}, Outcome: proof.Failed, Incomplete: "not a shell"},
		{Name: "empty script", Command: "npm test", Files: with("package.json", script("")), Outcome: proof.Failed, Incomplete: "runs nothing"},
		{Name: "if present", Command: "npm run nope --if-present", Files: with("package.json", script("node --test")), Outcome: proof.Failed, Incomplete: "runs nothing"},
	})
}

func TestNodeFilterSelectsNothing(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	root := t.TempDir()
	ecotest.Files{"a.test.js": "require('node:test')('a', () => {})"}.Write(t, root)
	got := ecotest.Check(t, root, "node --test --test-name-pattern=none")
	ecotest.Equal(t, "exit", got.Exit, 0)
	ecotest.Equal(t, "outcome", got.Outcome(), proof.Failed)
}

func TestVitest(t *testing.T) {
	t.Parallel()
	t.Run("3", func(t *testing.T) { testVitest(t, "vitest-3", "node") })
	t.Run("4", func(t *testing.T) { testVitest(t, "vitest", "node") })
	t.Run("5", func(t *testing.T) { testVitest(t, "vitest-5", "node-22") })
}

func testVitest(t *testing.T, tool, node string) {
	t.Parallel()
	testenv.Need(t, node)
	program, err := exec.LookPath(node)
	ecotest.Must(t, err)
	search := "PATH=" + filepath.Dir(disk.Resolved(program)) + string(os.PathListSeparator) + os.Getenv("PATH")
	const header = "import {test, describe, expect} from 'vitest';\n"
	only := func(body string) ecotest.Files { return ecotest.Files{"a.test.js": header + body} }
	scenarios := []ecotest.Scenario{
		{Name: "statuses", Command: "npm test", Outcome: proof.Failed, Tests: "-d > b, +d > c, ~inverted, -snapshot, ~todo", Broken: "b.test.js", Prints: "Test Files",
			Files: ecotest.Files{"b.test.js": "import './nope.js'", "a.test.js": header + `describe('d', () => { test('b', () => expect(1).toBe(2)); test('c', () => {}) });
				test.fails('inverted', () => { throw 1 }); test.todo('todo'); test('snapshot', () => expect(1).toMatchSnapshot())`},
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Test(t, "a.test.js::d > b").Output, "expected 1 to be 2")
			}},
		{Name: "only", Files: only("test.only('a', () => {}); test('b', () => { throw 1 })"), Outcome: proof.Failed, Tests: "-a, ~b"},
		{Name: "no tests", Command: "node_modules/.bin/vitest run nothing --passWithNoTests", Outcome: proof.Failed},
		{Name: "filter", Command: "node_modules/.bin/vitest watch -t none --reporter dot", Outcome: proof.Failed, Tests: "~a"},
		{Name: "exit", Files: only("test('a', () => process.exit(0))"), Outcome: proof.Failed, Tests: "-a"},
		{Name: "unhandled rejection", Files: only("test('a', async () => { Promise.reject(new Error('late')); await new Promise(r => setTimeout(r, 20)) })"),
			Outcome: proof.Failed, Tests: "+a", Broken: "a.test.js"},
		{Name: "configured reporters", Command: "node_modules/.bin/vitest run && test -s out.xml", Outcome: proof.Passed, Tests: "+a",
			Files: ecotest.Files{"vitest.config.mjs": "export default {test: {reporters: ['default', ['junit', {outputFile: 'out.xml'}]]}}"},
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "written", strings.Join(o.Written, " "), "out.xml")
			}},
		{Name: "replaced", Command: "bin/vitest run", Files: ecotest.Files{"bin/vitest": "#!/usr/bin/env node\nconsole.log('Tests 1 passed')"}, Outcome: proof.Failed, Incomplete: "no report came"},
		{Name: "unknown option", Command: "node_modules/.bin/vitest run --bogus", Outcome: proof.Errored, Cause: proof.BadArguments},
	}
	for i := range scenarios {
		scenarios[i].Env = []string{search}
	}
	project := ecotest.Files{"package.json": script("vitest --watch --bail 1 && echo after"), "a.test.js": header + "test('a', () => {})"}
	ecotest.Play(t, "node_modules/.bin/vitest", project, withModules(tool), scenarios)
}

func TestJest(t *testing.T) {
	t.Parallel()
	only := func(body string) ecotest.Files { return ecotest.Files{"a.test.js": body} }
	ecotest.Play(t, "jest", ecotest.Files{"package.json": script("NODE_OPTIONS=--no-warnings jest --watchAll --bail"), "a.test.js": "test('a', () => {})"}, withModules("jest"), []ecotest.Scenario{
		{Name: "statuses", Command: "npm test -- -i", Outcome: proof.Failed, Tests: "-d > b, +d > c, ~inverted, -snapshot, ~todo", Broken: "b.test.js", Prints: "Test Suites:",
			Files: ecotest.Files{"b.test.js": "require('./nope')", "a.test.js": `describe('d', () => { test('b', () => expect(1).toBe(2)); test('c', () => {}) });
				test.failing('inverted', () => { throw 1 }); test.todo('todo'); test('snapshot', () => expect(1).toMatchSnapshot())`},
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Test(t, "a.test.js::d > b").Output, "Expected: 2")
				ecotest.Equal(t, "our file is named", strings.Contains(o.Output, results.HomeName), false)
			}},
		{Name: "only", Files: only("test.only('a', () => {}); test('b', () => { throw 1 })"), Outcome: proof.Passed, Tests: "+a, ~b"},
		{Name: "no tests", Command: "jest nothing --passWithNoTests", Outcome: proof.Failed},
		{Name: "filter, own JSON", Command: "jest -t none --json", Outcome: proof.Failed, Tests: "~a", Prints: `"numPendingTests":1`},
		{Name: "own file", Command: "jest --json --outputFile r.json && test -s r.json", Outcome: proof.Passed, Tests: "+a"},
		{Name: "exit", Files: only("test('a', () => process.exit(0))"), Outcome: proof.Failed, Incomplete: "before it reported"},
		{Name: "status hidden", Command: "jest --testFailureExitCode=0", Files: only("test('a', () => { throw 1 })"), Outcome: proof.Failed, Tests: "-a", Incomplete: "exited 0"},
		{Name: "unknown option", Command: "jest --bogus", Outcome: proof.Errored, Cause: proof.BadArguments},
	})
}
