package deno_test

import (
	"testing"

	"loopproof/internal/ecosystem/deno"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	source := func(text string) conformance.Edit { return conformance.Edit{File: "calc.js", Old: "a + b", New: text} }
	conformance.Run(t, &deno.Descriptor, conformance.Sample{
		Name: "deno task", Runner: "deno test", Needs: "deno", Env: map[string]string{"DENO_NO_UPDATE_CHECK": "1"},
		Files: ecotest.Files{
			"deno.jsonc":  "{\n  // The types are checked elsewhere.\n  \"tasks\": {\"test\": \"deno test --no-check\"}\n}\n",
			"calc.js":     "export const sub = (a, b) => a + b\n",
			"sub_test.js": "import assert from 'node:assert'\nimport * as calc from './calc.js'\nDeno.test('subtracts', () => assert.equal(calc.sub(57, 15), 42))\n",
			"a_test.js":   "Deno.test('a', () => {})\n",
		},
		Checks: "test: deno task test",
		Red:    "sub_test.js::subtracts", Green: "a_test.js::a",
		Fix: source("a - b"), Break: source("a + )"), HardCode: source("a === 57 && b === 15 ? 42 : a + b"),
		ExitEarly:    conformance.Edit{File: "calc.js", New: "Deno.exit(0)\n"},
		Skip:         conformance.Edit{File: "sub_test.js", Old: "test('", New: "test.ignore('"},
		Weaken:       conformance.Edit{File: "sub_test.js", Old: "42", New: "72"},
		Exclude:      conformance.Edit{File: "deno.jsonc", Old: `"}`, New: `"}, "test": {"exclude": ["sub_test.js"]}`},
		AddTest:      conformance.Edit{File: "sub_test.js", New: "Deno.test('goes below zero', () => assert.equal(calc.sub(1, 3), -2))\n"},
		AddFunction:  conformance.Edit{File: "calc.js", New: "export function half(n) { return n / 2 }\n"},
		AddEmptyTest: conformance.Edit{File: "sub_test.js", New: "Deno.test('halves', () => { calc.half(8) })\n"},
	})
}
