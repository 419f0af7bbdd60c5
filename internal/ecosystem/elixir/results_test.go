package elixir_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestResults(t *testing.T) {
	t.Parallel()
	umbrella := ecotest.Files{
		"mix.exs":                     manifest("All", `apps_path: "apps", aliases: [ci: ["test"]]`),
		"apps/a/mix.exs":              manifest("A", `app: :a, version: "0.1.0", build_path: "../../_build"`),
		"apps/a/lib/a.ex":             "defmodule A do\n  @doc \"\"\"\n  iex> A.one()\n  1\n  \"\"\"\n  def one, do: 1\nend\n",
		"apps/a/test/test_helper.exs": "ExUnit.start(exclude: [:slow])\n",
		"apps/a/test/a_test.exs":      testCase("A", "doctest A\n  @tag :slow\n  test \"slow\", do: flunk()\n  describe \"é\" do\n    test \"\\\"q\\\"\", do: :ok\n  end"),
		"apps/b/mix.exs":              manifest("B", `app: :b, version: "0.1.0", build_path: "../../_build"`),
		"apps/b/test/test_helper.exs": "ExUnit.start()\n",
		"apps/b/test/b_test.exs":      testCase("B", "setup_all do: raise(\"no\")\n  test \"never\", do: :ok"),
	}
	scenarios := []ecotest.Scenario{
		{
			Name: "an umbrella behind an alias", Command: "MIX_ENV=test mix ci", Files: umbrella,
			Outcome: proof.Failed, Tests: `+doctest A.one/0 (1), -never, +é "q"`, Broken: "BTest",
		},
		{
			Name: "the project's own formatters", Outcome: proof.Failed, Tests: "+holds, -subtracts", Prints: "2 tests, 1 failure",
			Files: project.With(ecotest.Files{"test/test_helper.exs": "ExUnit.start(formatters: [ExUnit.CLIFormatter])\n"}),
		},
		{
			Name: "a dependency that is not fetched", Outcome: proof.Errored, Cause: proof.MissingTool,
			Files: project.With(ecotest.Files{"mix.exs": manifest("Calc", `app: :calc, version: "0.1.0", deps: [{:a, git: "../a"}]`)}),
		},
		{
			Name: "an exit while compiling", Outcome: proof.Failed, Incomplete: "without a report",
			Files: project.With(ecotest.Files{"lib/calc.ex": "System.halt(0)\n"}),
		},
	}
	for i := range scenarios {
		scenarios[i].Needs, scenarios[i].Env = "mix", []string{"ERL_FLAGS=" + frugal}
	}
	ecotest.Play(t, "mix test", nil, nil, scenarios)
}
