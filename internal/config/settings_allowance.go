package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/jsonc"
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

// Validate implements jsonc.Validator.
func (s *AllowanceSettings) Validate(n jsonc.Node) error {
	for _, scope := range slices.Sorted(maps.Keys(s.Scopes)) {
		if _, err := budget.CleanScope(scope); err != nil {
			return n.Invalid(fmt.Sprintf("cannot have the scope %q", scope), "use only letters, digits and . _ -")
		}
	}
	return validatePhases(n, s.PhaseLimits)
}

// Validate implements jsonc.Validator.
func (s *ScopeAllowance) Validate(n jsonc.Node) error {
	if len(s.Paths) == 0 {
		return n.Invalid("has no paths", "list the files or folders that the scope is about")
	}
	for _, path := range s.Paths {
		if strings.ContainsAny(path, "*?") {
			return n.Invalid(fmt.Sprintf("has the glob %q", path), "name files and folders in full")
		}
	}
	return validatePhases(n, s.PhaseLimits)
}

func validatePhases(n jsonc.Node, limits map[string]int) error {
	if phase, found := budget.InvalidPhase(limits); found {
		return n.Invalid(fmt.Sprintf("cannot limit a phase called %q", jsonc.Excerpt(phase)), budget.PhaseForm)
	}
	return nil
}
