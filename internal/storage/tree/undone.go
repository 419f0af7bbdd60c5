package tree

import (
	"bytes"
	"slices"
)

// Undone lists the paths at which after has lost uncommitted work that before had, as
// `git stash`, `git checkout` and `git clean` lose it. committed is the commit's tree.
//
// That is a file which is as committed again, an untracked file which is gone and not
// just moved, or an edited file in which no line of the edit is left. The commit shows
// nothing of a filtered file's lines, so only the first applies to it.
func (s *Store) Undone(committed, before, after *Tree, filtered Versions) (paths []string, err error) {
	changes := Diff(before, after)
	for _, c := range changes {
		var undone bool
		switch was, tracked := committed.Lookup(c.Path); {
		case !tracked:
			undone = c.New == nil
		case c.New != nil && *c.New == was:
			undone = true
		case c.Old == nil || c.Old.Sum == was.Sum || filtered.Has(c.Old):
		case c.New == nil:
			undone = true
		case max(was.Size, c.Old.Size, c.New.Size) <= maxPatched:
			if undone, err = s.editIsGone(was, *c.Old, *c.New); err != nil {
				return nil, err
			}
		}
		moved := func(other Change) bool { return other.Old == nil && other.New.Sum == c.Old.Sum }
		if undone && (c.New != nil || !slices.ContainsFunc(changes, moved)) {
			paths = append(paths, c.Path)
		}
	}
	return paths, nil
}

// editIsGone reports whether every line that edited has added to committed is missing
// from after, and every line that it took away is back.
func (s *Store) editIsGone(committed, edited, after Entry) (bool, error) {
	counts := map[string][3]int{}
	for i, e := range []Entry{committed, edited, after} {
		text, err := s.Get(e.Sum)
		if err != nil || bytes.IndexByte(text, 0) >= 0 {
			return false, err
		}
		for line := range bytes.Lines(text) {
			// A line of mere punctuation could as well be anybody's.
			if line = bytes.Trim(line, " \t\r\n{}()[];,"); len(line) > 0 {
				n := counts[string(line)]
				n[i]++
				counts[string(line)] = n
			}
		}
	}
	gone := false
	for _, n := range counts {
		if n[1] > n[0] && n[2] > n[0] || n[1] < n[0] && n[2] < n[0] {
			return false, nil
		}
		gone = gone || n[1] != n[0]
	}
	return gone, nil
}
