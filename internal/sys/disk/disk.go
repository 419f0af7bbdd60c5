// Package disk holds the questions about paths, and the careful writes, that
// many packages need.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Exists reports whether anything is known to have the name, a dangling link included.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Within returns path relative to dir, with slashes, if it lies there.
func Within(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Holds reports whether path is dir, or lies below it.
func Holds(dir, path string) bool {
	_, inside := Within(dir, path)
	return inside
}

// Resolved is an absolute path without links, as far as it can be followed. It
// leaves any other path as it is.
func Resolved(path string) string {
	parent := filepath.Dir(path)
	if !filepath.IsAbs(path) || parent == path {
		return path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Join(Resolved(parent), filepath.Base(path))
}

// RemoveAll is os.RemoveAll that read-only folders do not stop. Go's module
// cache is made of those.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// What cannot be made writable shows in the second removal's error.
	_ = filepath.WalkDir(path, func(dir string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Gone reports whether err means that nothing is at the path.
func Gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Under returns where a clean slash path lies under root. A final slash is dropped.
func Under(root, path string) string {
	if path = strings.TrimSuffix(path, "/"); path == "" {
		return root
	}
	return root + string(filepath.Separator) + filepath.FromSlash(path)
}

// RealDir returns the absolute path of a folder that exists, free of links.
func RealDir(dir string) (string, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = os.Lstat(resolved)
	}
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the folder %s: %w", dir, err)
	}
	return resolved, nil
}

// Remove is os.Remove that succeeds if nothing is at the path.
func Remove(path string) error {
	if err := os.Remove(path); !Gone(err) {
		return err
	}
	return nil
}
