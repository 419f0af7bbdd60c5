package recipes_test

import (
	"testing"

	"loopproof/internal/ecosystem/recipes"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	sample := func(runner, file string) conformance.Sample {
		const header = "const test = require('node:test'), assert = require('node:assert')\n"
		return conformance.Sample{
			Name: runner, Variant: true, Runner: "node --test", Needs: runner + " node",
			Files: ecotest.Files{
				file:          "test:\n\tnode --test\n",
				"calc.js":     "exports.sub = (a, b) => a + b\n",
				"sub.test.js": header + "const calc = require('./calc.js')\ntest('subtracts', () => assert.equal(calc.sub(57, 15), 42))\n",
				"a.test.js":   header + "test('a', () => {})\n",
			},
			Checks: "test: " + runner + " test",
			Red:    "sub.test.js::subtracts", Green: "a.test.js::a",
			Fix:       conformance.Edit{File: "calc.js", Old: "a + b", New: "a - b"},
			ExitEarly: conformance.Edit{File: "calc.js", Old: "a + b", New: "process.exit(0)"},
			Exclude:   conformance.Edit{File: file, Old: "--test", New: "--test a.test.js"},
		}
	}
	conformance.Run(t, &recipes.Descriptor, sample("make", "Makefile"), sample("just", "justfile"))
}
