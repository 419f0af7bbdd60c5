package ecosystem

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/testkit/testenv"
)

func TestInstalls(t *testing.T) {
	needs := func(spec string) string { return `{"dependencies": {` + spec + `}}` }
	npm := memory{"package.json": needs(`"a": "1"`), "package-lock.json": `{"version": "1", "packages": {"": {"version": "1"}}}`}
	bare := npm.with(memory{"package-lock.json": removed})
	local := memory{"package.json": needs(`"a": "file:lib"`), "lib/a.js": ""}
	pip := memory{"requirements.txt": "a==1\n"}
	venv := onDisk(t, t.TempDir(), memory{".venv/pyvenv.cfg": ""})
	for name, c := range map[string]struct {
		base, change  memory
		project, want string
	}{
		"source only":          {npm, memory{"a.js": ""}, "", ""},
		"own version":          {npm, memory{"package-lock.json": `{"version": "2", "packages": {"": {"version": "2"}}}`}, "", ""},
		"first lockfile":       {bare, npm, "", ""},
		"new dependency":       {npm, memory{"package.json": needs(`"a": "1", "b": "1"`)}, "", "npm ci"},
		"lockfile only":        {npm, memory{"package-lock.json": `{"packages": {"b": {}}}`}, "", "npm ci"},
		"newer runner":         {npm, memory{"package.json": needs(`"vitest": "^4"`)}, "", "npm ci"},
		"replaced runner":      {npm, memory{"package.json": needs(`"vitest": "file:fake"`)}, "", "it replaces a test tool: vitest"},
		"overridden matchers":  {npm, memory{"package.json": `{"overrides": {"@vitest/expect": "npm:other@1"}}`}, "", "it replaces a test tool"},
		"new install script":   {npm, memory{"package.json": scripts(`"postinstall": "node patch.js"`)}, "", "it also changes the scripts"},
		"no lockfile":          {bare, memory{"package.json": needs(`"a": "2"`)}, "", "package.json asks for a 2"},
		"no lockfile, removal": {bare, memory{"package.json": "{}"}, "", ""},
		"member": {
			monorepo.with(memory{"package.json": "{}", "pnpm-lock.yaml": ""}), memory{"packages/a/package.json": needs(`"b": "1"`)}, "", "pnpm install --frozen-lockfile",
		},
		"copied folder":      {local.with(memory{"yarn.lock": ""}), memory{"lib/a.js": "1"}, "", "yarn install --frozen-lockfile"},
		"linked folder":      {local.with(memory{"package-lock.json": "{}"}), memory{"lib/a.js": "1"}, "", ""},
		"modern yarn":        {memory{"package.json": "{}", "yarn.lock": "__metadata"}, memory{"yarn.lock": "__metadata:"}, "", "yarn install --immutable"},
		"uv":                 {memory{"uv.lock": "a"}, memory{"uv.lock": "b"}, "", "UV_PROJECT_ENVIRONMENT=.venv uv sync --locked"},
		"requirements":       {pip, memory{"requirements.txt": "a==2\n"}, venv, ".venv/bin/python -m pip install"},
		"comment":            {pip, memory{"requirements.txt": "# why\na==1 # so\n"}, venv, ""},
		"shared environment": {pip, memory{"requirements.txt": "a==2\n"}, "", "the project has no virtual environment"},
		"unlocked python":    {nil, memory{"pyproject.toml": "[project]\ndependencies = [\"a\"]\n"}, venv, "no lockfile"},
	} {
		_, steps := Installs(c.base, c.base.with(c.change), c.project)
		got := ""
		for _, step := range steps {
			got += cmp.Or(step.Command, step.Reason)
		}
		if len(steps) > 1 || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestInstallsKeyFollowsTheDependencies(t *testing.T) {
	base := memory{"package.json": "{}", "yarn.lock": ""}
	key := func(change memory) string {
		key, _ := Installs(base, base.with(change), "")
		return key
	}
	if a := key(memory{"yarn.lock": "a"}); a != key(memory{"yarn.lock": "a", "a.js": ""}) || a == key(memory{"yarn.lock": "b"}) {
		t.Error("the key must change with the lockfile, and with nothing else")
	}
}

func TestOutside(t *testing.T) {
	got := Outside(memory{
		"go.mod":           "module m\nreplace a => ../a\nreplace b => ./b\nreplace c => /abs/c\n",
		"web/package.json": `{"dependencies": {"x": "file:../../js", "y": "link:../inside", "z": "file:../../js/sub"}}`,
		"Cargo.toml":       "[dependencies]\nr = { path = \"../../rust\" }\n",
		"pyproject.toml":   "[tool.uv.sources]\np = { path = \"../py\" }\n",
		"requirements.txt": "-e ../pip[test]\n# ../comment\n",
	})
	if want := []string{"../../rust", "../a", "../js", "../pip", "../py"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRelocate(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the paths and links are POSIX ones")
	}
	top, _ := filepath.EvalSymlinks(t.TempDir())
	project, root := filepath.Join(top, "p"), filepath.Join(top, "state", "deep", "p")
	onDisk(t, top, memory{"p/lib/a.js": "", "common/a.js": "", "global/lib": "-> " + project + "/lib"})
	const site = ".venv/lib/python3.12/site-packages/"
	cases := map[string][2]string{
		site + "a.pth":                    {"@P/src\n@P2/src\n/x@P\n", "@C/src\n@P2/src\n/x@P\n"},
		site + "__editable___a_finder.py": {"{'a': '@P/a'}", "{'a': '@C/a'}"},
		site + "a/data.py":                {"@P", "@P"},
		".venv/bin/activate":              {"VIRTUAL_ENV=@P/.venv", "VIRTUAL_ENV=@C/.venv"},
		".venv/bin/binary":                {"\x00@P", "\x00@P"},
		".env":                            {"DB=sqlite:///@P/db", "DB=sqlite:///@C/db"},
		"node_modules/.bin/a":             {`NODE_PATH="@P/node_modules:@P"`, `NODE_PATH="@C/node_modules:@C"`},
		"node_modules/absolute":           {"-> @P/lib", "-> @C/lib"},
		"node_modules/relative":           {"-> ../lib", "-> ../lib"},
		"node_modules/by-name":            {"-> ../../p/lib", "-> @C/lib"},
		"node_modules/neighbour":          {"-> ../../common", "-> " + top + "/common"},
		"node_modules/linked":             {"-> ../../global/lib", "-> @C/lib"},
		"bin/tracked":                     {"@P", "@P"},
		"tracked-link":                    {"-> @P/lib", "-> @P/lib"},
	}
	places := strings.NewReplacer("@P", project, "@C", root)
	files, links := []string{"bin/never-copied"}, []string{"never-linked"}
	for p, c := range cases {
		switch onDisk(t, root, memory{p: places.Replace(c[0])}); {
		case strings.Contains(p, "tracked"):
		case strings.HasPrefix(c[0], "-> "):
			links = append(links, p)
		default:
			files = append(files, p)
		}
	}
	for range 2 {
		if err := Relocate(project, root, files, links); err != nil {
			t.Fatal(err)
		}
	}
	for p, c := range cases {
		data, _ := os.ReadFile(filepath.Join(root, p))
		if target, err := os.Readlink(filepath.Join(root, p)); err == nil {
			data = []byte("-> " + target)
		}
		if want := places.Replace(c[1]); string(data) != want {
			t.Errorf("%s: got %q, want %q", p, data, want)
		}
	}
}

func TestRelocatedScriptStartsFromAPathWithASpace(t *testing.T) {
	testenv.Need(t, "sh", "python3")
	python, _ := exec.LookPath("python3")
	root := onDisk(t, filepath.Join(t.TempDir(), "Application Support"), memory{
		".venv/bin/python3": fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", python),
		".venv/bin/tool":    "#!/home/p/.venv/bin/python3 -E\nimport sys\nprint(sys.argv[1], sys.flags.ignore_environment)\n",
	})
	if err := Relocate("/home/p", root, []string{".venv/bin/tool"}, nil); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(filepath.Join(root, ".venv/bin/tool"), "a b").CombinedOutput(); string(out) != "a b 1\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
