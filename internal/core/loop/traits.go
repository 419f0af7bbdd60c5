package loop

import "fmt"

// Traits are the ways in which a run's rules depart from the usual ones. The
// zero value is an ordinary run. They are derived from the plan, and never stored.
type Traits struct {
	// Driver names the code that builds, judges and scores the attempts. It is
	// empty for the engine's own.
	Driver string
	Base   BaseRole
	// JudgedInWorkspace says that commands examine the workspace itself, and
	// not a clean copy. It must hold the candidate while they run.
	JudgedInWorkspace bool
	// NeverRestores leaves the workspace as the builder left it, whatever the verdict.
	NeverRestores bool
	// DiscardsFailures throws a failed attempt away, where an ordinary run builds
	// on it. The work of a builder that failed is not judged at all.
	DiscardsFailures bool
	// ScoreDecides has the score alone rank the attempts, and say whether their
	// work is sound. The checks then say only whether it is finished.
	ScoreDecides bool
	// MetersItself says that the builder reserves its own model calls, and
	// that a Meter step asks what they cost.
	MetersItself bool
	// LimitsAreGates keeps work that overspent from converging, even if it is proven.
	LimitsAreGates bool
	// NoSuccessor says that its ending offers no new run that starts from its work.
	NoSuccessor bool
}

// BaseRole says what a run does with the files that it starts from.
type BaseRole int

const (
	// BaseIsReference has the base checked, so that a candidate can be told
	// from it. An attempt that changes nothing is never the best.
	BaseIsReference BaseRole = iota
	// BaseIsAttempt has the base checked and scored like an attempt, numbered 0.
	BaseIsAttempt
	// BaseIsSkipped has it neither checked nor scored.
	BaseIsSkipped
)

// WorkflowDriver names the driver of a plan that has a Workflow.
const WorkflowDriver = "loopexec"

// A Workflow is the stored form of an adapter written for LoopExec: commands
// that do an attempt's work in place, check it, score it and account for it.
// Its driver runs them. The rest of this package sees only Traits, Mode and ScoreBasis.
type Workflow struct {
	Hash    string   `json:"config_hash"`
	Mode    Mode     `json:"mode"`
	Exec    []string `json:"exec"`
	Check   []string `json:"check"`
	Score   []string `json:"score,omitempty"`
	Reserve []string `json:"reserve,omitempty"`
	Usage   []string `json:"usage,omitempty"`
	// Root is the folder of the candidate, and Include and Exclude are paths
	// under it. With no Root, the workflow's files are never put back.
	Root    string   `json:"root,omitempty"`
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Baseline checks and scores what exists, as iteration 0.
	Baseline bool `json:"baseline,omitempty"`
}

// Traits derives the run's traits.
func (p Plan) Traits() Traits {
	w := p.Workflow
	if w == nil {
		return Traits{}
	}
	t := Traits{
		Driver: WorkflowDriver, Base: BaseIsSkipped, JudgedInWorkspace: true, DiscardsFailures: true, MetersItself: true, LimitsAreGates: true,
		NoSuccessor: true,
		// With no candidate folder, the adapter's own evidence lies among the files.
		NeverRestores: w.Root == "",
		// Its check is often red only because the score is under the target.
		ScoreDecides: p.Score != nil,
	}
	if w.Baseline {
		t.Base = BaseIsAttempt
	}
	return t
}

// Mode is the run's mode of metering.
func (p Plan) Mode() Mode {
	switch {
	case p.Workflow != nil:
		return p.Workflow.Mode
	case p.Limits.Meter.Money > 0:
		return Observed
	}
	return Unmetered
}

// ScoreBasis identifies how a plan that has a score command measures. Scores with one basis can be compared.
func (p Plan) ScoreBasis() string {
	if p.Workflow != nil {
		return fmt.Sprintf("%q", p.Workflow.Score)
	}
	return fmt.Sprint(p.Score.Command, p.Score.Minimize)
}
