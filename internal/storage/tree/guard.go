package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// ErrEdited means that a file holds something that a change does not know of.
var ErrEdited = errors.New("holds content that is not backed up")

// ApplyGuarded is Apply for a person's own files. It replaces or removes a file
// only if that holds the change's Old or New, which it tests before it begins
// and again at the last moment. It verifies every blob first, clears away what
// an interrupted call left beside these paths, and syncs what it changed.
func (s *Store) ApplyGuarded(ctx context.Context, root string, changes []Change) error {
	return (&applier{store: s, guarded: true}).run(ctx, root, changes)
}

// CanApply returns the error with which ApplyGuarded would refuse to begin.
func (s *Store) CanApply(ctx context.Context, root string, changes []Change) error {
	return (&applier{store: s, guarded: true}).prepare(ctx, root, changes)
}

// checkUnedited refuses edited files, drops the writes that are already made, and
// plans to remove leftover temporary files.
func (a *applier) checkUnedited(ctx context.Context, changes []Change) error {
	// Where names ignore case or accents, a file that is to be removed also shows under its new name.
	leaving := map[string]bool{}
	for path := range a.removes {
		leaving[slash.Fold(path)] = true
	}
	made := map[string]bool{}
	for _, c := range changes {
		temp := tempBeside(c.Path)
		if found, _, err := a.reach(temp); err == nil && found == temp {
			a.removes[temp] = true
		}
		found, _, err := a.reach(c.Path)
		if err == nil && found == c.Path && (c.Old != nil || !leaving[slash.Fold(c.Path)]) {
			made[c.Path], err = a.inspect(ctx, c)
		}
		if err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
	}
	a.writes = slices.DeleteFunc(a.writes, func(e Entry) bool { return made[e.Path] })
	return nil
}

// guard tests a file for edits once more, just before it is replaced or removed.
func (a *applier) guard(ctx context.Context, path string) error {
	c, planned := a.planned[path]
	if !a.guarded || !planned {
		return nil
	}
	_, err := a.inspect(ctx, c)
	return err
}

// inspect reports whether a change is already made, and fails with ErrEdited if
// making it would destroy something.
func (a *applier) inspect(ctx context.Context, c Change) (made bool, err error) {
	path := disk.Under(a.root, c.Path)
	st, err := lstat(path)
	if disk.Gone(err) || err == nil && st.kind() == kindFolder {
		return false, nil
	} else if err != nil {
		return false, err
	}
	sum, err := sumOnDisk(ctx, path, st.kind())
	switch {
	case err != nil:
		return false, err
	case c.New != nil && sum == c.New.Sum:
		return st.entryMode() == c.New.Mode, nil
	case c.Old != nil && sum == c.Old.Sum:
		return false, nil
	}
	return false, fmt.Errorf("%q %w; move it aside first", path, ErrEdited)
}

// sumOnDisk is zero for what is neither a file nor a link.
func sumOnDisk(ctx context.Context, path string, k kind) (blob.Sum, error) {
	if k == kindLink {
		target, err := os.Readlink(path)
		return blob.SumOf([]byte(filepath.ToSlash(target))), err
	}
	h, _, err := openFile(path)
	if errors.Is(err, errNotRegular) {
		return blob.Sum{}, nil
	} else if err != nil {
		return blob.Sum{}, err
	}
	defer h.Close()
	sum, _, err := blob.SumReader(ctx, h)
	return sum, err
}
