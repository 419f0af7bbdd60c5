package config

import (
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"loopproof/internal/budget"
)

// MeterSettings limit what one run may spend.
type MeterSettings struct {
	Money     *Dollars `json:"budget_usd,omitempty" jsonschema:"The money limit for one run, in dollars."`
	MaxTokens *int     `json:"max_tokens,omitempty" rule:"positive" jsonschema:"The most tokens in one run."`
	CostSigma *float64 `json:"cost_sigma,omitempty" rule:"nonnegative" jsonschema:"Halt when an attempt costs this many deviations more than the mean of the earlier ones. 0 is off."`
}

// Dollars are written as a number, and kept exactly.
type Dollars budget.Money

func (d *Dollars) decode(n node) error {
	if n.kind() != '0' {
		return n.wrongType("a number", "write dollars in digits, without quotes, as in 2.50")
	}
	amount, err := budget.ParseDollars(n.String())
	if err != nil {
		cause, fix, _ := strings.Cut(err.Error(), "; ")
		return n.fault(cause, fix)
	}
	*d = Dollars(amount)
	return nil
}

func dollarsSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "number", ExclusiveMinimum: new(0.0)}
}

// ScoreSettings rank the candidates whose checks hold.
type ScoreSettings struct {
	Command        string    `json:"command,omitempty" rule:"command" jsonschema:"A shell command that prints the score."`
	Direction      Direction `json:"direction,omitempty" jsonschema:"Which way is better. Default: maximize."`
	Target         float64   `json:"target" jsonschema:"The score at which the run converges."`
	Tolerance      float64   `json:"tolerance,omitempty" rule:"nonnegative" jsonschema:"How far short of the best, or of the target, a score may fall."`
	MinImprovement float64   `json:"min_improvement,omitempty" rule:"nonnegative" jsonschema:"The least gain that resets patience. Default: any."`
	Patience       *int      `json:"patience,omitempty" rule:"nonnegative" jsonschema:"Halt after this many scores in a row without that gain. Default: no_progress_k. 0 is off."`
	Min            *float64  `json:"min,omitempty" jsonschema:"Anything lower is not a score."`
	Max            *float64  `json:"max,omitempty" jsonschema:"Anything higher is not a score."`
}

func (s *ScoreSettings) validate(n node) error {
	if s.Min != nil && s.Target < *s.Min || s.Max != nil && s.Target > *s.Max {
		return n.fault(fmt.Sprintf("has the target %v, which lies outside min and max", s.Target), "widen them, or change the target")
	}
	return nil
}

// A Direction says which way a score is better. The zero one is up.
type Direction string

var directions = []string{"maximize", "minimize", "maximise", "minimise"}

// Minimize reports whether less is better.
func (d Direction) Minimize() bool { return strings.HasPrefix(string(d), "min") }

func (d *Direction) decode(n node) error { return decodeWord(n, d, directions) }

func directionSchema() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	valueRule{oneOf: directions}.describe(s)
	return s
}
