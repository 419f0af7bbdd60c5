package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// judgeCheck judges the candidate's own result for one check.
func (j *judge) judgeCheck(t *trial) {
	if t.now = j.require(t.Check, j.Trees.Candidate, OnCandidate); t.now == nil {
		return
	}
	if !j.consultBase(t) {
		// Time may run out before the base has run. What was seen is told all the same.
		if t.base = nil; t.now.Outcome == Failed {
			j.failureGaps(t, j.Policy.untolerated(t.Check, failuresOf(t.now)), nil)
		}
		return
	}
	if j.flaky(t, j.Trees.Candidate, "these files") {
		j.judgeSteadyFailures(t)
		return
	}
	if tree := j.originalFor(t); t.extra || tree == j.Trees.Candidate {
		j.suspectRandomNames(t, t.now)
	} else {
		t.original = j.require(t.Check, tree, OnOriginal)
		t.originalTests = index(t.original)
		j.suspectRandomNames(t, t.original)
	}
	if t.now.conclusive() && t.base != nil && t.base.Result.Trouble != nil {
		j.note("the check %q cannot run on the base, so nothing was compared with it: %s", t.Name, t.base.Result.Trouble.Message)
	}
	if why := t.now.unread(); why != "" {
		j.note("in the check %q, %s", t.Name, why)
	}
	switch t.now.Outcome {
	case Passed:
		t.holds = true
		if t.now.report() == nil && t.Kind.RunsTests() && !t.BuiltIn() {
			j.note("the check %q gave no per-test results, so its exit code decided", t.Name)
		}
	case Failed:
		j.judgeFailures(t)
	case Errored:
		j.judgeError(t)
	default:
		j.gap(Gap{Code: TreeUnsettled, Subject: t.Name, Check: t.Name, For: Agent, Message: fmt.Sprintf(
			"the result of the check %q is about no one tree: %s. Make it leave its inputs alone, or ignore the files that it writes", t.Name, t.now.Reason)})
	}
}

// consultBase finds the check's result on the base, and reports false if that
// is needed and missing. It is asked for only when it could matter.
func (j *judge) consultBase(t *trial) bool {
	if t.extra {
		return true
	}
	if t.now.Outcome == Errored && t.now.Result.Trouble.Cause != TimedOut || j.doubtsEarlierBase(t) {
		return j.consultBaseAgain(t)
	}
	// Only the base can tell whether it is the change that keeps a runner from being read.
	green := t.now.Outcome == Passed && j.Rules.ExcuseOld && t.now.unread() == ""
	listed := !t.Kind.Static() && t.now.report() != nil
	trusted := !listed || j.Rules.TrustGreen && t.now.report().Count().Skipped == 0
	if green && trusted && j.originalFor(t) == j.Trees.Candidate {
		return j.consultBaseCheaply(t, listed)
	}
	if green && j.peek(t.Check, j.Trees.Base) == nil {
		if count := j.spareBase(t); count == noneLost || count == countPending {
			t.spared = count == noneLost
			return t.spared
		}
	}
	t.base = j.require(t.Check, j.Trees.Base, OnBase)
	return t.base != nil
}

// consultBaseCheaply runs the whole base only if there is a sign that its tests are not
// the candidate's. listed means that the check has tests to count.
func (j *judge) consultBaseCheaply(t *trial, listed bool) bool {
	earlier := j.peek(t.Check, j.Trees.Base)
	if earlier != nil && (earlier.Outcome == Passed || len(j.baseRuns(t)) > 0) {
		t.base = earlier
		return true
	}
	// A failure from before these files were checked may have been an outage's. It still lists tests.
	t.baseOutdated = earlier != nil
	count := noneLost
	switch {
	case !listed:
	case losesTests(earlier, t.now):
		count = testsDiffer
	case !whole(earlier):
		count = j.spareBase(t)
	}
	if count == testsDiffer {
		return j.consultBaseAgain(t)
	}
	return count != countPending
}

// doubtsEarlierBase reports whether a failure must be set beside a run of the
// base that followed it. An earlier one may have met an outage that is over, or
// have missed one that has begun. A run's own baseline is recent enough.
func (j *judge) doubtsEarlierBase(t *trial) bool {
	if t.now.Outcome != Failed || !j.Rules.ExcuseOld || t.examinedFiles() && t.now.report() == nil {
		return false
	}
	earlier := j.peek(t.Check, j.Trees.Base)
	return !j.Rules.TrustGreen || earlier == nil || earlier.Outcome != Passed || looksLikeOutage(t.now)
}

// consultBaseAgain wants a result that is no older than the candidate's.
func (j *judge) consultBaseAgain(t *trial) bool {
	results := j.since(t.now, j.results(t.Check, j.Trees.Base))
	if len(results) == 0 {
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
		return false
	}
	t.base = results[len(results)-1]
	j.used[t.base.ID] = true
	return true
}

// since drops the results that were recorded before first.
func (j *judge) since(first *Evidence, results []*Evidence) []*Evidence {
	position := func(e *Evidence) int {
		return slices.IndexFunc(j.Evidence, func(other Evidence) bool { return other.ID == e.ID })
	}
	start := position(first)
	return slices.DeleteFunc(results, func(e *Evidence) bool { return position(e) < start })
}

// baseRuns lists the base's results that are recent enough to excuse a failure.
func (j *judge) baseRuns(t *trial) []*Evidence {
	if j.Rules.ExcuseOld {
		return j.since(t.now, j.results(t.Check, j.Trees.Base))
	}
	return j.results(t.Check, j.Trees.Base)
}

// judgeSteadyFailures keeps a flaky test from hiding the red ones beside it.
func (j *judge) judgeSteadyFailures(t *trial) {
	flakes := j.Policy.Unsteady(t.Check, j.results(t.Check, j.Trees.Candidate))
	j.failureGaps(t, slices.DeleteFunc(j.Policy.untolerated(t.Check, beyond(t.now, t.base)), func(f failure) bool {
		return f.kind != failedTest || slices.Contains(flakes, f.name)
	}), nil)
}

// toleratesWhole reports whether f comes from a tolerated check whose output we
// cannot read. Such output may differ from the base's without being worse.
func (j *judge) toleratesWhole(t *trial, f failure) bool {
	return f.kind == failedWhole && t.base != nil && t.base.Outcome == Failed && j.Policy.tolerated(t.Check, f)
}

// failureGaps blames the change for failures. differs holds the keys of those
// that fail on the base too, for another cause.
func (j *judge) failureGaps(t *trial, open []failure, differs map[string]bool) {
	before := index(t.base)
	var gaps []Gap
	var complaints []failure
	for _, f := range open {
		g := Gap{Subject: f.name, Check: t.Name, For: Agent, Output: ending(f.output)}
		switch f.kind {
		case failedTest:
			g.Code, g.Message = TestFailing, f.test.title()+" fails. Make it pass"
			if before[f.test.ID].Status == TestPassed {
				g.Message = f.test.title() + " passed on the base and now fails. Make it pass again"
			} else if differs[f.key] {
				g.Message = f.test.title() + " fails, and not as it does on the base. Make it pass, or fail as it did"
			}
		case failedSuite:
			g.Code, g.Message = CheckFailed, f.name+" does not build or load, so its tests did not run. Mend that first"
		case failedIncomplete, failedEmpty:
			g.Code, g.Subject = CheckIncomplete, t.Name
			if g.Message = fmt.Sprintf("the check %q proves nothing: %s", t.Name, f.name); !t.Kind.Static() {
				g.Message += ". It must run its tests to the end"
			}
			if j.Rules.ExcuseOld && t.base != nil && t.baseKeys()[f.key] {
				g.For = Either
			}
		default:
			complaints = append(complaints, f)
			continue
		}
		gaps = append(gaps, g)
	}
	if len(complaints) > 0 {
		var old map[string]bool
		if j.excusesOld() && !t.examinedFiles() {
			old = t.baseKeys()
		}
		gaps = append(gaps, complaintGap(t, complaints, old))
	}
	j.explainBlame(t, gaps)
	j.v.Gaps = append(j.v.Gaps, gaps...)
}

// explainBlame says, once for a check, why the change may not be at fault. Where
// that is likely, the agent of a turn is sent back only once.
func (j *judge) explainBlame(t *trial, gaps []Gap) {
	if len(gaps) == 0 || t.base == nil && !t.extra {
		return
	}
	advice := machineAdvice(t)
	likely := advice != "" && outageQuote(t.now) != ""
	if t.base != nil && t.base.Outcome != Passed && t.base.Unfair != "" {
		advice, likely = "the base fails too, but that excuses nothing: "+t.base.Unfair, len(beyond(t.now, t.base)) == 0
	}
	if advice != "" && !j.excusesOld() {
		j.note("the check %q fails, and %s", t.Name, advice)
		return
	}
	gaps[0].Message += sentenceAfter(advice)
	for i := range gaps {
		if likely && j.Rules.ExcuseOld {
			gaps[i].For = Either
		}
	}
}

// complaintGap shows the findings, but for those in onBase if there are others.
func complaintGap(t *trial, complaints []failure, onBase map[string]bool) Gap {
	g := Gap{Code: CheckFailed, Subject: t.Name, Check: t.Name, For: Agent}
	findings := match.Filter(complaints, func(f failure) bool { return f.kind == failedFinding })
	if fresh := match.Filter(findings, func(f failure) bool { return !onBase[f.key] }); len(fresh) > 0 {
		findings = fresh
	}
	var lines []string
	for _, f := range findings {
		lines = append(lines, f.name)
	}
	if len(lines) == 0 {
		g.Message = fmt.Sprintf("the check %q fails with exit %d. Make `%s` pass", t.Name, t.now.Result.Exit, t.Command)
		g.Output = failingOutput(t.now)
		return g
	}
	g.Message = fmt.Sprintf("the check %q has %s to fix", t.Name, Plural(len(lines), "finding"))
	g.Output = clip(strings.Join(lines, "\n"), maxOutput)
	return g
}

// judgeError judges a check that gave no result. That is the change's doing
// only if the same check runs on the base.
func (j *judge) judgeError(t *trial) {
	trouble := t.now.Result.Trouble
	g := Gap{Code: CheckErrored, Subject: t.Name, Check: t.Name, Cause: trouble.Cause, Output: ending(t.now.Result.Tail)}
	switch {
	case t.BuiltIn() && t.answersTo(PagesCheck) && !j.hasVisits() && !t.base.conclusive():
		j.note("no page could be opened to look at the change: %s", trouble.Message)
		return
	case j.callsUnwritten(t):
		g.Code, g.Cause, g.For = CheckFailed, "", Agent
		g.Message = fmt.Sprintf("the check %q calls %s, which does not exist. Supply it, or correct the call", t.Name, trouble.Undefined)
	case trouble.Cause == OtherCheckout:
		g.For, g.Message = Either, fmt.Sprintf("the check %q was not started: %s. %s", t.Name, trouble.Message, trouble.Remedy)
	case t.base.conclusive():
		g.For, g.Message = Agent, fmt.Sprintf("the check %q runs on the base, but not on this change: %s. Find what in the change stops it", t.Name, trouble.Message)
	case t.base != nil && len(j.targets(t)) == 0:
		j.except(Tolerated, t.Name, fmt.Sprintf("the check %q still cannot run, and that is tolerated: %s", t.Name, trouble.Message))
		return
	case j.waiverFor(t) != nil:
		return
	default:
		g.For, g.Message = Owner, strings.TrimSpace(fmt.Sprintf("the check %q cannot run: %s. %s", t.Name, strings.TrimRight(trouble.Message, "."), trouble.Remedy))
	}
	j.gap(g)
}

// callsUnwritten reports whether a check's error comes from a test that calls a
// function which is not written yet. A missing tool would be missing on the base too.
func (j *judge) callsUnwritten(t *trial) bool {
	name, before := t.now.undefined(), t.base.undefined()
	removed := func(f ChangedFile) bool {
		return f.Edit == Removed && f.Role.CheckFile() && path.Base(f.Path) == path.Base(name)
	}
	return name != "" && (t.base.conclusive() || before != "" && before != name) && !slices.ContainsFunc(j.Changes, removed)
}

func (j *judge) waiverFor(t *trial) *Waiver {
	if i := slices.IndexFunc(j.Claims.Waivers, func(w Waiver) bool { return t.answersTo(w.Check) }); i >= 0 {
		return &j.Claims.Waivers[i]
	}
	return nil
}

// noteIdleTolerance tells the owner of a name that excused nothing, which may
// be misspelt.
func (j *judge) noteIdleTolerance() {
	if !slices.ContainsFunc(j.trials, func(t *trial) bool { return t.now != nil && t.now.Outcome != Passed }) || len(j.lacking) > 0 {
		return
	}
	for _, name := range j.Policy.Tolerate {
		alone := Policy{Tolerate: []string{name}}
		if !slices.ContainsFunc(j.trials, func(t *trial) bool {
			return slices.ContainsFunc(failuresOf(t.base), func(f failure) bool { return alone.tolerated(t.Check, f) })
		}) {
			j.note("%q is tolerated, but nothing of that name fails on the base", name)
		}
	}
}

// judgeGone judges a check whose package the change removed.
func (j *judge) judgeGone(c Check) {
	var files []string
	for _, f := range j.Changes {
		if f.Suspect() && strings.HasPrefix(f.Path, c.Dir+"/") {
			files = append(files, f.Path)
		}
	}
	if len(files) == 0 {
		j.note("the check %q went with its package, %s", c.Name, c.Dir)
		return
	}
	j.gap(Gap{Code: CheckRemoved, Subject: c.Name, Check: c.Name, For: Either, Files: files}.asking(
		fmt.Sprintf("the change removes %s, and the check %q with it", c.Dir, c.Name), ". Keep it, or have the owner accept that"))
}
