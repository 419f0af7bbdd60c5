package config

import (
	"fmt"

	"loopproof/internal/sys/jsonc"
)

// ScoreSettings rank the candidates whose checks hold.
type ScoreSettings struct {
	Command        string    `json:"command,omitempty" rule:"command" jsonschema:"A shell command that prints the score."`
	Direction      Direction `json:"direction,omitempty" rule:"direction" jsonschema:"Which way is better. Default: maximize."`
	Target         float64   `json:"target" jsonschema:"The score at which the run converges."`
	Tolerance      float64   `json:"tolerance,omitempty" rule:"nonnegative" jsonschema:"How far short of the best, or of the target, a score may fall. Default: 0."`
	MinImprovement float64   `json:"min_improvement,omitempty" rule:"nonnegative" jsonschema:"The least gain that resets patience. Default: any."`
	Patience       *int      `json:"patience,omitempty" rule:"nonnegative" jsonschema:"Halt after this many scores in a row without that gain. Default: no_progress_k. 0 is off."`
	Min            *float64  `json:"min,omitempty" jsonschema:"Anything lower is not a score."`
	Max            *float64  `json:"max,omitempty" jsonschema:"Anything higher is not a score."`
}

// Validate implements jsonc.Validator.
func (s *ScoreSettings) Validate(n jsonc.Node) error {
	if s.Min != nil && s.Target < *s.Min || s.Max != nil && s.Target > *s.Max {
		return n.Invalid(fmt.Sprintf("has the target %v, which lies outside min and max", s.Target), "widen them, or change the target")
	}
	return nil
}

// A Direction says which way a score is better. The zero one is up.
type Direction string

// Minimize reports whether less is better.
func (d Direction) Minimize() bool { return d == "minimize" }
