package rust

import (
	"slices"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/results"
)

func FuzzShimArguments(f *testing.F) {
	f.Add("+nightly --config a test -p b -- --exact")
	f.Add("--config")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		c := parseCargoCall(args)
		if got := slices.Concat(c.global, strings.Fields(c.subcommand), c.own, c.harness); !slices.Equal(got, args) {
			t.Errorf("cargo %q became %q", args, got)
		}
	})
}

// Whatever cargo prints, identities are unique and excerpts bounded.
func FuzzOutput(f *testing.F) {
	f.Add("     Running tests/a.rs (t/deps/a-1)\nrunning 1 test\ntest a ... FAILED\nfailures:\n---- a stdout ----\nx\ntest result: FAILED. 0 passed; 1 failed")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		r := &results.Run{Runner: "r"}
		cargo := &cargoText{space: &cargoWorkspace{dir: root}, run: r}
		for _, line := range results.SplitLines(text) {
			cargo.take(line)
		}
		cargo.finish()
		seen := map[string]bool{}
		for _, test := range results.Merge([]*results.Run{r}, results.Folders{Roots: []string{root}}, 1).Tests {
			if seen[test.ID] || len(test.Output) > 8<<10 {
				t.Fatalf("repeated or unbounded: %+v", test)
			}
			seen[test.ID] = true
		}
	})
}
