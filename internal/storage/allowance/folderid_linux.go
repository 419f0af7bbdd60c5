package allowance

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// folderID identifies a folder across renames. An inode alone would not do: a new
// folder soon gets that of a deleted one.
func folderID(dir string) (string, bool) {
	var s unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &s)
	return fmt.Sprintf("%d@%d.%09d", s.Ino, s.Btime.Sec, s.Btime.Nsec), err == nil && s.Mask&unix.STATX_BTIME != 0 && s.Btime.Sec > 0
}
