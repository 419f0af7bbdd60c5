package results

import (
	"slices"
	"strings"
	"testing"
)

func FuzzShimArguments(f *testing.F) {
	for _, seed := range []string{"-C a test -run=A -count 1 ./... -args -test.v", "test -run", "-C", "+nightly --config a test -p b -- --exact", "--config"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if _, isTest := parseGoCall(args, ""); isTest && !slices.Contains(args, "test") {
			t.Errorf("go %q was taken for a test", args)
		}
		c := parseCargoCall(args)
		if got := slices.Concat(c.global, strings.Fields(c.subcommand), c.own, c.harness); !slices.Equal(got, args) {
			t.Errorf("cargo %q became %q", args, got)
		}
	})
}
