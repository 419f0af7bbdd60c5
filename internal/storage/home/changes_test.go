package home

import (
	"strings"
	"testing"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/tree"
)

// treeOf makes a tree of "PATH=CONTENT ...". Content that starts with ! is executable.
func treeOf(files string) *tree.Tree {
	var entries []tree.Entry
	for file := range strings.FieldsSeq(files) {
		path, content, _ := strings.Cut(file, "=")
		e := tree.Entry{Path: path}
		content, executable := strings.CutPrefix(content, "!")
		if executable {
			e.Mode = tree.Exec
		}
		e.Size, e.Sum = int64(len(content)), blob.SumOf([]byte(content))
		entries = append(entries, e)
	}
	return new(tree.Tree).With(entries, nil)
}

func TestMergeLosesNeitherSidesWork(t *testing.T) {
	t.Parallel()
	const base = "a=1 b=1"
	for name, c := range map[string]struct{ candidate, onto, want, conflicts string }{
		"different files":          {candidate: "a=2 b=1 c=1", onto: "a=1 b=2 d=1", want: "a=2 b=2 c=1 d=1"},
		"the same edit":            {candidate: "a=2 b=1", onto: "a=2 b=1", want: "a=2 b=1"},
		"each removes one":         {candidate: "a=1", onto: "b=1", want: ""},
		"both remove one":          {candidate: "a=1", onto: "a=1", want: "a=1"},
		"a file becomes a folder":  {candidate: "a/x=1 b=1", onto: "a=1 b=2", want: "a/x=1 b=2"},
		"different edits":          {candidate: "a=2 b=2", onto: "a=3 b=3", conflicts: "a b"},
		"different new files":      {candidate: base + " c=1", onto: base + " c=2", conflicts: "c"},
		"an edit of a removed one": {candidate: "a=2 b=1", onto: "b=1", conflicts: "a"},
		"removing an edited one":   {candidate: "b=1", onto: "a=2 b=1", conflicts: "a"},
		"an edit and a chmod":      {candidate: "a=2 b=1", onto: "a=!1 b=1", conflicts: "a"},
		"a file over a new folder": {candidate: base + " c=1", onto: base + " c/x=1", conflicts: "c/x"},
		"a folder over a new file": {candidate: base + " c/x=1", onto: base + " c=1", conflicts: "c"},
	} {
		merged, conflicts := Merge(treeOf(c.onto), tree.Diff(treeOf(base), treeOf(c.candidate)))
		if got := strings.Join(conflicts, " "); got != c.conflicts {
			t.Errorf("%s: the conflicts are %q, want %q", name, got, c.conflicts)
		} else if got == "" && merged.ID() != treeOf(c.want).ID() {
			t.Errorf("%s: got %v, want %s", name, merged.Entries(), c.want)
		}
	}
}
