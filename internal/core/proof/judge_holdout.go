package proof

import (
	"fmt"
	"slices"
)

// judgeHoldout runs the held-out tests once the visible ones hold. Only their
// number leaves here: a name or a line of output would give them away.
func (j *judge) judgeHoldout() {
	if j.Trees.Holdout == "" || !j.checksHold() {
		return
	}
	var total Count
	var opaque, broken bool
	for _, t := range j.trials {
		if !t.Kind.RunsTests() {
			continue
		}
		e := j.require(t.Check, j.Trees.Holdout, OnHoldout)
		if e == nil {
			return
		}
		n := j.countHeldOut(t, e)
		total = total.Plus(n)
		opaque = opaque || e.report() == nil
		broken = broken || n.Failed == 0 && j.failsHeldOut(t, e)
	}
	g := Gap{Code: HoldoutFailed, Subject: "holdout", For: Agent}
	const advice = "Solve the task in general, not just for the visible tests"
	switch {
	case total.Failed > 0:
		g.Message = fmt.Sprintf("%s failed. %s", Plural(total.Failed, "held-out test"), advice)
	case broken:
		g.Message = "the held-out tests failed, or did not run to the end. " + advice
	case total.Passed == 0 && !opaque:
		g.Code, g.For = HoldoutNotRun, Owner
		g.Message = "no held-out test ran. Lay out the held-out folder like the project, so that the checks find its tests"
	case opaque:
		j.note("the checks passed with the held-out files laid over the code")
		return
	default:
		j.note("%s passed and %d skipped", Plural(total.Passed, "held-out test"), total.Skipped)
		return
	}
	j.gap(g)
}

// failsHeldOut reports whether any run with the held-out tests went worse than
// the visible tests alone.
func (j *judge) failsHeldOut(t *trial, latest *Evidence) bool {
	return slices.ContainsFunc(j.results(t.Check, j.Trees.Holdout), func(e *Evidence) bool {
		return (e == latest || e.conclusive()) && len(beyond(e, t.now)) > 0
	})
}

func (j *judge) countHeldOut(t *trial, e *Evidence) Count {
	visible := index(j.peek(t.Check, j.Trees.Original))
	var held Report
	for _, test := range leaves(e) {
		if _, seen := visible[test.ID]; !seen || slices.Contains(j.HeldOut, test.File) {
			held.Tests = append(held.Tests, test)
		}
	}
	return held.Count()
}

// checksHold reports whether every check has been run and weighed, and none
// holds anything against the change.
func (j *judge) checksHold() bool {
	return len(j.lacking) == 0 && !slices.ContainsFunc(j.v.Gaps, func(g Gap) bool { return g.Check != "" })
}
