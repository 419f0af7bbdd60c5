package config

import (
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/sys/jsonc"
	"loopproof/internal/testkit/testenv"
)

type siteFiles map[string]string

func (f siteFiles) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f siteFiles) ReadFile(name string) ([]byte, error) {
	if text, ok := f[name]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

func TestBrowserChecks(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the commands are quoted for a POSIX shell")
	}
	const check, vite = "loopproof browser check", " --serve 'npm run dev -- --port $PORT --host 127.0.0.1 --strictPort'"
	app := siteFiles{"package.json": `{"scripts": {"dev": "vite", "e2e": "playwright test"}}`, "index.html": ""}
	two := siteFiles{"a/package.json": `{"scripts": {"dev": "vite"}}`, "a/index.html": "", "b/package.json": `{"scripts": {"e2e": "x"}}`}
	public := siteFiles{"public/index.html": ""}
	for _, c := range []struct {
		files siteFiles
		proof string
		want  []string
	}{
		{app, ``, []string{"browser in : npm run e2e"}},
		{app, `"browser": false`, nil},
		{app, `"browser": "make e2e"`, []string{"browser in : make e2e"}},
		{app, `"browser": {"command": "make e2e", "kind": "test"}`, nil},
		{app, `"browser": {"pages": ["/a b"], "timeout": "5m"}`, []string{"browser in : " + check + vite + " --timeout 5m0s --page '/a b'"}},
		{app, `"browser": {"serve": "./up 'x'", "dir": "web"}`, []string{"browser in web: " + check + ` --serve './up '\''x'\'''`}},
		{public, ``, nil},
		{public, `"browser": true`, []string{"browser in : " + check + " --static public"}},
		{siteFiles{}, `"browser": true`, []string{"browser in : " + check}},
		{two, ``, []string{"browser@a in a: " + check + vite, "browser@b in b: npm run e2e"}},
		{two, `"browser@a": false, "browser": true`, []string{"browser@b in b: npm run e2e"}},
		{two, `"browser@b": {"static": "out"}, "browser": false`, []string{"browser@b in b: " + check + " --static out"}},
	} {
		s, err := Parse([]byte(`{"proof": {` + c.proof + `}}`))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, check := range BrowserChecks(s, c.files) {
			got = append(got, fmt.Sprintf("%s in %s: %s", check.Name, check.Dir, check.Command))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %v:\ngot  %q\nwant %q", c.proof, c.files.Paths(), got, c.want)
		}
	}
}

func TestBadBrowserSettingsSayWhatToWrite(t *testing.T) {
	for proof, want := range map[string]string{
		`"browser": {"serve": "x", "static": "y"}`:         "keep one of them",
		`"browser": {"command": "x", "pages": ["/"]}`:      `write it as "serve"`,
		`"browser": {"pages": ["http://localhost:3000/"]}`: "starts with /",
		`"browser": {"static": "../site"}`:                 "out of the project",
		`"browser": {"ignore": [""]}`:                      "is empty",
		`"browser": {"page": "/"}`:                         `did you mean "pages"`,
		`"test": {"serve": "x"}`:                           `unknown key "serve"`,
	} {
		if _, err := Parse([]byte(`{"proof": {` + proof + `}}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q in it", proof, err, want)
		}
	}
}

func TestBrowserCapturesBecomeACommand(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the commands are quoted for a POSIX shell")
	}
	for text, want := range map[string]string{
		`{"static": "."}`: "loopproof browser capture --static . --chromium edge --view front",
		`{"serve": "up", "page": "/?v={view}", "warmup": 8, "views": {"phone": {"viewport": "390x844"}, "front": {"page": "/f"}}}`: "loopproof browser capture " +
			"--serve up --chromium edge --page '/?v={view}' --warmup 8 --view 'front=/f' --view phone@390x844",
		`{}`:                                     "does not say how to serve",
		`{"static": ".", "viewport": "1280"}`:    "a width and a height",
		`{"static": ".", "views": {"../a": {}}}`: "letters, digits",
		`{"static": ".", "views": {"a": {"page": "cart"}}}`: "starts with /",
	} {
		var c BrowserCaptures
		err := jsonc.Parse("captures.json", []byte(text), &c, valueRules())
		if got := c.Command("edge", []string{"front"}); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzParseViewport(f *testing.F) {
	f.Add("1280x720")
	f.Add("0x9999")
	f.Fuzz(func(t *testing.T, text string) {
		if width, height, err := ParseViewport(text); err == nil && (min(width, height) < 16 || max(width, height) > 8192) {
			t.Errorf("%q is %d by %d", text, width, height)
		}
	})
}
