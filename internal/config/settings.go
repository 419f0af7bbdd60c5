package config

import (
	"errors"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// FileName is the settings file, at the project's root.
const FileName = "loopproof.json"

// Settings is what the file says. A zero field was not set.
//
// To add a setting, add a field, here or in a struct below this one. Parse and
// Schema both follow its tags: json names it, and requires it unless it is
// omitempty; jsonschema describes it; rule picks one of valueRules. For a rule
// across fields, make the struct a validator.
type Settings struct {
	Schema string `json:"$schema,omitempty" jsonschema:"Where an editor finds this schema. loopproof does not read it."`
	Proof  Proof  `json:"proof,omitempty" jsonschema:"The checks, by name. test, typecheck and lint are detected; other names add checks."`

	Agent string `json:"agent,omitempty" rule:"agent" jsonschema:"The agent that a run starts. Default: the one on PATH."`
	Model string `json:"model,omitempty" rule:"line" jsonschema:"The model that the agent is asked to use."`
	Scope string `json:"scope,omitempty" rule:"scope" jsonschema:"A stable name for the objective. Allowance and history belong to it."`

	Protect          []string `json:"protect,omitempty" rule:"glob" jsonschema:"Globs of the paths that may not change."`
	AllowTestChanges []string `json:"allow_test_changes,omitempty" rule:"glob" jsonschema:"Globs of the check files that may change without approval."`
	Tolerate         []string `json:"tolerate,omitempty" rule:"line" jsonschema:"Checks or tests that fail on the base and may go on failing."`
	Include          []string `json:"include,omitempty" rule:"glob" jsonschema:"Globs of ignored files that are deliverables, and so count as part of the tree."`
	Inputs           []string `json:"inputs,omitempty" rule:"input" jsonschema:"Ignored files, or $VARIABLES, whose change makes evidence stale."`
	Holdout          string   `json:"holdout,omitempty" rule:"line" jsonschema:"A folder of tests that the builder never sees."`

	MaxIterations  *int      `json:"max_iterations,omitempty" rule:"positive" jsonschema:"The most attempts in one run."`
	NoProgressK    *int      `json:"no_progress_k,omitempty" rule:"nonnegative" jsonschema:"Halt after this many attempts in a row without progress. 0 is off."`
	Timeout        *Duration `json:"timeout,omitempty" jsonschema:"The time limit for a whole run, such as \"2h\". 0 is off."`
	CommandTimeout *Duration `json:"command_timeout,omitempty" jsonschema:"The time limit for each command, such as \"10m\". 0 is off."`
	TerminateGrace *Duration `json:"terminate_grace,omitempty" jsonschema:"How long a command gets to stop before it is killed, such as \"5s\". 0 kills it at once."`

	Score *ScoreSettings `json:"score,omitempty" jsonschema:"A number that ranks the candidates whose checks hold, and its target."`

	ReviewSettings
	MeterSettings
	AllowanceSettings
	BrowserSettings
	TurnSettings
	TeamSettings
	SandboxSettings
}

// A Duration is written as in Go, "1h30m", and is never negative.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return err
	}
	if parsed < 0 {
		return errors.New("a duration cannot be negative")
	}
	*d = Duration(parsed)
	return nil
}

func (d *Duration) decode(n node) error {
	text, ok := n.text()
	if number, isNumber := n.number(); isNumber && number == 0 {
		text, ok = "0", true
	}
	if !ok || d.UnmarshalText([]byte(text)) != nil {
		return n.fault("must be a duration, not "+n.String(), `write it with its unit (ms, s, m or h), as in "90s" or "1h30m", or 0 for off`)
	}
	return nil
}

func durationSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Types:   []string{"string", "integer"},
		Pattern: `^(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$`,
		Minimum: new(0.0), Maximum: new(0.0),
	}
}
