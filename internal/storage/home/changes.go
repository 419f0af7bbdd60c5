package home

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/tree"
)

// Merge lays changes over a tree that may have moved on since they were made.
// It works file by file, and names the paths that both sides changed
// differently. The result means nothing if there are any.
func Merge(onto *tree.Tree, changes []tree.Change) (merged *tree.Tree, conflicts []string) {
	var put []tree.Entry
	var remove []string
	touched := map[string]bool{}
	for _, c := range changes {
		touched[c.Path] = true
		var now *tree.Entry
		if e, ok := onto.Lookup(c.Path); ok {
			now = &e
		}
		switch {
		case sameEntry(now, c.New):
		case !sameEntry(now, c.Old):
			conflicts = append(conflicts, c.Path)
		case c.New == nil:
			remove = append(remove, c.Path)
		default:
			put = append(put, *c.New)
		}
	}
	merged = onto.With(put, remove)
	// A file and a folder of one name displace each other.
	for _, d := range tree.Diff(onto, merged) {
		if !touched[d.Path] {
			conflicts = append(conflicts, d.Path)
		}
	}
	slices.Sort(conflicts)
	return merged, conflicts
}

func sameEntry(a, b *tree.Entry) bool {
	return a == b || a != nil && b != nil && a.Mode == b.Mode && a.Sum == b.Sum
}

// EditOf says what happened to a file.
func EditOf(c tree.Change) proof.Edit {
	switch {
	case c.Old == nil:
		return proof.Added
	case c.New == nil:
		return proof.Removed
	}
	return proof.Modified
}
