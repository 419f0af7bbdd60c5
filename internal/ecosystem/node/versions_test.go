package node_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

// standIn is a package at a version, whose program is the script at entry.
func standIn(name, version, entry, script string) ecotest.Files {
	folder := "node_modules/" + name + "/"
	return ecotest.Files{
		folder + "package.json":     `{"version": "` + version + `"}`,
		folder + entry:              "#!/usr/bin/env node\n" + script,
		"node_modules/.bin/" + name: "-> ../" + name + "/" + entry,
	}
}

func TestOtherVersions(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	const (
		bin = "node_modules/.bin/"
		// jest29 writes results as that version does, with no word of which tests are meant to fail.
		jest29 = `const tests = ['a', "b's"].map(title => ({title, ancestorTitles: [], status: 'passed'}))
			require('fs').writeFileSync(process.argv.at(-1).split('=')[1], JSON.stringify({success: true, testResults: [{name: process.cwd() + '/a.test.js', assertionResults: tests}]}))`
	)
	ecotest.Play(t, "", nil, nil, []ecotest.Scenario{
		{Name: "a later vitest", Command: bin + "vitest", Files: standIn("vitest", "99.0.0", "vitest.mjs", ""), Outcome: proof.Passed, NoReport: true, Unread: "version 99.0.0 is newer"},
		{Name: "a later jest that fails", Command: bin + "jest", Files: standIn("jest", "99.0.0", "bin/jest.js", "process.exit(1)"), Outcome: proof.Failed, NoReport: true, Unread: "version 99.0.0"},
		{Name: "a known vitest that is silent", Command: bin + "vitest", Files: standIn("vitest", "4.0.0", "vitest.mjs", ""), Outcome: proof.Failed, Incomplete: "before it reported"},
		{Name: "another mocha", Command: bin + "mocha", Files: standIn("mocha", "99.0.0", "bin/mocha.js", ""), Outcome: proof.Passed, NoReport: true, Unread: "does not know this version"},
		{Name: "another ava", Command: bin + "ava", Files: standIn("ava", "99.0.0", "entrypoints/cli.js", ""), Outcome: proof.Passed, NoReport: true, Unread: "does not know this version"},
		{Name: "jest 29", Command: bin + "jest", Outcome: proof.Passed, Tests: "+a, ~b's",
			Files: standIn("jest", "29.7.0", "bin/jest.js", jest29).With(ecotest.Files{"a.test.js": `test('a', () => {}); test.failing('b\'s', () => { throw 1 })`})},
	})
}

func TestAva(t *testing.T) {
	t.Parallel()
	const header = "import test from 'ava';\n"
	ecotest.Play(t, "node_modules/.bin/ava --fail-fast", ecotest.Files{"package.json": "{}"}, withModules("ava"), []ecotest.Scenario{
		{Name: "statuses", Outcome: proof.Failed, Tests: "-a, +b, ~hidden, ~inverted, +only, ~todo", Broken: "c.test.mjs", Files: ecotest.Files{
			"a.test.mjs": header + "test.serial('a', t => t.is(1, 2)); test('b', t => t.pass()); test.failing('inverted', t => t.fail()); test.todo('todo')",
			"b.test.mjs": header + "test.only('only', t => t.pass()); test('hidden', t => t.fail())",
			"c.test.mjs": header + "test.before(() => { throw new Error('no database') }); test('never', t => t.pass())",
		}, More: func(t *testing.T, o ecotest.Observed) {
			ecotest.Contains(t, "excerpt", o.Test(t, "a.test.mjs::a").Output, "Difference")
			ecotest.Contains(t, "excerpt", o.Report.Broken[0].Output, "no database")
		}},
	})
}

func TestNoRunnerStopsUnseenAtAFailure(t *testing.T) {
	t.Parallel()
	const tests = "test('a', () => { throw new Error('old') }); test('b', () => {})"
	ecotest.Play(t, "node_modules/.bin/mocha --ui tdd a.test.js", nil, withModules("mocha"), []ecotest.Scenario{
		{Name: "mocha", Files: ecotest.Files{".mocharc.json": `{"bail": true}`, "a.test.js": "suite('s', () => {" + tests + "})"}, Outcome: proof.Failed, Tests: "-s > a, +s > b"},
		{Name: "mocha's hook for all tests", Files: ecotest.Files{"a.test.js": "teardown(() => { throw new Error('old') }); test('a', () => {}); test('b', () => {})"},
			Outcome: proof.Failed, Tests: "+a", Broken: "mocha", Incomplete: "1 of 2"},
	})
	ecotest.Play(t, "node_modules/.bin/playwright test -x", nil, withModules("playwright"), []ecotest.Scenario{
		{Name: "playwright", Outcome: proof.Failed, Tests: "-a, +b", Files: ecotest.Files{
			"playwright.config.js": "module.exports = {maxFailures: 1}", "a.test.js": "const {test} = require('@playwright/test')\n" + tests,
		}},
	})
	ecotest.Play(t, "bun test --bail", nil, nil, []ecotest.Scenario{
		{Name: "bun", Needs: "bun", Files: ecotest.Files{"a.test.js": tests}, Outcome: proof.Failed, Tests: "-a", Incomplete: "--bail"},
	})
}
