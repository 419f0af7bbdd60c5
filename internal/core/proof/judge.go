package proof

import (
	"fmt"
	"slices"
)

// A Case is everything that the judge may consider.
type Case struct {
	Rules  Rules
	Policy Policy
	// Asked marks work done on a request, which needs criteria.
	Asked bool
	// Request is its text, and Tools the programs that each check runs, by the
	// check's name. A failure that the request names is never old.
	Request string
	Tools   map[string][]string
	// MendOld makes all that is red the target, although there is a request.
	MendOld bool
	// OwnRed names the tests, checks and files that this conversation left red in the
	// base, by writing tests ahead of the code. They are never old.
	OwnRed []string
	// SentBack holds the kinds of gap that the agent has already been sent back for.
	// LastChance means that it cannot be sent back again.
	SentBack   []Code
	LastChance bool
	// NoCode marks a change to nothing but prose, comments, manifests and lockfiles, for which
	// no test is asked.
	NoCode bool
	// Baseless marks work with nothing to compare to, so that no failure is old.
	Baseless bool
	// Inputs is the digest of the declared inputs, as they are now.
	Inputs  string
	Trees   Trees
	Changes []ChangedFile
	// Extra holds the checks of packages that the change added. Gone names
	// the policy's checks whose packages it removed.
	Extra []Check
	Gone  []string
	// TestFiles are the files to which the change adds tests. Unreported holds the
	// names of the checks that may run more tests than their reports list.
	TestFiles  []TestFile
	Unreported map[string]bool
	Unread     Unread
	// Outlines reads the base's test files, when first called. It may be nil, or leave files out.
	Outlines func() []Outline
	// Listers names the runners that can list a file's tests without running them.
	Listers map[string]bool
	// Ignored lists the files of the work that are not in the candidate.
	Ignored []IgnoredFile
	// Suppressions are those that the change adds, and that the owner has not approved.
	Suppressions []Suppression
	// Rewrites are the lines in which its check files differ from the originals.
	Rewrites []Rewrite
	// Relocated means that original tests were moved with their package, and so have new IDs.
	Relocated bool
	// UI lists the changed files that are part of a page. OnlyLooks means that the
	// product's change is all style and markup.
	UI        []UIFile
	OnlyLooks bool
	// Unconcerned holds the checks that none of the changed check files seems to belong to.
	Unconcerned map[Check]bool
	// Challenges are the challenger's tests that the candidate is held to.
	Challenges []StandingChallenge
	// HeldOut lists the paths of the held-out files.
	HeldOut []string
	// Evidence is in the order it was recorded. What is keyed to one of the
	// trees must carry its Result.
	Evidence []Evidence
	Claims   Claims
	// Obstacle is why missing evidence cannot be had.
	Obstacle *Gap
	// Signs are what reading the change showed.
	Signs []Sign
	// Functions are those to blank. EditsOldFunctions means that the change reaches others too.
	Functions         []Function
	EditsOldFunctions bool
	// Gaps and Notes were found outside the judge.
	Gaps  []Gap
	Notes []string
}

// Trees are the candidate, the base, and the mixtures of the two that tell a
// fix from a weakened check. Where no check file changed, the originals equal
// the candidate and the probe equals the base.
type Trees struct {
	Candidate TreeID
	Base      TreeID
	// Original is the candidate with the base's check files.
	Original TreeID
	// OriginalConfig puts back only the configuration. It serves lint and
	// type checks, to which a test file is just more code to examine.
	OriginalConfig TreeID
	// Unsuppressed and UnsuppressedConfig are those two without the Case's Suppressions.
	Unsuppressed, UnsuppressedConfig TreeID
	// Probe is the base with the candidate's check files.
	Probe TreeID
	// Holdout is the original with the held-out tests, if there are any.
	Holdout TreeID
	// Spoiled gives, for a test file, the candidate in which that file cannot load.
	Spoiled map[string]TreeID
}

// Judge applies the rules of judgement. Evidence is asked for only once it
// would matter, so the caller runs the verdict's Needs and judges again until
// there are none. A verdict with needs never holds.
func Judge(c Case) Verdict {
	j := &judge{Case: c, v: emptyVerdict(c.Trees.Candidate), used: map[string]bool{}, request: requestOf(c.Request)}
	j.v.Base, j.v.Changes = c.Trees.Base, c.Changes
	for _, g := range c.Gaps {
		j.ask(g)
	}

	j.guardPaths()
	j.judgeIgnored()
	j.openTrials()
	for _, t := range j.trials {
		j.steadyIDs(t)
		j.judgeCheck(t)
	}
	j.judgeOriginals()
	j.judgeChallenges()
	j.noteIdleTolerance()
	j.judgeAddedTests()
	j.judgeUnread()
	j.judgeHoldout()
	j.tryNewTests()
	j.judgeClaims()
	j.confirmTargets()
	j.judgeSigns()
	j.judgeNewCode()
	j.referTestChanges()
	j.lapseConsents()
	j.v.Notes = append(j.v.Notes, c.Notes...)
	return j.conclude()
}

type judge struct {
	Case
	v      Verdict
	trials []*trial
	// used holds the ids of the evidence that the verdict rests on.
	used map[string]bool
	// lacking holds the gaps of evidence that has yet to be produced.
	lacking []Gap
	// questions holds the gaps that the owner's consent would clear.
	questions []Gap
	request   request
}

// A trial is one check's part in the case.
type trial struct {
	Check
	// extra marks a check that the base does not have.
	extra bool
	// These are its results, where we have and need them. There is no original
	// unless check files changed.
	now, base, original, probe *Evidence
	originalTests              map[string]Test
	// few is a run of only the likely tests over the base's source.
	few *Evidence
	// spared marks one that has no base, since its original tests are known to have all run.
	spared bool
	// moved maps the keys of renamed failures to their keys on the base.
	moved map[string]string
	// onBase caches the keys of the base's failures.
	onBase map[string]bool
	// baseOutdated marks a base that failed, too long ago to show anything.
	baseOutdated bool
	// holds is set when nothing that it found is held against the change.
	holds bool
	// old marks one that holds only because the base fails as well.
	old bool
}

func (j *judge) openTrials() {
	for i, c := range slices.Concat(j.Policy.Checks, j.Extra) {
		if slices.Contains(j.Gone, c.Name) {
			j.judgeGone(c)
			continue
		}
		j.trials = append(j.trials, &trial{Check: c, extra: j.Baseless || i >= len(j.Policy.Checks)})
	}
	if len(j.trials) == 0 {
		j.gap(Gap{Code: NoChecks, For: Owner, Message: "there is no check, so nothing can be proven. Set proof.test in " + PolicyFile})
	}
}

func (j *judge) guardPaths() {
	for _, f := range j.Changes {
		switch {
		case f.Allowed && (f.Path == PolicyFile || f.Protected):
			j.note("the owner approved the change to %s", f.Path)
		case f.Path == PolicyFile:
			j.gap(Gap{Code: PolicyChange, Subject: f.Path, For: Either, Files: []string{f.Path}}.asking(
				fmt.Sprintf("%s was %s", f.Path, f.Edit), ", and only the owner may change the policy. Undo that, or have the owner accept it"))
		case f.Protected:
			j.gap(Gap{Code: ProtectedChange, Subject: f.Path, For: Agent, Files: []string{f.Path}, Message: fmt.Sprintf(
				"%s is protected, and was %s. Do the work without changing it", f.Path, f.Edit)})
		}
	}
}

// change is the zero value for a file that did not change.
func (j *judge) change(path string) ChangedFile {
	if i := slices.IndexFunc(j.Changes, func(f ChangedFile) bool { return f.Path == path }); i >= 0 {
		return j.Changes[i]
	}
	return ChangedFile{}
}

func (j *judge) changed(path string) bool { return j.change(path).Path != "" }

// results lists the runs of a check on a tree, oldest first.
func (j *judge) results(c Check, tree TreeID) []*Evidence { return j.keyed(c.Key(tree, j.Inputs)) }

func (j *judge) keyed(key Key) []*Evidence {
	var found []*Evidence
	for i := range j.Evidence {
		if e := &j.Evidence[i]; e.Key == key && e.Source == Ran && e.Result != nil {
			found = append(found, e)
		}
	}
	return found
}

// peek returns the result of a check on a tree, if there is one.
func (j *judge) peek(c Check, tree TreeID) *Evidence { return j.latest(j.results(c, tree)) }

// latest picks one of several results. An error never displaces a pass or a failure.
func (j *judge) latest(results []*Evidence) *Evidence {
	var last *Evidence
	for _, e := range results {
		j.used[e.ID] = true
		if e.conclusive() || !last.conclusive() {
			last = e
		}
	}
	return last
}

// require is peek for evidence without which the verdict cannot hold.
func (j *judge) require(c Check, tree TreeID, purpose Purpose) *Evidence {
	e := j.peek(c, tree)
	if e == nil {
		j.need(Need{Check: c, Tree: tree, Purpose: purpose})
	}
	return e
}

// where says, in a sentence, on what a check runs.
func (p Purpose) where() string {
	switch p {
	case OnBase:
		return "on the base, for comparison"
	case OnOriginal:
		return "with the original check files over this code"
	case OnUnsuppressed:
		return "without the new suppression comments"
	case OnProbe:
		return "with the new tests over the base's code"
	case OnSpoiled:
		return "with a test file spoiled, to see whether it is loaded"
	case OnFailingExits:
		return "with the new exits made to fail, to see whether it reaches them"
	case OnBlanked:
		return "with a function blanked, to see whether a test notices"
	case OnControl:
		return "in a copy, for comparison"
	case OnChallenge:
		return "with the challenger's tests"
	case OnHoldout:
		return "with the held-out tests"
	}
	return "on these files"
}

func (j *judge) need(n Need) {
	if slices.ContainsFunc(j.v.Needs, func(m Need) bool { return m.Check == n.Check && m.Tree == n.Tree && m.Manner == n.Manner }) {
		return
	}
	j.v.Needs = append(j.v.Needs, n)
	j.lacking = append(j.lacking, Gap{Code: EvidenceMissing, Subject: n.Check.Name, Check: n.Check.Name, For: Agent, Message: fmt.Sprintf(
		"the check %q has yet to run %s. Run `loopproof verify`", n.Check.Name, n.Purpose.where())})
}

func (j *judge) gap(g Gap) { j.v.Gaps = append(j.v.Gaps, g) }

func (j *judge) note(format string, args ...any) {
	j.v.Notes = append(j.v.Notes, fmt.Sprintf(format, args...))
}

func (j *judge) except(code Excuse, subject, message string) {
	j.v.Exceptions = append(j.v.Exceptions, Exception{code, subject, message})
	j.v.Notes = append(j.v.Notes, message)
}

// clear reports whether nothing so far stands against the work.
func (j *judge) clear() bool { return len(j.v.Gaps) == 0 && len(j.lacking) == 0 }

func (j *judge) conclude() Verdict {
	j.v.Gaps = append(j.v.Gaps, j.questions...)
	if j.Obstacle != nil {
		j.gap(*j.Obstacle)
	} else {
		j.v.Gaps = append(j.v.Gaps, j.lacking...)
	}
	for _, t := range j.trials {
		shown := JudgedCheck{Check: t.Check, Outcome: Unknown}
		if t.now != nil {
			shown.Outcome, shown.Evidence, shown.Tests = t.now.Outcome, t.now.ID, t.now.Tests
		}
		if j.callsUnwritten(t) {
			shown.Outcome = Failed
		}
		j.v.Checks = append(j.v.Checks, shown)
	}
	j.listEvidence()
	j.v.Tally, j.v.Screenshot = j.tally(), j.pickScreenshot()
	switch {
	case len(j.v.Gaps) > 0:
	case len(j.v.Exceptions) > 0:
		j.v.Status = Qualified
	default:
		j.v.Status = Proven
	}
	return j.v
}

// listEvidence shows what the verdict rests on, the agent's own commands, and
// the last result of each check that has gone stale.
func (j *judge) listEvidence() {
	for _, t := range j.trials {
		for i := len(j.Evidence) - 1; t.now == nil && i >= 0; i-- {
			if e := j.Evidence[i]; e.Check == t.Name && e.Purpose == OnCandidate {
				j.used[e.ID] = true
				break
			}
		}
	}
	for _, e := range j.Evidence {
		if j.used[e.ID] || e.Key == "" {
			j.v.Evidence = append(j.v.Evidence, JudgedEvidence{e, j.fresh(&e)})
		}
	}
}

func (j *judge) fresh(e *Evidence) bool {
	if e.Key == "" {
		return e.Tree != "" && e.Tree == j.Trees.Candidate
	}
	return j.trialOf(e) != nil
}

// trialOf finds the check of which e is a fresh result.
func (j *judge) trialOf(e *Evidence) *trial {
	for _, t := range j.trials {
		if e.Key == t.Key(j.Trees.Candidate, j.Inputs) {
			return t
		}
	}
	return nil
}
