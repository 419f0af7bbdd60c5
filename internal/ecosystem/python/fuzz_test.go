package python

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Only a script that names the copy is ever changed.
func FuzzStartable(f *testing.F) {
	f.Add("#!/a copy/bin/python3 -E\nimport a")
	f.Fuzz(func(t *testing.T, text string) {
		if got := startable(text, "/a copy"); got != text && !strings.Contains(text, "/a copy") {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzEditableSources(f *testing.F) {
	f.Add(`'m': '/a/m' ../x`)
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		for _, name := range []string{"a.pth", "__editable__a.py"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if sources := editableSources(dir); len(sources) > 0 && !strings.ContainsAny(text, `./\`) {
			t.Errorf("got %q", sources)
		}
	})
}
