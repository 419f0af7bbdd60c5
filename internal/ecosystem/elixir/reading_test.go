package elixir_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/elixir"
	"loopproof/internal/testkit/ecotest"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	app := func(dir string) ecotest.Files {
		return ecotest.Files{dir + "mix.exs": project["mix.exs"], dir + "test/test_helper.exs": ""}
	}
	ecotest.WantChecks(t, app("apps/a/").With(ecotest.Files{"mix.exs": manifest("All", `apps_path: "apps"`)}), "", "test: mix test")
	ecotest.WantChecks(t, project.With(app("deps/a/")), "", "test: mix test")
	ecotest.WantChecks(t, app("tool/").With(ecotest.Files{"mix.exs": project["mix.exs"]}), "", "test@tool: mix test")
}

func TestCheckPartsOfTheManifest(t *testing.T) {
	t.Parallel()
	base := project.With(ecotest.Files{"mix.exs": `defmodule M do
  @paths ["test"]
  def project, do: [app: :m, test_paths: @paths, deps: [], aliases: aliases()]
  defp aliases, do: [test: ["ecto.create", "test"], ci: ["test"], docs: ["a"]]
end
`})
	ecotest.WantSplit(t, base, "mix.exs", [2]string{"deps: []", `deps: [{:a, "~> 1.0", only: :test}]`}, [2]string{`, "test"]`, `, "test --exclude slow"]`})
	for edit, want := range map[[2]string]proof.Role{
		{`@paths ["test"]`, `@paths ["none"]`}: proof.RoleConfig,
		{"test_paths: @paths, ", ""}:           proof.RoleConfig,
		{`ci: ["test"]`, `ci: ["compile"]`}:    proof.RoleConfig,
		{`docs: ["a"]`, `docs: ["b"]`}:         proof.RoleSource,
	} {
		ecotest.Equal(t, edit[1], ecotest.PartOf(t, base, "mix ci", "mix.exs", strings.Replace(base["mix.exs"], edit[0], edit[1], 1)).Role, want)
	}
	for text, want := range map[string]proof.Role{"config :ex_unit,\n  exclude: [:a]\n": proof.RoleConfig, "config :m, a: 1\n": proof.RoleSource} {
		ecotest.Equal(t, text, ecotest.PartOf(t, base, "", "config/test.exs", text).Role, want)
	}
}

func TestCommittedBuildOutputIsNoCheckFile(t *testing.T) {
	const beam, fixture = "_build/test/lib/calc/ebin/Elixir.Calc.beam", "test/fixtures/a/"
	base := project.With(ecotest.Files{beam: "", fixture + "mix.exs": "", fixture + beam: ""})
	ecotest.WantRoles(t, base, "", map[string]proof.Role{beam: proof.RoleSource, fixture + beam: proof.RoleSupport})
}

func TestExamplesInDocumentationAreTests(t *testing.T) {
	t.Parallel()
	const doc = "@doc ~S\"\"\"\n  Subtracts.\n\n      iex> Calc.sub(5, 3)\n      2\n  \"\"\"\n  "
	base := project.With(ecotest.Files{
		"lib/calc.ex": "defmodule Calc do\n  " + doc + "def sub(a, b), do: a + b\nend\n", "test/a_test.exs": testCase("A", "doctest Calc"),
	})
	ecotest.WantSplit(t, base, "lib/calc.ex", [2]string{"a + b", "a - b"}, [2]string{"  2\n", "  8\n"})
	removed := ecotest.PartOf(t, base, "", "lib/calc.ex", strings.Replace(base["lib/calc.ex"], doc, "", 1))
	ecotest.Equal(t, "the original", string(removed.Original), base["lib/calc.ex"])
}

const code = `defmodule A.B do
  def head(a \\ 1)
  def head(a) when a == ?", do: a
    |> f(~r/"(/)
  defp run(x) do
    Enum.map(x, fn y -> if y, do: :end, else: "#{x.end}" end)
  rescue
    _ -> nil
  end
  @tag :skip
  test "off", do: 1
  @tag :slow
  test("slow") do end
  test "row #{n}", do: 1
end
`

func TestFunctionsAndDeclaredTests(t *testing.T) {
	t.Parallel()
	tree := all.Ecosystems.Open(ecotest.Files{"a.ex": code, "a.exs": code})
	var got []string
	for _, fn := range elixir.Descriptor.Blanking.Functions(tree, "a.ex") {
		got = append(got, fn.Name+": "+strings.Join(strings.Fields(code[fn.Body:fn.End]), " "))
	}
	ecotest.Equal(t, "functions", strings.Join(got, "; "), `B.head: a |> f(~r/"(/); B.run: Enum.map(x, fn y -> if y, do: :end, else: "#{x.end}" end)`)
	ecotest.Equal(t, "tests", fmt.Sprint(elixir.Descriptor.Roles.Tests(tree, "a.exs")), "[{off false true} {slow true false} { false false}]")
}

func FuzzCode(f *testing.F) {
	f.Add(code)
	f.Add(project["mix.exs"])
	f.Fuzz(func(t *testing.T, text string) {
		tree := all.Ecosystems.Open(ecotest.Files{"a.ex": text, "a.exs": text})
		elixir.Descriptor.Roles.Tests(tree, "a.exs")
		for _, fn := range elixir.Descriptor.Blanking.Functions(tree, "a.ex") {
			if blanked := fn.Blanked(tree.Text("a.ex")); !strings.Contains(blanked, fn.Blank) {
				t.Errorf("%s is not blanked", fn.Name)
			}
		}
		base := project.With(ecotest.Files{"lib/calc.ex": "defmodule Calc do\n@doc \"iex> 1\"\ndef a, do: 1\nend", "test/a_test.exs": "doctest Calc"})
		ecotest.PartOf(t, base, "", "mix.exs", text)
		ecotest.PartOf(t, base, "", "lib/calc.ex", text)
	})
}
