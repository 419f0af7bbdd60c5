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
	needs := func(list string) ecotest.Files {
		return ecotest.Files{"pyproject.toml": "[project]\nname = 'my_own'\ndependencies = [" + list + "]\n"}
	}
	for name, c := range map[string]struct {
		base, change  ecotest.Files
		project, want string
	}{
		"uv":                 {ecotest.Files{"uv.lock": "a"}, ecotest.Files{"uv.lock": "b"}, "", "UV_PROJECT_ENVIRONMENT=.venv uv sync --locked"},
		"requirements":       {pip, ecotest.Files{"requirements.txt": "a==2\n"}, venv, ".venv/bin/python -m pip install"},
		"comment":            {pip, ecotest.Files{"requirements.txt": "# why\na==1 # so\n"}, venv, ""},
		"shared environment": {pip, ecotest.Files{"requirements.txt": "a==2\n"}, "", "the project has no virtual environment"},
		"no lockfile":        {needs(`"a", "b"`), needs(`"a[x]>=2,<3; os_name == 'posix'", "b"`), venv, ".venv/bin/python -m pip install --disable-pip-version-check 'a[x]>=2,<3;"},
		"an address":         {nil, needs(`"pytest @ file:///fake"`), venv, "there is no lockfile, and pytest @"},
		"a file":             {nil, needs(`"pytest-9-py3-none-any.whl"`), venv, "there is no lockfile, and pytest-9"},
		"an option":          {nil, needs(`"--target=/x"`), venv, "there is no lockfile, and --target"},
		"itself":             {nil, needs(`"My.Own[test]"`), venv, "there is no lockfile, and My.Own"},
		"a group":            {nil, ecotest.Files{"pyproject.toml": "[dependency-groups]\nall = [{include-group = 'dev'}]\n"}, venv, "there is no lockfile, and dev"},
		"own index":          {nil, ecotest.Files{"pyproject.toml": needs(`"a"`)["pyproject.toml"] + "[[tool.uv.index]]\nname = 'ours'\n"}, venv, "there is no lockfile, and the project has its own"},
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
