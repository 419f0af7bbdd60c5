package python_test

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func TestInstalls(t *testing.T) {
	pip := ecotest.Files{"requirements.txt": "a==1\n"}
	venv := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{".venv/pyvenv.cfg": ""})
	for name, c := range map[string]struct {
		base, change  ecotest.Files
		project, want string
	}{
		"uv":                 {ecotest.Files{"uv.lock": "a"}, ecotest.Files{"uv.lock": "b"}, "", "UV_PROJECT_ENVIRONMENT=.venv uv sync --locked"},
		"requirements":       {pip, ecotest.Files{"requirements.txt": "a==2\n"}, venv, ".venv/bin/python -m pip install"},
		"comment":            {pip, ecotest.Files{"requirements.txt": "# why\na==1 # so\n"}, venv, ""},
		"shared environment": {pip, ecotest.Files{"requirements.txt": "a==2\n"}, "", "the project has no virtual environment"},
		"unlocked python":    {nil, ecotest.Files{"pyproject.toml": "[project]\ndependencies = [\"a\"]\n"}, venv, "no lockfile"},
	} {
		_, steps := all.Ecosystems.Installs(c.base, c.base.With(c.change), c.project)
		got := ""
		for _, step := range steps {
			got += cmp.Or(step.Command, step.Reason)
		}
		if len(steps) > 1 || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheBaseNeedsItsExactVersions(t *testing.T) {
	venv := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{".venv/pyvenv.cfg": ""})
	for requirement, want := range map[string]string{"a==1": ".venv/bin/python -m pip install", "a>=1": "nothing says which version"} {
		_, steps := all.Ecosystems.BaseInstalls(ecotest.Files{"requirements.txt": requirement}, ecotest.Files{"requirements.txt": "a>=2"}, venv)
		if len(steps) != 1 || !strings.HasPrefix(steps[0].Command+steps[0].Reason, want) {
			t.Errorf("%s: got %v, want %q", requirement, steps, want)
		}
	}
}

func TestRelocatedScriptStartsFromAPathWithASpace(t *testing.T) {
	testenv.Need(t, "sh", "python3")
	python, _ := exec.LookPath("python3")
	root := ecotest.OnDisk(t, filepath.Join(t.TempDir(), "Application Support"), ecotest.Files{
		".venv/bin/python3": fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", python),
		".venv/bin/tool":    "#!/home/p/.venv/bin/python3 -E\nimport sys\nprint(sys.argv[1], sys.flags.ignore_environment)\n",
	})
	if err := all.Ecosystems.Relocate("/home/p", root, []string{".venv/bin/tool"}, nil); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(filepath.Join(root, ".venv/bin/tool"), "a b").CombinedOutput(); string(out) != "a b 1\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
