package ecosystem

import (
	"cmp"
	"testing"

	"loopproof/internal/core/proof"
)

func TestAnchors(t *testing.T) {
	for _, c := range []struct {
		command string
		files   memory
		want    Anchor
	}{
		{"grep -q ok '/home/al/my app/a'", nil, Anchor{"", "/home/al/my app/a"}},
		{"sh check.sh", memory{"check.sh": "cd /app"}, Anchor{"check.sh", "/app"}},
		{"sh check.sh", memory{"check.sh": `ROOT="$HOME/my app"; grep -q ok "$ROOT/a"`}, Anchor{"check.sh", "/home/al/my app"}},
		{"sh check.sh", memory{"check.sh": "PYTHONPATH=lib:/app/src pytest"}, Anchor{"check.sh", "/app/src"}},
		{"sh check.sh", memory{"check.sh": "python3 - <<EOF\nopen('/app/a')\nEOF"}, Anchor{"check.sh", "/app/a"}},
		{"make test", memory{"Makefile": "BIN = /app/build/x\ntest:\n\t$(BIN)\n"}, Anchor{"", "/app/build/x"}},
		{"python3 check.py", memory{"check.py": "import lib", "lib.py": "open('/app/a')"}, Anchor{"lib.py", "/app/a"}},
		{"pytest", memory{"tests/conftest.py": "sys.path.insert(0, '/home/al/my app')"}, Anchor{"tests/conftest.py", "/home/al/my app"}},
		{"pytest", memory{"pytest.ini": "[pytest]\npythonpath = /app/src\n"}, Anchor{"pytest.ini", "/app/src"}},

		{"sh check.sh", memory{"check.sh": "# cd /app\necho /app; cat /app2/a /x/app/a /app/../b /app/.env; curl http://host/app/a"}, Anchor{}},
		{"/app/.venv/bin/pytest && docker run -w /app image", nil, Anchor{}},
		{"make test", memory{"Makefile": "test:\n\ttrue\ndeploy:\n\tcd /app\n"}, Anchor{}},
		{"pytest", memory{"test_a.py": "get('/app'); get('/app/login') # /app/a", "notes.py": "open('/app/a')"}, Anchor{}},
	} {
		files := c.files.with(memory{"a": "", "src/a.py": ""})
		site := Site{Folders: []string{"/home/al/my app", "/app"}, Home: "/home/al"}
		if got := Anchors([]proof.Check{{Command: c.command}}, files, site)[""]; got != c.want {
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
		if got := Unanchor(proof.Check{Command: command}, memory{"check.sh": "", "a": "", "a b": ""}, "/app"); got != cmp.Or(want, command) {
			t.Errorf("%s became %s", command, got)
		}
	}
}
