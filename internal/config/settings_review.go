package config

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/jsonc"
)

// ReadinessSettings name the readiness command.
type ReadinessSettings struct {
	Command string   `json:"command" rule:"command" jsonschema:"A shell command that prints the items."`
	Require []string `json:"require,omitempty" rule:"line" jsonschema:"The ids of the items that it must list."`
}

// CaptureSettings say how pictures are taken.
type CaptureSettings struct {
	Command string           `json:"command,omitempty" rule:"command" jsonschema:"A shell command that writes PNG files to $LOOPPROOF_OUT, and prints the views."`
	Browser *BrowserCaptures `json:"browser,omitempty" jsonschema:"The built-in browser, in place of a command."`
	Views   []string         `json:"views,omitempty" rule:"line" jsonschema:"The ids of the views that must be taken. With none, the built-in browser takes one of its page."`
}

// Validate implements jsonc.Validator.
func (c *CaptureSettings) Validate(n jsonc.Node) error {
	switch {
	case (c.Command == "") == (c.Browser == nil):
		return n.Invalid(`needs either "command" or "browser"`, "give one of the two")
	case c.Browser != nil && len(c.Views)+len(c.Browser.Views) == 0 && strings.Contains(c.Browser.Page, "{view}"):
		return n.Invalid("has {view} in its page, and no views", `list their ids, as in "views": ["front"]`)
	}
	for i, id := range c.Views {
		if slices.Contains(c.Views[:i], id) || c.Browser != nil && !ValidViewID(id) {
			return n.Invalid(fmt.Sprintf("cannot have the view %q", id), "list each once, named with letters, digits and . _ -")
		}
	}
	return nil
}

// CriticSettings name the critic, and what it judges by.
type CriticSettings struct {
	Command    string      `json:"command,omitempty" rule:"command" jsonschema:"A shell command that prints the review."`
	Agent      string      `json:"agent,omitempty" rule:"agent" jsonschema:"An agent, in read-only mode, in place of a command."`
	Model      string      `json:"model,omitempty" rule:"line" jsonschema:"The model that the agent is asked to use."`
	Rubric     string      `json:"rubric" rule:"line" jsonschema:"The rubric's file. It may lie outside the project."`
	References []Reference `json:"references,omitempty" jsonschema:"Globs of the files that show what is wanted, and samples whose scores are known."`
	Verifier   string      `json:"verifier,omitempty" rule:"command" jsonschema:"A shell command that gets the critic's reply on stdin, and exits 0 if its signature holds."`
}

// Validate implements jsonc.Validator.
func (c *CriticSettings) Validate(n jsonc.Node) error {
	switch {
	case (c.Command == "") == (c.Agent == ""):
		return n.Invalid(`needs either "command" or "agent"`, "give one of the two")
	case c.Model != "" && c.Agent == "":
		return n.Invalid(`has a "model", which only an agent takes`, "remove it, and have the command report its model in $LOOPPROOF_USAGE")
	}
	return nil
}

// A Reference is written as a glob, or as an object.
type Reference referenceObject

type referenceObject struct {
	File   string    `json:"file" rule:"line" jsonschema:"A file, or a glob. It may lie outside the project."`
	View   string    `json:"view,omitempty" rule:"line" jsonschema:"The view that a sample stands for. Default: its file's name."`
	Expect []float64 `json:"expect,omitempty" rule:"nonnegative" jsonschema:"The lowest and highest total that the critic may give it. That makes it a sample, to calibrate the critic with."`
}

// DecodeNode implements jsonc.Decoder.
func (r *Reference) DecodeNode(n jsonc.Node) error {
	if n.Kind() == '"' {
		return n.Decode(&r.File, "line")
	}
	if err := n.Decode((*referenceObject)(r), ""); err != nil {
		return err
	}
	if e := r.Expect; e != nil && (len(e) != 2 || e[0] > e[1] || e[1] > 10) {
		return n.Invalid("does not expect a range of scores", `write the lowest and the highest, from 0 to 10, as in "expect": [8, 10]`)
	}
	return nil
}
