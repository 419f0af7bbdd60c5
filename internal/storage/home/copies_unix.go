//go:build unix

package home

import (
	"os"
	"syscall"
)

// machineWide is a folder in which any user can make one, and which a reboot does not empty.
func machineWide() string { return "/var/tmp" }

// mkdirPrivate makes a folder with a new name, which no other user can enter.
func mkdirPrivate(parent, prefix string) (string, error) { return os.MkdirTemp(parent, prefix) }

// sameOwner reports whether dir is a folder, and no link, of the user who owns stateDir.
func sameOwner(stateDir, dir string) bool {
	state, errState := os.Stat(stateDir)
	found, err := os.Lstat(dir)
	return errState == nil && err == nil && found.IsDir() && found.Sys().(*syscall.Stat_t).Uid == state.Sys().(*syscall.Stat_t).Uid
}
