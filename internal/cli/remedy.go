package cli

import (
	"errors"
	"strings"
	"syscall"
)

const (
	freeSpace  = "Free some space on that disk, and try again. What was recorded before is safe."
	makeUsable = "Check that path's permissions. If it is in the state folder, you can also set LOOPPROOF_HOME to a folder that you can write to."
)

// remedies has the next step for the refusals that any write can meet.
var remedies = map[syscall.Errno]string{
	syscall.ENOSPC: freeSpace,
	syscall.EDQUOT: freeSpace,
	syscall.EACCES: makeUsable,
	syscall.EROFS:  makeUsable,
}

// withRemedy words an error that nothing has classified. Where its first line
// stops at the system's own words, the next step follows that line.
func withRemedy(err error) string {
	errno, _ := errors.AsType[syscall.Errno](err)
	first, rest, _ := strings.Cut(err.Error(), "\n")
	remedy, known := remedies[errno]
	if !known || !strings.HasSuffix(first, errno.Error()) {
		return err.Error()
	}
	return strings.TrimSpace(first + "\n" + remedy + "\n" + rest)
}
