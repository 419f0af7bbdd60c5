package budget

// An Allowance limits the model calls of one scope, across all its runs.
type Allowance struct {
	MaxCalls    int            `json:"max_calls"`
	PhaseLimits map[string]int `json:"phase_limits,omitempty"`
}

// A Call is one model launch. Reserving it is spending it.
type Call struct {
	ID    string `json:"call_id"`
	Phase string `json:"phase"`
}

// Standing is what a scope has used of its allowance.
type Standing struct {
	Scope string `json:"scope"`
	// MaxCalls and Remaining are nil for a scope with no allowance.
	MaxCalls       *int           `json:"max_calls"`
	Used           int            `json:"used"`
	Remaining      *int           `json:"remaining"`
	PhaseRemaining map[string]int `json:"phase_remaining"`
}
