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
