package tree

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzPathsInJSON(f *testing.F) {
	for _, seed := range []string{"a b", "bad\xff", "p%41%", "new\nline", "\uFFFD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		var got Entry
		if err := json.Unmarshal(must(json.Marshal(Entry{Path: path})), &got); err != nil || got.Path != path {
			t.Fatalf("%q came back as %q: %v", path, got.Path, err)
		}
	})
}

func FuzzGitText(f *testing.F) {
	for _, seed := range []string{"https://user:a/b@example.com:8/a.git", "git@example.com:a", `C:\a`, "file:///a", "0a 1b commit: c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if host, _ := splitRemote(text); strings.Contains(host, "@") && !strings.HasPrefix(text, "file:") {
			t.Errorf("the host of %q keeps its user: %q", text, host)
		}
		if commit, step := parseStep(text); strings.Contains(commit, " ") || !strings.HasSuffix(text, step) {
			t.Errorf("%q was read as %q and %q", text, commit, step)
		}
	})
}
