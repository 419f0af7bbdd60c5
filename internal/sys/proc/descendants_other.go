//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

const descriptorsDir = "/dev/fd"

func executable() (string, error) { return os.Executable() }

// becomeReaper has nothing to offer here: a descendant that leaves the child's
// process group is lost.
func becomeReaper() error { return nil }

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// straysRemain reports whether the child's group lives on without it.
func straysRemain(leader int) bool { return syscall.Kill(-leader, 0) == nil }

// signalDescendants signals the child's group.
func signalDescendants(leader int, sig syscall.Signal, _ bool) {
	_ = syscall.Kill(-leader, sig) // It may be gone.
	// A stopped process acts on a signal only once it is continued.
	_ = syscall.Kill(-leader, syscall.SIGCONT)
}
