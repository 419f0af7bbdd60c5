// Package config reads the files that people type, and turns settings, flags
// and detection into a frozen policy.
package config

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/jsonc"
)

// Settings is what loopproof.json says. A zero field was not set.
//
// To add a setting, add a field, here or in a struct below this one. Parse and
// the published schema both follow its tags: json names it, and requires it unless it is
// omitempty; jsonschema describes it; rule names one of valueRules. For a
// rule across fields, make the struct a jsonc.Validator. A jsonc.Decoder also
// needs an entry in the schema's generator, in schema_test.go.
type Settings struct {
	Schema string `json:"$schema,omitempty" jsonschema:"Where an editor finds this schema. loopproof does not read it."`
	Proof  Proof  `json:"proof,omitempty" jsonschema:"The checks, by name. test, typecheck, lint and build are detected; other names add checks."`

	Agent     string   `json:"agent,omitempty" rule:"builder" jsonschema:"The agent that a run starts, as for --agent. Default: the one on PATH."`
	Model     string   `json:"model,omitempty" rule:"line" jsonschema:"The model that the agent is asked to use."`
	AgentArgs []string `json:"agent_args,omitempty" jsonschema:"More arguments for that agent's CLI, one word each."`
	Scope     string   `json:"scope,omitempty" rule:"scope" jsonschema:"A stable name for the objective. Allowance and history belong to it."`

	Protect          []string `json:"protect,omitempty" rule:"glob" jsonschema:"Globs of the paths that may not change."`
	AllowTestChanges []string `json:"allow_test_changes,omitempty" rule:"glob" jsonschema:"Globs of the check files that may change without approval."`
	CheckFiles       []string `json:"check_files,omitempty" rule:"glob" jsonschema:"Globs of files that take part in judging, such as expected values, whatever they look like."`
	SourceFiles      []string `json:"source_files,omitempty" rule:"glob" jsonschema:"Globs of files that are the product, whatever they look like. check_files wins where both match."`
	Tolerate         []string `json:"tolerate,omitempty" rule:"line" jsonschema:"Checks or tests that fail on the base and may go on failing."`
	TolerateOld      bool     `json:"tolerate_old,omitempty" jsonschema:"Let every test stay red that fails in the same way on the base."`
	Include          []string `json:"include_ignored,omitempty" rule:"glob" jsonschema:"Globs of ignored files that are deliverables, and so count as part of the tree."`
	Inputs           []string `json:"inputs,omitempty" rule:"input" jsonschema:"Ignored files, or $VARIABLES, whose change makes evidence stale."`
	Holdout          string   `json:"holdout,omitempty" rule:"line" jsonschema:"A folder of tests that the builder never sees."`
	Redact           []string `json:"redact,omitempty" rule:"variable" jsonschema:"Names of more variables whose values are secret."`

	MaxIterations  *int      `json:"max_iterations,omitempty" rule:"positive" jsonschema:"The most attempts in one run. Default: 10."`
	NoProgressK    *int      `json:"no_progress_k,omitempty" rule:"nonnegative" jsonschema:"Halt after this many attempts in a row without progress. Default: 3. 0 is off."`
	Retries        *int      `json:"retries,omitempty" rule:"nonnegative" jsonschema:"How many failed or timed-out sessions in a row a run goes on after. Default: 3 for an agent, 0 for a command."`
	Notify         string    `json:"notify,omitempty" rule:"command" jsonschema:"A shell command that gets one JSON object on stdin at each question and halt of a run."`
	Timeout        *Duration `json:"timeout,omitempty" jsonschema:"The time limit for a whole run. Default: \"12h\". 0 is off."`
	CommandTimeout *Duration `json:"command_timeout,omitempty" jsonschema:"The time limit for each command. Default: \"1h\". 0 is off."`
	TerminateGrace *Duration `json:"terminate_grace,omitempty" jsonschema:"How long a command gets to stop before it is killed. Default: \"10s\". 0 kills it at once."`

	Score *ScoreSettings `json:"score,omitempty" jsonschema:"A number that ranks the candidates whose checks hold, and its target."`

	Strength StrengthSettings `json:"strength,omitempty" jsonschema:"How far loopproof tries whether the tests notice new code."`

	Readiness *ReadinessSettings `json:"readiness,omitempty" jsonschema:"What must be in place before each attempt of a run."`
	Captures  *CaptureSettings   `json:"captures,omitempty" jsonschema:"Pictures of each candidate whose checks hold."`
	Critic    *CriticSettings    `json:"critic,omitempty" jsonschema:"An independent review of each candidate whose checks hold."`

	Challenge *ChallengeSettings `json:"challenge,omitempty" jsonschema:"A second agent, or a command, that writes tests against each run's finished work."`

	Money     *Dollars `json:"budget_usd,omitempty" jsonschema:"The money limit for one run, in dollars."`
	MaxTokens *int     `json:"max_tokens,omitempty" rule:"positive" jsonschema:"The most tokens in one run."`
	CostSigma *float64 `json:"cost_sigma,omitempty" rule:"nonnegative" jsonschema:"Halt when an attempt costs this many deviations more than the mean of the earlier ones. Default: 3, if it also costs three times that mean. 0 is off."`

	Allowance *AllowanceSettings `json:"allowance,omitempty" jsonschema:"The most model calls that a scope may make, across all its runs."`

	Turn    TurnSettings    `json:"turn,omitempty" jsonschema:"Limits on the gate inside your agent."`
	Worker  WorkerSettings  `json:"worker,omitempty" jsonschema:"For the machines that work on a team's queue."`
	Sandbox SandboxSettings `json:"sandbox,omitempty" jsonschema:"Confine the builder, the checks and the critic with bubblewrap, on Linux. It covers checks run from hooks too."`

	Chromium string `json:"chromium,omitempty" rule:"line" jsonschema:"The program of Chromium, Chrome or Edge. Default: $LOOPPROOF_CHROMIUM, else the first found."`
}

// TurnSettings govern the gate on an agent's turn.
type TurnSettings struct {
	MaxBlocks *int      `json:"max_blocks,omitempty" rule:"nonnegative" jsonschema:"How often the agent is sent back before the turn ends unproven. Default: 6. With 0, the gate only reports."`
	Timeout   *Duration `json:"timeout,omitempty" jsonschema:"How long all the checks at one stop may take. Default: \"9m\". The hosts wait an hour at most, and 0 uses nearly all of that."`
}

// StrengthSettings govern the blanking of new functions.
type StrengthSettings struct {
	MaxFunctions *int `json:"max_functions,omitempty" rule:"nonnegative" jsonschema:"How many new functions are blanked, one at a time and the largest first, to see whether a test fails. Default: 5. With 0, none is."`
}

func (s StrengthSettings) maxFunctions() int {
	if s.MaxFunctions == nil {
		return 5
	}
	return *s.MaxFunctions
}

// WorkerSettings prepare a worker's clone of the project.
type WorkerSettings struct {
	Setup string `json:"setup,omitempty" rule:"command" jsonschema:"The command that a worker runs in its fresh clone to install the project's dependencies, such as \"npm ci\"."`
}

// Dollars are written as a number, and kept exactly.
type Dollars budget.Money

// DecodeNode implements jsonc.Decoder.
func (d *Dollars) DecodeNode(n jsonc.Node) error {
	number, ok := n.Number()
	if !ok {
		return n.WrongType("a number", "write dollars in digits, without quotes, as in 2.50")
	}
	amount, err := budget.ParseDollars(strconv.FormatFloat(number, 'f', -1, 64))
	if err != nil {
		cause, fix, _ := strings.Cut(err.Error(), "; ")
		return n.Invalid(cause, fix)
	}
	*d = Dollars(amount)
	return nil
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

// DecodeNode implements jsonc.Decoder.
func (d *Duration) DecodeNode(n jsonc.Node) error {
	text, ok := n.Text()
	if number, isNumber := n.Number(); isNumber && number == 0 {
		text, ok = "0", true
	}
	if !ok || d.UnmarshalText([]byte(text)) != nil {
		return n.Invalid("must be a duration, not "+n.String(), `write it with its unit (ms, s, m or h), as in "90s" or "1h30m", or 0 for off`)
	}
	return nil
}
