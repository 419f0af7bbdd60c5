package proof

import (
	"cmp"
	"fmt"
	"slices"
)

// This file holds one rule: work on a request must be told from the base by
// something that it cites. Checks that were green before prove nothing about it.

// tryCited runs the cited checks over the base's source, one at a time, until
// something that is cited fails there.
func (j *judge) tryCited() {
	if !j.Asked || j.Baseless || j.Policy.Refactor || j.onlyRefactors() || !j.clear() || j.looksShown() && !j.hasVisits() {
		return
	}
	for _, t := range j.citedTrials() {
		for _, try := range []func(*trial){j.tryLikely, j.tryWhole, j.tryOldTests} {
			if len(j.lacking) > 0 || j.citesDifference() {
				return
			}
			try(t)
		}
	}
}

// knowsBaseSource reports whether no run over the base's source could show more of a check.
func (j *judge) knowsBaseSource(t *trial) bool {
	if j.probes(t) && !t.BuiltIn() {
		return t.probe != nil
	}
	return t.extra || t.base != nil
}

func (j *judge) tryLikely(t *trial) {
	if !j.knowsBaseSource(t) && (j.probes(t) || !j.citesWhole(t)) {
		j.tryFew(t)
	}
}

func (j *judge) tryWhole(t *trial) {
	switch {
	case j.knowsBaseSource(t), t.few != nil && !j.citesWhole(t):
	case j.probes(t) && !t.BuiltIn():
		t.probe = j.require(t.Check, j.Trees.Probe, OnProbe)
	case t.baseOutdated:
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
	default:
		t.base = j.require(t.Check, j.Trees.Base, OnBase)
	}
}

// tryOldTests runs the base after all where the new check files, or a suite that does not load, may
// hide that an old test was red there.
func (j *judge) tryOldTests(t *trial) {
	hidden := t.few != nil && !whole(t.few)
	if j.probes(t) {
		hidden = j.citesWhole(t) || !whole(cmp.Or(t.probe, t.few))
	}
	if t.spared && hidden {
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
	}
}

// standingRefs lists what the criteria cite, but for those that were withdrawn.
func (j *judge) standingRefs() (refs []string) {
	for _, c := range j.Claims.Criteria {
		if !c.Withdrawn {
			refs = append(refs, j.citesOf(c)...)
		}
	}
	return refs
}

func (j *judge) standingCitations() (all []citation) {
	for _, ref := range j.standingRefs() {
		all = append(all, j.resolve(ref))
	}
	return all
}

func (j *judge) citesDifference() bool {
	return slices.ContainsFunc(j.standingCitations(), func(c citation) bool { return c.failsOnBase })
}

// citedTrials is empty while any citation does not hold, since the work is then unproven anyway.
func (j *judge) citedTrials() (cited []*trial) {
	var evidence []string
	for _, c := range j.standingCitations() {
		if c.fault != "" {
			return nil
		}
		evidence = append(evidence, c.evidence...)
	}
	for _, t := range j.trials {
		if t.now != nil && slices.Contains(evidence, t.now.ID) {
			cited = append(cited, t)
		}
	}
	return cited
}

// judgeDifference asks for something that tells the candidate from the base.
func (j *judge) judgeDifference() {
	if j.Policy.Refactor {
		j.note("this is a refactor, so no test had to tell the candidate from the base")
		return
	}
	if !j.clear() || j.toldFromBase() {
		return
	}
	// A refactor that is believed is judged by blanking what it changed.
	if j.Claims.Refactor() {
		if !j.Rules.BelieveRefactor {
			j.gap(Gap{Code: NothingFailsOnBase, Subject: "criteria", For: Owner,
				Message: "the builder says that this is a refactor, so no check can tell it from the base. The checks pass, so it needs only a person's look"})
		}
		return
	}
	if j.looksShown() {
		j.note("only style and markup changed, and a page loaded every changed file")
		return
	}
	next := cmp.Or(j.pageAdvice(), "Add a test that fails without the change, and cite it")
	if i := slices.IndexFunc(j.trials, j.checkFailsOnBase); i >= 0 {
		next = fmt.Sprintf("Cite check:%s or one of its tests that fails there", j.trials[i].Name)
	}
	j.untested("nothing that the criteria cite fails on the base, so nothing shows that the change does the task"+j.skipsRemark(), next+j.doctestRemark())
}

// doctestRemark explains why a cited doctest showed nothing.
func (j *judge) doctestRemark() string {
	for _, t := range j.trials {
		if slices.ContainsFunc(leaves(t.now), func(test Test) bool { return test.Doc && j.citesTest(test) }) {
			return ". A new test in the documentation is part of the source, so it cannot be run on the base"
		}
	}
	return ""
}

func (j *judge) toldFromBase() bool {
	return slices.ContainsFunc(j.v.Criteria, func(c JudgedCriterion) bool { return c.FailsOnBase })
}

// onlyRefactors reports whether no criterion claims a difference from the base.
func (j *judge) onlyRefactors() bool {
	return !slices.ContainsFunc(j.Claims.Criteria, func(c Criterion) bool { return !c.Refactor && !c.Withdrawn })
}

// skipsRemark points to the likeliest reason why no test saw the change.
func (j *judge) skipsRemark() string {
	var skipped []string
	for _, t := range j.trials {
		for _, test := range leaves(t.now) {
			if test.Status == TestSkipped {
				skipped = append(skipped, test.title())
			}
		}
	}
	if len(skipped) == 0 {
		return ""
	}
	return " (skipped: " + list(skipped) + ")"
}

// untested records that nothing tests the change. why says how that is known, and
// next what the agent can do about it.
func (j *judge) untested(why, next string) {
	g := Gap{Code: NothingFailsOnBase, Subject: "criteria", For: Either, Message: why + ". " + next + ". If no test can show it, say why with `loopproof blocked REASON`"}
	switch {
	case !j.Rules.QualifyUntested && j.NoCode:
		g = onlyALook()
	case !j.Rules.QualifyUntested:
	case j.toldOf(g.Code) || !j.worthATest():
		j.except(UntestedChange, "criteria", "the checks pass; nothing tests this change"+j.skipsRemark()+j.untriedRemark())
		return
	default:
		g.For, g.Message = Agent, why+". "+next+". If behaviour should not change, run `loopproof claim --refactor`. If no test can show it, finish again, and the person is told so"
	}
	j.gap(g)
}

// onlyALook is the gap of a change that has no code in it.
func onlyALook() Gap {
	return Gap{Code: NothingFailsOnBase, Subject: "criteria", For: Owner,
		Message: "no check can tell this change from the base, since it is only prose, comments or dependencies. The checks pass, so it needs only a person's look"}
}

// toldOf reports whether there is no point in sending the agent back for a kind of gap.
func (j *judge) toldOf(code Code) bool { return j.LastChance || slices.Contains(j.SentBack, code) }

// worthATest is false where the agent of a turn could not be expected to add one.
func (j *judge) worthATest() bool {
	verifiable := slices.ContainsFunc(j.v.Criteria, func(c JudgedCriterion) bool { return c.Unverifiable == "" })
	source := slices.ContainsFunc(j.Changes, func(f ChangedFile) bool { return !f.Judges() && f.Role != RoleProse })
	return verifiable && source && !j.NoCode && !j.Baseless && !j.Claims.Refactor()
}
