package loop

import (
	"encoding/json"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// Captures is a command that takes pictures of a candidate.
type Captures struct {
	Command string `json:"command"`
	// Views names the pictures that it must take.
	Views []string `json:"views,omitempty"`
}

// Captured keeps the pictures of one candidate, and how they were taken.
type Captured struct {
	Iteration int          `json:"iteration"`
	Tree      proof.TreeID `json:"tree"`
	Setup
	Views []View `json:"views,omitempty"`
	// Files is whatever else the command left. Reply is what it
	// printed, and Tail the end of its diagnostics.
	Files []proof.File `json:"files,omitempty"`
	Reply proof.File   `json:"reply,omitzero"`
	Tail  string       `json:"tail,omitempty"`
	// Fault is why the pictures were refused.
	Fault string `json:"fault,omitempty"`
}

// A Setup is what must stay the same for pictures to be compared. Its values
// are canonical JSON, which is only ever compared.
type Setup struct {
	Engine     json.RawMessage `json:"engine,omitempty"`
	Warmup     json.RawMessage `json:"warmup,omitempty"`
	Conditions json.RawMessage `json:"conditions,omitempty"`
}

// A View is one picture.
type View struct {
	ID   string          `json:"id"`
	Pose json.RawMessage `json:"pose,omitempty"`
	File proof.File      `json:"file"`
}

// The gaps that captures add to the checks' verdict.
const (
	capturesMissing proof.Code = "captures_missing"
	CapturesRefused proof.Code = "captures_refused"
)

func (e Captured) apply(s *State, at time.Time) error {
	a, err := s.judged(e.Iteration, at)
	if err != nil {
		return err
	}
	a.Captured, a.Verdict = &e, new(withoutGap(*a.Verdict, capturesMissing))
	if e.Fault != "" {
		a.Verdict = new(withGap(withoutGap(*a.Verdict, ScoreMissing), proof.Gap{
			Code: CapturesRefused, Subject: "captures", For: proof.Agent, Message: "the captures were refused: " + e.Fault, Output: e.Tail,
		}))
	}
	return nil
}

func (s *State) awaitsCaptures(a *Attempt) bool {
	return a.Verdict != nil && a.Verdict.Gap(capturesMissing) != nil && s.lostIdentities(a) == nil
}

// FirstCaptures are the run's first good ones, which fix the cameras.
func (s *State) FirstCaptures() *Captured {
	for _, a := range s.Attempts {
		if a.Captured != nil && a.Captured.Fault == "" {
			return a.Captured
		}
	}
	return nil
}

// capturesRefused halts a run whose captures are refused twice in a row, or in its
// last attempt. A single refusal may be a bug of the builder's, which it can fix.
func (s *State) capturesRefused(last *Attempt) *Halted {
	refused := func(a *Attempt) bool { return a.Captured != nil && a.Captured.Fault != "" }
	if !refused(last) || last.N < s.Plan.Limits.MaxIterations && (last.N == 1 || !refused(&s.Attempts[last.N-2])) {
		return nil
	}
	return &Halted{Reason: halt.ObjectiveUnverified, Cause: string(CapturesRefused), Message: "the captures were refused: " + last.Captured.Fault +
		"\nNo critic was called on them. Run the captures command by hand to see why."}
}
