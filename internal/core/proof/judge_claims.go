package proof

import (
	"fmt"
	"slices"
	"strings"
)

// judgeClaims compares what the agent said with what the checks showed.
func (j *judge) judgeClaims() {
	j.judgeWaivers()
	j.inferCriteria()
	j.tryCited()
	for _, c := range j.Claims.Criteria {
		j.judgeCriterion(c)
	}
	if j.Claims.Blocked != "" {
		j.gap(Gap{Code: Blocked, Subject: "agent", For: Owner, Message: "the agent says that it is blocked: " + j.Claims.Blocked})
		return
	}
	if !j.Asked {
		return
	}
	if !j.Baseless && j.Trees.Candidate == j.Trees.Base {
		j.gap(Gap{Code: NoChange, Subject: "tree", For: Agent, Message: "nothing has changed. Do the task, or say why not with `loopproof blocked REASON`"})
	}
	// No criterion could show such a change, so a builder that makes no claims is not asked for one.
	if len(j.v.Criteria) == 0 && j.Rules.InferCriteria && j.NoCode && j.clear() {
		j.gap(onlyALook())
		return
	}
	if len(j.v.Criteria) == 0 {
		j.gap(Gap{Code: CriteriaMissing, Subject: "criteria", For: Agent, Message: "the request has not been restated as criteria. " +
			"For each, run `loopproof claim TEXT --cite test:NAME` (or check:NAME, or ev_N)" + j.visitHint()})
	}
	j.judgeDifference()
}

func (j *judge) judgeWaivers() {
	for _, t := range j.trials {
		w := j.waiverFor(t)
		switch {
		case w == nil:
		case t.now != nil && t.now.Outcome == Failed && !t.holds:
			j.except(Waived, t.Name, fmt.Sprintf("the agent waived the check %q (%s), but it ran and failed, which no waiver covers", t.Name, w.Reason))
		default:
			j.except(Waived, t.Name, fmt.Sprintf("the agent waived the check %q: %s. Run this yourself: %s", t.Name, w.Reason, t.Command))
		}
	}
}

// A citation is a reference, resolved.
type citation struct {
	evidence    []string
	failsOnBase bool
	// fault says why it does not hold. pending marks one that waits on a check.
	fault   string
	pending bool
	// output is what the page showed, where a visit failed.
	output string
}

func (j *judge) judgeCriterion(c Criterion) {
	if c.Withdrawn {
		j.judgeWithdrawal(c)
		return
	}
	judged := JudgedCriterion{Criterion: c, Status: string(Unproven)}
	judged.Cites = append([]string{}, c.Cites...)
	var faults []string
	pending, output := false, ""
	for _, ref := range j.citesOf(c) {
		cite := j.resolve(ref)
		judged.Evidence = append(judged.Evidence, cite.evidence...)
		judged.FailsOnBase = judged.FailsOnBase || cite.failsOnBase
		pending, output = pending || cite.pending, output+cite.output
		if cite.fault != "" {
			faults = append(faults, cite.fault)
		}
	}
	if len(c.refs()) == 0 && !c.Refactor {
		faults = append(faults, "it cites nothing")
	}
	slices.Sort(judged.Evidence)
	judged.Evidence = slices.Compact(judged.Evidence)
	switch {
	case c.Unverifiable != "":
		judged.Status = string(Unverifiable)
		j.except(Unverifiable, c.Text, fmt.Sprintf("%q could not be verified here: %s. Run this yourself", c.Text, c.Unverifiable))
	case len(faults) > 0:
		j.gap(Gap{Code: CriterionUnproven, Subject: c.Text, For: Agent, Output: output, Message: fmt.Sprintf(
			"the criterion %q does not hold: %s. Make it hold, or claim the same text with other citations", c.Text, strings.Join(faults, "; "))})
	case !pending:
		judged.Status = string(Proven)
	}
	j.v.Criteria = append(j.v.Criteria, judged)
}

// citesOf takes a refactor that cites nothing to cite every check that runs code and passes.
func (j *judge) citesOf(c Criterion) (refs []string) {
	if len(c.refs()) > 0 || !c.Refactor {
		return c.refs()
	}
	for _, t := range j.trials {
		if !t.Kind.Static() && (t.now == nil || t.now.Outcome == Passed) {
			refs = append(refs, "check:"+t.Name)
		}
	}
	return refs
}

// judgeWithdrawal leaves it to the owner whether the work may drop a criterion that does not hold.
func (j *judge) judgeWithdrawal(c Criterion) {
	for _, ref := range c.refs() {
		if fault := j.resolve(ref).fault; fault != "" {
			j.ask(Gap{Code: CriterionDropped, Subject: c.Text, For: Owner, Consents: []Consent{NewConsent(CriterionDropped, c.Text)}}.asking(
				fmt.Sprintf("the criterion %q was withdrawn while it did not hold: %s", c.Text, fault), ". Only the owner can drop it; claiming the same text again brings it back"))
			return
		}
	}
	j.note("the agent withdrew the criterion %q", c.Text)
}

func (j *judge) resolve(ref string) citation {
	if name, ok := strings.CutPrefix(ref, "check:"); ok {
		return j.resolveChecks(name)
	}
	if name, ok := strings.CutPrefix(ref, "test:"); ok {
		return j.resolveTest(name)
	}
	if id, ok := strings.CutPrefix(ref, visitRef); ok {
		return j.resolveVisit(id)
	}
	e := findEvidence(j.Evidence, ref)
	if e == nil {
		return citation{fault: "there is no evidence " + ref}
	}
	j.used[e.ID] = true
	switch {
	case e.Outcome != Passed:
		return citation{fault: fmt.Sprintf("the outcome of %s is %s", ref, e.Outcome)}
	case !j.fresh(e):
		return citation{fault: ref + " is stale, since the files changed after it"}
	}
	if t := j.trialOf(e); t != nil {
		return citation{evidence: []string{ref}, failsOnBase: j.checkFailsOnBase(t)}
	}
	return citation{evidence: []string{ref}}
}

func (j *judge) resolveChecks(name string) citation {
	named := checksNamed(slices.Concat(j.Policy.Checks, j.Extra), name)
	cite := citation{fault: fmt.Sprintf("there is no check %q", name)}
	for _, t := range j.trials {
		switch {
		case !slices.Contains(named, t.Check):
			continue
		case t.now == nil || t.base == nil && !t.spared && len(j.lacking) > 0:
			return citation{pending: true}
		case t.old && t.examinedFiles():
			return citation{fault: fmt.Sprintf("the check %q fails, as it does on the base, so cite single tests", t.Name)}
		case !t.holds:
			return citation{fault: fmt.Sprintf("the check %q does not pass", t.Name)}
		}
		cite = citation{evidence: append(cite.evidence, t.now.ID), failsOnBase: cite.failsOnBase || j.checkFailsOnBase(t)}
	}
	return cite
}

func (j *judge) resolveTest(name string) citation {
	var cite citation
	var skipped, readable bool
	var others []string
	for _, t := range j.trials {
		cite.pending = cite.pending || t.now == nil && t.Kind.RunsTests()
		if !t.now.conclusive() || t.now.report() == nil {
			continue
		}
		readable = true
		failsOnBase := j.failsOnBase(t)
		for _, test := range t.now.report().Tests {
			switch {
			case !test.answersTo(name):
				others = append(others, test.Name)
			case test.failed():
				return citation{fault: test.title() + " fails"}
			case test.Status == TestSkipped:
				skipped = true
			default:
				cite.evidence = append(cite.evidence, t.now.ID)
				cite.failsOnBase = cite.failsOnBase || failsOnBase(test)
			}
		}
	}
	switch {
	case len(cite.evidence) > 0 || cite.pending:
	case skipped:
		cite.fault = name + " was skipped"
	case readable:
		cite.fault = fmt.Sprintf("no test named %q ran", name)
		if near := nearestTest(name, others); near != "" {
			cite.fault += fmt.Sprintf(" (did you mean %q?)", "test:"+near)
		}
	default:
		cite.fault = fmt.Sprintf("no check lists its tests, so %q cannot be seen to pass (cite check:NAME)", name)
	}
	return cite
}
