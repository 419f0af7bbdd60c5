package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"loopproof/internal/testkit/clocktest"
	"loopproof/internal/testkit/testenv"
)

// A loopproof that is started with $TEST_CLOCK goes by the clock in that file.
func init() {
	if file := os.Getenv("TEST_CLOCK"); file != "" {
		if err := clocktest.Follow(file); err != nil {
			panic(err)
		}
	}
}

func TestAClockThatJumps(t *testing.T) {
	testenv.Need(t, "git")
	t.Parallel()
	testscript.Run(t, withClock(scriptParams("testdata/faults/clock")))
}

func TestAClockThatJumpsUnderALease(t *testing.T) {
	runOnServer(t, withClock(scriptParams("testdata/team/clock")))
}

// withClock gives scripts one more command:
//
//	clock AHEAD [NAME]  sets a clock, as in -48h, and has later commands follow it
func withClock(params testscript.Params) testscript.Params {
	params.Cmds["clock"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ahead, err := time.ParseDuration(args[0])
		ts.Check(err)
		file := filepath.Join(ts.Getenv("WORK"), "clock"+filepath.Join(args[1:]...))
		ts.Check(clocktest.Set(file, ahead))
		ts.Setenv("TEST_CLOCK", file)
	}
	return params
}
