package loop

import (
	"errors"
	"slices"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
)

// MostChallenges is the most rounds that a run's challenger gets.
const MostChallenges = 2

// ChallengerPhase names the challenger in reservations, requests and reports.
const ChallengerPhase = "challenger"

// A Challenger writes tests against finished work. It is a command or an agent.
type Challenger struct {
	Command string `json:"command,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Model   string `json:"model,omitempty"`
	// Inherited are the challenges of the run that this one goes on from.
	Inherited []proof.Challenge `json:"inherited,omitempty"`
}

// ChallengerLaunched is the intent to launch the challenger. The call is spent from then on.
type ChallengerLaunched struct {
	Iteration int    `json:"iteration"`
	CallID    string `json:"call_id"`
}

// ChallengerFinished is how the challenger's call ended.
type ChallengerFinished struct {
	Iteration int          `json:"iteration"`
	Call      budget.Spend `json:"call"`
	// Tree is the candidate with the tests that it added, which are at Paths.
	// Dropped lists its other changes.
	Tree    proof.TreeID `json:"tree,omitempty"`
	Paths   []string     `json:"paths,omitempty"`
	Dropped []string     `json:"dropped,omitempty"`
	// Summary is its last words, which decide nothing.
	Summary string       `json:"summary,omitempty"`
	Tail    string       `json:"tail,omitempty"`
	Files   []proof.File `json:"files,omitempty"`
	// Fault is why the call does not count as a round.
	Fault      string `json:"fault,omitempty"`
	UsageFault string `json:"usage_fault,omitempty"`
}

// Challenged ends a round, with what running the challenger's tests showed.
type Challenged struct {
	Iteration int `json:"iteration"`
	// Upheld is nil unless a test failed twice.
	Upheld *proof.Challenge `json:"upheld,omitempty"`
	// Skipped marks a second round for which the limits had no room.
	Skipped bool     `json:"skipped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

func (e ChallengerLaunched) apply(s *State, _ time.Time) error {
	s.spend(e.Iteration, budget.Spend{ID: e.CallID, Phase: ChallengerPhase})
	return nil
}

func (e ChallengerFinished) apply(s *State, at time.Time) error {
	a, err := s.judged(e.Iteration, at)
	if err == nil {
		a.ChallengerCall = &e
		s.spend(e.Iteration, e.Call)
		s.noteUsageFault(e.UsageFault)
	}
	return err
}

func (e Challenged) apply(s *State, at time.Time) error {
	a, err := s.judged(e.Iteration, at)
	if err != nil {
		return err
	}
	if s.Plan.Challenger == nil || a.Challenged != nil {
		return errors.New("the attempt awaits no challenge")
	}
	a.Challenged = &e
	a.note(e.Notes...)
	if e.Upheld == nil {
		return nil
	}
	for _, g := range e.Upheld.Gaps() {
		a.Verdict = new(withGap(*a.Verdict, g))
	}
	a.Verdict.Strength.Challenged = slices.Clone(a.Verdict.Strength.Challenged)
	for _, test := range e.Upheld.Tests {
		test.Output = ""
		a.Verdict.Strength.Challenged = append(a.Verdict.Strength.Challenged, test)
	}
	// Code that is right may score lower, so the score of code that is wrong sets no bar.
	if s.Numeric = (Numeric{Reviewed: s.Numeric.Reviewed}); s.BaseScore != nil {
		s.Numeric.observe(s.Plan.Score, s.BaseScore)
	}
	return nil
}

// Refutation is the challenge that was upheld against the attempt, or nil.
func (a *Attempt) Refutation() *proof.Challenge {
	if a == nil || a.Challenged == nil {
		return nil
	}
	return a.Challenged.Upheld
}

// ChallengeRounds counts the rounds that have ended.
func (s *State) ChallengeRounds() (n int) {
	for _, a := range s.Attempts {
		if a.Challenged != nil {
			n++
		}
	}
	return n
}

// Challenges lists the challenges that candidates are held to, oldest first.
func (s *State) Challenges() (standing []proof.Challenge) {
	if s.Plan.Challenger != nil {
		standing = slices.Clone(s.Plan.Challenger.Inherited)
	}
	for i := range s.Attempts {
		a := &s.Attempts[i]
		for k := range standing {
			standing[k].Disputed = standing[k].Disputed || a.Disputes(standing[k])
		}
		if c := a.Refutation(); c != nil {
			standing = append(standing, *c)
		}
	}
	return standing
}

// Disputes reports whether the builder said that it is blocked, with a test of c still unmet.
func (a *Attempt) Disputes(c proof.Challenge) bool {
	if a == nil || a.Verdict == nil || a.Verdict.Gap(proof.Blocked) == nil {
		return false
	}
	return slices.ContainsFunc(a.Verdict.Strength.Challenged, func(t proof.ChallengeTest) bool {
		return !t.Passes && slices.ContainsFunc(c.Tests, t.Is)
	})
}

// WithChallenge is the tree with the tests that refuted it, if any did. Work goes on from that.
func (s *State) WithChallenge(tree proof.TreeID) proof.TreeID {
	for i := range slices.Backward(s.Attempts) {
		a := &s.Attempts[i]
		if c := a.Refutation(); c != nil && a.Tree == tree && !slices.ContainsFunc(s.Attempts[i+1:], func(later Attempt) bool { return later.Disputes(*c) }) {
			return c.Tree
		}
	}
	return tree
}

// awaitsChallenge reports whether the attempt has finished the task, and a round is due.
// A round that upholds nothing is the last.
func (s *State) awaitsChallenge(a *Attempt) bool {
	if s.Plan.Challenger == nil || a.Verdict == nil || a.Challenged != nil || a.Tree == s.Plan.Reference() {
		return false
	}
	settled := slices.ContainsFunc(s.Attempts, func(b Attempt) bool { return b.Challenged != nil && b.Challenged.Upheld == nil })
	return (a.Verdict.Holds() || OnlyOldFailures(a.Verdict)) && !settled && s.ChallengeRounds() < MostChallenges
}

// challengeStep calls the challenger, unless a call has left tests to try.
func challengeStep(a *Attempt) Step {
	if call := a.ChallengerCall; call != nil && call.Fault == "" {
		return Step{Action: TryChallenge, Iteration: a.N, Tree: a.Tree}
	}
	return Step{Action: Challenge, Iteration: a.N, Tree: a.Tree}
}

// challengePhase says how the attempt's round went. It fails if it upheld a test.
func (s *State) challengePhase(a *Attempt) Phase {
	p := Phase{Name: ChallengerPhase, Outcome: Skipped}
	switch round, call := a.Challenged, a.ChallengerCall; {
	case a.Refutation() != nil:
		p.Outcome, p.Detail = proof.Failed, round.Upheld.Tests[0].Title()+" fails"
	case round != nil && round.Skipped:
		p.Detail = "the limits had no room for it"
	case round != nil:
		p.Outcome = proof.Passed
	case call != nil && call.Fault != "":
		p.Outcome, p.Detail = proof.Failed, call.Fault
	case s.awaitsChallenge(a):
		p.Detail = "the attempt ended before it"
	case a.Verdict != nil && a.Verdict.Holds():
		p.Detail = "no round was due"
	default:
		p.Detail = "the work was not finished"
	}
	return p
}
