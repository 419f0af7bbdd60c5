package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// folders changes the folders under a root without ever passing through a
// link. Paths are relative, with no final slash. It is for one goroutine.
type folders struct {
	root    string
	real    map[string]bool        // seen to be folders, as is everything above them
	touched map[string]bool        // made writable, for their names to change
	locked  map[string]fs.FileMode // the modes that relock gives: of those that were read-only, or are made again
	were    Permissions            // of folders that are to be as they once were
}

func newFolders(root string) *folders {
	return &folders{root: root, real: setOf(""), touched: map[string]bool{}, locked: map[string]fs.FileMode{}}
}

// reach goes towards path as far as folders lead. It returns path or the
// non-folder that it met on the way, with its kind; or "" if it met nothing.
func (f *folders) reach(path string) (string, kind, error) {
	if f.real[path] {
		return path, kindFolder, nil
	}
	if found, k, err := f.reach(slash.Dir(path)); err != nil || k != kindFolder {
		return found, k, err
	}
	st, err := lstat(disk.Under(f.root, path))
	if disk.Gone(err) {
		return "", kindOther, nil
	} else if err != nil {
		return "", kindOther, err
	}
	f.real[path] = st.kind() == kindFolder
	return path, st.kind(), nil
}

// make creates dir and the folders above it.
func (f *folders) make(dir string) error {
	if _, k, err := f.reach(dir); err != nil || k == kindFolder {
		return err
	}
	if err := f.make(slash.Dir(dir)); err != nil {
		return err
	}
	if err := f.unlock(slash.Dir(dir)); err != nil {
		return err
	}
	mode, known := f.were.folder(dir)
	if !known {
		mode = fs.ModePerm
	}
	if err := os.Mkdir(disk.Under(f.root, dir), mode.Perm()|0o700); err != nil {
		return err
	}
	if known {
		f.locked[dir] = mode
	}
	if above, err := os.Lstat(disk.Under(f.root, slash.Dir(dir))); err == nil {
		inheritOwner(disk.Under(f.root, dir), above)
	}
	f.real[dir] = true
	return nil
}

// unlock makes a read-only folder writable until relock.
func (f *folders) unlock(dir string) error {
	if f.touched[dir] {
		return nil
	}
	info, err := os.Lstat(disk.Under(f.root, dir))
	if err != nil {
		return err
	}
	if info.Mode()&0o700 != 0o700 {
		if err := os.Chmod(disk.Under(f.root, dir), info.Mode()|0o700); err != nil {
			return err
		}
		f.locked[dir] = info.Mode()
	}
	f.touched[dir] = true
	return nil
}

func (f *folders) relock() (err error) {
	for _, dir := range slices.Backward(sortedKeys(f.locked)) {
		err = errors.Join(err, os.Chmod(disk.Under(f.root, dir), f.locked[dir]))
	}
	return err
}

// sync makes every change of names durable.
func (f *folders) sync() error {
	for dir := range f.touched {
		if err := disk.SyncFolder(disk.Under(f.root, dir)); err != nil {
			return err
		}
	}
	return nil
}

// removeEmpty removes a folder that holds nothing but folders.
func (f *folders) removeEmpty(dir string) error {
	children, err := readFolder(disk.Under(f.root, dir))
	if err != nil {
		return err
	}
	for _, c := range children {
		if c.kind == kindFolder {
			if err := f.removeEmpty(dir + "/" + c.name); err != nil {
				return err
			}
		}
	}
	if err := f.unlock(slash.Dir(dir)); err != nil {
		return err
	}
	if err := os.Remove(disk.Under(f.root, dir)); err != nil {
		return err
	}
	delete(f.real, dir)
	delete(f.touched, dir)
	delete(f.locked, dir)
	return nil
}

// prune removes dir and the folders above it, for as long as they are empty and not among were.
func (f *folders) prune(dir string) error {
	for ; dir != ""; dir = slash.Dir(dir) {
		found, k, err := f.reach(dir)
		if err == nil && found == "" {
			continue
		}
		if _, stays := f.were.folder(dir); err != nil || stays || k != kindFolder || !isEmpty(disk.Under(f.root, dir)) {
			return err
		}
		if err := f.removeEmpty(dir); err != nil {
			return err
		}
	}
	return nil
}

func isEmpty(dir string) bool {
	f, err := os.OpenFile(dir, folderFlags, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = f.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
