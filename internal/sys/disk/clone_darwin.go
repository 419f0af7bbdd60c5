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
	if err := unix.Fclonefileat(int(src), unix.AT_FDCWD, path, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	// A clone has its source's flags, and one that is locked could never be removed.
	if err := errors.Join(unix.Chflags(path, flagsOf(path)&^unix.UF_IMMUTABLE&^unix.UF_APPEND), os.Chmod(path, 0o600)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func flagsOf(path string) int {
	var st unix.Stat_t
	_ = unix.Lstat(path, &st) // Chflags then fails in the same way.
	return int(st.Flags)
}
