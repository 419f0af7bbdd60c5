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

// likelyTests lists the passing tests that are cited or new. They are the likeliest to tell
// the change from the base, and to notice a blanked function.
func (j *judge) likelyTests(t *trial) []Test {
	old, probes := index(t.roster()), j.probes(t)
	return t.passing(func(test Test) bool {
		_, was := old[test.ID]
		return j.citesTest(test) || probes && !was && !test.Doc && (t.extra || j.inChangedFile(test))
	})
}

// tryFew runs only the likely tests over the base's source. It reports false if the
// whole check must run instead.
func (j *judge) tryFew(t *trial) bool {
	tests := j.likelyTests(t)
	only := t.fewOf(tests)
	if only == "" || t.BuiltIn() {
		return false
	}
	n := Need{Check: t.Check, Tree: j.Trees.Probe, Purpose: OnProbe, Manner: Manner{Only: only}}
	if !j.probes(t) {
		n.Tree, n.Purpose = j.Trees.Base, OnBase
	}
	results := j.keyed(n.Key(j.Inputs))
	if j.Rules.ExcuseOld {
		results = j.since(t.now, results) // A failure from before these files were checked may have been an outage's.
	}
	e := j.latest(results)
	if e == nil {
		j.need(n)
		return true
	}
	// A test may fail only because it ran without the others, or the runner may not have found it.
	if len(notPassed(e, tests)) > 0 && e.report().Count().Executed() < t.now.report().Count().Executed() {
		if pass, waiting := j.passAlone(t, tests, only); !pass {
			return waiting
		}
	}
	t.few = e
	return true
}

// passAlone reports whether some tests pass on the candidate when no other runs. Blanking
// needs to know that under confinement, so where it will follow, one run serves both.
func (j *judge) passAlone(t *trial, tests []Test, only Selection) (pass, waiting bool) {
	controls := []Need{{Manner: Manner{Only: only}}}
	if slices.ContainsFunc(j.Functions, func(f Function) bool { return f.Blanked != "" }) {
		controls = slices.Insert(controls, 0, Need{Manner: Manner{Confined: true, Only: only}, Limit: j.Rules.BlankingTime})
	}
	for _, n := range controls {
		n.Check, n.Tree, n.Purpose = t.Check, j.Trees.Candidate, OnControl
		control := j.latest(j.keyed(n.Key(j.Inputs)))
		if control == nil {
			j.need(n)
			return false, true
		}
		if whole(control) && len(notPassed(control, tests)) == 0 {
			return true, false
		}
	}
	return false, false
}

func notPassed(e *Evidence, tests []Test) []Test {
	seen := index(e)
	return slices.DeleteFunc(slices.Clone(tests), func(test Test) bool { return seen[test.ID].Status == TestPassed })
}
