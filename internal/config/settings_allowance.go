package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
)

// AllowanceSettings give the limits of any scope, and tell assets apart.
type AllowanceSettings struct {
	MaxCalls    int                       `json:"max_calls" rule:"nonnegative" jsonschema:"The most calls in all."`
	PhaseLimits map[string]int            `json:"phase_limits,omitempty" rule:"nonnegative" jsonschema:"The most calls of each phase, such as builder and critic. A phase that is not listed may make none."`
	Scopes      map[string]ScopeAllowance `json:"scopes,omitempty" jsonschema:"The project's assets, by scope. Scopes whose paths do not overlap are counted apart."`
}

// A ScopeAllowance is what sets one asset apart from the project's others.
type ScopeAllowance struct {
	Paths       []string       `json:"paths" rule:"folder" jsonschema:"The files and folders that the scope is about."`
	MaxCalls    *int           `json:"max_calls,omitempty" rule:"nonnegative" jsonschema:"Replaces the allowance's max_calls for this scope."`
	PhaseLimits map[string]int `json:"phase_limits,omitempty" rule:"nonnegative" jsonschema:"Replaces the allowance's phase_limits for this scope."`
}

// AllowanceFor returns a scope's allowance, or nil if the settings give none.
func (s Settings) AllowanceFor(scope string) *budget.Allowance {
	if s.Allowance == nil {
		return nil
	}
	own := s.Allowance.Scopes[scope]
	if own.PhaseLimits == nil {
		own.PhaseLimits = s.Allowance.PhaseLimits
	}
	return &budget.Allowance{
		MaxCalls:    *cmp.Or(own.MaxCalls, &s.Allowance.MaxCalls),
		PhaseLimits: own.PhaseLimits,
		Paths:       slices.Compact(slices.Sorted(slices.Values(own.Paths))),
	}
}

func (s *AllowanceSettings) validate(n node) error {
	for _, scope := range slices.Sorted(maps.Keys(s.Scopes)) {
		if _, err := cleanScope(scope); err != nil {
			return n.fault(fmt.Sprintf("cannot have the scope %q", scope), "use only letters, digits and . _ -")
		}
	}
	return validatePhases(n, s.PhaseLimits)
}

func (s *ScopeAllowance) validate(n node) error {
	if len(s.Paths) == 0 {
		return n.fault("has no paths", "list the files or folders that the scope is about")
	}
	for _, path := range s.Paths {
		if strings.ContainsAny(path, "*?") {
			return n.fault(fmt.Sprintf("has the glob %q", path), "name files and folders in full")
		}
	}
	return validatePhases(n, s.PhaseLimits)
}

func validatePhases(n node, limits map[string]int) error {
	for _, phase := range slices.Sorted(maps.Keys(limits)) {
		if !budget.ValidPhase(phase) {
			return n.fault(fmt.Sprintf("cannot limit a phase called %q", excerpt(phase)), `use lower-case letters, digits, _ and -, as in "builder"`)
		}
	}
	return nil
}

// A policyFile is an allowance in LoopExec's format.
type policyFile struct {
	SchemaVersion int            `json:"schema_version"`
	Scope         string         `json:"scope" rule:"scope"`
	MaxCalls      int            `json:"max_calls" rule:"nonnegative"`
	PhaseLimits   map[string]int `json:"phase_limits" rule:"nonnegative"`
}

func (p *policyFile) validate(n node) error {
	switch {
	case p.SchemaVersion != 1:
		return n.fault(fmt.Sprintf("has the schema_version %d", p.SchemaVersion), "only 1 is known")
	case len(p.PhaseLimits) == 0:
		return n.fault("lists no phase, so it would refuse every call", `fill in phase_limits, as in {"builder": 4}`)
	}
	return validatePhases(n, p.PhaseLimits)
}

// ReadAllowance reads an adapter's policy file, as leniently as the settings.
func ReadAllowance(file string) (budget.Policy, error) {
	var p policyFile
	err := ParseFile(file, &p)
	return budget.Policy{Scope: p.Scope, Allowance: budget.Allowance{MaxCalls: p.MaxCalls, PhaseLimits: p.PhaseLimits}, File: file}, err
}
