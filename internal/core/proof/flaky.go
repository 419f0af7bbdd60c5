package proof

import (
	"fmt"
	"slices"
)

// Unsteady names what passed in one of a check's results and failed in
// another, or did both within one, leaving out what the owner tolerates. The
// results must share a key.
func (p Policy) Unsteady(c Check, results []*Evidence) []string {
	var names []string
	for _, a := range results {
		for _, f := range p.untolerated(c, retried(a)) {
			names = append(names, f.name)
		}
		for _, b := range results {
			if a != b && a.conclusive() && b.conclusive() && (!a.Result.MissingModule || b.Result.MissingModule) {
				names = append(names, p.failedOnlyIn(c, a, b)...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p Policy) failedOnlyIn(c Check, a, b *Evidence) []string {
	var names []string
	other := index(b)
	for _, f := range p.untolerated(c, failuresOf(a)) {
		switch {
		case f.kind == failedTest && other[f.test.ID].Status == TestPassed:
			names = append(names, f.name)
		case b.Outcome == Passed:
			names = append(names, c.Name)
		}
	}
	return names
}

// retried lists the failures that a runner hid by trying again.
func retried(e *Evidence) []failure {
	var hidden []failure
	for _, test := range leaves(e) {
		if test.Retried && test.Status == TestPassed {
			hidden = append(hidden, failure{kind: failedTest, name: test.Name, test: test})
		}
	}
	return hidden
}

// Fails reports whether something that Unsteady named failed in this result.
func (e *Evidence) Fails(name string) bool {
	return name == e.Check && e.Outcome == Failed ||
		slices.ContainsFunc(append(failuresOf(e), retried(e)...), func(f failure) bool { return f.name == name })
}

// flaky reports a check that gave two answers about one tree. No number of
// further passes undoes that.
func (j *judge) flaky(t *trial, tree TreeID, where string) bool {
	results := j.withoutOutage(t, tree)
	names := j.Policy.Unsteady(t.Check, results)
	if len(names) == 0 {
		return false
	}
	var seen []string
	var output string
	for _, e := range results {
		switch {
		case !e.conclusive():
		case !e.Fails(names[0]):
			seen = append(seen, "passed in "+e.ID)
		case e.Outcome == Passed:
			seen = append(seen, "passed in "+e.ID+" only when the runner tried it again")
		default:
			seen, output = append(seen, "failed in "+e.ID), ending(e.Result.Tail)
		}
	}
	j.gap(Gap{Code: CheckFlaky, Subject: names[0], Check: t.Name, For: Either, Output: output, Message: fmt.Sprintf(
		"%s %s flaky on %s: %s %s. Make it steady; `loopproof doctor --runs 10` measures it",
		list(names), verb(len(names), "is", "are"), where, verb(len(names), "it", "the first"), list(seen))})
	return true
}

// confirmTargets makes a run show twice, on both trees, that red turned green.
// Otherwise a test that fails one time in two would be "fixed" by any edit.
func (j *judge) confirmTargets() {
	if j.Rules.ExcuseOld || !j.clear() {
		return
	}
	for _, t := range j.trials {
		// Flakiness comes first: a second run that passed leaves no target to see.
		if t.Kind.Static() || j.sharesState(t) || j.flaky(t, j.Trees.Base, "the base") {
			continue
		}
		mended := func(f failure) bool { return f.kind != failedEmpty && (!t.old || t.fixed([]failure{f}) > 0) }
		if !slices.ContainsFunc(j.targets(t), mended) {
			continue
		}
		for _, n := range []Need{{Check: t.Check, Tree: j.Trees.Candidate, Purpose: OnCandidate}, {Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase}} {
			if len(j.results(t.Check, n.Tree)) < 2 {
				j.need(n)
			}
		}
	}
}

// sharesState reports a base that failed until the candidate ran, and has passed
// twice since, as when the candidate migrates a database that both use.
func (j *judge) sharesState(t *trial) bool {
	runs := j.results(t.Check, j.Trees.Base)
	names := j.Policy.Unsteady(t.Check, runs)
	if len(names) == 0 || j.Trees.Candidate == j.Trees.Base {
		return false
	}
	fails := func(e *Evidence) bool { return e.Fails(names[0]) }
	after := j.since(j.results(t.Check, j.Trees.Candidate)[0], slices.Clone(runs))
	before := runs[:len(runs)-len(after)]
	switch {
	case slices.ContainsFunc(after, fails) || slices.ContainsFunc(before, func(e *Evidence) bool { return !fails(e) }):
		return false
	case len(after) < 2:
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
		return true
	}
	j.gap(Gap{Code: SharedState, Subject: names[0], Check: t.Name, For: Owner, Message: fmt.Sprintf(
		"%s failed on the base until the change's checks ran, and %s there since. The two share state outside the files, such as a database, "+
			"so nothing shows what the change did. Look at it yourself, or give each run of the check fresh state",
		list(names), verb(len(names), "passes", "pass"))})
	return true
}
