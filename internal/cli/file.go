package cli

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"loopproof/internal/fault"
)

// writeFile makes the file that a user named, whole or not at all, and returns
// its absolute path. One that it replaces keeps its permissions. A device or a
// pipe is written to as it is.
func writeFile(name string, write func(io.Writer) error) (path string, err error) {
	defer func() {
		// What write itself failed to make is no fault of the place.
		if _, refused := errors.AsType[syscall.Errno](err); refused {
			err = fault.Invalid("output_unwritable", "cannot write %s: %w\nName a file in a folder that you can write to, on a disk with room.", name, err)
		}
	}()
	if path, err = filepath.Abs(name); err != nil {
		return "", err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	if !mode.IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return "", err
		}
		return path, errors.Join(write(f), f.Close())
	}
	target, _ := filepath.EvalSymlinks(path)
	target = cmp.Or(target, path)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(filepath.Dir(target), ".loopproof-*.part")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	if err := cmp.Or(write(f), f.Sync(), f.Close(), os.Chmod(f.Name(), mode)); err != nil {
		return "", err
	}
	return path, os.Rename(f.Name(), target)
}
