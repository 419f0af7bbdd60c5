package loop

import (
	"fmt"
	"slices"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// A Critic reviews candidates under a rubric. It is a command or an agent.
type Critic struct {
	Command string `json:"command,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Model   string `json:"model,omitempty"`
	// Verifier is a command that checks the critic's own signature.
	Verifier string `json:"verifier,omitempty"`
	// Rubric is the file that Categories were read from.
	Rubric     proof.File   `json:"rubric"`
	Categories []Category   `json:"categories"`
	References []proof.File `json:"references,omitempty"`
	Samples    []Sample     `json:"samples,omitempty"`
	// Scripts are the files that Command and Verifier run.
	Scripts []proof.File `json:"scripts,omitempty"`
}

// A Category is one line of a rubric. A score under its floor is a veto.
type Category struct {
	ID          string  `json:"id"`
	Weight      float64 `json:"weight"`
	Floor       float64 `json:"floor,omitempty"`
	Description string  `json:"description,omitempty"`
}

// A Sample is a reference whose score is known to lie in a range. The critic is
// shown it as it would be shown a capture of that view.
type Sample struct {
	File proof.File `json:"file"`
	View string     `json:"view"`
	Min  float64    `json:"min"`
	Max  float64    `json:"max"`
}

// A Review is what a critic made of one candidate.
type Review struct {
	// RunID and CallID name the call that gave it, which may be an earlier run's.
	RunID  string `json:"run_id"`
	CallID string `json:"call_id"`
	Model  string `json:"model,omitempty"`
	// Rubric and References are hashes of what the critic was given.
	Rubric     string             `json:"rubric_hash"`
	References []string           `json:"reference_hashes,omitempty"`
	Categories map[string]float64 `json:"categories"`
	// Issues are in rank order.
	Issues      []Issue  `json:"issues"`
	Uncertainty *float64 `json:"uncertainty,omitempty"`
	// Vetoes are the critic's own, without those of the rubric's floors.
	Vetoes []string `json:"vetoes,omitempty"`
	// Reply is the critic's own words.
	Reply proof.File `json:"reply"`
	// Verified is set if the project's verifier accepted its signature.
	Verified bool `json:"signature_verified,omitempty"`
}

// An Issue is one thing that a critic wants changed.
type Issue struct {
	ID     string `json:"id"`
	View   string `json:"view,omitempty"`
	Region string `json:"region,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// CriticLaunched is the intent to launch the critic. The call is spent from then on.
type CriticLaunched struct {
	Iteration int    `json:"iteration"`
	CallID    string `json:"call_id"`
}

// CriticFinished is how the critic's call ended.
type CriticFinished struct {
	Iteration int          `json:"iteration"`
	Call      budget.Spend `json:"call"`
	// Reply is what it printed, which is kept whatever it was.
	Reply proof.File   `json:"reply,omitzero"`
	Tail  string       `json:"tail,omitempty"`
	Files []proof.File `json:"files,omitempty"`
	// Fault is why that is no review.
	Fault      string `json:"fault,omitempty"`
	UsageFault string `json:"usage_fault,omitempty"`
}

// Calibrated keeps the critic's score for the next sample.
type Calibrated struct {
	Sample Sample  `json:"sample"`
	Value  float64 `json:"value"`
	Review Review  `json:"review"`
}

// Hit reports whether the score was the one expected.
func (e Calibrated) Hit() bool {
	return rounded(e.Value-e.Sample.Min) >= 0 && rounded(e.Sample.Max-e.Value) >= 0
}

func (e CriticLaunched) apply(s *State, _ time.Time) error {
	s.spend(e.Iteration, budget.Spend{ID: e.CallID, Phase: "critic"})
	return nil
}

func (e CriticFinished) apply(s *State, at time.Time) error {
	s.spend(e.Iteration, e.Call)
	s.noteUsageFault(e.UsageFault)
	if e.Iteration == 0 {
		return nil
	}
	_, err := s.judged(e.Iteration, at)
	return err
}

func (e Calibrated) apply(s *State, _ time.Time) error {
	s.Calibrations = append(s.Calibrations, e)
	return nil
}

func (s *State) awaitsCalibration() bool {
	return s.Plan.Critic != nil && len(s.Calibrations) < len(s.Plan.Critic.Samples)
}

// miscalibrated halts a run whose critic misjudged a sample.
func (s *State) miscalibrated() *Halted {
	i := slices.IndexFunc(s.Calibrations, func(c Calibrated) bool { return !c.Hit() })
	if i < 0 {
		return nil
	}
	c := s.Calibrations[i]
	return &Halted{Reason: halt.ObjectiveUnverified, Cause: "critic_miscalibrated", Message: fmt.Sprintf(
		"the critic scored %s at %s, where %s to %s is expected, so it is not trusted to drive a run\nSharpen the rubric, or correct the range.",
		c.Sample.File.Name, Number(c.Value), Number(c.Sample.Min), Number(c.Sample.Max))}
}

// Review is the attempt's review, or nil.
func (a *Attempt) Review() *Review {
	if a == nil || a.Score == nil {
		return nil
	}
	return a.Score.Review
}

// NeedsReview reports whether the next attempt cannot converge without a call
// of the critic. None is needed if its files have passed a review, and lack only claims.
func (s *State) NeedsReview() bool {
	return s.Plan.Critic != nil && !slices.ContainsFunc(s.Attempts, func(a Attempt) bool {
		return a.Tree == s.Held && a.Review() != nil && a.Verdict.Gap(ScoreBelowTarget, Vetoed, NotComparable) == nil
	})
}
