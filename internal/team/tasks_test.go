package team

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParseTasks(f *testing.F) {
	f.Add("# the backlog\r\nfirst task \r\n\r\n#12 is back")
	f.Add("\u00a0\n##\n\xff")
	f.Fuzz(func(t *testing.T, text string) {
		tasks := parseTasks(text)
		// A blank task would start a run that nobody asked for.
		if slices.Contains(tasks, "") || !slices.Equal(parseTasks(strings.Join(tasks, "\n")), tasks) {
			t.Fatalf("%q was read as %q", text, tasks)
		}
	})
}
