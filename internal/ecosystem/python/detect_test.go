package python_test

import (
	"os"
	"path/filepath"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

const pyTest = "def test_a():\n    assert True\n"

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"pytest":     {ecotest.Files{"test_a.py": pyTest}, "test: PYTHONPATH=. pytest"},
		"src layout": {ecotest.Files{"src/a/__init__.py": "", "tests/test_a.py": pyTest, "setup.py": ""}, "test: PYTHONPATH=src pytest"},
		"mypy and ruff": {
			ecotest.Files{"pyproject.toml": "[tool.mypy]\nstrict = true\n[tool.ruff]\nline-length = 99\n", "a.py": ""},
			"typecheck: mypy .; lint: ruff check --no-fix .",
		},
		"pyright": {ecotest.Files{"pyrightconfig.json": "{}"}, "typecheck: pyright"},
		"uv": {
			ecotest.Files{"pyproject.toml": "[build-system]\nrequires = []\n", "uv.lock": `name = "pytest"`, "test_a.py": pyTest},
			"test: uv run --frozen pytest",
		},
		"poetry": {
			ecotest.Files{"pyproject.toml": "[build-system]\nrequires = []\n", "poetry.lock": `name = "pytest"`, "test_a.py": pyTest},
			"test: PYTHONPATH=.:$PYTHONPATH poetry run pytest",
		},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}

func TestDetectUsesTheVirtualEnvironment(t *testing.T) {
	project := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{".venv/pyvenv.cfg": "", ".venv/bin/pytest": ""})
	got := ecotest.Detected(t, ecotest.Files{"api/pyproject.toml": "[tool.ruff]\nfix = true\n", "api/test_a.py": pyTest}, project)
	if want := "test@api: ../.venv/bin/python -m pytest; lint@api: ruff check --no-fix ."; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnEnvironmentMayInheritPytest(t *testing.T) {
	project, system := t.TempDir(), t.TempDir()
	for _, dir := range []string{filepath.Join(project, ".venv"), filepath.Join(system, "lib/python3/dist-packages/pytest")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for inherits, want := range map[string]string{"true": ".venv/bin/python -m pytest", "false": "PYTHONPATH=. pytest"} {
		settings := "home = " + filepath.Join(system, "bin") + "\ninclude-system-site-packages = " + inherits + "\n"
		if err := os.WriteFile(filepath.Join(project, ".venv/pyvenv.cfg"), []byte(settings), 0o644); err != nil {
			t.Fatal(err)
		}
		if checks, err := all.Ecosystems.Detect(ecotest.Files{"test_a.py": pyTest}, project); err != nil || checks[0].Command != want {
			t.Errorf("got %+v, %v; want %s", checks, err, want)
		}
	}
}
