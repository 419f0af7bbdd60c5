package loop

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// Stop is a reason to end that comes from outside the record.
type Stop string

// The outside reasons to end. Each is also the halt's cause.
const (
	Interrupted    Stop = "interrupted"
	DeadlinePassed Stop = "deadline"
)

// CommandTimedOut is the cause of a halt by the limit on one command.
const CommandTimedOut = "command_timeout"

// Halted ends a run.
type Halted struct {
	Reason halt.Reason `json:"reason"`
	// Cause narrows the reason: a gap's code, or how a command failed.
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message"`
	// Candidate is the tree that the run halted on, and the workspace holds.
	Candidate proof.TreeID `json:"candidate,omitempty"`
	// Mendable marks a cause that the owner can clear without a new run.
	Mendable bool `json:"owner_can_mend,omitempty"`
}

// Barred keeps a reason to halt that the engine met in the middle of a step,
// such as a refused reservation. The halt follows once the best is in place.
type Barred struct {
	Phase string `json:"phase"`
	Halted
}

// Resumable reports whether the run stopped short of an answer, so that
// --resume can take it further.
func (h Halted) Resumable() bool { return h.Reason == halt.ExecutionFailure || h.Mendable }

// WorthResuming reports whether --resume could get any further. It cannot with
// a check that does not run on the base, or past a deadline that the owner chose.
func (s *State) WorthResuming() bool {
	h := s.Halt
	return h == nil || h.Resumable() && s.Unfit() == nil && (h.Cause != string(DeadlinePassed) || !s.Plan.Limits.FixedDeadline)
}
