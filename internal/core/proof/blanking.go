package proof

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"loopproof/internal/sys/slash"
)

// A blanking is the experiment of running the tests with one function at a time doing nothing.
type blanking struct {
	*judge
	// spent holds the duration of each run that it has used. Cached runs count too, so that
	// the same evidence always gives the same verdict.
	spent map[string]int64
}

// A sighting is what one check showed of one blanked function. It is empty while a run is awaited.
type sighting struct {
	result Noticing
	reason string
}

func notTried(format string, args ...any) sighting {
	return sighting{NotTried, fmt.Sprintf(format, args...)}
}

// OutOfTime is why a function was not tried, once the time for blanking is used up.
const OutOfTime = "there was no time left to try"

// blankEach tries the likeliest tests on every function first, and then whole checks on
// those that remain. It returns nil while it waits for a run.
func (j *judge) blankEach() []Function {
	b, functions := blanking{j, map[string]int64{}}, slices.Clone(j.Functions)
	for _, try := range []func(Function) sighting{b.tryLikelyTests, b.tryWholeChecks} {
		for i, f := range functions {
			if f.Result != "" {
				continue
			}
			seen := try(f)
			if len(j.lacking) > 0 {
				return nil
			}
			functions[i].Result, functions[i].Reason = seen.result, seen.reason
		}
	}
	return functions
}

// trialsFor lists the checks that could notice a function, those of its own package first.
// The built-in browser check expects nothing of a page, unless a criterion says so.
func (b blanking) trialsFor(f Function) []*trial {
	trials := slices.DeleteFunc(slices.Clone(b.trials), func(t *trial) bool {
		return !t.Kind.RunsTests() || t.BuiltIn() && !b.hasVisits() && !slices.Contains(b.citedTrials(), t)
	})
	nearness := func(t *trial) int {
		if !slash.Within(f.Path, t.Dir) {
			return -1
		}
		return len(t.Dir)
	}
	slices.SortStableFunc(trials, func(x, y *trial) int { return cmp.Compare(nearness(y), nearness(x)) })
	return trials
}

// tryLikelyTests runs the cited and the new tests. That they pass settles nothing.
func (b blanking) tryLikelyTests(f Function) sighting {
	if f.Blanked == "" {
		return sighting{NotTried, f.Reason}
	}
	for _, t := range b.trialsFor(f) {
		only := t.fewOf(b.likelyTests(t))
		if only == "" {
			continue
		}
		if seen := b.try(t, f, only); seen.result == Noticed || seen.result == "" {
			return seen
		}
	}
	return sighting{}
}

func (b blanking) tryWholeChecks(f Function) sighting {
	trials := b.trialsFor(f)
	if len(trials) == 0 {
		return notTried("no check runs tests")
	}
	all := sighting{result: Unnoticed}
	for _, t := range trials {
		switch seen := b.try(t, f, ""); seen.result {
		case NotTried:
			all = seen
		case Unnoticed:
		default:
			return seen
		}
	}
	return all
}

// try runs some tests confined, first as they are and then with the function blanked.
func (b blanking) try(t *trial, f Function, only Selection) sighting {
	if !testsPass(t.now) && t.now.report().Count().Passed == 0 {
		return notTried("the check %q does not pass", t.Name)
	}
	manner, expected := Manner{Confined: true, Only: only}, int64(0)
	if only == "" {
		expected = t.now.Millis
	}
	control, seen := b.run(Need{Check: t.Check, Tree: b.Trees.Candidate, Purpose: OnControl, Manner: manner}, 2*expected)
	switch {
	case control == nil:
		return seen
	case !control.conclusive():
		return whyNoResult(control)
	case !testsPass(control) && control.report().Count().Passed == 0, control.visitsPlayed() < t.now.visitsPlayed():
		return failsConfined(t)
	}
	// A blanked function may well make a loop endless.
	patience := 4*time.Duration(control.Millis)*time.Millisecond + 10*time.Second
	e, seen := b.run(Need{Check: t.Check, Tree: f.Blanked, Purpose: OnBlanked, Manner: manner, Limit: patience}, expected)
	switch {
	case e == nil:
		return seen
	case e.timedOut() && e.Millis >= patience.Milliseconds(), e.conclusive() && notices(e, control):
		return sighting{result: Noticed}
	case !e.conclusive():
		return whyNoResult(e)
	case passesAs(e, t.now):
		return sighting{result: Unnoticed}
	case !passesAs(control, t.now):
		return failsConfined(t)
	}
	return notTried("blanking changes the result of the check %q, but no test fails", t.Name)
}

// run finds the evidence for a need, or asks for it if the time that is left would do.
func (b blanking) run(n Need, expectedMillis int64) (*Evidence, sighting) {
	if e := b.latest(b.keyed(n.Key(b.Inputs))); e != nil {
		b.spent[e.ID] = e.Millis
		return e, sighting{}
	}
	if left := b.Rules.BlankingTime; left > 0 {
		for _, millis := range b.spent {
			left -= time.Duration(millis) * time.Millisecond
		}
		if left.Milliseconds() <= expectedMillis {
			return nil, sighting{NotTried, OutOfTime}
		}
		n.Limit = min(cmp.Or(n.Limit, left), left)
	}
	b.need(n)
	return nil, sighting{}
}

func (e *Evidence) timedOut() bool {
	return e.Outcome == Errored && e.Result.Trouble != nil && e.Result.Trouble.Cause == TimedOut
}

func whyNoResult(e *Evidence) sighting {
	switch {
	case e.timedOut():
		return sighting{NotTried, OutOfTime}
	case e.Outcome == Errored && e.Result.Trouble != nil:
		return notTried("the check %q cannot run confined: %s", e.Check, e.Result.Trouble.Message)
	}
	return sighting{NotTried, e.Reason}
}

func failsConfined(t *trial) sighting {
	return notTried("some tests of the check %q do not pass when confined to a copy, with no network", t.Name)
}

// notices reports whether tests that pass in the control fail in e. An exit status
// that no test explains, as from a threshold of coverage, is not enough.
func notices(e, control *Evidence) bool {
	if control.report() == nil {
		return !testsPass(e) || e.visitsPlayed() < control.visitsPlayed()
	}
	before, green := index(control), testsPass(control)
	return slices.ContainsFunc(failuresOf(e), func(f failure) bool {
		switch f.kind {
		case failedTest:
			return green || before[f.test.ID].Status == TestPassed
		case failedSuite:
			return green || slices.ContainsFunc(leaves(control), func(t Test) bool { return t.Suite == f.suite.Suite && t.Status == TestPassed })
		}
		return green && f.kind == failedIncomplete && f.key == "incomplete"
	})
}

// passesAs reports whether e passes as many tests as usual does, and fails in no new way.
func passesAs(e, usual *Evidence) bool {
	worse := slices.ContainsFunc(beyond(e, usual), func(f failure) bool { return !f.finding.Static })
	return !worse && e.report().Count().Passed >= usual.report().Count().Passed
}
