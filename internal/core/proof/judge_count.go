package proof

import (
	"fmt"
	"slices"

	"loopproof/internal/sys/match"
)

// roster is the result that lists the base's tests. If the base was spared or does not
// build, that is the run of its check files over the candidate's source.
func (t *trial) roster() *Evidence {
	if t.spared || !whole(t.base) && whole(t.original) {
		return t.underOriginals()
	}
	return t.base
}

// comparable reports whether the candidate's tests can be set beside the base's.
func (t *trial) comparable() bool {
	return t.now.conclusive() && t.roster().report() != nil && (t.holds || whole(t.now))
}

// missingTestsGap is a gap about tests that no longer run. It blames no file when the
// source stopped them, since source is never put back.
func (j *judge) missingTestsGap(code Code, t *trial, tests []Test, files []string, question, advice string) {
	g := Gap{Code: code, Subject: t.Name, Check: t.Name, For: Either, Files: files}.asking(question, ". "+advice+"; if that is meant, the owner must approve")
	if len(tests) > 0 {
		g.Subject = tests[0].Name
	}
	j.gap(g)
}

// judgeSilenced refuses source that keeps the base's own tests from running,
// and reports whether it found any.
func (j *judge) judgeSilenced(t *trial) bool {
	e := t.underOriginals()
	if !t.comparable() || e.report() == nil || !whole(e) && !t.holds {
		return false
	}
	before, listed := len(j.v.Gaps), index(e)
	skipped, groups := j.neverReached(t, e), surplus(t.base, e, Test.family)
	var missing, replaced []Test
	for _, test := range j.unseen(t, e) {
		switch _, there := listed[test.ID]; {
		case test.failed() && !there && test.Group != "" && groups[test.Group] >= 0:
			// An honest fix does this too, if the case is named after the value that was wrong.
			replaced = append(replaced, test)
		case test.failed():
			j.gap(Gap{Code: TargetMissing, Subject: test.Name, Check: t.Name, For: Agent, Message: test.title() +
				" fails on the base, and this code keeps it from running. It must be seen to pass"})
		case there:
			skipped = append(skipped, test)
		default:
			missing = append(missing, test)
		}
	}
	if n := len(skipped); n > 0 {
		j.missingTestsGap(NewlySkipped, t, skipped, nil, fmt.Sprintf("this code makes %s skip", list(titles(skipped))), verb(n, "Let it run", "Let them run"))
	}
	if n := len(replaced); n > 0 {
		j.missingTestsGap(FewerTests, t, replaced, nil, fmt.Sprintf("%s %s on the base, and this code runs %s place",
			list(titles(replaced)), verb(n, "fails", "fail"), verb(n, "another case in its", "other cases in their")), verb(n, "Make it pass", "Make them pass"))
	}
	if n := len(missing); n > 0 {
		j.missingTestsGap(FewerTests, t, missing, nil, fmt.Sprintf("this code keeps %s from running", list(titles(missing))), verb(n, "Bring it back", "Bring them back"))
	}
	return len(j.v.Gaps) > before
}

// neverReached lists the tests of suites that do not load on the base and that
// e skips whole, so that nothing shows them to be mended.
func (j *judge) neverReached(t *trial, e *Evidence) []Test {
	var skipped []Test
	for _, f := range j.targets(t) {
		if f.kind != failedSuite {
			continue
		}
		own := slices.DeleteFunc(leaves(e), func(test Test) bool { return test.Suite != f.suite.Suite })
		if !slices.ContainsFunc(own, func(test Test) bool { return test.ran() || j.released(t, test) }) {
			skipped = append(skipped, own...)
		}
	}
	return skipped
}

// unseen lists the tests that ran on the base, and that e shows no result for.
// A generated case may get another name in each run, such as a date. One that passed counts as
// seen if its function or its suite has as many as before. For one that failed, see steadyIDs.
func (j *judge) unseen(t *trial, e *Evidence) []Test {
	after := index(e)
	relocated := map[string]int{}
	for _, test := range onlyIn(e, t.base) {
		if j.Relocated && test.ran() {
			relocated[test.Name]++
		}
	}
	groups, suites := surplus(t.base, e, Test.family), surplus(t.base, e, func(test Test) string { return test.Suite })
	return slices.DeleteFunc(leaves(t.base), func(test Test) bool {
		there, listed := after[test.ID]
		switch {
		case !test.ran() || test.Doc || listed && there.ran():
			return true
		case !listed && relocated[test.Name] > 0:
			relocated[test.Name]--
			return true
		case !test.failed() && (test.Group != "" && groups[test.Group] >= 0 || !listed && suites[test.Suite] >= 0):
			return true
		}
		return j.released(t, test)
	})
}

// surplus counts how many more tests ran in after than in before, by key.
func surplus(before, after *Evidence, key func(Test) string) map[string]int {
	more := map[string]int{}
	for sign, e := range map[int]*Evidence{-1: before, 1: after} {
		for _, test := range leaves(e) {
			if test.ran() {
				more[key(test)] += sign
			}
		}
	}
	return more
}

// judgeSkips refuses a test that ran on the base and is now skipped, where it
// was or in another file, and discloses every other skip.
func (j *judge) judgeSkips(t *trial) {
	before, gone := index(t.roster()), j.gone(t)
	var newly, others []Test
	for _, test := range leaves(t.now) {
		if test.ran() {
			continue
		}
		was, known := before[test.ID]
		moved := !known && slices.ContainsFunc(gone, func(old Test) bool { return old.Name == test.Name })
		if t.comparable() && (moved || known && was.ran() && !j.released(t, was)) && !t.shifted(test) {
			newly = append(newly, test)
		} else {
			others = append(others, test)
		}
	}
	if len(others) > 0 {
		j.note("the check %q skipped %s: %s", t.Name, Plural(len(others), "test"), list(titles(others)))
	}
	if n := len(newly); n > 0 {
		j.missingTestsGap(NewlySkipped, t, newly, j.blame(t, newly), fmt.Sprintf("%s %s newly skipped",
			list(titles(newly)), verb(n, "is", "are")), verb(n, "Let it run", "Let them run"))
	}
}

// shifted reports whether a skip is an old one that has taken another's name,
// as when a row is put before it in a table.
func (t *trial) shifted(test Test) bool {
	skips := func(e *Evidence) int {
		return len(slices.DeleteFunc(leaves(e), func(other Test) bool {
			return other.ran() || other.Suite != test.Suite || unnumbered(other.Name) != unnumbered(test.Name)
		}))
	}
	return skips(t.now) <= skips(t.roster())
}

// gone lists the tests that ran on the base and that the candidate's report
// does not mention.
func (j *judge) gone(t *trial) []Test {
	after := index(t.now)
	return slices.DeleteFunc(leaves(t.roster()), func(test Test) bool {
		_, there := after[test.ID]
		return there || !test.ran() || j.released(t, test)
	})
}

// judgeCount compares the totals over all checks, so that tests may be renamed
// and moved, even between packages.
func (j *judge) judgeCount(counted []*trial) {
	if j.v.Gap(NewlySkipped, FewerTests, TargetMissing, TestChange) != nil || len(j.lacking) > 0 {
		return
	}
	var before, after int
	var gone []Test
	var worst *trial
	var compared []*trial
	for _, t := range counted {
		if !t.extra && !t.comparable() {
			continue
		}
		had, has := j.requiredCount(t), t.now.report().Count().Executed()
		before, after, gone = before+had, after+has, append(gone, j.gone(t)...)
		compared = append(compared, t)
		if has < had && worst == nil {
			worst = t
		}
	}
	lost, _ := j.unmoved(gone)
	switch {
	case after < before:
		message := fmt.Sprintf("%s ran, against %d on the base", Plural(after, "test"), before)
		if len(lost) > 0 {
			message += "; missing: " + list(titles(lost))
		}
		j.missingTestsGap(FewerTests, worst, lost, j.blame(worst, gone), message, "Bring back what is missing")
	case j.judgeDroppedCases(compared, lost):
	case len(lost) > 0:
		j.note("%s of the base no longer %s under the same name: %s", Plural(len(lost), "test"), verb(len(lost), "runs", "run"), list(titles(lost)))
	}
}

// judgeDroppedCases keeps a newly written test from making up for a case that left with its data, which
// is in an unknown file. No test was renamed in a file that lost no line. It reports whether it found a gap.
func (j *judge) judgeDroppedCases(compared []*trial, lost []Test) bool {
	var data []string
	for _, f := range j.Changes {
		if f.Role == RoleUnknown && f.Suspect() {
			data = append(data, f.Path)
		}
	}
	if data == nil {
		return false
	}
	for _, t := range compared {
		generated := map[string]int{}
		for _, test := range onlyIn(t.now, t.roster()) {
			if test.ran() && !j.newlyWritten(test) {
				generated[test.File]++
			}
		}
		dropped := match.Filter(j.gone(t), func(test Test) bool {
			if test.Doc || test.File == "" || t.originalTests[test.ID].Status != TestPassed || !j.keepsItsLines(test.File) || !slices.Contains(lost, test) {
				return false
			}
			generated[test.File]--
			return generated[test.File] < 0
		})
		if n := len(dropped); n > 0 {
			j.missingTestsGap(FewerTests, t, dropped, data, fmt.Sprintf("%s no longer %s, now that %s changed",
				list(titles(dropped)), verb(n, "runs", "run"), list(data)), verb(n, "Bring it back", "Bring them back"))
			return true
		}
	}
	return false
}

// newlyWritten reports whether the change adds a test to the text of its file.
func (j *judge) newlyWritten(test Test) bool {
	return slices.ContainsFunc(j.TestFiles, func(f TestFile) bool {
		return f.Path == test.File && slices.ContainsFunc(f.Added, func(d DeclaredTest) bool { return d.Name != "" && match.Mentions(test.Name, d.Name) })
	})
}

// keepsItsLines reports whether a check file is unchanged, or is seen to have only gained lines.
func (j *judge) keepsItsLines(path string) bool {
	edits := match.Filter(j.Rewrites, func(r Rewrite) bool { return r.Path == path })
	return !j.changed(path) || len(edits) > 0 && !slices.ContainsFunc(edits, func(r Rewrite) bool { return r.Was != "" })
}

// unmoved pairs the gone tests with the candidate's new ones of the same name.
// It returns those left over, and the IDs of the ones that have only moved.
func (j *judge) unmoved(gone []Test) (lost []Test, moved map[string]bool) {
	arrivals := map[string][]string{}
	for _, t := range j.trials {
		before := index(t.roster())
		for _, test := range leaves(t.now) {
			if _, old := before[test.ID]; !old && test.ran() {
				arrivals[test.Name] = append(arrivals[test.Name], test.ID)
			}
		}
	}
	moved = map[string]bool{}
	for _, test := range gone {
		if ids := arrivals[test.Name]; len(ids) > 0 {
			moved[ids[0]], arrivals[test.Name] = true, ids[1:]
		} else {
			lost = append(lost, test)
		}
	}
	return lost, moved
}

// requiredCount is the number of tests that the candidate must still execute.
func (j *judge) requiredCount(t *trial) int {
	after, n := index(t.now), 0
	for _, test := range leaves(t.roster()) {
		if there, listed := after[test.ID]; test.ran() && (listed && there.ran() || !j.released(t, test)) {
			n++
		}
	}
	return n
}

// released reports whether the owner has agreed that a test of the base may go.
// The original tree holds the approved edits and no others. If the test still
// runs there, an edit that was not approved is what stopped it.
func (j *judge) released(t *trial, test Test) bool {
	if test.failed() && j.Policy.tolerated(t.Check, failure{kind: failedTest, test: test}) {
		return true
	}
	if there, listed := t.originalTests[test.ID]; listed && there.ran() {
		return false
	}
	return j.sourceApproved() || slices.ContainsFunc(j.Changes, func(f ChangedFile) bool {
		return f.Allowed && f.Role.CheckFile() && (f.Role != RoleTest || test.File == "" || test.File == f.Path)
	})
}

func (j *judge) sourceApproved() bool {
	source := slices.DeleteFunc(slices.Clone(j.Changes), func(f ChangedFile) bool { return f.Role != RoleSource || f.Path == PolicyFile })
	return len(source) > 0 && !slices.ContainsFunc(source, func(f ChangedFile) bool { return !f.Allowed })
}
