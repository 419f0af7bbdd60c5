package ecosystem_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

func TestOutside(t *testing.T) {
	got := all.Ecosystems.Outside(ecotest.Files{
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
	ecotest.OnDisk(t, top, ecotest.Files{"p/lib/a.js": "", "common/a.js": "", "global/lib": "-> " + project + "/lib"})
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
		switch ecotest.OnDisk(t, root, ecotest.Files{p: places.Replace(c[0])}); {
		case strings.Contains(p, "tracked"):
		case strings.HasPrefix(c[0], "-> "):
			links = append(links, p)
		default:
			files = append(files, p)
		}
	}
	for range 2 {
		if err := all.Ecosystems.Relocate(project, root, files, links); err != nil {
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
