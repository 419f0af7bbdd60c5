package home

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"loopproof/internal/sys/disk"
)

// Commands run in copies of the project, and many break on a path that needs quoting:
// a Makefile, a .env file, the path of a URL. Others refuse what lies in a hidden folder,
// as servers of files and globs do. So the copies lie in the state folder only if its path is plain.
// Otherwise they get a private folder elsewhere, which is chosen once and keeps its path.
// The two folders name each other in these files.
const (
	copiesPointer = "copies"
	statePointer  = "state"
)

// plain reports whether a path leads through no hidden folder, and needs no quoting or escaping anywhere.
func plain(path string) bool {
	path = filepath.ToSlash(path)
	return !strings.Contains(path, "/.") && !strings.ContainsFunc(path, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune("/._-", r) && (r != ':' || runtime.GOOS != "windows")
	})
}

// pointedAt returns the folder that a state names for its copies, and the state that this
// folder names in turn. Both are "" unless it is there, and belongs to the state's user.
func pointedAt(stateDir string) (copies, itsState string) {
	copies, _ = disk.ReadText(filepath.Join(stateDir, copiesPointer))
	if !filepath.IsAbs(copies) || !sameOwner(stateDir, copies) {
		return "", ""
	}
	itsState, _ = disk.ReadText(filepath.Join(copies, statePointer))
	return copies, itsState
}

// settleCopies returns the folder for a state's copies, and makes it if need be. Where
// none can be made, that is the state folder.
func settleCopies(ctx context.Context, stateDir string) string {
	if copies, itsState := pointedAt(stateDir); itsState == stateDir {
		return copies
	} else if copies == "" && plain(stateDir) {
		return stateDir
	}
	lock, err := Lock(ctx, filepath.Join(stateDir, "locks", "copies"), time.Minute)
	if err != nil {
		return stateDir
	}
	defer lock.Close()
	copies, itsState := pointedAt(stateDir)
	if itsState == stateDir {
		return copies
	}
	// A state that was moved keeps its copies. One that was duplicated leaves them to the original.
	if original, _ := pointedAt(itsState); copies != "" && original != copies && point(stateDir, copies) == nil {
		return copies
	}
	if plain(stateDir) {
		_ = os.Remove(filepath.Join(stateDir, copiesPointer)) // If it stays, the next command tries again.
		return stateDir
	}
	for _, parent := range placesForCopies() {
		if copies, err := makeCopies(stateDir, parent); err == nil {
			return copies
		}
	}
	return stateDir
}

// placesForCopies lists the folders with plain paths that outlast a reboot, the best first.
func placesForCopies() (places []string) {
	candidates := []string{machineWide()}
	if userHome, err := os.UserHomeDir(); err == nil && disk.IsDir(userHome) {
		if runtime.GOOS == "darwin" {
			userHome = filepath.Join(userHome, "Library")
		}
		candidates = []string{filepath.Join(userHome, "loopproof-work"), machineWide()}
	}
	for _, dir := range candidates {
		if dir = disk.Resolved(dir); filepath.IsAbs(dir) && plain(dir) {
			places = append(places, dir)
		}
	}
	return places
}

func makeCopies(stateDir, parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	copies, err := mkdirPrivate(parent, "loopproof-copies-")
	if err != nil {
		return "", err
	}
	if err := point(stateDir, copies); err != nil {
		_ = os.RemoveAll(copies) // It is new, and holds no work.
		return "", err
	}
	return copies, nil
}

// point makes the two folders name each other, durably.
func point(stateDir, copies string) error {
	for _, p := range []struct{ dir, file, target string }{{copies, statePointer, stateDir}, {stateDir, copiesPointer, copies}} {
		if err := disk.Replace(filepath.Join(p.dir, p.file), disk.Bytes([]byte(p.target))); err != nil {
			return err
		}
		if err := disk.SyncFolder(p.dir); err != nil {
			return err
		}
	}
	return nil
}

// Roots lists the state's folders: Copies and, if that is another, Dir. Runs that began
// before the state had a separate folder for copies are still in Dir.
func (h *Home) Roots() []string {
	if h.Copies == h.Dir {
		return []string{h.Dir}
	}
	return []string{h.Copies, h.Dir}
}

// Holds reports whether path lies in one of the state's folders.
func (h *Home) Holds(path string) bool { return disk.Holds(h.Dir, path) || disk.Holds(h.Copies, path) }

// RunFolders lists the folders that hold runs' folders. New runs go in the first.
func (h *Home) RunFolders() (dirs []string) {
	for _, root := range h.Roots() {
		dirs = append(dirs, filepath.Join(root, h.shared, h.worker, "runs"))
	}
	return dirs
}

// RunDir holds a run's workspace and its other working files.
func (h *Home) RunDir(id string) string {
	folders := h.RunFolders()
	if older := filepath.Join(folders[len(folders)-1], id); len(folders) > 1 && id != "" && disk.Exists(older) {
		return older
	}
	return filepath.Join(folders[0], id)
}

// PassingRunDir makes a folder for a dry run or a replay, which has no record. It is locked until
// remove is called, so that gc can tell when a killed process has left it.
func (h *Home) PassingRunDir(ctx context.Context) (dir string, remove func() error, err error) {
	dir = h.RunDir("-" + rand.Text())
	lock, err := Lock(ctx, filepath.Join(dir, "lock"), time.Minute)
	return dir, func() error { return errors.Join(lock.Close(), disk.RemoveAll(dir)) }, err
}

// Namesake names another run that has the folder which a run would have, because their ids
// differ only in case and the disk ignores that. Usually there is none.
func (h *Home) Namesake(id string) (other string, found bool) {
	other = filepath.Base(disk.Spelled(h.RunDir(id)))
	return other, other != id
}

// RunAt names the run in whose folder path lies.
func (h *Home) RunAt(path string) (id string, found bool) {
	for _, dir := range h.RunFolders() {
		if rel, inside := disk.Within(dir, path); inside && rel != "." {
			id, _, _ = strings.Cut(rel, "/")
			return id, true
		}
	}
	return "", false
}

// SafeDir holds what a run in place keeps of your ignored files. They may exist nowhere else, so
// it lies in the state folder, and never among the copies, which people and systems clear.
func (h *Home) SafeDir(id string) string {
	if dir := h.RunDir(id); disk.Holds(h.Dir, dir) {
		return dir
	}
	return filepath.Join(h.Dir, h.shared, h.worker, "in-place", id)
}

// ReplacedDir holds your versions of the ignored files that a run in place changed or removed.
func (h *Home) ReplacedDir(id string) string { return filepath.Join(h.SafeDir(id), "yours") }

// InRun reports whether path lies in the folder of a run, local or shared, of
// the state in dir.
func InRun(dir, path string) bool {
	copies, _ := pointedAt(dir)
	for _, root := range []string{dir, copies} {
		if root != "" && (disk.Holds(filepath.Join(root, "runs"), path) || disk.Holds(filepath.Join(root, "shared"), path)) {
			return true
		}
	}
	return false
}

// ScratchFolders lists the folders that hold projects' scratch folders. New ones go in the first.
func (h *Home) ScratchFolders() (dirs []string) {
	for _, root := range h.Roots() {
		dirs = append(dirs, filepath.Join(root, h.shared, "scratch"))
	}
	return dirs
}

// ScratchDir holds the scratch copy for judging a project outside a run. Its path is
// the same every time, so that compilers find their caches warm.
func (h *Home) ScratchDir(project string) string {
	return filepath.Join(h.ScratchFolders()[0], ProjectKey(project))
}

// TrashFor is where a folder of the state goes on its way out, so that it is never seen
// half removed. The two are on one disk.
func (h *Home) TrashFor(path string) string {
	if disk.Holds(h.Copies, path) {
		return filepath.Join(h.Copies, "trash")
	}
	return filepath.Join(h.Dir, "trash")
}

// CacheDir persists between checks.
func (h *Home) CacheDir() string { return filepath.Join(h.Copies, "cache") }
