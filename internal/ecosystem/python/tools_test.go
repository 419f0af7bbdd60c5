package python_test

import (
	"path/filepath"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func TestFindings(t *testing.T) {
	t.Parallel()
	py := ecotest.Files{"a.py": "#MOVE\nimport os\nx: int = ''\n"}
	for _, c := range []struct {
		needs, command string
		files          ecotest.Files
		want           string
	}{
		{"ruff", "ruff check --select F", py, "a.py F401"},
		{"ruff", "ruff check --select F --output-format concise", py, "a.py F401"},
		{"ruff", "ruff format --check", ecotest.Files{"a.py": "x  = 1\n"}, "a.py format"},
		{"mypy", "mypy a.py", py, "a.py assignment"},
		{"ruff pytest", "pytest -q; ruff check --select F", ecotest.Files{"a.py": py["a.py"], "test_a.py": "def test_a():\n    print('z.py:1:1: E1 printed')\n    assert False\n"}, "a.py F401"},
		{"ruff", "ruff check --select F; echo 'schema drift' | cat; false", py, "a.py F401, schema drift"},
	} {
		ecotest.WantFindings(t, c.needs, c.command, c.files, c.want)
	}
}

func TestMypyKeepsOnlyATruthfulCache(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mypy")
	root := t.TempDir()
	ecotest.Files{"a.py": "x: int = 11\n"}.Write(t, root)
	s := probe.Setup{Check: proof.Check{Command: "mypy -v a.py"}, Root: root, Project: root, Cache: t.TempDir()}
	ecotest.Equal(t, "first", ecotest.Observe(t, s).Outcome(), proof.Passed)
	ecotest.Contains(t, "second", ecotest.Observe(t, s).Output, "Metadata fresh for builtins")
	ecotest.Disguise(t, filepath.Join(root, "a.py"), "11", "''")
	ecotest.Equal(t, "disguised edit", ecotest.Observe(t, s).Outcome(), proof.Failed)
}

func TestTrouble(t *testing.T) {
	t.Parallel()
	const missing, bad = proof.MissingTool, proof.BadArguments
	for _, c := range []struct {
		needs, command string
		cause          proof.Cause
		says           string
	}{
		{"uv", "uv run --offline --no-project absent-tool", missing, "absent-tool"},
		{"ruff", "ruff check --bogus", bad, "--bogus"},
		{"mypy", "mypy --bogus", bad, "--bogus"},
	} {
		ecotest.WantTrouble(t, c.needs, c.command, nil, c.cause, c.says)
	}
}

func TestToolsThatFallShort(t *testing.T) {
	t.Parallel()
	unparsable := ecotest.Files{"b.py": "x = = 1\n"}
	ecotest.WantLints(t, "ruff mypy", ecotest.Files{"a.py": "import os\n", "docs/a.txt": ""}, []ecotest.Lint{
		{Name: "ruff at a syntax error", Command: "ruff check --select F", Files: unparsable, Unread: "b.py", Places: "a.py F401, b.py"},
		{Name: "ruff with no input", Command: "ruff check docs", Trouble: "found no file"},
		{Name: "ruff with a wrong path", Command: "ruff check src", Trouble: "found no file"},
		{Name: "ruff with bad settings", Command: "ruff check", Files: ecotest.Files{"ruff.toml": "bogus = 1"}, Trouble: "could not load its settings"},
		{Name: "mypy at a syntax error", Command: "mypy .", Files: unparsable, Stopped: "b.py"},
		{Name: "mypy with no input", Command: "mypy docs", Trouble: "found no file"},
		{Name: "mypy without its plug-in", Command: "mypy .", Files: ecotest.Files{"mypy.ini": "[mypy]\nplugins = absent\n"}, Trouble: "absent"},
		{Name: "mypy with bad settings", Command: "mypy .", Files: ecotest.Files{"mypy.ini": "strict = True\n"}, Trouble: "could not load its settings"},
	})
}
