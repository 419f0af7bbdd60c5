package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// ErrInTheWay means that a change could only be made by deleting, or writing
// through, something that it does not name.
var ErrInTheWay = errors.New("in the way")

// Apply writes each change's New under root, or removes its Old. It does not
// check that root still holds Old.
//
// It touches nothing unless every blob is present and nothing is in the way.
// Each file is replaced atomically, with a fresh mtime and its other permission
// bits kept. Folders that it empties are removed. It never follows a link, and
// never deletes a file that changes does not name. If interrupted, it can be
// repeated. Two calls must not work on one root at once.
func (s *Store) Apply(ctx context.Context, root string, changes []Change) error {
	return (&applier{store: s}).run(ctx, root, changes)
}

// Checkout makes root, created if absent, hold exactly t. It is for copies. It
// leaves alone what r leaves out, except for pure caches that are stale, and
// whatever stands where t has a file or a folder.
func (s *Store) Checkout(ctx context.Context, root string, r *Rules, t *Tree) error {
	root, err := makeRoot(root)
	if err != nil {
		return err
	}
	present, err := s.Scan(ctx, root, r)
	if err != nil {
		return err
	}
	changes := Diff(present, t)
	if err := refuseTwins(root, changes, t.sharedPaths); err != nil {
		return err
	}
	if err := dropBytecode(root, r, changes); err != nil {
		return err
	}
	return (&applier{store: s, clears: true}).run(ctx, root, changes)
}

// dropBytecode removes what was compiled from each source file that is to change.
// An interpreter would go on using it if the new source had the same size, and the
// same time in whole seconds.
func dropBytecode(root string, r *Rules, changes []Change) error {
	ways := newFolders(root)
	for _, c := range changes {
		if !currentNames().BytecodeSources.Has(path.Ext(c.Path)) {
			continue
		}
		for _, name := range currentNames().BytecodeFolders.List() {
			dir := path.Join(slash.Dir(c.Path), name)
			if !r.Ignored(dir + "/") {
				continue
			}
			found, _, err := ways.reach(dir)
			if err == nil && found == dir {
				err = disk.RemoveAll(disk.Under(root, dir))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type applier struct {
	store   *Store
	guarded bool
	clears  bool // whatever is in the way is removed
	were    Permissions
	moved   map[blob.Sum]fs.FileMode // the modes of the files that go, by content
	*folders
	writes  []Entry
	removes map[string]bool
	planned map[string]Change
}

func (a *applier) run(ctx context.Context, root string, changes []Change) error {
	if err := a.prepare(ctx, root, changes); err != nil {
		return err
	}
	if err := errors.Join(a.change(ctx), a.relock()); err != nil {
		return fmt.Errorf("stopped part of the way through changing %s: %w. It is safe to try again", a.root, err)
	}
	if a.guarded {
		return a.sync()
	}
	return nil
}

// prepare finds whatever would stop the changes, before any is made.
func (a *applier) prepare(ctx context.Context, root string, changes []Change) (err error) {
	if root, err = disk.RealDir(root); err != nil {
		return err
	}
	a.folders, a.moved = newFolders(root), map[blob.Sum]fs.FileMode{}
	a.folders.were = a.were
	if err := a.plan(changes); err != nil {
		return err
	}
	if err := refuseTwins(root, changes, a.writtenPaths); err != nil {
		return err
	}
	if err := a.checkBlobs(ctx); err != nil {
		return err
	}
	if a.guarded {
		if err := a.checkUnedited(ctx, changes); err != nil {
			return err
		}
		a.noteMoves(changes)
	}
	for _, e := range a.writes {
		if err := a.checkWay(e.Path); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) plan(changes []Change) error {
	a.removes, a.planned = map[string]bool{}, map[string]Change{}
	for _, c := range changes {
		if err := checkPath(c.Path); err != nil {
			return err
		}
		a.planned[c.Path] = c
		if c.New != nil {
			a.writes = append(a.writes, Entry{c.Path, c.New.Mode, c.New.Size, c.New.Sum})
		} else if c.Old != nil {
			a.removes[c.Path] = true
		}
	}
	if (&Tree{}).With(a.writes, nil).Len() != len(a.writes) {
		return errors.New("the changes contradict each other: they write one path twice, or as both a file and a folder")
	}
	return nil
}

func (a *applier) checkBlobs(ctx context.Context) error {
	if err := a.store.Refresh(); err != nil {
		return err
	}
	return parallel(ctx, len(a.writes), func(i int) error {
		if e := a.writes[i]; a.guarded || !a.store.Holds(e.Sum, e.Size) {
			if err := a.store.Verify(ctx, e.Sum); err != nil {
				return fmt.Errorf("nothing was changed: %q: %w", e.Path, err)
			}
		}
		return nil
	})
}

// checkWay makes sure that whatever stands where path must go is to be removed.
func (a *applier) checkWay(path string) error {
	blocker, k, err := a.reach(path)
	switch {
	case err != nil:
		return err
	case blocker != "" && blocker != path && a.clears:
		a.removes[blocker] = true
		return nil
	case blocker != "" && blocker != path && !a.removes[blocker]:
		return fmt.Errorf("nothing was changed: %q needs a folder where the file or link %q is %w. Move it and try again",
			path, disk.Under(a.root, blocker), ErrInTheWay)
	case blocker != path || k != kindFolder:
		return nil
	}
	var others []string
	err = filepath.WalkDir(disk.Under(a.root, path), func(file string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		inner := filepath.ToSlash(file[len(a.root)+1:])
		if a.clears {
			a.removes[inner] = true
		} else if !a.removes[inner] {
			others = append(others, fmt.Sprintf("%q", inner))
		}
		return nil
	})
	if len(others) > 10 {
		others = append(others[:10], fmt.Sprintf("%d more", len(others)-10))
	}
	if len(others) > 0 {
		return fmt.Errorf("nothing was changed: %q must become a file, but the folder is %w and also holds %s. Move them and try again",
			disk.Under(a.root, path), ErrInTheWay, strings.Join(others, ", "))
	}
	return err
}

// change prunes last, so that a folder which loses one file and gains another keeps its permissions.
func (a *applier) change(ctx context.Context) error {
	removes := sortedKeys(a.removes)
	for _, path := range removes {
		if err := errors.Join(ctx.Err(), a.remove(ctx, path)); err != nil {
			return err
		}
	}
	for _, e := range a.writes {
		if err := errors.Join(ctx.Err(), a.clearWay(e.Path)); err != nil {
			return err
		}
	}
	if err := parallel(ctx, len(a.writes), func(i int) error { return a.write(ctx, a.writes[i]) }); err != nil {
		return err
	}
	for _, path := range slices.Backward(removes) {
		if err := a.prune(slash.Dir(path)); err != nil {
			return err
		}
	}
	return a.respellFolders()
}

// remove passes over a path that is absent, is a folder or lies behind a link,
// as it may be after an earlier try.
func (a *applier) remove(ctx context.Context, path string) error {
	found, k, err := a.reach(path)
	if err != nil || found != path || k == kindFolder {
		return err
	}
	if err := errors.Join(a.guard(ctx, path), a.unlock(slash.Dir(path))); err != nil {
		return err
	}
	return disk.Remove(disk.Under(a.root, path))
}

func (a *applier) clearWay(path string) error {
	if found, k, err := a.reach(path); err != nil {
		return err
	} else if found == path && k == kindFolder {
		if err := a.removeEmpty(path); err != nil {
			return err
		}
	}
	if err := a.make(slash.Dir(path)); err != nil {
		return err
	}
	return a.unlock(slash.Dir(path))
}

// tempBeside always gives a path the same name, so a second try clears up after the first.
func tempBeside(path string) string {
	dir, name := filepath.Split(path)
	return dir + disk.TempPrefix + blob.SumOf([]byte(name)).String()[:16] + disk.TempSuffix
}

// replace has create make a new file, and moves it to path.
func replace(path string, create func(temp string) error) error {
	temp := tempBeside(path)
	err := create(temp)
	if errors.Is(err, fs.ErrExist) {
		if err = os.Remove(temp); err == nil {
			err = create(temp)
		}
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return errors.Join(err, disk.Remove(temp))
	}
	return nil
}

func (a *applier) write(ctx context.Context, e Entry) error {
	path := disk.Under(a.root, e.Path)
	err := replace(path, func(temp string) error {
		if err := a.create(ctx, temp, path, e); err != nil {
			return err
		}
		return a.guard(ctx, e.Path)
	})
	if err != nil {
		return fmt.Errorf("cannot write %q: %w", e.Path, err)
	}
	return nil
}

func (a *applier) create(ctx context.Context, temp, path string, e Entry) error {
	// Only a copy gets clones. A person's own files follow their umask.
	if e.Size > blob.MaxPacked && a.clears && !disk.Exists(path) && a.store.CloneTo(ctx, e.Sum, temp) {
		return errors.Join(os.Chmod(temp, withExec(0o644, e.Mode == Exec)), os.Chtimes(temp, time.Time{}, time.Now()))
	}
	if e.Mode != Link {
		return a.writeFile(ctx, temp, path, e)
	}
	target, err := a.store.Get(e.Sum)
	if err != nil {
		return err
	}
	return os.Symlink(filepath.FromSlash(string(target)), temp)
}

func (a *applier) writeFile(ctx context.Context, temp, path string, e Entry) error {
	content, err := a.store.Reader(e.Sum)
	if err != nil {
		return err
	}
	defer content.Close()
	old, err := os.Lstat(path)
	if err != nil || !old.Mode().IsRegular() {
		old = nil
	}
	perm, exact := a.permissionsFor(e, old)
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = disk.Copy(ctx, f, content)
	if err == nil && old != nil {
		inheritOwner(temp, old)
	}
	if err == nil && exact {
		err = f.Chmod(perm) // the umask may have taken bits
	}
	if err == nil && a.guarded {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// withExec lets those run a file who may read it, or nobody.
func withExec(perm fs.FileMode, exec bool) fs.FileMode {
	switch {
	case exec == (perm&0o100 != 0):
		return perm
	case exec:
		return perm | 0o100 | perm&0o044>>2
	}
	return perm &^ 0o111
}
