// Package loop decides what a run does next. It does no I/O and reads no
// clock: the engine folds the recorded events into a State, asks Next, records
// the intent, acts, and records the result. Resuming is the same cycle.
package loop

import (
	"cmp"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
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
	// AgentArgs are the settings' arguments for the builder's CLI.
	AgentArgs []string     `json:"agent_args,omitempty"`
	Base      proof.TreeID `json:"base"`
	// First is the tree that the first attempt starts from: the base, unless
	// the run continues another's candidate.
	First proof.TreeID `json:"first_tree"`
	// Against is the finished work that a new task builds on, if there is any. The task is
	// judged against that work, and the two are promoted together.
	Against proof.TreeID `json:"judged_against,omitempty"`
	// Earlier is what an unfinished run, which this one continues, hands on.
	Earlier Earlier `json:"earlier,omitzero"`
	// Checklist is set for a plan, and Item for the run of one of a plan's items.
	Checklist *Checklist `json:"checklist,omitempty"`
	Item      *PlanItem  `json:"item,omitempty"`
	// Notify is a command that hears of each question and halt.
	Notify string `json:"notify,omitempty"`
	// Commit is the project's HEAD at the start, if it had one.
	Commit string `json:"commit,omitempty"`
	// Rules is the blob that holds the frozen ignore rules.
	Rules string `json:"ignore_rules"`
	// Unsent is the blob that lists the base's files which git would not send.
	Unsent string `json:"unsent_files,omitempty"`
	// Inputs is the digest of the declared inputs at the start.
	Inputs string `json:"inputs_digest,omitempty"`
	// NoHistory keeps git history out of the workspace, because it would show
	// the held-out tests.
	NoHistory bool `json:"no_history,omitempty"`
	// HoldoutDir is the folder that --holdout named.
	HoldoutDir string `json:"holdout_dir,omitempty"`
	// Allowance is the settings' limit on the scope's model calls, if any.
	Allowance *budget.Allowance `json:"allowance,omitempty"`
	Score     *Scoring          `json:"score,omitempty"`
	Readiness *Readiness        `json:"readiness,omitempty"`
	Captures  *Captures         `json:"captures,omitempty"`
	Critic    *Critic           `json:"critic,omitempty"`
	Lists     Lists             `json:"lists,omitzero"`
	// Challenger is nil for a run without one.
	Challenger *Challenger `json:"challenger,omitempty"`
	// Protected lists the globs that the owner protected, and Pinned the tree's
	// files that define the measure. The policy protects both, and one change to
	// a pinned file ends the run.
	Protected []string `json:"protected,omitempty"`
	Pinned    []string `json:"pinned,omitempty"`
	// Watched holds the pinned files as they are in the project, with any that the
	// tree does not count.
	Watched  []proof.File `json:"watched,omitempty"`
	Workflow *Workflow    `json:"workflow,omitempty"`
}

// Mode says how firmly money is held to its limit.
type Mode string

// The modes of metering.
const (
	// Strict refuses work beforehand unless its bounds fit.
	Strict Mode = "strict"
	// Observed stops once the sum reaches the limit, and may pass it by a call.
	Observed  Mode = "observed"
	Unmetered Mode = "unmetered"
)

// Reference is the tree that the run's work is judged against.
func (p Plan) Reference() proof.TreeID { return cmp.Or(p.Against, p.Base) }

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
	MaxIterations int `json:"max_iterations"`
	NoProgress    int `json:"no_progress_k"`
	// Retries is how many failed sessions in a row the run goes on after.
	Retries        int           `json:"retries,omitempty"`
	Timeout        time.Duration `json:"timeout_ns"`
	CommandTimeout time.Duration `json:"command_timeout_ns"`
	Grace          time.Duration `json:"terminate_grace_ns"`
	// FixedDeadline marks a Timeout that the owner chose: it runs on while
	// the run is stopped. The default one is a safety net, and starts afresh
	// on a resume.
	FixedDeadline bool         `json:"fixed_deadline,omitempty"`
	Meter         budget.Meter `json:"meter,omitzero"`
}

// DefaultLimits apply where neither flags nor settings speak. An agent's
// attempts differ widely in cost, so a spike must also be thrice the mean.
func DefaultLimits() Limits {
	return Limits{
		MaxIterations: 10, NoProgress: 3, Timeout: 12 * time.Hour, CommandTimeout: time.Hour, Grace: 10 * time.Second,
		Meter: budget.Meter{Sigma: 3, Ratio: 3},
	}
}
