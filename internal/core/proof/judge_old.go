package proof

import (
	"fmt"
	"slices"
	"strings"
)

// This file holds one rule: a failing test or build stands until the owner
// tolerates it. The base decides only whose failure it is.

// A redItem is what the owner is asked about: a test, a suite that does not
// load, or all the rest of a check that gives no result for each test.
type redItem struct {
	failures []failure
	whole    bool
}

// A standing says what becomes of a red item.
type standing int

const (
	// blamed is held against the change.
	blamed standing = iota
	// blamedDiffers is blamed, though the base fails too, since the cause is another.
	blamedDiffers
	// waiting is old, and needs the owner's word. So does waitingReworded, which is a check
	// that gives no result for each test, and fails on the base too with other output.
	waiting
	waitingReworded
	toleratedByOwner
	// disclosed is old, and needs no question.
	disclosed
)

// judgeFailures gives each of the candidate's failures its standing.
func (j *judge) judgeFailures(t *trial) {
	t.moved = j.followMoves(t)
	groups := map[standing][]failure{}
	var consents []Consent
	for _, item := range j.redItems(t) {
		s, consent := j.standingOf(t, item)
		groups[s] = append(groups[s], item.failures...)
		if s == waiting || s == waitingReworded {
			consents = append(consents, consent)
		}
	}
	if failures := groups[toleratedByOwner]; len(failures) > 0 {
		j.except(Tolerated, t.Name, fmt.Sprintf("the check %q still fails, and that is tolerated: %s", t.Name, list(failureNames(failures))))
	}
	if failures := groups[disclosed]; len(failures) > 0 {
		if t.examinedFiles() && slices.ContainsFunc(failures, func(f failure) bool { return f.kind == failedFinding }) {
			// The other lines are what a script printed around the findings.
			failures = slices.DeleteFunc(failures, func(f failure) bool { return f.kind == failedWhole })
		}
		j.except(OldFailure, t.Name, fmt.Sprintf("the check %q fails as it already does on the base: %s", t.Name, list(failureNames(failures))))
	}
	// No answer could make a result hold while some of it is missing.
	if len(consents) > 0 && !slices.ContainsFunc(groups[blamed], func(f failure) bool { return f.kind == failedIncomplete }) {
		j.askAboutOld(t, groups[waiting], groups[waitingReworded], consents)
	}
	open := slices.Concat(groups[blamed], groups[blamedDiffers])
	t.holds, t.old = len(open) == 0, len(j.Policy.untolerated(t.Check, t.failures())) > len(open)
	j.failureGaps(t, open, keysOf(groups[blamedDiffers]))
}

// redItems groups the candidate's failures. A linter's findings stand alone, and
// so do the other lines that it prints beside them.
func (j *judge) redItems(t *trial) (items []redItem) {
	failures, whole := t.failures(), redItem{whole: true}
	examined := t.examinedFiles()
	for _, f := range failures {
		if !examined && f.ofWhole() {
			whole.failures = append(whole.failures, f)
		} else {
			items = append(items, redItem{failures: []failure{f}})
		}
	}
	if whole.failures != nil {
		items = append(items, whole)
	}
	return items
}

// ofWhole reports whether f is part of a command's own output. What a linter found
// that ran by itself within the command, as in "lint && test", is not.
func (f failure) ofWhole() bool {
	return (f.kind == failedWhole || f.kind == failedFinding) && !f.finding.Static
}

// examinedFiles reports whether a linter or type checker has named a file in a
// finding. Such findings depend on nothing but the files.
func (t *trial) examinedFiles() bool {
	return t.Kind.Static() && slices.ContainsFunc(failuresOf(t.now), func(f failure) bool { return f.kind == failedFinding })
}

func (j *judge) standingOf(t *trial, item redItem) (standing, Consent) {
	first := item.failures[0]
	onBase, targets := t.baseKeys(), keysOf(j.targets(t))
	named := func(f failure) bool { return j.toleratesWhole(t, f) || onBase[f.key] && !targets[f.key] }
	unnamed := slices.DeleteFunc(slices.Clone(item.failures), named)
	switch {
	case t.base == nil || t.base.Outcome == Passed || t.base.Unfair != "":
		return blamed, Consent{}
	case item.whole && announced(t.now) > announced(t.base):
		return blamed, Consent{}
	case len(unnamed) == 0:
		return toleratedByOwner, Consent{}
	case !j.mayBeOld(t, item):
		return blamed, Consent{}
	case item.whole || first.kind == failedTest || first.kind == failedSuite:
		return j.standingOfTest(t, item)
	case onBase[first.key] && j.excusesOld():
		return disclosed, Consent{}
	}
	return blamed, Consent{}
}

func (t *trial) baseKeys() map[string]bool {
	if t.onBase == nil {
		t.onBase = keysOf(failuresOf(t.base))
	}
	return t.onBase
}

// excusesOld is false where all that is red is the work's target.
func (j *judge) excusesOld() bool { return j.Rules.ExcuseOld || j.Asked && !j.MendOld }

// mayBeOld lists what is never old, whatever the base shows.
func (j *judge) mayBeOld(t *trial, item redItem) bool {
	first, report := item.failures[0], t.now.report()
	switch {
	case t.base.Outcome != Failed, first.kind == failedIncomplete, first.kind == failedEmpty:
		return false
	case report != nil && report.Count().Passed == 0:
		return false
	case first.kind == failedSuite && j.touches(first.suite), slices.ContainsFunc(item.failures, j.hidesChange):
		return false
	}
	return !slices.ContainsFunc(item.failures, func(f failure) bool {
		own := slices.Contains(j.OwnRed, f.name) || item.whole && slices.Contains(j.OwnRed, t.Name) || f.kind == failedFinding && slices.Contains(j.OwnRed, f.finding.File)
		return own || j.request.names(t.Check, j.Tools[t.Name], f)
	})
}

// hidesChange reports whether a finding kept its tool from examining something that changed.
func (j *judge) hidesChange(f failure) bool {
	return f.finding.Unread != "" && j.touches(Broken{Path: f.finding.Unread})
}

// standingOfTest compares the item's cause with the base's, and looks for the
// owner's word on it.
func (j *judge) standingOfTest(t *trial, item redItem) (standing, Consent) {
	if !j.excusesOld() && !j.Policy.TolerateOld {
		return blamed, Consent{}
	}
	before, failedThere := item.causeIn(t.base)
	if !failedThere || item.hasNewFinding(t.baseKeys()) {
		return blamed, Consent{}
	}
	now := item.cause()
	steady, same := j.sameCause(t, item, now, before)
	consent := item.consent(t, steady)
	remembered := j.Policy.consented(consent) || same && j.Policy.consented(item.consent(t, before))
	switch {
	case remembered && j.excusesOld():
		return toleratedByOwner, consent
	case same && j.Policy.TolerateOld:
		return disclosed, consent
	case !j.excusesOld():
		return blamed, consent
	case same:
		return waiting, consent
	case item.whole && (t.Kind.RunsTests() && t.now.Result.Exit == t.base.Result.Exit || now.covers(before.plain())):
		// Its wording cannot tell a further failure from a further test that passes.
		return waitingReworded, consent
	}
	return blamedDiffers, consent
}

// sameCause runs the base once more if the causes differ, to see which words
// change by themselves. It also returns the cause to remember.
func (j *judge) sameCause(t *trial, item redItem, now, before cause) (cause, bool) {
	allOnBase := !slices.ContainsFunc(item.failures, func(f failure) bool { return !t.baseKeys()[f.key] })
	// A moved test is matched by the original check files, under its old name.
	if slices.Equal(now, before) || item.whole && allOnBase || t.isMoved(item.failures[0]) {
		return now, true
	}
	runs := j.baseRuns(t)
	if len(runs) < 2 {
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
		return now, false
	}
	if other, failed := item.causeIn(runs[len(runs)-2]); failed {
		if steady, alike := now.steadyPart(before, other); alike {
			return steady, true
		}
	}
	return now, false
}

func (t *trial) isMoved(f failure) bool { return f.kind == failedTest && f.key != f.test.key() }

func (item redItem) hasNewFinding(onBase map[string]bool) bool {
	return slices.ContainsFunc(item.failures, func(f failure) bool { return f.kind == failedFinding && !onBase[f.key] })
}

func (item redItem) cause() cause {
	var texts []string
	for _, f := range item.failures {
		texts = append(texts, f.text())
	}
	return causeOf(strings.Join(texts, "\n"))
}

// causeIn finds the same item among another result's failures.
func (item redItem) causeIn(e *Evidence) (c cause, failed bool) {
	there := redItem{failures: slices.DeleteFunc(failuresOf(e), func(f failure) bool {
		if item.whole {
			return !f.ofWhole()
		}
		return f.key != item.failures[0].key
	})}
	return there.cause(), len(there.failures) > 0
}

// consent's Subject is the name that the setting tolerate takes.
func (item redItem) consent(t *trial, c cause) Consent {
	consent := Consent{Code: OldFailureWaits, Check: t.Name, Subject: t.Name}
	switch f := item.failures[0]; f.kind {
	case failedTest:
		consent.Subject, consent.Test = f.test.Name, f.test.ID
	case failedSuite:
		consent.Subject, consent.Suite = f.suite.Suite, f.suite.Suite
	}
	consent.Digest = digest(append([]string{string(consent.Code), t.Name, consent.Test, consent.Suite}, c...)...)
	return consent
}

// askAboutOld puts one question for all of a check's old failures.
func (j *judge) askAboutOld(t *trial, same, reworded []failure, consents []Consent) {
	g := Gap{Code: OldFailureWaits, Subject: consents[0].Subject, Check: t.Name, For: Owner, Consents: consents}
	if !j.Rules.ExcuseOld || len(reworded) > 0 {
		g.For = Either
	}
	tests := slices.DeleteFunc(slices.Clone(same), func(f failure) bool { return f.kind != failedTest && f.kind != failedSuite })
	names := failureNames(tests)
	if len(tests) < len(same)+len(reworded) {
		names, g.Output = append(names, fmt.Sprintf("the check %q", t.Name)), failingOutput(t.now)
	} else {
		g.Output = ending(tests[0].output)
	}
	n := len(names)
	g.Message = fmt.Sprintf("%s already %s on the base", list(names), verb(n, "fails", "fail"))
	if len(reworded) > 0 {
		g.Message += ", but its output has changed, and it gives no result for each test"
	}
	g.Question = g.Message + sentenceAfter(machineAdvice(t))
	g.Message += fmt.Sprintf(". Only the owner can let %s stay red", verb(n, "it", "them")) + sentenceAfter(machineAdvice(t))
	j.questions = append(j.questions, g)
}

// lapseConsents finds the tolerated failures that have since passed. Should one
// fail again, the owner is asked again.
func (j *judge) lapseConsents() {
	for _, t := range j.trials {
		if !t.now.conclusive() {
			continue
		}
		tests := index(t.now)
		for _, c := range j.Policy.Consents {
			loads := func(test Test) bool { return c.Suite != "" && test.Suite == c.Suite }
			mended := t.now.Outcome == Passed && c.Test == "" || tests[c.Test].Status == TestPassed || slices.ContainsFunc(leaves(t.now), loads)
			if c.Code == OldFailureWaits && c.Check == t.Name && mended {
				j.v.Lapsed = append(j.v.Lapsed, c)
			}
		}
	}
}
