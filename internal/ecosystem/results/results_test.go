package results

import (
	"strings"
	"testing"
)

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[31m/app/a.go:1\x1b[0m\r\n": "a.go:1\n",
		"(file:///app/a.js)":             "(a.js)",
		"in /app.":                       "in ..",
		"/app2/a /src/app/a /app.old":    "/app2/a /src/app/a /app.old",
	} {
		if got := (Folders{Roots: []string{"/app"}}).Scrub(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

// Whatever a report holds, identities are unique and excerpts bounded.
func FuzzJUnit(f *testing.F) {
	f.Add(`<testsuite tests="1"><testcase name="a"><failure>x</failure></testcase></testsuite>`)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		r := &Run{Runner: "r"}
		_ = ReadJUnit(strings.NewReader(text), r, strings.Clone) // It keeps what it could read.
		seen := map[string]bool{}
		for _, test := range Merge([]*Run{r}, Folders{Roots: []string{root}}, 1).Tests {
			if seen[test.ID] || len(test.Output) > 2*maxExcerpt {
				t.Fatalf("repeated or unbounded: %+v", test)
			}
			seen[test.ID] = true
		}
	})
}

func TestAnExcerptIsRedactedBeforeItIsCut(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijklmnopqrstuv"
	edge := strings.Repeat(" ", maxExcerpt/2-12)
	for _, between := range []int{100, 100_000} {
		got := Shorten(edge + secret + strings.Repeat(" ", between) + secret + edge)
		if strings.Contains(got, "01234567") || strings.Contains(got, "opqrstuv") || !strings.Contains(got, "[...]") {
			t.Errorf("with %d bytes between two secrets: %q", between, strings.Fields(got))
		}
	}
}
