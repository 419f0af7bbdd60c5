// Package halt names the reasons for which a run, or any other command, stops.
// Each has its own exit code.
package halt

// A Reason is stored in a run's record, and printed as halt_reason.
type Reason string

// The halt reasons.
const (
	Success                Reason = "success_condition_met"
	HumanRequired          Reason = "human_required"
	MaxIterations          Reason = "max_iterations_reached"
	ObjectiveUnverified    Reason = "objective_unverified"
	MetricIntegrity        Reason = "metric_integrity_violation"
	BlockedPathModified    Reason = "blocked_path_modified"
	CheckFlaky             Reason = "check_flaky"
	NoProgress             Reason = "no_progress_detected"
	Oscillation            Reason = "oscillation_detected"
	SameTestRegressed      Reason = "same_test_regressed"
	BudgetExceeded         Reason = "budget_exceeded"
	CostAnomaly            Reason = "cost_anomaly"
	InvariantFailed        Reason = "invariant_failed"
	WorkspaceInvalid       Reason = "workspace_invalid"
	IsolationUnsatisfiable Reason = "isolation_unsatisfiable"
	ExecutionFailure       Reason = "execution_failure"
	InternalError          Reason = "internal_error"
)
