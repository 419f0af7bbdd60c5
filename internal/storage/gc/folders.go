package gc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/storage/home"
	"loopproof/internal/sys/disk"
)

// sweepScratch empties the scratch copies that no judgement is using.
func (c *collector) sweepScratch(ctx context.Context) error {
	if c.RunID != "" {
		return nil
	}
	dirs, err := foldersIn(c.home.ScratchFolders())
	for _, dir := range dirs {
		if err == nil && (c.Project == "" || filepath.Base(dir) == home.ProjectKey(c.Project)) {
			err = unlessInUse(ctx, dir, func() error { return c.empty(dir) })
		}
	}
	return err
}

// foldersIn lists the subfolders of those parents that exist.
func foldersIn(parents []string) (dirs []string, err error) {
	for _, parent := range parents {
		children, err := os.ReadDir(parent)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, child := range children {
			if child.IsDir() {
				dirs = append(dirs, filepath.Join(parent, child.Name()))
			}
		}
	}
	return dirs, nil
}

// unlessInUse acts while it holds a folder's lock, and does nothing if another process has that.
func unlessInUse(ctx context.Context, dir string, act func() error) error {
	lock, err := home.Lock(ctx, filepath.Join(dir, "lock"), 0)
	if errors.Is(err, home.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return act()
}

// empty clears a scratch folder. It keeps the lock file, on which another process may be waiting.
func (c *collector) empty(dir string) error {
	children, err := os.ReadDir(dir)
	for _, child := range children {
		if child.Name() != "lock" {
			err = errors.Join(err, c.remove(filepath.Join(dir, child.Name())))
		}
	}
	return err
}

// remove removes a folder by way of the trash, so that it goes in one step. It
// does so at once, since a full disk needs the room for whatever comes next.
func (c *collector) remove(dir string) error {
	c.FolderBytes += size(dir)
	if c.DryRun {
		return nil
	}
	trash := c.home.TrashFor(dir)
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	if err := os.Rename(dir, filepath.Join(trash, rand.Text())); err != nil {
		return err
	}
	return c.emptyTrash(trash)
}

func (c *collector) emptyTrash(trash string) error {
	if c.DryRun {
		return nil
	}
	if err := disk.RemoveAll(trash); err != nil {
		return fmt.Errorf("cannot finish freeing workspaces: %w\nMend that, and run gc again", err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// walk visits what it can read under dir, and follows no link.
func walk(dir string, visit func(fs.FileInfo)) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			visit(info)
		}
		return nil
	})
}

func size(dir string) (bytes int64) {
	walk(dir, func(info fs.FileInfo) {
		if info.Mode().IsRegular() {
			bytes += info.Size()
		}
	})
	return bytes
}
