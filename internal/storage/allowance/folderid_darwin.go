package allowance

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// folderID identifies a folder across renames.
func folderID(dir string) (string, bool) {
	var s unix.Stat_t
	err := unix.Stat(dir, &s)
	return fmt.Sprintf("%d@%d.%09d", s.Ino, s.Btim.Sec, s.Btim.Nsec), err == nil && s.Btim.Sec > 0
}
