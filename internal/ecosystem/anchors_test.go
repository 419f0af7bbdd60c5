package ecosystem_test

import (
	"cmp"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestAnchors(t *testing.T) {
	for _, c := range []struct {
		command string
		files   ecotest.Files
		want    ecosystem.Anchor
	}{
		{"grep -q ok '/home/al/my app/a'", nil, ecosystem.Anchor{File: "", Path: "/home/al/my app/a"}},
		{"sh check.sh", ecotest.Files{"check.sh": "cd /app"}, ecosystem.Anchor{File: "check.sh", Path: "/app"}},
		{"sh check.sh", ecotest.Files{"check.sh": `ROOT="$HOME/my app"; grep -q ok "$ROOT/a"`}, ecosystem.Anchor{File: "check.sh", Path: "/home/al/my app"}},
		{"sh check.sh", ecotest.Files{"check.sh": "PYTHONPATH=lib:/app/src pytest"}, ecosystem.Anchor{File: "check.sh", Path: "/app/src"}},
		{"sh check.sh", ecotest.Files{"check.sh": "python3 - <<EOF\nopen('/app/a')\nEOF"}, ecosystem.Anchor{File: "check.sh", Path: "/app/a"}},
		{"make test", ecotest.Files{"Makefile": "BIN = /app/build/x\ntest:\n\t$(BIN)\n"}, ecosystem.Anchor{File: "", Path: "/app/build/x"}},
		{"python3 check.py", ecotest.Files{"check.py": "import lib", "lib.py": "open('/app/a')"}, ecosystem.Anchor{File: "lib.py", Path: "/app/a"}},
		{"pytest", ecotest.Files{"tests/conftest.py": "sys.path.insert(0, '/home/al/my app')"}, ecosystem.Anchor{File: "tests/conftest.py", Path: "/home/al/my app"}},
		{"pytest", ecotest.Files{"pytest.ini": "[pytest]\npythonpath = /app/src\n"}, ecosystem.Anchor{File: "pytest.ini", Path: "/app/src"}},

		{"sh check.sh", ecotest.Files{"check.sh": "# cd /app\necho /app; cat /app2/a /x/app/a /app/../b /app/.env; curl http://host/app/a"}, ecosystem.Anchor{}},
		{"/app/.venv/bin/pytest && docker run -w /app image", nil, ecosystem.Anchor{}},
		{"make test", ecotest.Files{"Makefile": "test:\n\ttrue\ndeploy:\n\tcd /app\n"}, ecosystem.Anchor{}},
		{"pytest", ecotest.Files{"test_a.py": "get('/app'); get('/app/login') # /app/a", "notes.py": "open('/app/a')"}, ecosystem.Anchor{}},
	} {
		files := c.files.With(ecotest.Files{"a": "", "src/a.py": ""})
		location := ecosystem.Location{Folders: []string{"/home/al/my app", "/app"}, Home: "/home/al"}
		if got := all.Ecosystems.Anchors([]proof.Check{{Command: c.command}}, files, location)[""]; got != c.want {
			t.Errorf("%s, with %q: got %q, want %q", c.command, c.files, got, c.want)
		}
	}
}

func TestUnanchor(t *testing.T) {
	for command, want := range map[string]string{
		"sh /app/check.sh '/app/a b'":   `sh "$PWD"/check.sh "$PWD"/'a b'`,
		`"/app/check.sh" </app/a && ls`: `"$PWD"/check.sh <"$PWD"/a && ls`,
		"cat /app/absent /app2/a":       "",
		`sh -c "cat /app/a"`:            "",
		"cd sub; cat /app/a":            "",
		". ./env.sh; cat /app/a":        "",
		"$GO sub; cat /app/a":           "",
	} {
		if got := all.Ecosystems.Unanchor(proof.Check{Command: command}, ecotest.Files{"check.sh": "", "a": "", "a b": ""}, "/app"); got != cmp.Or(want, command) {
			t.Errorf("%s became %s", command, got)
		}
	}
}
