package main

import (
	"os/exec"
	"syscall"
	"testing"
)

// BenchmarkLargeAsset takes a file of 2 GiB through a run that changes it, and
// through export, promotion and undo. It reports the most memory that any process held.
func BenchmarkLargeAsset(b *testing.B) {
	for b.Loop() {
		cmd := exec.Command("sh", "-ec", `mkdir p; cd p; export LOOPPROOF_HOME=$PWD-state
			yes | head -c 2G > asset
			loopproof run --exit-zero --check 'tail -c 4 asset | grep -q end' --exec 'echo end >> asset'
			loopproof diff; loopproof report --html ../report.html; loopproof attest; loopproof export ../bundle.json
			loopproof promote --yes; test "$(tail -c 4 asset)" = end
			loopproof promote --undo; test $(stat -c %s asset) = 2147483648`)
		cmd.Dir = b.TempDir()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
	}
}
