package golang

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/results"
)

func FuzzShimArguments(f *testing.F) {
	for _, seed := range []string{"-C a test -run=A -count 1 ./... -args -test.v", "test -run", "-C"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if _, isTest := parseGoCall(args, ""); isTest && !slices.Contains(args, "test") {
			t.Errorf("go %q was taken for a test", args)
		}
	})
}

// Whatever go prints and a test file holds, identities are unique and excerpts bounded.
func FuzzEvents(f *testing.F) {
	f.Add("=== RUN   TestA/b\n--- FAIL: TestA/b (0s)\nFAIL\tm\t0s")
	f.Add("run TestA\noutput TestA\npass TestA")
	f.Fuzz(func(t *testing.T, text string) {
		root, r := t.TempDir(), &results.Run{Runner: "r"}
		if err := os.WriteFile(filepath.Join(root, "a_test.go"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		events, show := newGoEvents(), newGoPrinter(goCall{}, io.Discard, io.Discard)
		for _, line := range results.SplitLines(text) {
			action, test, _ := strings.Cut(line, " ")
			e := goEvent{Action: action, Package: "m", Test: test, Output: line}
			events.take(e)
			show.event(e, nil)
		}
		events.finish(r, map[string]*goSource{"m": readGoSource(root, []string{"a_test.go"})}, false)
		seen := map[string]bool{}
		for _, test := range results.Merge([]*results.Run{r}, results.Folders{Roots: []string{root}}, 1).Tests {
			if seen[test.ID] || len(test.Output) > 8<<10 {
				t.Fatalf("repeated or unbounded: %+v", test)
			}
			seen[test.ID] = true
		}
	})
}
