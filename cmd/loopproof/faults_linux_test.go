package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/testkit/testenv"
)

// TestDiskFaults runs the scripts that need a user namespace: to mount a small
// disk, or to be somebody other than root.
func TestDiskFaults(t *testing.T) {
	testenv.Need(t, "unshare", "git")
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", t.TempDir()).CombinedOutput(); err != nil {
		testenv.Skip(t, "no user namespace can be made here: "+string(out))
	}
	t.Parallel()
	testscript.Run(t, scriptParams("testdata/faults/disk"))
}

// TestOnADiskLikeAMacs runs the scripts that mount a disk whose names ignore case.
func TestOnADiskLikeAMacs(t *testing.T) {
	testenv.Need(t, "unshare", "bash", "mountpoint")
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "/usr/bin/python3", "-c", "import fusepy; open('/dev/fuse', 'r+b', 0)").CombinedOutput(); err != nil {
		testenv.Skip(t, "this needs a user namespace, /dev/fuse and Debian's python3-fusepy: "+string(out))
	}
	t.Parallel()
	testscript.Run(t, scriptParams("testdata/faults/mac"))
}
