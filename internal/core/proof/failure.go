package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A failure is one reason why a check is red. Results are compared failure by
// failure, so that an old one neither hides a new one nor is blamed on it.
type failure struct {
	kind failureKind
	// key is equal for the same failure on another tree.
	key     string
	name    string
	output  string
	test    Test
	suite   Broken
	finding Finding
}

type failureKind int

const (
	// failedWhole is a check's exit status, or a line of output that we
	// cannot read: it says that the check is red, not how much.
	failedWhole failureKind = iota
	failedTest
	failedSuite
	failedFinding
	// failedIncomplete means that results are missing.
	failedIncomplete
	failedEmpty
)

func failuresOf(e *Evidence) []failure {
	if e == nil || e.Result == nil || e.Outcome == Passed {
		return nil
	}
	r := e.Result
	if r.Trouble != nil {
		return []failure{{kind: failedIncomplete, key: "error", name: r.Trouble.Message, output: r.Tail}}
	}
	if e.Outcome != Failed {
		return []failure{{kind: failedIncomplete, key: "unknown", name: e.Reason, output: e.Reason}}
	}
	found := append(reportFailures(r), findingFailures(r)...)
	if !slices.ContainsFunc(found, func(f failure) bool { return f.kind != failedWhole }) {
		found = append(found, failure{key: fmt.Sprint("exit ", r.Exit), name: fmt.Sprint("exit ", r.Exit)})
	}
	return found
}

func reportFailures(r *Result) []failure {
	if r.Report == nil {
		return nil
	}
	var found []failure
	for _, b := range r.Report.Broken {
		key := "suite " + b.Suite + "\n" + unnumbered(b.Output)
		found = append(found, failure{kind: failedSuite, key: key, name: b.Suite, output: b.Output, suite: b})
	}
	for _, t := range r.Report.failures() {
		found = append(found, failure{kind: failedTest, key: t.key(), name: t.Name, output: t.Output, test: t})
	}
	switch {
	case r.Report.Incomplete != "":
		found = append(found, failure{kind: failedIncomplete, key: "incomplete", name: r.Report.Incomplete, output: r.Tail})
	case len(r.Report.Broken) == 0 && r.Report.Count().Executed() == 0:
		found = append(found, failure{kind: failedEmpty, key: "empty", name: "no test was executed", output: r.Tail})
	}
	return found
}

func (t Test) key() string { return "test " + t.ID }

func findingFailures(r *Result) []failure {
	found := slices.Grow([]failure(nil), len(r.Findings))
	seen := map[string]int{}
	for _, f := range r.Findings {
		seen[f.Key]++
		kind := failedFinding
		if f.File == "" {
			kind = failedWhole
		}
		found = append(found, failure{kind: kind, key: fmt.Sprint("finding ", seen[f.Key], " ", f.Key), name: f.Text, finding: f})
	}
	if r.Stopped != "" {
		found = append(found, failure{kind: failedIncomplete, key: "stopped", name: r.Stopped, output: r.Tail})
	}
	if r.Overflow {
		found = append(found, failure{kind: failedIncomplete, key: "overflow", name: "it printed too many findings to compare", output: r.Tail})
	}
	return found
}

func keysOf(failures []failure) map[string]bool {
	keys := make(map[string]bool, len(failures))
	for _, f := range failures {
		keys[f.key] = true
	}
	return keys
}

// beyond lists e's failures that none of the others has.
func beyond(e *Evidence, others ...*Evidence) []failure {
	found := failuresOf(e)
	for _, other := range others {
		known := keysOf(failuresOf(other))
		found = slices.DeleteFunc(found, func(f failure) bool { return known[f.key] })
	}
	return found
}

func failureNames(failures []failure) []string {
	names := make([]string, len(failures))
	for i, f := range failures {
		if names[i] = clip(f.name, 120); f.kind == failedTest {
			names[i] = f.test.title()
		}
	}
	return names
}

// answersTo reports whether an owner who typed name meant this failure.
func (f failure) answersTo(c Check, name string) bool {
	switch {
	case c.answersTo(name):
		return true
	case f.kind == failedTest:
		return f.test.answersTo(name)
	case f.kind == failedSuite:
		return name == f.suite.Suite || name == f.suite.Path
	}
	return f.finding.Key != "" && f.finding.answersTo(strings.TrimPrefix(name, c.Name+":"))
}

// tolerated reports whether the owner lets this failure of the base stay.
func (p Policy) tolerated(c Check, f failure) bool {
	return slices.ContainsFunc(p.Tolerate, func(name string) bool {
		return name != "" && f.answersTo(c, strings.TrimPrefix(strings.TrimPrefix(name, "check:"), "test:"))
	})
}

// targets are the failures of the base that the owner does not tolerate.
func (j *judge) targets(t *trial) []failure {
	return j.Policy.untolerated(t.Check, failuresOf(t.base))
}

func (p Policy) untolerated(c Check, failures []failure) []failure {
	left := slices.DeleteFunc(slices.Clone(failures), func(f failure) bool { return p.tolerated(c, f) })
	// Once every line of complaint is tolerated, so is the status that it caused.
	if len(left) == 1 && len(failures) > 1 && strings.HasPrefix(left[0].key, "exit ") {
		return nil
	}
	return left
}

// touches reports whether the change reaches into a suite that cannot load,
// where nothing can be known of it.
func (j *judge) touches(b Broken) bool {
	return slices.ContainsFunc(j.Changes, func(f ChangedFile) bool {
		return f.Role != RoleProse && (b.Path == "" || f.Path == b.Path || path.Dir(f.Path) == b.Path)
	})
}

// index maps a result's tests by ID.
func index(e *Evidence) map[string]Test {
	tests := map[string]Test{}
	if r := e.report(); r != nil {
		for _, t := range r.Tests {
			tests[t.ID] = t
		}
	}
	return tests
}

// leaves lists a result's tests, without the parents.
func leaves(e *Evidence) []Test {
	if e.report() == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.report().Tests), func(t Test) bool { return t.Parent })
}

// whole reports whether a result accounts for every test in its tree.
func whole(e *Evidence) bool {
	r := e.report()
	return e.conclusive() && r != nil && r.Incomplete == "" && len(r.Broken) == 0
}
