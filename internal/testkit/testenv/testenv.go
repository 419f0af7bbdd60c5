// Package testenv lets tests ask for the tools that they need.
package testenv

import (
	"os"
	"os/exec"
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

// Skip skips the test on a user's machine, and fails it under .ci/run.
func Skip(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv(StrictVar) != "" {
		tb.Fatalf("no test may skip in CI: %s", reason)
	}
	tb.Skip(reason)
}
