package proof

import (
	"fmt"
	"slices"

	"loopproof/internal/sys/match"
)

// A StandingChallenge is a challenge, with what a candidate has made of its files.
type StandingChallenge struct {
	Challenge
	// AsWritten is the candidate with those files, and the checks' settings and helpers,
	// as the challenger had them. Differing lists the files that this puts back.
	AsWritten TreeID
	Differing []string
	// Cut marks a candidate that lacks lines which the challenger's files had.
	Cut bool
}

// judgeChallenges holds the candidate to each challenger's test: it must still run, and pass
// as it was written. An edit that leaves both true, as formatting does, is only noted.
func (j *judge) judgeChallenges() {
	for _, c := range j.Challenges {
		var evaded []ChallengeTest
		passing := 0
		for _, test := range c.Tests {
			passes, evades := j.tryChallengeTest(c, test)
			if evades {
				evaded = append(evaded, test)
			} else if passes {
				passing++
				j.note("%s failed before, and passes now", test.Title())
			}
			test.Passes, test.Output = passes, ""
			j.v.Strength.Challenged = append(j.v.Strength.Challenged, test)
		}
		edited := match.Filter(c.Differing, func(p string) bool { return slices.Contains(c.Paths, p) })
		switch {
		case len(evaded) > 0 && c.Disputed:
			j.note("%s was removed or changed, after the builder disputed it", evaded[0].Title())
		case len(evaded) > 0:
			j.gap(evasionGap(c, evaded[0]))
		case len(edited) > 0 && passing == len(c.Tests):
			j.note("%s changed after the challenger wrote tests there. They pass as they were written too", list(edited))
		}
	}
}

// tryChallengeTest returns neither for a test that fails, or has yet to run. Its check answers for that.
func (j *judge) tryChallengeTest(c StandingChallenge, test ChallengeTest) (passes, evades bool) {
	i := slices.IndexFunc(j.trials, func(t *trial) bool { return t.Name == test.Check })
	if i < 0 {
		return false, true
	}
	t := j.trials[i]
	switch {
	case test.ID == "" && c.Cut:
		// Without per-test results, only the text shows that the test is still there.
		return false, true
	case !test.passesIn(t.now):
		return false, t.holds || whole(t.now) && !test.failsIn(t.now)
	case c.AsWritten == j.Trees.Candidate:
		return true, false
	}
	written := j.require(t.Check, c.AsWritten, OnChallenge)
	return test.passesIn(written), written != nil && !test.passesIn(written)
}

func (t ChallengeTest) passesIn(e *Evidence) bool {
	if t.ID == "" {
		return testsPass(e)
	}
	return e.conclusive() && index(e)[t.ID].Status == TestPassed
}

func (t ChallengeTest) failsIn(e *Evidence) bool {
	test, listed := index(e)[t.ID]
	return listed && test.failed()
}

func evasionGap(c StandingChallenge, test ChallengeTest) Gap {
	what := test.Title() + " no longer runs and passes as it was written"
	if len(c.Differing) > 0 {
		what += fmt.Sprintf(", and %s changed", list(c.Differing))
	}
	return Gap{Code: TestChange, Subject: test.Name, Check: test.Check, For: Either, Files: c.Differing, Output: test.Output,
		Message: what + ". Keep it, and make the code pass it. If it is wrong, say why with `loopproof blocked REASON`, and the owner decides"}
}
