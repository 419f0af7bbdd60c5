package proc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// ErrCannotConfine means that a child was to be confined, and so never ran.
var ErrCannotConfine = errors.New("the sandbox cannot start")

// A Confinement is a sandbox for a child. The child gets its own processes and
// devices, and no privileges. It can read the machine's files and write none, except
// as the Mounts say.
type Confinement struct {
	// Mounts may come in any order. The deepest one decides for a path. Of two at the
	// same path, the one with the greater Access wins.
	Mounts []Mount
	// Online leaves it the machine's network. Otherwise it has a loopback of its own.
	Online bool
}

// A Mount says what a confined child finds at a path that has no links in it.
// The child can neither remove nor replace that path.
type Mount struct {
	Path   string
	Access Access
	// From, if set, is the file that appears at Path, the target of a Link, or
	// the folder that keeps what is written to a Layered one.
	From string
	// Under lists the folders that a Layered one shows, the lowest first.
	Under []string
}

// work is the overlay's work folder, which the kernel needs beside From.
func (m Mount) work() string { return m.From + "-work" }

// release makes each overlay's work folder accessible. The kernel leaves it with no
// permissions, which would stop gc from measuring or removing it.
func (c *Confinement) release() {
	for _, m := range c.Mounts {
		if m.Access == Layered && m.From != "" {
			_ = os.Chmod(filepath.Join(m.work(), "work"), 0o700) // It is not there if the mount failed.
		}
	}
}

// Access is what a child can do with a Mount.
type Access int

// The kinds of access.
const (
	// Private is an empty folder, thrown away with the child.
	Private Access = iota
	// Link is a symbolic link, inside a Private folder.
	Link
	ReadOnly
	// Layered can be written to, and leaves the folders Under it as they are.
	// It needs bubblewrap 0.11.
	Layered
	Writable
	// Hidden is an empty folder, or a file that cannot be opened.
	Hidden
)

// statusFD is where bubblewrap reports, out of the child's reach, that it ran the child.
const statusFD = "3"

// confine changes the job to run its command inside bubblewrap.
func (j *job) confine(c *Confinement) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: it needs Linux", ErrCannotConfine)
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return fmt.Errorf("%w: bubblewrap's bwrap is not on PATH", ErrCannotConfine)
	}
	argv := []string{
		"bwrap", "--json-status-fd", statusFD, "--unshare-all", "--unshare-user", "--cap-drop", "ALL",
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", j.Dir,
	}
	if os.Geteuid() == 0 {
		// Root needs this to start a sandbox within the sandbox, as some agents do.
		argv = append(argv, "--cap-add", "CAP_SETFCAP")
	}
	if c.Online {
		argv = append(argv, "--share-net")
	}
	mounts, err := mountArgs(c.Mounts)
	j.Path, j.Argv, j.Confined = bwrap, slices.Concat(argv, mounts, []string{"--"}, j.Argv), true
	return err
}

func mountArgs(mounts []Mount) (args []string, err error) {
	mounts = slices.SortedFunc(slices.Values(mounts), func(a, b Mount) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(b.Access, a.Access))
	})
	// A hidden folder is sealed last, since deeper mounts need their places made in it.
	var seal []string
	for _, m := range slices.CompactFunc(mounts, func(a, b Mount) bool { return a.Path == b.Path }) {
		switch from := cmp.Or(m.From, m.Path); m.Access {
		case Private:
			args = append(args, "--tmpfs", m.Path)
		case Link:
			args = append(args, "--symlink", from, m.Path)
		case ReadOnly:
			args = append(args, "--ro-bind", from, m.Path)
		case Layered:
			for _, dir := range m.Under {
				args = append(args, "--overlay-src", dir)
			}
			if m.From == "" {
				args = append(args, "--tmp-overlay", m.Path)
			} else {
				args, err = append(args, "--overlay", m.From, m.work(), m.Path), errors.Join(err, os.MkdirAll(m.From, 0o700), os.MkdirAll(m.work(), 0o700))
			}
		case Writable:
			args = append(args, "--bind", from, m.Path)
		case Hidden:
			if info, err := os.Stat(m.Path); err == nil && info.IsDir() {
				args, seal = append(args, "--tmpfs", m.Path), append(seal, "--remount-ro", m.Path)
			} else {
				args = append(args, "--ro-bind", os.DevNull, m.Path)
			}
		}
	}
	return append(args, seal...), err
}
