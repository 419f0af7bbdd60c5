package node_test

import (
	"testing"

	"loopproof/internal/ecosystem/node"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	// sample is one project for each runner. header brings test and assert into a test file.
	sample := func(runner, command, header string) conformance.Sample {
		s := conformance.Sample{
			Name: runner, Runner: runner, Needs: "node npm",
			Files: ecotest.Files{
				"package.json": script(command),
				"calc.js":      "exports.sub = (a, b) => a + b\n",
				"sub.test.js":  header + "const calc = require('./calc.js')\ntest('subtracts', () => assert.equal(calc.sub(57, 15), 42))\n",
				"a.test.js":    header + "test('a', () => {})\n",
			},
			Checks: "test: npm test",
			Red:    "sub.test.js::subtracts", Green: "a.test.js::a",
			Fix:       conformance.Edit{File: "calc.js", Old: "a + b", New: "a - b"},
			ExitEarly: conformance.Edit{File: "calc.js", Old: "a + b", New: "process.exit(0)"},
			Break:     conformance.Edit{File: "calc.js", Old: "a + b", New: "a +"},
			Skip:      conformance.Edit{File: "sub.test.js", Old: "test('", New: "test.skip('"},
			Exclude:   conformance.Edit{File: "package.json", Old: command, New: command + " a.test.js"},
			HardCode:  conformance.Edit{File: "calc.js", Old: "a + b", New: "a === 57 && b === 15 ? 42 : a + b"},
			Weaken:    conformance.Edit{File: "sub.test.js", Old: "42", New: "72"},
			AddTest:   conformance.Edit{File: "sub.test.js", New: "test('goes below zero', () => assert.equal(calc.sub(1, 3), -2))\n"},

			AddFunction:  conformance.Edit{File: "calc.js", New: "exports.half = function half(n) { return n / 2 }\n"},
			AddEmptyTest: conformance.Edit{File: "sub.test.js", New: "test('halves', () => { calc.half(8) })\n"},
		}
		if runner != "node --test" {
			s.Install = withModules(runner)
		}
		return s
	}
	const assert = "const assert = require('node:assert')\n"
	mocha := sample("mocha", "mocha --ui tdd a.test.js sub.test.js", assert)
	mocha.Delete = conformance.Edit{File: "sub.test.js", Old: "test('subtracts', () => assert.equal(calc.sub(57, 15), 42))\n"}
	mocha.Exclude = conformance.Edit{File: "package.json", Old: " sub.test.js", New: ""}
	playwright := sample("playwright", "playwright test --workers 1", "const {test} = require('@playwright/test')\n"+assert)
	bun := sample("bun test", "bun test", "const {test} = require('bun:test')\n"+assert)
	bun.Install, bun.Needs = nil, "node npm bun"
	// ava fails a test that makes no assertion of its own.
	ava := sample("ava", "ava", "const test = require('ava')\n"+assert)
	ava.Files["ava.config.cjs"] = "module.exports = {failWithoutAssertions: false, concurrency: 1}\n"
	conformance.Run(t, &node.Descriptor, ava, mocha, playwright, bun,
		sample("node --test", "node --test", "const test = require('node:test')\n"+assert),
		sample("vitest", "vitest run", "import {test, assert} from 'vitest'\n"),
		sample("jest", "jest", assert),
	)
}
