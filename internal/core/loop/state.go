package loop

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// State is a run's events, folded.
type State struct {
	Plan Plan
	// Began is when the run started. Deadline is zero if there is none.
	Began, Deadline time.Time
	Baseline        *proof.Verdict
	OldFailures     OldFailuresDecided
	Attempts        []Attempt
	Evidence        []proof.Evidence
	Claims          proof.Claims
	// Advice is all that the owner has told the run. Heard counts what came by its own mail.
	Advice []Told
	Heard  int
	// Items are a plan's, which makes no attempts of its own.
	Items []ItemState
	// Held is the tree in the workspace, and empty while that is changing.
	Held proof.TreeID
	// Restoring is the tree that the workspace is being made to hold.
	Restoring proof.TreeID
	// Edited is a tree that a person made in the workspace while the run was
	// stopped. The next attempt starts from it.
	Edited proof.TreeID
	// Project is what a run in place knows of the files that it shares with the owner.
	Project Project

	Spends []Spend
	// UsageFault is the first report of usage that could not be trusted.
	UsageFault string
	BaseListed *Listed
	BaseScore  *Scored
	Numeric    Numeric

	Readiness    *ReadinessChecked
	Calibrations []Calibrated

	// PendingHalt is a reason to halt that a phase met, and pendingPhase names
	// that phase. Halt is set once the run has ended.
	PendingHalt  *Halted
	pendingPhase string
	Halt         *Halted
}

// An Attempt is one session of the builder, with its candidate and its verdict.
type Attempt struct {
	N      int
	CallID string
	// From is the tree that it started from. Tree is the candidate it left.
	From, Tree proof.TreeID
	// Undoes lists the files in which Tree has lost the owner's uncommitted work.
	Undoes    []string
	Readiness *ReadinessChecked
	Bounds    []Bound
	Built     *Built
	// Waits counts the launches that a rate limit ended.
	Waits int
	// Metered is set once a builder that meters itself has accounted for the attempt.
	Metered bool
	// Verdict is the checks' verdict, with what the lists and the score add.
	Verdict  *proof.Verdict
	Reverted proof.TreeID
	Listed   *Listed
	Captured *Captured
	Score    *Scored
	Sealed   *Sealed
	// ChallengerCall is the latest call on it, and Challenged the end of that round.
	ChallengerCall *ChallengerFinished
	Challenged     *Challenged
	// Outscored marks a score that was vetoed, or worse than the best.
	Outscored    bool
	Began, Ended time.Time
	// Resumed marks an attempt whose failure or cost the owner has seen.
	Resumed bool
	// Answered marks one that halted the run, until the owner answered.
	Answered bool
}

// Waiting reports whether the attempt is to be launched again after a rate limit.
func (a *Attempt) Waiting() bool { return a != nil && a.Built != nil && !a.Built.RetryAt.IsZero() }

// note adds notes to the attempt's verdict. The recorded event's verdict is not changed.
func (a *Attempt) note(notes ...string) {
	a.Verdict.Notes = append(slices.Clip(a.Verdict.Notes), notes...)
}

// Upcoming is the number of the attempt that the next launch belongs to.
func (s *State) Upcoming() int {
	if s.Last().Waiting() {
		return len(s.Attempts)
	}
	return len(s.Attempts) + 1
}

// Complete reports whether every phase of the attempt has been run or skipped.
func (s *State) Complete(a *Attempt) bool {
	return a.Verdict != nil && !s.awaitsLists(a) && !s.awaitsCaptures(a) && !s.awaitsScore(a) && !s.awaitsChallenge(a)
}

// Apply folds in one more event.
func (s *State) Apply(e Event, at time.Time) error {
	_, starts := e.(Started)
	resumed, resumes := e.(Resumed)
	var err error
	switch {
	case starts != (s.Plan.RunID == ""):
		err = errors.New("a run starts once, before anything else")
	case s.Halt != nil && (!resumes || !s.CanResume(len(resumed.Answers) > 0)):
		err = errors.New("the run has halted")
	default:
		err = e.apply(s, at)
	}
	if err != nil {
		return fmt.Errorf("the event %q is out of order: %w", TypeOf(e), err)
	}
	return nil
}

// Last is the latest attempt, or nil.
func (s *State) Last() *Attempt {
	if len(s.Attempts) == 0 {
		return nil
	}
	return &s.Attempts[len(s.Attempts)-1]
}

// SentBack lists the kinds of gap that earlier attempts were sent back for.
func (s *State) SentBack() (codes []proof.Code) {
	for _, a := range s.Attempts[:max(0, len(s.Attempts)-1)] {
		if a.Verdict == nil {
			continue
		}
		for _, g := range a.Verdict.Gaps {
			codes = append(codes, g.Code)
		}
	}
	return codes
}

// VerdictOn returns the latest verdict on a tree.
func (s *State) VerdictOn(tree proof.TreeID) proof.Verdict {
	if s.Items != nil && tree == s.Built() {
		return s.planVerdict()
	}
	for i := len(s.Attempts) - 1; i >= 0; i-- {
		if a := s.Attempts[i]; a.Verdict != nil && a.Tree == tree {
			return *a.Verdict
		}
	}
	switch {
	case s.Baseline == nil || tree != s.Plan.Reference():
	case s.BaseScore == nil && s.Plan.Traits().Base == BaseIsReference:
		return s.Unscored(*s.Baseline)
	default:
		return *s.Baseline
	}
	return proof.Unjudged(tree, s.Plan.Policy.Checks, "the checks have not judged these files")
}

// Undoes lists the files in which a tree has lost the owner's uncommitted work. For a
// plan, those are the files in which any of the items that it is made of did.
func (s *State) Undoes(tree proof.TreeID) (paths []string) {
	for _, item := range s.BuiltOn() {
		if paths = append(paths, item.Ended.Undoes...); item.Ended.Tree == tree {
			return slices.Compact(slices.Sorted(slices.Values(paths)))
		}
	}
	for _, a := range slices.Backward(s.Attempts) {
		if a.Tree == tree || a.Reverted == tree {
			return a.Undoes
		}
	}
	return nil
}

// Converged reports whether every gate of the recorded policy passed on a tree.
func (s *State) Converged(tree proof.TreeID) bool {
	return s.Halt != nil && s.Halt.Reason == halt.Success && s.Halt.Candidate == tree
}

func (s *State) attempt(n int) (*Attempt, error) {
	if n < 1 || n != len(s.Attempts) {
		return nil, fmt.Errorf("attempt %d is not the one under way", n)
	}
	return s.Last(), nil
}

// judged returns the attempt under way, for a phase that follows its checks.
func (s *State) judged(n int, at time.Time) (*Attempt, error) {
	a, err := s.attempt(n)
	if err != nil {
		return nil, err
	}
	if a.Verdict == nil {
		return nil, fmt.Errorf("the checks have not judged attempt %d", n)
	}
	a.Ended, a.Sealed = at, nil
	return a, nil
}

func (s *State) setDeadline(from time.Time) {
	if s.Plan.Limits.Timeout > 0 {
		s.Deadline = from.Add(s.Plan.Limits.Timeout)
	}
}

func (e Started) apply(s *State, at time.Time) error {
	s.Plan, s.Began, s.Advice = e.Plan, at, slices.Clone(e.Plan.Earlier.Advice)
	if list := e.Plan.Checklist; list != nil {
		for i, task := range list.Tasks {
			s.Items = append(s.Items, ItemState{N: i + 1, Task: task})
		}
	}
	s.setDeadline(at)
	if e.Plan.InPlace() {
		s.Held = e.Plan.Base
	}
	return nil
}

func (e Resumed) apply(s *State, at time.Time) error {
	s.takeAnswers(e.Answers)
	s.Halt, s.PendingHalt, s.Readiness = nil, nil, nil
	if last := s.Last(); last != nil {
		last.Resumed = true
	}
	// If the clock was set back, a fixed deadline is still at most one timeout away.
	if !s.Plan.Limits.FixedDeadline || at.Add(s.Plan.Limits.Timeout).Before(s.Deadline) {
		s.setDeadline(at)
	}
	if s.Project.checks = 0; s.Plan.InPlace() && e.Found == "" {
		return nil
	}
	if e.Found != "" && s.Held != "" && e.Found != s.Held {
		s.Edited = e.Found
	}
	s.Held = e.Found
	return nil
}

func (e Checked) apply(s *State, _ time.Time) error {
	s.Evidence = append(s.Evidence, e.Evidence)
	return nil
}

func (e Baselined) apply(s *State, _ time.Time) error {
	s.Baseline = &e.Verdict
	return nil
}

func (e Launched) apply(s *State, at time.Time) error {
	if e.Iteration != s.Upcoming() {
		return fmt.Errorf("attempt %d cannot follow attempt %d", e.Iteration, len(s.Attempts))
	}
	if last := s.Last(); last.Waiting() {
		*last = Attempt{N: last.N, CallID: e.CallID, From: last.From, Waits: last.Waits + 1, Began: last.Began, Ended: at}
	} else {
		s.Attempts = append(s.Attempts, Attempt{N: e.Iteration, CallID: e.CallID, From: s.InWorkspace(), Bounds: e.Bounds, Began: at, Ended: at})
	}
	s.Last().Readiness = s.Readiness
	s.spend(e.Iteration, budget.Spend{ID: e.CallID, Phase: "builder"})
	s.hold("")
	s.Edited, s.Claims.Blocked = "", ""
	return nil
}

func (e Stated) apply(s *State, _ time.Time) error {
	s.Claims = s.Claims.With(e.Statement)
	return nil
}

func (e Built) apply(s *State, at time.Time) error {
	a, err := s.attempt(e.Iteration)
	if err == nil {
		a.Built, a.Ended = &e, at
		s.spend(a.N, budget.Spend{ID: a.CallID, Phase: "builder", Usage: e.Usage, Partial: e.Partial})
		s.noteUsageFault(e.UsageFault)
	}
	return err
}

func (e Stored) apply(s *State, _ time.Time) error {
	a, err := s.attempt(e.Iteration)
	if err != nil {
		return err
	}
	a.Tree, a.Undoes = e.Tree, e.Undoes
	s.hold(e.Tree)
	// Nobody saw this builder end, so the owner may have made any of its changes.
	if s.Plan.InPlace() && a.Resumed && !s.Plan.Traits().DiscardsFailures {
		s.Project.Edits = append(s.Project.Edits, Edit{OwnerEdited: OwnerEdited{Before: a.From, Tree: e.Tree}, SeenBy: a.N, Unsure: true})
	}
	return nil
}

func (e Judged) apply(s *State, at time.Time) error {
	a, err := s.attempt(e.Iteration)
	if err == nil {
		a.Verdict, a.Tree, a.Reverted, a.Ended = new(s.beforeLists(s.Unscored(e.Verdict))), e.Verdict.Tree, e.Reverted, at
		a.Sealed = nil
		a.note(a.Readiness.notes()...)
	}
	return err
}

func (e WorkspaceChanged) apply(s *State, _ time.Time) error {
	s.hold(e.Tree)
	return nil
}

func (e Restoring) apply(s *State, _ time.Time) error {
	s.hold("")
	s.Restoring = e.Tree
	s.noteRestore(e)
	return nil
}

func (e Restored) apply(s *State, _ time.Time) error {
	s.hold(e.Tree)
	if restores := s.Project.Restores; s.Restoring != "" && len(restores) > 0 {
		s.Project.holds = restores[len(restores)-1].Result
	}
	s.Restoring = ""
	return nil
}

func (e PhaseHalted) apply(s *State, _ time.Time) error {
	s.PendingHalt, s.pendingPhase = &e.Halted, e.Phase
	return nil
}

func (e Halted) apply(s *State, _ time.Time) error {
	s.Halt = &e
	return nil
}
