package loopexec

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/sys/jsonc"
)

// A File is LoopExec's workflow file. Adapters recompute its hash, so the
// fields' order and their omitempty marks are part of the format.
type File struct {
	SchemaVersion int        `json:"schema_version"`
	Exec          []string   `json:"exec"`
	Check         []string   `json:"check"`
	Metering      Metering   `json:"metering" default:"zero"`
	Candidate     *Candidate `json:"candidate,omitempty" default:"zero"`
	Score         *Score     `json:"score,omitempty" default:"zero"`
}

// Metering says how a workflow accounts for its calls.
type Metering struct {
	Mode      string   `json:"mode" rule:"mode"`
	Reserve   []string `json:"reserve,omitempty" default:"zero"`
	Usage     []string `json:"usage,omitempty" default:"zero"`
	MaxCalls  int      `json:"max_calls,omitempty" rule:"nonnegative"`
	MaxTokens int64    `json:"max_tokens,omitempty" rule:"nonnegative"`
	Sigma     float64  `json:"sigma,omitempty" rule:"nonnegative"`
}

// Candidate names the files that a workflow's attempts are about.
type Candidate struct {
	Root      string   `json:"root" rule:"folder"`
	Include   []string `json:"include" rule:"folder"`
	Exclude   []string `json:"exclude" rule:"folder" default:"zero"`
	Protected []string `json:"protected" rule:"folder" default:"zero"`
	Baseline  bool     `json:"baseline" default:"zero"`
}

// Score is a workflow's score hook and its rule.
type Score struct {
	Command        []string         `json:"command"`
	Direction      config.Direction `json:"direction" rule:"direction"`
	Min            float64          `json:"min" default:"zero"`
	Max            float64          `json:"max" default:"zero"`
	Target         float64          `json:"target" default:"zero"`
	MinImprovement float64          `json:"min_improvement" rule:"nonnegative" default:"zero"`
	Tolerance      float64          `json:"tolerance" rule:"nonnegative" default:"zero"`
	Patience       int              `json:"patience" rule:"positive"`
}

func fileRules() jsonc.Rules {
	return jsonc.Rules{
		"mode":      {OneOf: []string{string(loop.Strict), string(loop.Observed), string(loop.Unmetered)}},
		"direction": {OneOf: []string{"maximize", "minimize"}},
		"folder":    {Clean: config.CleanPath},
	}
}

// ReadFile reads a workflow file, as leniently as the settings.
func ReadFile(file string) (f File, err error) {
	err = jsonc.ReadFile(file, &f, fileRules())
	return f, err
}

// Hash is LoopExec's config_hash.
func (f File) Hash() string {
	data, _ := json.Marshal(f) // What was read from JSON always encodes.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func needsCommand(n jsonc.Node, name string, argv []string) error {
	if len(argv) == 0 || strings.TrimSpace(argv[0]) == "" {
		return n.Invalid(fmt.Sprintf("has no command in %q", name), `list the program and its arguments, as in ["./adapter", "`+name+`"]`)
	}
	return nil
}

// Validate implements jsonc.Validator.
func (f *File) Validate(n jsonc.Node) error {
	if f.SchemaVersion != 1 {
		return n.Invalid(fmt.Sprintf("has the schema_version %d", f.SchemaVersion), "only 1 is known")
	}
	if err := needsCommand(n, "exec", f.Exec); err != nil {
		return err
	}
	return needsCommand(n, "check", f.Check)
}

// Validate implements jsonc.Validator.
func (m *Metering) Validate(n jsonc.Node) error {
	if m.Mode == "strict" {
		if err := needsCommand(n, "reserve", m.Reserve); err != nil {
			return err
		}
	}
	if m.Mode != "unmetered" || len(m.Reserve) > 0 || m.MaxCalls > 0 || m.MaxTokens > 0 {
		return needsCommand(n, "usage", m.Usage)
	}
	return nil
}

// Validate implements jsonc.Validator.
func (c *Candidate) Validate(n jsonc.Node) error {
	switch {
	case len(c.Include) == 0:
		return n.Invalid("includes nothing", "list the files and folders under its root")
	case slices.Contains(strings.Split(c.Root, "/"), ".git"):
		return n.Invalid("has its root in .git", "choose a folder of the project's own")
	}
	return nil
}

// Validate implements jsonc.Validator.
func (s *Score) Validate(n jsonc.Node) error {
	if s.Min >= s.Max || s.Target < s.Min || s.Target > s.Max {
		return n.Invalid(fmt.Sprintf("has min %v, target %v and max %v", s.Min, s.Target, s.Max), "put min under max, and the target between them")
	}
	return needsCommand(n, "command", s.Command)
}
