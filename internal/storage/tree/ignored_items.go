package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// ignoredItems lists the outermost files and folders that r leaves out of backup, a
// folder that SyncIgnored filled, and that root has too.
func ignoredItems(backup, root string, r *Rules) (items []string, err error) {
	err = filepath.WalkDir(backup, func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == backup {
			return err
		}
		path, slash := filepath.ToSlash(name[len(backup)+1:]), ""
		if d.IsDir() {
			slash = "/"
		}
		if !r.Ignored(path + slash) {
			return nil
		}
		if _, err := os.Lstat(disk.Under(root, path)); err == nil {
			items = append(items, path)
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return items, err
}

// returnIgnored copies from backup those of the items that root has lost altogether, and
// lists them. It passes over one whose folder has become a file or a link.
func returnIgnored(backup, root string, items []string) (returned []string, err error) {
	dirs := newFolders(root)
	defer func() { err = errors.Join(err, dirs.relock()) }()
	for _, item := range items {
		if found, _, err := dirs.reach(item); err != nil {
			return returned, err
		} else if found != "" {
			continue
		}
		if err := dirs.make(slash.Dir(item)); err != nil {
			return returned, err
		}
		if err := copyWhole(disk.Under(backup, item), disk.Under(root, item)); err != nil {
			return returned, err
		}
		returned = append(returned, item)
	}
	return returned, nil
}

func copyWhole(src, dst string) error {
	var files copier
	return filepath.WalkDir(src, func(name string, d fs.DirEntry, err error) error {
		st, statErr := lstat(name)
		if err := errors.Join(err, statErr); err != nil {
			return err
		}
		if d.IsDir() {
			return os.Mkdir(dst+name[len(src):], st.mode.Perm()|0o700)
		}
		return files.copy(name, dst+name[len(src):], st)
	})
}
