package proof

import (
	"fmt"
	"slices"
)

// comparable reports whether the candidate's tests can be set beside the base's.
func (t *trial) comparable() bool {
	return t.now.conclusive() && t.base.report() != nil && (t.holds || whole(t.now))
}

// shortfall is a gap about tests that no longer run. If no check file changed,
// the source did it, and there is nothing for an owner to approve.
func (j *judge) shortfall(code Code, t *trial, tests []Test, message string) {
	lost := make([]failure, len(tests))
	for i, test := range tests {
		lost[i].test = test
	}
	g := Gap{Code: code, Subject: t.Name, Check: t.Name, For: Either, Files: j.blame(t, lost), Message: message}
	if len(tests) > 0 {
		g.Subject = tests[0].Name
	}
	if len(g.Files) == 0 {
		g.Code, g.For = CheckIncomplete, Agent
	} else {
		g.Message += "; if that is meant, the owner must approve"
	}
	j.gap(g)
}

// judgeSkips refuses a test that ran on the base and is now skipped, under its
// own name or a new one, and discloses every other skip.
func (j *judge) judgeSkips(t *trial) {
	before, gone := index(t.base), j.gone(t)
	var newly, others []Test
	for _, test := range leaves(t.now) {
		if test.Status != TestSkipped {
			continue
		}
		was, known := before[test.ID]
		renamed := !known && len(gone) > 0 && t.now.report().Count().Skipped > t.base.report().Count().Skipped
		if t.comparable() && (renamed || known && was.Status != TestSkipped && !j.released(t, was)) {
			newly = append(newly, test)
		} else {
			others = append(others, test)
		}
	}
	if len(others) > 0 {
		j.note("the check %q skipped %s: %s", t.Name, Plural(len(others), "test"), list(testNames(others)))
	}
	if len(newly) > 0 {
		j.shortfall(NewlySkipped, t, newly, fmt.Sprintf("%s %s newly skipped. Let %s run",
			list(testNames(newly)), verb(len(newly), "is", "are"), verb(len(newly), "it", "them")))
	}
}

// gone lists the tests that ran on the base and that the candidate's report
// does not mention.
func (j *judge) gone(t *trial) []Test {
	after := index(t.now)
	return slices.DeleteFunc(leaves(t.base), func(test Test) bool {
		_, there := after[test.ID]
		return there || test.Status == TestSkipped || j.released(t, test)
	})
}

// judgeTargets makes sure that a red test went green, and did not just vanish.
// Where check files changed, the original tests have already shown that.
func (j *judge) judgeTargets(t *trial) {
	if !t.comparable() || j.originalFor(t) != j.Trees.Candidate {
		return
	}
	after := index(t.now)
	for _, test := range j.unseen(t, t.now) {
		if _, listed := after[test.ID]; test.failed() && !listed {
			j.gap(Gap{Code: TargetMissing, Subject: test.Name, Check: t.Name, For: Agent, Message: test.Name +
				" fails on the base, and now does not run at all. It must be seen to pass"})
		}
	}
}

// judgeCount compares the totals over all checks, so that tests may be renamed
// and moved, even between packages.
func (j *judge) judgeCount(counted []*trial) {
	if j.v.Gap(NewlySkipped, TargetMissing, TestChange) != nil || len(j.lacking) > 0 {
		return
	}
	var before, after int
	var gone []Test
	var worst *trial
	for _, t := range counted {
		if !t.extra && !t.comparable() {
			continue
		}
		had, has := j.owed(t), t.now.report().Count().Executed()
		before, after, gone = before+had, after+has, append(gone, j.gone(t)...)
		if has < had && worst == nil {
			worst = t
		}
	}
	switch {
	case after < before:
		message := fmt.Sprintf("%s ran, against %d on the base", Plural(after, "test"), before)
		if len(gone) > 0 {
			message += "; missing: " + list(testNames(gone))
		}
		j.shortfall(FewerTests, worst, gone, message+". Bring back what is missing")
	case len(gone) > 0:
		j.note("%s of the base no longer %s under the same name: %s", Plural(len(gone), "test"), verb(len(gone), "runs", "run"), list(testNames(gone)))
	}
}

// owed is the number of tests that the candidate must still execute.
func (j *judge) owed(t *trial) int {
	after, n := index(t.now), 0
	for _, test := range leaves(t.base) {
		there, listed := after[test.ID]
		if test.Status != TestSkipped && (listed && there.Status != TestSkipped || !j.released(t, test)) {
			n++
		}
	}
	return n
}
