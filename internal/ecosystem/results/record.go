// Package results holds what a test runner reported, and the means by which hooks
// and shims report it: the record format, JUnit XML, the environment, and the
// folders of the tree being checked. Package probe puts them to use.
package results

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
)

// An entry is one line of a record, the file that a shim or hook writes for
// one start of a runner. The first names the runner, and the last has Exit.
//
// Paths are absolute. A test has no ID yet, and its Group is a name in its
// suite.
type entry struct {
	Runner string        `json:"runner,omitempty"`
	Dir    string        `json:"dir,omitempty"`
	Test   *proof.Test   `json:"test,omitempty"`
	Broken *proof.Broken `json:"broken,omitempty"`
	// Began is a test that has failed, unless another test follows.
	Began *proof.Test `json:"began,omitempty"`
	// Crash is why the suite is broken, unless the record goes on to its end.
	Crash      *proof.Broken `json:"crash,omitempty"`
	Incomplete string        `json:"incomplete,omitempty"`
	// Aside marks a start that was not meant to give results.
	Aside bool `json:"aside,omitempty"`
	// Part marks the record of one file, where the runner's start has a record too.
	Part bool `json:"part,omitempty"`
	// Unread is why a hook or shim could not follow its runner.
	Unread string `json:"unread,omitempty"`
	Exit   *int   `json:"exit,omitempty"`
}

// A Run is what one start of a runner showed.
type Run struct {
	Runner, Dir string
	Tests       []proof.Test
	Broken      []proof.Broken
	// Doubts are reasons not to believe it.
	Doubts []string
	// Aside marks a start that was not meant to give results, as one that only compiles.
	Aside bool
	// Part marks the results of one file, which are no start of their own.
	Part bool
	// Unread is why it could not be followed. Such a run is Aside too.
	Unread string
	// Ended means that the runner finished its report, with the status Exit.
	Ended bool
	Exit  int
	// NothingToRun means that Exit only says so, which a script may fairly ignore.
	NothingToRun bool
}

// Doubt adds a reason not to believe the run.
func (r *Run) Doubt(why string) { r.Doubts = append(r.Doubts, why) }

// StandDown gives up reading the runner, so that only its exit status is seen. The verdict says why.
func (r *Run) StandDown(why string) { r.Aside, r.Unread = true, why }

// Red reports whether a test failed, or a suite is broken.
func (r *Run) Red() bool {
	return len(r.Broken) > 0 || slices.ContainsFunc(r.Tests, func(t proof.Test) bool { return t.Status == proof.TestFailed })
}

// beginRecord leaves the start marker, which is all that a killed shim leaves.
func beginRecord(s Folders, runner, dir string) (*os.File, error) {
	file, err := os.CreateTemp(s.Records(), "shim-*.jsonl")
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(file).Encode(entry{Runner: runner, Dir: dir}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func endRecord(file *os.File, r *Run) error {
	out := bufio.NewWriter(file)
	var err error
	put := func(e entry) {
		if err == nil {
			err = json.NewEncoder(out).Encode(e)
		}
	}
	for i := range r.Tests {
		put(entry{Test: &r.Tests[i]})
	}
	for i := range r.Broken {
		put(entry{Broken: &r.Broken[i]})
	}
	for _, why := range r.Doubts {
		put(entry{Incomplete: why})
	}
	put(entry{Aside: r.Aside, Unread: r.Unread, Exit: &r.Exit})
	return errors.Join(err, out.Flush(), file.Close())
}

// ReadRecords reads every record in a folder. One that cannot be read is a Run with a doubt.
func ReadRecords(dir string) []*Run {
	files, err := os.ReadDir(dir)
	if err != nil {
		return []*Run{{Runner: "tests", Ended: true, Doubts: []string{"the reports cannot be read: " + err.Error()}}}
	}
	var runs []*Run
	for _, file := range files {
		runs = append(runs, readRecord(filepath.Join(dir, file.Name())))
	}
	return runs
}

func readRecord(path string) *Run {
	r := &Run{Runner: "tests"}
	file, err := os.Open(path)
	if err != nil {
		r.Doubt("a report cannot be read: " + err.Error())
		return r
	}
	defer file.Close()
	var running *proof.Test
	var crash *proof.Broken
	for in := json.NewDecoder(file); in.More(); {
		var e entry
		if err := in.Decode(&e); err != nil {
			r.Doubt(fmt.Sprintf("the report of %s is damaged: %v", r.Runner, err))
			break
		}
		if e.Began != nil || e.Test != nil {
			running = e.Began
		}
		crash = cmp.Or(e.Crash, crash)
		r.take(e)
	}
	if crash != nil && !r.Ended {
		r.Broken = append(r.Broken, *crash)
	}
	if running != nil {
		running.Status, running.Output = proof.TestFailed, NeverEnded
		r.Tests = append(r.Tests, *running)
	}
	return r
}

// NeverEnded is the output of a test during which its process ended.
const NeverEnded = "the test started and never ended"

func (r *Run) take(e entry) {
	switch {
	case e.Runner != "":
		r.Runner, r.Dir = e.Runner, e.Dir
	case e.Test != nil:
		e.Test.Output = Shorten(e.Test.Output)
		r.Tests = append(r.Tests, *e.Test)
	case e.Broken != nil:
		r.Broken = append(r.Broken, *e.Broken)
	case e.Part:
		r.Part = true
	case e.Incomplete != "":
		r.Doubt(e.Incomplete)
	case e.Exit != nil:
		r.Ended, r.Exit, r.Aside, r.Unread = true, *e.Exit, e.Aside || e.Unread != "", e.Unread
	}
}
