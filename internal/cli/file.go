package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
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
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return "", err
		}
		return path, errors.Join(write(f), f.Close())
	}
	return path, disk.Replace(path, write)
}
