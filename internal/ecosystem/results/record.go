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

// The runners, as reports name them.
const (
	goTest    = "go test"
	cargoTest = "cargo test"
	nodeTest  = "node --test"
	vitest    = "vitest"
	jest      = "jest"
	pytest    = "pytest"
	junitXML  = "JUnit XML"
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
	// Aside marks a start that was not meant to give results: go test -c.
	Aside bool `json:"aside,omitempty"`
	Exit  *int `json:"exit,omitempty"`
}

// A run is what one start of a runner showed.
type run struct {
	runner, dir  string
	tests        []proof.Test
	broken       []proof.Broken
	doubts       []string
	aside, ended bool
	exit         int
}

func (r *run) doubt(why string) { r.doubts = append(r.doubts, why) }

func (r *run) red() bool {
	return len(r.broken) > 0 || slices.ContainsFunc(r.tests, func(t proof.Test) bool { return t.Status == proof.TestFailed })
}

// beginRecord leaves the start marker, which is all that a killed shim leaves.
func beginRecord(s site, runner, dir string) (*os.File, error) {
	file, err := os.CreateTemp(s.records(), "shim-*.jsonl")
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(file).Encode(entry{Runner: runner, Dir: dir}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func endRecord(file *os.File, r *run) error {
	out := bufio.NewWriter(file)
	var err error
	put := func(e entry) {
		if err == nil {
			err = json.NewEncoder(out).Encode(e)
		}
	}
	for i := range r.tests {
		put(entry{Test: &r.tests[i]})
	}
	for i := range r.broken {
		put(entry{Broken: &r.broken[i]})
	}
	for _, why := range r.doubts {
		put(entry{Incomplete: why})
	}
	put(entry{Aside: r.aside, Exit: &r.exit})
	return errors.Join(err, out.Flush(), file.Close())
}

func readRecords(dir string) []*run {
	files, err := os.ReadDir(dir)
	if err != nil {
		return []*run{{runner: "tests", ended: true, doubts: []string{"the reports cannot be read: " + err.Error()}}}
	}
	var runs []*run
	for _, file := range files {
		runs = append(runs, readRecord(filepath.Join(dir, file.Name())))
	}
	return runs
}

func readRecord(path string) *run {
	r := &run{runner: "tests"}
	file, err := os.Open(path)
	if err != nil {
		r.doubt("a report cannot be read: " + err.Error())
		return r
	}
	defer file.Close()
	var running *proof.Test
	var crash *proof.Broken
	for in := json.NewDecoder(file); in.More(); {
		var e entry
		if err := in.Decode(&e); err != nil {
			r.doubt(fmt.Sprintf("the report of %s is damaged: %v", r.runner, err))
			break
		}
		if e.Began != nil || e.Test != nil {
			running = e.Began
		}
		crash = cmp.Or(e.Crash, crash)
		r.take(e)
	}
	if crash != nil && !r.ended {
		r.broken = append(r.broken, *crash)
	}
	if running != nil {
		running.Status, running.Output = proof.TestFailed, neverEnded
		r.tests = append(r.tests, *running)
	}
	return r
}

const neverEnded = "the test started and never ended"

func (r *run) take(e entry) {
	switch {
	case e.Runner != "":
		r.runner, r.dir = e.Runner, e.Dir
	case e.Test != nil:
		e.Test.Output = shorten(e.Test.Output)
		r.tests = append(r.tests, *e.Test)
	case e.Broken != nil:
		r.broken = append(r.broken, *e.Broken)
	case e.Incomplete != "":
		r.doubt(e.Incomplete)
	case e.Exit != nil:
		r.ended, r.exit, r.aside = true, *e.Exit, e.Aside
	}
}
