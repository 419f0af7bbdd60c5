//go:build unix

package proc

import (
	"os/exec"
	"runtime"
)

// StayAwake keeps the machine from going to sleep when it is idle, until the function
// that it returns is called or this process dies. Where it cannot, it does nothing.
func StayAwake() (end func()) {
	cmd := exec.Command("systemd-inhibit", "--what=idle", "--who=loopproof", "--why=A run is under way", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	// cat ends when its input does, however we end.
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = input.Close()
		go cmd.Wait() //nolint:errcheck // It has done all that it could.
	}
}
