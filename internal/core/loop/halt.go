package loop

import (
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// Stop is a reason to end that the events do not show: an interrupt, or the deadline.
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
	// OwnerCanFix marks a cause that the owner can clear without a new run.
	OwnerCanFix bool `json:"owner_can_mend,omitempty"`
}

// PhaseHalted keeps a reason to halt that the engine met in the middle of a step,
// such as a refused reservation. Halted follows once the workspace holds the best tree.
type PhaseHalted struct {
	Phase string `json:"phase"`
	Halted
}

// Resumable reports whether the run stopped short of an answer, so that
// --resume can take it further.
func (h Halted) Resumable() bool { return h.Reason == halt.ExecutionFailure || h.OwnerCanFix }

// IsFault reports whether something went wrong with the run itself, and not just
// with the builder's work.
func (h Halted) IsFault() bool {
	switch h.Reason {
	case halt.WorkspaceInvalid, halt.IsolationUnsatisfiable, halt.ExecutionFailure, halt.CostAnomaly, halt.ObjectiveUnverified, halt.InvariantFailed, halt.InternalError:
		return true
	}
	return false
}

// WorthResuming reports whether --resume could get any further. It cannot with
// a check that does not run on the base, or past a deadline that the owner chose.
func (s *State) WorthResuming() bool {
	h := s.Halt
	return h == nil || h.Resumable() && s.UnusableBase() == nil && (h.Cause != string(DeadlinePassed) || !s.Plan.Limits.FixedDeadline)
}

// Summary is the first line of the Message, which says what happened.
func (h *Halted) Summary() string { return firstLine(h.Message) }

// Remedy is the rest of the Message, which says what to do. It may be empty.
func (h *Halted) Remedy() string {
	_, remedy, _ := strings.Cut(h.Message, "\n")
	return remedy
}

// Quotes reports whether the Message already holds all of a tool's output. A nil halt holds none.
func (h *Halted) Quotes(output string) bool {
	return h != nil && strings.Contains(h.Message, strings.Trim(output, ". \n"))
}
