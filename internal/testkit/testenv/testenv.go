// Package testenv lets tests ask for the tools that they need.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// StrictVar turns every skip into a failure. It is not CI itself, which
// loopproof sets for the checks that it runs, its own tests among them.
const StrictVar = "LOOPPROOF_TEST_NO_SKIP"

// Need skips the test unless every tool is on PATH.
func Need(tb testing.TB, tools ...string) {
	tb.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			Skip(tb, tool+" is not installed; .ci/run installs it")
		}
	}
}

// PlainDir is a temporary folder whose path leaves out the test's name. A state under an odd
// path would leave its copies elsewhere on the machine, and a socket's path has little room.
func PlainDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "a")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			tb.Log(err) // A CLI's straggler may still be writing.
		}
	})
	return dir
}

// Skip skips the test on a user's machine, and fails it under .ci/run.
func Skip(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv(StrictVar) != "" {
		tb.Fatalf("no test may skip in CI: %s", reason)
	}
	tb.Skip(reason)
}
