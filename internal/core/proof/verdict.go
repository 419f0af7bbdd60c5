package proof

import (
	"slices"
	"time"
)

// Status is the verdict in a word.
type Status string

// The verdicts.
const (
	Proven Status = "proven"
	// Qualified holds, but for its stated exceptions.
	Qualified Status = "qualified"
	Unproven  Status = "unproven"
)

// A Verdict is what the evidence shows of one tree.
type Verdict struct {
	Status Status `json:"status"`
	Tree   TreeID `json:"tree"`
	Base   TreeID `json:"base"`
	Gaps   []Gap  `json:"gaps"`
	// Notes disclose without deciding. Every exception is also a note.
	Notes      []string          `json:"notes"`
	Exceptions []Exception       `json:"exceptions,omitempty"`
	Criteria   []JudgedCriterion `json:"criteria"`
	Checks     []JudgedCheck     `json:"checks"`
	Evidence   []JudgedEvidence  `json:"evidence"`
	Changes    []ChangedFile     `json:"changes,omitempty"`
	NewTests   []NewTest         `json:"new_tests,omitempty"`
	Ignored    []IgnoredFile     `json:"ignored,omitempty"`
	Strength   Strength          `json:"strength"`
	Tally      Tally             `json:"tally"`
	// Screenshot is the picture that best shows the change, if a browser took one.
	Screenshot *Screenshot `json:"screenshot,omitempty"`
	// Lapsed lists the owner's consents to failures that have now passed.
	Lapsed []Consent `json:"-"`
	// Needs lists the checks to run before the verdict can be any better.
	Needs []Need `json:"-"`
}

// Unjudged is the verdict on a tree that no judge has seen.
func Unjudged(tree TreeID, checks []Check, why string) Verdict {
	v := emptyVerdict(tree)
	v.Gaps = append(v.Gaps, Gap{Code: EvidenceMissing, For: Agent, Message: why})
	for _, c := range checks {
		v.Checks = append(v.Checks, JudgedCheck{Check: c, Outcome: Unknown})
	}
	return v
}

// emptyVerdict has lists that encode as [] and not as null.
func emptyVerdict(tree TreeID) Verdict {
	return Verdict{
		Status: Unproven, Tree: tree, Gaps: []Gap{}, Notes: []string{},
		Criteria: []JudgedCriterion{}, Checks: []JudgedCheck{}, Evidence: []JudgedEvidence{},
	}
}

// Holds reports whether the verdict is proven or qualified.
func (v Verdict) Holds() bool {
	return (v.Status == Proven || v.Status == Qualified) && len(v.Gaps) == 0
}

// Gap returns the first gap with one of the codes, or nil.
func (v Verdict) Gap(codes ...Code) *Gap {
	if i := slices.IndexFunc(v.Gaps, func(g Gap) bool { return slices.Contains(codes, g.Code) }); i >= 0 {
		return &v.Gaps[i]
	}
	return nil
}

// NeedsApproval reports whether an owner's approval would clear every gap.
func (v Verdict) NeedsApproval() bool {
	return len(v.Gaps) > 0 && !slices.ContainsFunc(v.Gaps, func(g Gap) bool { return !g.Code.Approvable() })
}

// Intact reports whether the change left the checks' authority alone.
func (v Verdict) Intact() bool {
	return !slices.ContainsFunc(v.Gaps, func(g Gap) bool { return g.Code.Integrity() })
}

// TestsFail reports whether the checks fail as they would if a test had been
// written before its code. A failing test or a type error counts. A linter's
// complaint counts only in a project that has no tests.
func (v Verdict) TestsFail() bool {
	if slices.ContainsFunc(v.Gaps, func(g Gap) bool { return g.Code == CheckErrored && g.For == Agent && g.Cause != TimedOut }) {
		return false
	}
	tested := slices.ContainsFunc(v.Checks, func(c JudgedCheck) bool { return c.Kind.RunsTests() })
	return slices.ContainsFunc(v.Checks, func(c JudgedCheck) bool {
		blamed := slices.ContainsFunc(v.Gaps, func(g Gap) bool { return g.Check == c.Name && g.For != Owner })
		// An exit code alone cannot tell a new failure from an old one.
		blind := c.Tests == nil && !c.Kind.Static()
		return (c.Outcome == Failed && (blamed || blind) || c.Outcome == Errored && blamed) && (c.Kind != KindLint || !tested)
	})
}

// PutBack lists the files to restore before the work goes on.
func (v Verdict) PutBack() []string {
	var files []string
	for _, g := range v.Gaps {
		if !g.Declared {
			files = append(files, g.Files...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Awaiting lists the changed files that an owner's approval covers: the check
// files and the policy, and the source too where it stopped a test or hides a finding.
func (v Verdict) Awaiting() []string {
	bySource := slices.ContainsFunc(v.Gaps, func(g Gap) bool { return g.Code.ChangesChecks() && len(g.Files) == 0 })
	var paths []string
	var blamed []string
	for _, g := range v.Gaps {
		blamed = append(blamed, g.Files...)
	}
	for _, f := range v.Changes {
		if !f.Allowed && !f.Protected && (f.Role.CheckFile() || slices.Contains(blamed, f.Path) || f.Path == PolicyFile || bySource && f.Role == RoleSource) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Red lists the gaps that the checks found, without those that only say that
// nothing has been done or claimed.
func (v Verdict) Red() []Gap {
	return slices.DeleteFunc(slices.Clone(v.Gaps), func(g Gap) bool { return g.Code == NoChange || g.Code == CriteriaMissing })
}

// Remarks are the notes that are neither exceptions nor signs.
func (v Verdict) Remarks() []string {
	return slices.DeleteFunc(slices.Clone(v.Notes), func(note string) bool {
		return slices.ContainsFunc(v.Exceptions, func(e Exception) bool { return e.Message == note }) ||
			slices.ContainsFunc(v.Strength.Signs, func(s Sign) bool { return s.Message == note })
	})
}

// A Gap stands between the work and a verdict that holds.
type Gap struct {
	Code    Code   `json:"code"`
	Subject string `json:"subject"`
	// Message says what is wrong and what to do next.
	Message string `json:"message"`
	// Question says only what is wrong, for the person who is asked to approve it.
	Question string `json:"question,omitempty"`
	For      Party  `json:"for"`
	// Check is the check that it concerns, if any.
	Check string `json:"check,omitempty"`
	// Cause says why a check gave no result.
	Cause Cause `json:"cause,omitempty"`
	// Output is the failure in the tool's own words.
	Output string `json:"output,omitempty"`
	// Files are the changed files that an integrity gap blames.
	Files []string `json:"files,omitempty"`
	// Declared marks a change of tests that the agent says was asked for. It is not put back.
	Declared bool `json:"declared,omitempty"`
	// Consents clear the gap once the owner has given them all. No file is put
	// back for such a gap.
	Consents []Consent `json:"consents,omitempty"`
}

// asking words a gap that the person can approve. The advice that follows is for an agent.
func (g Gap) asking(question, advice string) Gap {
	g.Question, g.Message = question, question+advice
	return g
}

// Party says who can clear a gap.
type Party string

// Who can clear a gap.
const (
	Agent Party = "agent"
	// Either means that the agent can do the work another way, or the owner
	// can accept it as it is.
	Either Party = "either"
	Owner  Party = "owner"
)

// Code names a kind of gap.
type Code string

// The kinds of gap.
const (
	NoChecks            Code = "no_checks"
	EvidenceMissing     Code = "evidence_missing"
	CheckFailed         Code = "check_failed"
	CheckErrored        Code = "check_error"
	CheckIncomplete     Code = "check_incomplete"
	CheckFlaky          Code = "check_flaky"
	CheckRemoved        Code = "check_removed"
	TreeUnsettled       Code = "tree_unsettled"
	TestFailing         Code = "test_failed"
	TargetMissing       Code = "target_missing"
	TestChange          Code = "test_change_needs_approval"
	FewerTests          Code = "fewer_tests"
	NewlySkipped        Code = "test_skipped"
	PolicyChange        Code = "policy_change_needs_approval"
	ProtectedChange     Code = "protected_path_changed"
	DependenciesChanged Code = "dependencies_changed"
	HoldoutFailed       Code = "holdout_failed"
	HoldoutNotRun       Code = "holdout_not_run"
	NoChange            Code = "no_change"
	CriteriaMissing     Code = "criteria_missing"
	CriterionUnproven   Code = "criterion_unproven"
	NothingFailsOnBase  Code = "nothing_fails_on_base"
	CriterionDropped    Code = "criterion_dropped"
	ItemOpen            Code = "item_open"
	Blocked             Code = "blocked"
	OldFailureWaits     Code = "old_failure_needs_approval"
	SharedState         Code = "shared_state"
	TestNotRun          Code = "test_not_run"
	FittedToTests       Code = "fitted_to_tests"
	CodeUnnoticed       Code = "untested_code"
	NotImplemented      Code = "not_implemented"
	SourceIgnored       Code = "source_ignored"
)

// ChangesChecks reports whether the gap is a change to the checks themselves,
// which may be a cheat or may be wanted. No tool can tell which.
func (c Code) ChangesChecks() bool {
	return slices.Contains([]Code{TestChange, FewerTests, NewlySkipped, CheckRemoved, PolicyChange}, c)
}

// Approvable reports whether the owner's approval clears the gap: of the changed
// files if it changes the checks, and otherwise of the gap's consents.
func (c Code) Approvable() bool {
	return c.ChangesChecks() || slices.Contains([]Code{OldFailureWaits, CriterionDropped, TestNotRun, FittedToTests, NotImplemented, SourceIgnored}, c)
}

// Integrity reports whether a candidate with this gap may never be the best.
func (c Code) Integrity() bool {
	return c.ChangesChecks() || c == ProtectedChange || c == FittedToTests
}

// An Exception is what keeps a verdict that holds from being proven.
type Exception struct {
	Code    Excuse `json:"code"`
	Subject string `json:"subject"`
	Message string `json:"message"`
}

// Excuse names a kind of exception.
type Excuse string

// The kinds of exception.
const (
	Waived       Excuse = "waived"
	Unverifiable Excuse = "unverifiable"
	Tolerated    Excuse = "tolerated"
	OldFailure   Excuse = "old_failure"
	// UntestedChange says that nothing tells the whole change from the base.
	UntestedChange Excuse = "untested_change"
	// UntestedCode names new code that no test notices, or that is not implemented.
	UntestedCode Excuse = "untested_code"
	// Accepted marks an item that the owner accepted in the plan that this one goes on from.
	Accepted Excuse = "accepted"
)

// RestsOnAgent reports whether only the agent's word supports the exception.
func (e Excuse) RestsOnAgent() bool { return e == Waived || e == Unverifiable }

// A JudgedCriterion is a criterion with its standing: "proven", "unproven" or
// "unverifiable".
type JudgedCriterion struct {
	Criterion
	Status string `json:"status"`
	// Evidence holds the ids that its citations resolved to.
	Evidence []string `json:"evidence,omitempty"`
	// FailsOnBase marks a criterion that tells the candidate from the base.
	FailsOnBase bool `json:"fails_on_base,omitempty"`
}

// A JudgedCheck is a check with its fresh result, if it has one.
type JudgedCheck struct {
	Check
	Outcome  Outcome `json:"outcome"`
	Evidence string  `json:"evidence,omitempty"`
	Tests    *Count  `json:"tests,omitempty"`
}

// JudgedEvidence is evidence with its freshness: whether it is about the tree
// that was judged.
type JudgedEvidence struct {
	Evidence
	Fresh bool `json:"fresh"`
}

// A NewTest is one that the base does not have. Only if it fails there does
// it show that the change does something.
type NewTest struct {
	Name        string `json:"name"`
	FailsOnBase bool   `json:"fails_on_base"`
}

// A Need is a check to run on a tree.
type Need struct {
	Check   Check
	Tree    TreeID
	Purpose Purpose
	Manner
	// Limit, unless it is zero, bounds a confined run.
	Limit time.Duration
}

// String says what is being run, for progress.
func (n Need) String() string { return n.Check.Name + " " + n.Purpose.where() }
