// Package loop decides what a run does next. It does no I/O and reads no
// clock: the engine folds the recorded events into a State, asks Next, records
// the intent, acts, and records the result. Resuming is the same cycle.
package loop

import (
	"time"

	"loopproof/internal/proof"
)

// A Plan is everything that is frozen when a run starts.
type Plan struct {
	RunID string `json:"run_id"`
	// Project is the user's checkout. Workspace is where the builder works:
	// a private copy, or the project itself.
	Project   string `json:"project"`
	Workspace string `json:"workspace"`
	Scope     string `json:"scope"`
	Task      string `json:"task,omitempty"`
	// Instructions is the project's own advice to agents.
	Instructions string       `json:"instructions,omitempty"`
	Policy       proof.Policy `json:"policy"`
	Limits       Limits       `json:"limits"`
	Builder      Builder      `json:"builder"`
	Base         proof.TreeID `json:"base"`
	// First is the tree that the first attempt starts from: the base, unless
	// the run continues another's candidate.
	First proof.TreeID `json:"first"`
	// Rules is the blob that holds the frozen ignore rules.
	Rules string `json:"rules"`
	// Inputs is the digest of the declared inputs at the start.
	Inputs string `json:"inputs,omitempty"`
	// NoHistory keeps git history out of the workspace, because it would show
	// the held-out tests.
	NoHistory bool `json:"no_history,omitempty"`
}

// InPlace reports whether the builder works in the project itself.
func (p Plan) InPlace() bool { return p.Workspace == p.Project }

// A Builder is an agent CLI, or any command.
type Builder struct {
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	Exec  string `json:"exec,omitempty"`
}

// Limits bound a run. A zero NoProgress or duration is off.
type Limits struct {
	MaxIterations  int           `json:"max_iterations"`
	NoProgress     int           `json:"no_progress_k"`
	Timeout        time.Duration `json:"timeout_ns"`
	CommandTimeout time.Duration `json:"command_timeout_ns"`
	Grace          time.Duration `json:"terminate_grace_ns"`
	// FixedDeadline marks a Timeout that the owner chose: it runs on while
	// the run is stopped. The default one is a safety net, and starts afresh
	// on a resume.
	FixedDeadline bool `json:"fixed_deadline,omitempty"`
}

// DefaultLimits apply where neither flags nor settings speak.
func DefaultLimits() Limits {
	return Limits{MaxIterations: 10, NoProgress: 3, Timeout: 12 * time.Hour, CommandTimeout: time.Hour, Grace: 10 * time.Second}
}
