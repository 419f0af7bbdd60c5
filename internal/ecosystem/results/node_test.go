package results

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/testenv"
)

// withModules links the node_modules that holds the tool on PATH.
func withModules(tool string) func(*testing.T, string) {
	return func(t *testing.T, root string) {
		t.Helper()
		testenv.Need(t, "node", "npm", tool)
		path, err := exec.LookPath(tool)
		must(t, err)
		above, _, found := strings.Cut(resolved(path), "/node_modules/")
		if !found {
			testenv.Skip(t, tool+" is not in a node_modules folder")
		}
		must(t, os.Mkdir(filepath.Join(root, "node_modules"), 0o755))
		for _, entry := range children(filepath.Join(above, "node_modules")) {
			if name := filepath.Base(entry); name == ".bin" || !strings.HasPrefix(name, ".") {
				must(t, os.Symlink(entry, filepath.Join(root, "node_modules", name)))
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
	second := func(body string) files { return files{"b.test.js": header + body} }
	red := second("test('b', () => { throw new Error('wrong sum') })")
	with := func(name, text string) files { return files{name: text} }
	play(t, "node --test", files{"a.test.js": header + "test('a', () => {})"}, func(t *testing.T, _ string) { testenv.Need(t, "node", "npm") }, []scenario{
		{name: "nesting", outcome: failed, tests: "+a, +d > x, +d > x #2, ~d > y, -p, -p > c, ~s",
			files: second(`describe('d', () => { test('x', () => {}); test('x', () => {}); test.todo('y', () => { throw 1 }) });
				test('p', async t => { await t.test('c', () => { throw new Error('wrong sum') }) }); test.skip('s')`),
			more: func(t *testing.T, o observed) {
				c := o.test(t, "b.test.js::p > c")
				equal(t, "group and file", c.Group+" "+c.File, "b.test.js::p b.test.js")
				contains(t, "excerpt", c.Output, "wrong sum\n    at TestContext.<anonymous> (b.test.js:3")
				equal(t, "count", o.Report.Count(), proof.Count{Passed: 3, Failed: 1, Skipped: 2})
			}},
		{name: "no tests", command: "mkdir e && cd e && node --test", outcome: failed},
		{name: "empty file", command: "node --test b.test.js", files: with("b.test.js", ""), outcome: failed},
		{name: "plain script", files: with("b.test.js", "require('assert').ok(true)"), outcome: passed, tests: "+(script), +a"},
		{name: "exit on load", files: second("process.exit(0)"), outcome: failed, tests: "+a", incomplete: "b.test.js exited"},
		{name: "exit in a test", files: second("test('b', () => process.exit(0))"), outcome: failed, tests: "+a", incomplete: "b.test.js exited"},
		{name: "import error", files: second("require('./nope')"), outcome: failed, tests: "+a", broken: "b.test.js",
			more: func(t *testing.T, o observed) {
				contains(t, "excerpt", o.Report.Broken[0].Output, "Cannot find module")
			}},
		{name: "only is ignored", files: second("test.only('b', () => {}); test('c', () => { throw 1 })"), env: []string{"NODE_OPTIONS=--test-only"}, outcome: failed, tests: "+a, +b, -c"},
		{name: "own reporter", command: "node --test --test-reporter=spec a.test.js && node b.test.js", files: second("test('b', () => {})"), outcome: passed, tests: "+a, +b", prints: "✔ a"},
		{name: "inherited context", env: []string{"NODE_TEST_CONTEXT=child-v8"}, files: red, outcome: failed, tests: "+a, -b"},
		{name: "watch", command: "node --test --watch", outcome: passed, tests: "+a"},
		{name: "own NODE_OPTIONS", command: "npm test", files: with("package.json", script("NODE_OPTIONS=--no-warnings node --test")), outcome: passed, tests: "+a"},
		{name: "a test that runs node", outcome: passed, tests: "+a, +b", files: files{
			"fixture.js": red["b.test.js"],
			"b.test.js":  header + "test('b', () => { require('child_process').spawnSync('node', ['fixture.js']) })"}},
		{name: "pnpm", needs: "pnpm", command: "pnpm test", files: with("package.json", script("node --test")), outcome: passed, tests: "+a"},
		{name: "yarn", needs: "yarn", command: "yarn test", files: with("package.json", script("node --test")), outcome: passed, tests: "+a"},
		{name: "bun", needs: "bun", command: "bun run test", files: with("package.json", script("node --test")), outcome: passed, tests: "+a"},
		{name: "just", needs: "just", command: "just test", files: with("justfile", "test:\n  node --test\n"), outcome: passed, tests: "+a"},
		{name: "script shell", command: "npm test", files: files{"package.json": script("node --test"), ".npmrc": "script-shell=/bin/true\n"}, outcome: failed, incomplete: "no report came"},
		{name: "script shell, unknown runner", command: "npm test", files: files{"package.json": script("mocha"), ".npmrc": "script-shell=/bin/true\n"}, outcome: failed, incomplete: "not a shell"},
		{name: "empty script", command: "npm test", files: with("package.json", script("")), outcome: failed, incomplete: "runs nothing"},
		{name: "if present", command: "npm run nope --if-present", files: with("package.json", script("node --test")), outcome: failed, incomplete: "runs nothing"},
	})
}

func TestNodeFilterSelectsNothing(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	root := t.TempDir()
	files{"a.test.js": "require('node:test')('a', () => {})"}.write(t, root)
	got := check(t, root, "node --test --test-name-pattern=none")
	equal(t, "exit", got.Exit, 0)
	equal(t, "outcome", got.Outcome(), failed)
}

func TestVitest(t *testing.T) {
	t.Parallel()
	t.Run("4", func(t *testing.T) { testVitest(t, "vitest", "node") })
	t.Run("5", func(t *testing.T) { testVitest(t, "vitest-5", "node-22") })
}

func testVitest(t *testing.T, tool, node string) {
	t.Parallel()
	testenv.Need(t, node)
	program, err := exec.LookPath(node)
	must(t, err)
	search := "PATH=" + filepath.Dir(resolved(program)) + string(os.PathListSeparator) + os.Getenv("PATH")
	const header = "import {test, describe, expect} from 'vitest';\n"
	only := func(body string) files { return files{"a.test.js": header + body} }
	scenarios := []scenario{
		{name: "statuses", command: "npm test", outcome: failed, tests: "-d > b, +d > c, ~inverted, -snapshot, ~todo", broken: "b.test.js", prints: "Test Files",
			files: files{"b.test.js": "import './nope.js'", "a.test.js": header + `describe('d', () => { test('b', () => expect(1).toBe(2)); test('c', () => {}) });
				test.fails('inverted', () => { throw 1 }); test.todo('todo'); test('snapshot', () => expect(1).toMatchSnapshot())`},
			more: func(t *testing.T, o observed) {
				contains(t, "excerpt", o.test(t, "a.test.js::d > b").Output, "expected 1 to be 2")
			}},
		{name: "only", files: only("test.only('a', () => {}); test('b', () => { throw 1 })"), outcome: failed, tests: "-a, ~b"},
		{name: "no tests", command: "node_modules/.bin/vitest run nothing --passWithNoTests", outcome: failed},
		{name: "filter", command: "node_modules/.bin/vitest watch -t none --reporter dot", outcome: failed, tests: "~a"},
		{name: "exit", files: only("test('a', () => process.exit(0))"), outcome: failed, tests: "-a"},
		{name: "unhandled rejection", files: only("test('a', async () => { Promise.reject(new Error('late')); await new Promise(r => setTimeout(r, 20)) })"),
			outcome: failed, tests: "+a", broken: "a.test.js"},
		{name: "configured reporters", command: "node_modules/.bin/vitest run && test -s out.xml", outcome: passed, tests: "+a",
			files: files{"vitest.config.mjs": "export default {test: {reporters: ['default', ['junit', {outputFile: 'out.xml'}]]}}"},
			more:  func(t *testing.T, o observed) { equal(t, "written", strings.Join(o.written, " "), "out.xml") }},
		{name: "replaced", command: "bin/vitest run", files: files{"bin/vitest": "#!/usr/bin/env node\nconsole.log('Tests 1 passed')"}, outcome: failed, incomplete: "no report came"},
		{name: "unknown option", command: "node_modules/.bin/vitest run --bogus", outcome: errored, cause: proof.BadArguments},
	}
	for i := range scenarios {
		scenarios[i].env = []string{search}
	}
	project := files{"package.json": script("vitest --watch --bail 1 && echo after"), "a.test.js": header + "test('a', () => {})"}
	play(t, "node_modules/.bin/vitest", project, withModules(tool), scenarios)
}

func TestJest(t *testing.T) {
	t.Parallel()
	only := func(body string) files { return files{"a.test.js": body} }
	play(t, "jest", files{"package.json": script("NODE_OPTIONS=--no-warnings jest --watchAll --bail"), "a.test.js": "test('a', () => {})"}, withModules("jest"), []scenario{
		{name: "statuses", command: "npm test -- -i", outcome: failed, tests: "-d > b, +d > c, ~inverted, -snapshot, ~todo", broken: "b.test.js", prints: "Test Suites:",
			files: files{"b.test.js": "require('./nope')", "a.test.js": `describe('d', () => { test('b', () => expect(1).toBe(2)); test('c', () => {}) });
				test.failing('inverted', () => { throw 1 }); test.todo('todo'); test('snapshot', () => expect(1).toMatchSnapshot())`},
			more: func(t *testing.T, o observed) {
				contains(t, "excerpt", o.test(t, "a.test.js::d > b").Output, "Expected: 2")
				equal(t, "our file is named", strings.Contains(o.output, homeName), false)
			}},
		{name: "only", files: only("test.only('a', () => {}); test('b', () => { throw 1 })"), outcome: passed, tests: "+a, ~b"},
		{name: "no tests", command: "jest nothing --passWithNoTests", outcome: failed},
		{name: "filter, own JSON", command: "jest -t none --json", outcome: failed, tests: "~a", prints: `"numPendingTests":1`},
		{name: "own file", command: "jest --json --outputFile r.json && test -s r.json", outcome: passed, tests: "+a"},
		{name: "exit", files: only("test('a', () => process.exit(0))"), outcome: failed, incomplete: "before it reported"},
		{name: "status hidden", command: "jest --testFailureExitCode=0", files: only("test('a', () => { throw 1 })"), outcome: failed, tests: "-a", incomplete: "exited 0"},
		{name: "unknown option", command: "jest --bogus", outcome: errored, cause: proof.BadArguments},
	})
}
