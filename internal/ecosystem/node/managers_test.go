package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestReadManagerCall(t *testing.T) {
	for line, want := range map[string]string{
		"npm t --prefix web -- -x":     "{[web] false false [] [test -- -x]}",
		"npm run t -w a":               "{[] true false [a] [t]}",
		"pnpm -r --filter a test -C x": "{[] false true [a] [test -C x]}",
		"yarn workspace a run lint":    "{[] true false [a] [lint]}",
	} {
		if got := fmt.Sprint(readManagerCall(strings.Fields(line))); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

// Any command can be taken apart, and none is changed by that.
func FuzzManagerCalls(f *testing.F) {
	f.Add("npm -w a run b -- c")
	f.Add("yarn workspace")
	f.Add("pnpm t")
	f.Fuzz(func(t *testing.T, line string) {
		c := strings.Fields("npm " + line)[min(1, len(strings.Fields(line))):]
		before := slices.Clone(c)
		if readManagerCall(c); !slices.Equal(c, before) {
			t.Errorf("%q became %q", before, c)
		}
	})
}
