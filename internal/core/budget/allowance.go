package budget

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// An Allowance limits the model calls of one scope, across all its runs. Where
// it is a pointer, nil sets no limit.
type Allowance struct {
	MaxCalls int `json:"max_calls"`
	// PhaseLimits, unless it is empty, lists the only phases that may call.
	PhaseLimits map[string]int `json:"phase_limits,omitempty"`
	// Paths are the files and folders that the scope is about, which tell it
	// from the project's other scopes. With none, it is about the whole project.
	Paths []string `json:"paths,omitempty"`
}

// A Call is one model launch. Reserving it is spending it.
type Call struct {
	ID    string `json:"call_id"`
	Phase string `json:"phase"`
	// Run is empty for a call that was made outside a run, or imported.
	Run string `json:"run_id,omitempty"`
}

// A Policy is an allowance that an adapter brings in a file of its own.
type Policy struct {
	Scope     string    `json:"scope"`
	Allowance Allowance `json:"allowance"`
	// File is where it was read, and StoreDir where the adapter wants its calls
	// written. Both are absolute.
	File     string `json:"file"`
	StoreDir string `json:"store_dir,omitempty"`
}

// A Tally counts a scope's calls.
type Tally struct {
	Used    int
	ByPhase map[string]int
}

// With returns the tally after the calls.
func (t Tally) With(calls ...Call) Tally {
	sum := Tally{t.Used + len(calls), map[string]int{}}
	maps.Copy(sum.ByPhase, t.ByPhase)
	for _, c := range calls {
		sum.ByPhase[c.Phase]++
	}
	return sum
}

// Standing is what a scope has used of its allowance, and what is left.
type Standing struct {
	Scope string `json:"scope"`
	// MaxCalls and Remaining are nil for a scope with no allowance.
	MaxCalls       *int           `json:"max_calls"`
	Used           int            `json:"used"`
	Remaining      *int           `json:"remaining"`
	PhaseRemaining map[string]int `json:"phase_remaining"`
}

// NewStanding works out what a tally leaves of an allowance. Imports and amendments can leave
// more used than allowed; what remains is then 0.
func NewStanding(scope string, a *Allowance, t Tally) Standing {
	s := Standing{Scope: scope, Used: t.Used, PhaseRemaining: map[string]int{}}
	if a == nil {
		return s
	}
	s.MaxCalls, s.Remaining = new(a.MaxCalls), new(max(a.MaxCalls-t.Used, 0))
	for phase, limit := range a.PhaseLimits {
		s.PhaseRemaining[phase] = max(limit-t.ByPhase[phase], 0)
	}
	return s
}

// Why Admit refuses a call.
var (
	ErrUnlisted  = errors.New("is not in the allowance's phase_limits")
	ErrExhausted = errors.New("has no call left")
)

// Admit decides whether a phase may make one more call.
func Admit(s Standing, phase string) error {
	left, listed := s.PhaseRemaining[phase]
	switch {
	case !listed && len(s.PhaseRemaining) > 0:
		return fmt.Errorf("the phase %q %w", phase, ErrUnlisted)
	case s.Remaining != nil && *s.Remaining <= 0:
		return fmt.Errorf("the scope %q %w: it has used %d of %d", s.Scope, ErrExhausted, s.Used, *s.MaxCalls)
	case listed && left <= 0:
		return fmt.Errorf("the scope %q %w for the phase %q", s.Scope, ErrExhausted, phase)
	}
	return nil
}

// SameLimits reports whether two allowances admit the same calls.
func (a Allowance) SameLimits(b Allowance) bool {
	return a.MaxCalls == b.MaxCalls && maps.Equal(a.PhaseLimits, b.PhaseLimits)
}

// Overlap reports whether two scopes' paths have any file in common.
func Overlap(a, b []string) bool {
	holds := func(folder, path string) bool { return folder == "." || strings.HasPrefix(path+"/", folder+"/") }
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(p string) bool {
		return slices.ContainsFunc(b, func(q string) bool { return holds(p, q) || holds(q, p) })
	})
}

// String gives "8 calls (builder 4, critic 4) for assets/barn".
func (a Allowance) String() string {
	text := fmt.Sprintf("%d calls", a.MaxCalls)
	if a.MaxCalls == 1 {
		text = "1 call"
	}
	if len(a.PhaseLimits) > 0 {
		text += " (" + ByPhase(a.PhaseLimits) + ")"
	}
	if len(a.Paths) > 0 {
		text += " for " + strings.Join(a.Paths, ", ")
	}
	return text
}

// ByPhase formats counts as "builder 4, critic 4".
func ByPhase(counts map[string]int) string {
	var parts []string
	for _, phase := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", phase, counts[phase]))
	}
	return strings.Join(parts, ", ")
}

// ValidPhase reports whether a phase may be called this.
func ValidPhase(name string) bool { return matches(`^[a-z0-9][a-z0-9_-]*$`, name, 64) }

// PhaseForm tells a person what ValidPhase accepts.
const PhaseForm = `use lower-case letters, digits, _ and -, as in "builder"`

// InvalidPhase finds the first phase in limits that ValidPhase refuses.
func InvalidPhase(limits map[string]int) (phase string, found bool) {
	for _, phase := range slices.Sorted(maps.Keys(limits)) {
		if !ValidPhase(phase) {
			return phase, true
		}
	}
	return "", false
}

// ScopePattern matches the names that a file may give a scope.
const ScopePattern = `^[A-Za-z0-9._-]*[A-Za-z0-9_-][A-Za-z0-9._-]*$`

// CleanScope refuses any other name. Its error is written to follow the name of
// the setting.
func CleanScope(scope string) (string, error) {
	if !regexp.MustCompile(ScopePattern).MatchString(scope) {
		return "", fmt.Errorf(`cannot be %q; use only letters, digits and . _ -, as in "my-site"`, scope)
	}
	return scope, nil
}

// ValidCallID reports whether a new call may be called this.
func ValidCallID(id string) bool { return matches(`^\w[\w./-]*$`, id, 256) }

// Valid reports whether a policy from an untrusted source can be used.
func (p Policy) Valid() bool {
	for phase, limit := range p.Allowance.PhaseLimits {
		if !ValidPhase(phase) || limit < 0 {
			return false
		}
	}
	return matches(`^\w[\w.-]*$`, p.Scope, 100) && p.Allowance.MaxCalls >= 0
}

func matches(pattern, name string, longest int) bool {
	return len(name) <= longest && regexp.MustCompile(pattern).MatchString(name)
}
