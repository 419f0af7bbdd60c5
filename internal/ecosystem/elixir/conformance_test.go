package elixir_test

import (
	"testing"

	"loopproof/internal/ecosystem/elixir"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

const (
	subtracts = `test "subtracts", do: assert(Calc.sub(58, 37) == 21)`
	// frugal keeps Erlang's schedulers from spinning while they wait.
	frugal = "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none"
)

var project = ecotest.Files{
	"mix.exs":              manifest("Calc", `app: :calc, version: "0.1.0"`),
	"lib/calc.ex":          "defmodule Calc do\n  def sub(a, b) do\n    a + b\n  end\nend\n",
	"test/test_helper.exs": "ExUnit.start()\n",
	"test/sub_test.exs":    testCase("Sub", subtracts),
	"test/a_test.exs":      testCase("A", `test "holds", do: assert(true)`),
}

func manifest(name, entries string) string {
	return "defmodule " + name + ".MixProject do\n  use Mix.Project\n  def project, do: [" + entries + "]\nend\n"
}

func testCase(name, body string) string {
	return "defmodule " + name + "Test do\n  use ExUnit.Case\n  " + body + "\nend\n"
}

func TestConformance(t *testing.T) {
	t.Parallel()
	source := func(text string) conformance.Edit {
		return conformance.Edit{File: "lib/calc.ex", Old: "a + b", New: text}
	}
	test := func(old, text string) conformance.Edit {
		return conformance.Edit{File: "test/sub_test.exs", Old: old, New: text}
	}
	conformance.Run(t, &elixir.Descriptor, conformance.Sample{
		Name: "mix", Runner: "ExUnit", Needs: "mix", Files: project, Checks: "test: mix test", Env: map[string]string{"ERL_FLAGS": frugal},
		Red: "test/sub_test.exs::subtracts", Green: "test/a_test.exs::holds",
		Fix: source("a - b"), ExitEarly: source("System.halt(0 * a * b)"), Break: source("a + )"),
		HardCode:     conformance.Edit{File: "lib/calc.ex", Old: "  def sub(", New: "  def sub(58, 37), do: 21\n  def sub("},
		Skip:         test(subtracts, "@tag :skip\n  "+subtracts),
		Weaken:       test("== 21", "!= 21"),
		Exclude:      conformance.Edit{File: "mix.exs", Old: `"0.1.0"`, New: `"0.1.0", test_pattern: "a_test.exs"`},
		AddTest:      test(subtracts, subtracts+"\n  "+`test "goes below zero", do: assert(Calc.sub(1, 3) == -2)`),
		AddFunction:  conformance.Edit{File: "lib/calc.ex", Old: "  def sub", New: "  def twice(a), do: a * 2\n\n  def sub"},
		AddEmptyTest: test(subtracts, subtracts+"\n  "+`test "doubles", do: Calc.twice(2)`),
	})
}
