package tree

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func TestApplyGuardedOverwritesOnlyWhatItKnows(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	from, to := files{"edit": "old", "gone": "old", "link": "-> old"}, files{"edit": "new", "added": "new", "link": "-> new"}
	changes := Diff(from.stored(t, s), to.stored(t, s))
	for path, content := range (files{"edit": "mine", "gone": "mine", "added": "mine", "link": "-> mine"}) {
		start := maps.Clone(from)
		start[path] = content
		root := start.write(t, t.TempDir())
		if err := s.ApplyGuarded(t.Context(), root, changes); !errors.Is(err, ErrEdited) {
			t.Errorf("%s: got %v", path, err)
		}
		wantFiles(t, root, start)

		// The same edit, made after the first look.
		root = from.write(t, t.TempDir())
		a := &applier{store: s, guarded: true}
		check(t, a.prepare(t.Context(), root, changes))
		check(t, os.RemoveAll(filepath.Join(root, path)))
		files{path: content}.write(t, root)
		if err := a.change(t.Context()); !errors.Is(err, ErrEdited) || onDiskFiles(t, root)[path] != content {
			t.Errorf("%s, edited late: got %v", path, err)
		}
	}
}

func TestApplyGuardedLeavesFilesThatAreAlreadyRight(t *testing.T) {
	t.Parallel()
	s, to := newStore(t), files{"a": "new", "link": "-> a"}
	root := to.write(t, t.TempDir())
	before := fingerprint(t, root)
	check(t, s.ApplyGuarded(t.Context(), root, Diff(files{"a": "old"}.stored(t, s), to.stored(t, s))))
	if fingerprint(t, root) != before {
		t.Fatal("something was written")
	}
}
