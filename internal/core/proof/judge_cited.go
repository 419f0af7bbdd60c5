package proof

import (
	"slices"
	"strings"
)

// citesTest reports whether a standing criterion names a test.
func (j *judge) citesTest(test Test) bool {
	return slices.ContainsFunc(j.standingRefs(), func(ref string) bool {
		name, isTest := strings.CutPrefix(ref, "test:")
		return isTest && test.answersTo(name)
	})
}

// citesWhole reports whether a standing criterion rests on all of a check.
func (j *judge) citesWhole(t *trial) bool {
	return slices.ContainsFunc(j.standingRefs(), func(ref string) bool {
		return !strings.HasPrefix(ref, "test:") && slices.Contains(j.resolve(ref).evidence, t.now.ID)
	})
}

// tryCitedTests runs only the cited tests over the base's source, where a person is waiting.
// It reports false if the whole check must run instead.
func (j *judge) tryCitedTests(t *trial) bool {
	tests := t.passing(j.citesTest)
	only := Manner{Only: t.fewOf(tests)}
	if !j.Rules.SkipNewTests || only.Usual() || j.citesWhole(t) {
		return false
	}
	n := Need{Check: t.Check, Tree: j.Trees.Probe, Purpose: OnProbe, Manner: only}
	if !j.probes(t) {
		n.Tree, n.Purpose = j.Trees.Base, OnBase
	}
	// A failure from before these files were checked may have been an outage's.
	e := j.latest(j.since(t.now, j.keyed(n.Key(j.Inputs))))
	if e == nil {
		j.need(n)
		return true
	}
	// A test may fail only because it ran without the others, or the runner may not have found it.
	if slices.ContainsFunc(notPassed(e, tests), func(test Test) bool { return !suiteBroke(e, test) }) {
		n.Tree, n.Purpose = j.Trees.Candidate, OnControl
		control := j.latest(j.keyed(n.Key(j.Inputs)))
		if control == nil {
			j.need(n)
			return true
		}
		if !whole(control) || len(notPassed(control, tests)) > 0 {
			return false
		}
	}
	t.cited = e
	return true
}

func notPassed(e *Evidence, tests []Test) []Test {
	seen := index(e)
	return slices.DeleteFunc(slices.Clone(tests), func(test Test) bool { return seen[test.ID].Status == TestPassed })
}

func suiteBroke(e *Evidence, test Test) bool {
	return e.report() != nil && slices.ContainsFunc(e.report().Broken, func(b Broken) bool { return b.Suite == test.Suite })
}
