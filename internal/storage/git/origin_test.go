package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/sys/disk"
)

func TestOriginIsTheSameInEveryClone(t *testing.T) {
	clone := func(config string) string {
		root, err := disk.RealDir(t.TempDir())
		check(t, err)
		check(t, os.Mkdir(filepath.Join(root, ".git"), 0o755))
		check(t, os.WriteFile(filepath.Join(root, ".git", "HEAD"), nil, 0o644))
		check(t, os.WriteFile(filepath.Join(root, ".git", "config"), []byte(config), 0o644))
		return root
	}
	origin := func(address string) string { return "[remote \"origin\"]\r\n\turl = " + address + "\r\n" }
	const want = "example.com/shop/api"
	first, alone := clone(origin("https://example.com/shop/api")), clone("[core]\n")
	for config, want := range map[string]string{
		origin("https://Example.com/Shop/API.git/"):             want,
		origin("https://x-token:s3/cr@t@example.com/shop/api"):  want,
		origin("https://example.com/shop/api.git?token=s3cret"): want,
		origin("git@example.com:shop/api.git"):                  want,
		origin("ssh://git@example.com:2222/shop/api.git"):       want,
		origin(first):                        want,
		origin(alone):                        alone,
		origin(filepath.Join(alone, ".git")): alone,
		"[remote \"up\"]\nurl=\"example.com:shop/api\"":          want,
		"[remote \"fork\"]\nurl = a.invalid:b\n" + origin(first): want,
	} {
		if got := Origin(clone(config)); got != want {
			t.Errorf("%q gives %q, want %q", config, got, want)
		}
	}
	if got := Origin(filepath.Join(first, "web", "app")); got != want+"//web/app" {
		t.Errorf("a folder in the repository gives %q", got)
	}
}

func FuzzARemoteLosesItsCredentials(f *testing.F) {
	f.Add("me:s3/c@r:t?#", "example.com/shop/api.git")
	f.Add("", "[::1]:22/%zz")
	f.Fuzz(func(t *testing.T, credentials, rest string) {
		splitRemote(rest)
		host, place := splitRemote("https://" + credentials + "@" + rest)
		if bareHost, barePlace := splitRemote("https://" + rest); host != bareHost || place != barePlace {
			t.Errorf("got %q and %q, want %q and %q", host, place, bareHost, barePlace)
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
