package tree

import (
	"context"
	"io/fs"
	"os"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// Permissions are the modes of some files and of the folders above them, which a
// tree does not hold. They are keyed by slash path; a folder's ends in a slash.
type Permissions map[escapedPath]fs.FileMode

// An escapedPath is a path that survives being a key in JSON.
type escapedPath string

func escapePath(path string) escapedPath {
	text, _ := rawString(path).MarshalText() // It never fails.
	return escapedPath(text)
}

// ReadPermissions reads the modes of paths under root. It passes over links, and
// whatever it cannot find.
func ReadPermissions(root string, paths []string) Permissions {
	p, seen := Permissions{}, map[string]bool{}
	for _, path := range paths {
		for ; path != "" && !seen[path]; path = slash.Dir(path) {
			seen[path] = true
			switch info, err := os.Lstat(disk.Under(root, path)); {
			case err != nil:
			case info.IsDir():
				p[escapePath(path+"/")] = info.Mode() & (fs.ModePerm | fs.ModeSetgid | fs.ModeSticky)
			case info.Mode().IsRegular():
				p[escapePath(path)] = info.Mode().Perm()
			}
		}
	}
	return p
}

// Private gives each of some files to its owner alone.
func Private(paths []string) Permissions {
	p := Permissions{}
	for _, path := range paths {
		p[escapePath(path)] = 0o600
	}
	return p
}

// Narrow adds other to p. A path that both have keeps only the rights that both give.
func (p Permissions) Narrow(other Permissions) {
	for path, mode := range other {
		if known, ok := p[path]; ok {
			mode &= known
		}
		p[path] = mode
	}
}

func (p Permissions) file(path string) (mode fs.FileMode, known bool) {
	if len(p) > 0 {
		mode, known = p[escapePath(path)]
	}
	return mode, known
}

func (p Permissions) folder(path string) (fs.FileMode, bool) { return p.file(path + "/") }

// PutBack is ApplyGuarded for changes that lead back to how root once was. Files and
// folders get the permissions that they had then, and a folder that was there stays,
// even if it is left empty.
func (s *Store) PutBack(ctx context.Context, root string, changes []Change, were Permissions) error {
	return (&applier{store: s, guarded: true, were: were}).run(ctx, root, changes)
}

// permissionsFor gives the mode of a file that is about to be written. If it is not
// exact, the umask applies.
func (a *applier) permissionsFor(e Entry, old fs.FileInfo) (mode fs.FileMode, exact bool) {
	exec := e.Mode == Exec
	mode, exact = a.were.file(e.Path)
	switch {
	case old == nil && exact:
	case old == nil:
		if mode, exact = a.moved[e.Sum]; !exact {
			mode = 0o666
		}
	case exact:
		// Whoever has been shut out since stays so.
		mode &= withExec(old.Mode().Perm(), exec) | 0o700
	default:
		mode, exact = old.Mode().Perm(), true
	}
	return withExec(mode, exec), exact
}

// noteMoves finds the modes of the files that are to be removed, so that a file which
// only changes its name keeps its mode.
func (a *applier) noteMoves(changes []Change) {
	for _, c := range changes {
		if c.New != nil || c.Old == nil || c.Old.Size == 0 {
			continue
		}
		if info, err := os.Lstat(disk.Under(a.root, c.Path)); err == nil && info.Mode().IsRegular() {
			a.moved[c.Old.Sum] = info.Mode().Perm()
		}
	}
}
