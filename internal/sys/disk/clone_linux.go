package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Clone makes a new file at path that shares the blocks of the open file src, until
// either is written. The caller sets its mode and times. It fails, and leaves nothing,
// where the file system cannot do that.
func Clone(src uintptr, path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlFileClone(int(f.Fd()), int(src)), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
