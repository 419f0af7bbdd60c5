package proof

import "slices"

// A Tally measures a candidate against the base, for ranking.
type Tally struct {
	// Regressions counts what was green on the base and is not now. A failing
	// test that the change itself added is not one.
	Regressions int `json:"regressions"`
	// Fixed counts the Targets, the failures of the base, that are gone.
	Fixed   int   `json:"fixed"`
	Targets int   `json:"targets"`
	Tests   Count `json:"tests"`
	// Failures counts the failed tests, suites and findings.
	Failures int `json:"failures"`
	// Blind marks a candidate held back by a check that says only that it is
	// red, so that getting nearer cannot be seen.
	Blind bool `json:"uncounted,omitempty"`
}

func (j *judge) tally() Tally {
	var sum Tally
	for _, t := range j.trials {
		sum.Tests = sum.Tests.Plus(t.now.report().Count())
		failures := len(slices.DeleteFunc(failuresOf(t.now), func(f failure) bool { return !f.countable() }))
		sum.Failures += failures
		sum.Blind = sum.Blind || t.now != nil && !t.holds && failures == 0
		if t.base == nil {
			continue
		}
		targets := j.targets(t)
		if slices.ContainsFunc(targets, failure.countable) {
			targets = slices.DeleteFunc(targets, func(f failure) bool { return !f.countable() })
		} else {
			targets = targets[:min(len(targets), 1)]
		}
		sum.Targets += len(targets)
		sum.Fixed += t.fixed(targets)
		sum.Regressions += t.regressions()
	}
	return sum
}

func (f failure) countable() bool {
	return f.kind == failedTest || f.kind == failedSuite || f.kind == failedFinding
}

func (t *trial) fixed(targets []failure) int {
	if t.holds && !t.old {
		return len(targets)
	}
	after, still := index(t.now), keysOf(t.failures())
	n := 0
	for _, f := range targets {
		switch {
		case f.kind == failedTest && after[f.test.ID].Status == TestPassed,
			f.kind == failedSuite && slices.ContainsFunc(leaves(t.now), func(test Test) bool { return test.Suite == f.suite.Suite }),
			f.kind == failedFinding && t.now.conclusive() && !still[f.key]:
			n++
		}
	}
	return n
}

func (t *trial) regressions() int {
	if t.holds {
		return 0
	}
	after, n := index(t.now), 0
	for _, test := range leaves(t.base) {
		there, listed := after[test.ID]
		if test.Status == TestPassed && (listed && there.failed() || !listed && !whole(t.now)) {
			n++
		}
	}
	worse := slices.ContainsFunc(beyond(t.now, t.base), func(f failure) bool {
		return f.kind == failedFinding || f.kind != failedTest && t.base.Outcome == Passed
	})
	if n == 0 && (worse || !t.now.conclusive() && t.base.conclusive()) {
		return 1
	}
	return n
}
