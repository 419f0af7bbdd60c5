package testenv

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"loopproof/internal/sys/disk"
)

// Quick runs a package whose tests start many processes, and spend much of their
// time waiting for them. More of them run at once than there are cores, unless
// -parallel says otherwise. Their folders are in memory where there is room, unless
// GOTMPDIR or TMPDIR names a place.
type Quick struct{ *testing.M }

// Run is M.Run.
func (q Quick) Run() int {
	err := flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2))
	if memory := memoryFolder(); memory != "" && os.Getenv("GOTMPDIR")+os.Getenv("TMPDIR") == "" {
		// Where no folder can be made, the disk will do.
		if dir, refused := os.MkdirTemp(memory, "tests"); refused == nil {
			defer disk.RemoveAll(dir) //nolint:errcheck // Each test has already reported what it could not remove.
			// Some tests become another user.
			err = cmp.Or(err, os.Chmod(dir, 0o755), os.Setenv("GOTMPDIR", dir))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return q.M.Run()
}
