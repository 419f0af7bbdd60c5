package config

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// ReviewSettings add the phases that judge what tests cannot.
type ReviewSettings struct {
	Readiness *ReadinessSettings `json:"readiness,omitempty" jsonschema:"What must be in place before each attempt of a run."`
	Captures  *CaptureSettings   `json:"captures,omitempty" jsonschema:"Pictures of each candidate whose checks hold."`
	Critic    *CriticSettings    `json:"critic,omitempty" jsonschema:"An independent review of each candidate whose checks hold."`
}

// ReadinessSettings name the readiness command.
type ReadinessSettings struct {
	Command string   `json:"command" rule:"command" jsonschema:"A shell command that prints the items."`
	Require []string `json:"require,omitempty" rule:"line" jsonschema:"The ids of the items that it must list."`
}

// CaptureSettings say how pictures are taken.
type CaptureSettings struct {
	Command string           `json:"command,omitempty" rule:"command" jsonschema:"A shell command that writes PNG files to $LOOPPROOF_OUT, and prints the views."`
	Browser *BrowserCaptures `json:"browser,omitempty" jsonschema:"The built-in browser, in place of a command."`
	Views   []string         `json:"views,omitempty" rule:"line" jsonschema:"The ids of the views that must be taken."`
}

func (c *CaptureSettings) validate(n node) error {
	switch {
	case (c.Command == "") == (c.Browser == nil):
		return n.fault(`needs either "command" or "browser"`, "give one of the two")
	case c.Browser != nil && len(c.Views)+len(c.Browser.Views) == 0:
		return n.fault("has no views", `list their ids, as in "views": ["front"]`)
	}
	for i, id := range c.Views {
		if slices.Contains(c.Views[:i], id) || c.Browser != nil && !ValidViewID(id) {
			return n.fault(fmt.Sprintf("cannot have the view %q", id), "list each once, named with letters, digits and . _ -")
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

func (c *CriticSettings) validate(n node) error {
	switch {
	case (c.Command == "") == (c.Agent == ""):
		return n.fault(`needs either "command" or "agent"`, "give one of the two")
	case c.Model != "" && c.Agent == "":
		return n.fault(`has a "model", which only an agent takes`, "remove it, and have the command report its model in $LOOPPROOF_USAGE")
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

func (r *Reference) decode(n node) error {
	if n.kind() == '"' {
		return decodeValue(n, reflect.ValueOf(&r.File).Elem(), valueRules["line"])
	}
	if err := decodeValue(n, reflect.ValueOf((*referenceObject)(r)).Elem(), valueRule{}); err != nil {
		return err
	}
	if e := r.Expect; e != nil && (len(e) != 2 || e[0] > e[1] || e[1] > 10) {
		return n.fault("does not expect a range of scores", `write the lowest and the highest, from 0 to 10, as in "expect": [8, 10]`)
	}
	return nil
}

func referenceSchema() (*jsonschema.Schema, error) {
	object, err := schemaOf(reflect.TypeFor[referenceObject](), nil)
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string", Pattern: notBlank}, object}}, err
}

// A Rubric is the file that says what a critic scores.
type Rubric struct {
	Categories []RubricCategory `json:"categories"`
	// These are for people.
	Schema        string  `json:"$schema,omitempty"`
	SchemaVersion float64 `json:"schema_version,omitempty"`
	Name          string  `json:"name,omitempty"`
	Description   string  `json:"description,omitempty"`
}

// A RubricCategory is scored from 0 to 10. Its weight is 1 if left out.
type RubricCategory struct {
	ID          string   `json:"id" rule:"line"`
	Weight      *float64 `json:"weight,omitempty" rule:"nonnegative"`
	Floor       float64  `json:"floor,omitempty" rule:"nonnegative"`
	Description string   `json:"description,omitempty"`
}

func (c *RubricCategory) validate(n node) error {
	switch {
	case c.Floor > 10:
		return n.fault(fmt.Sprintf("has the floor %v, which no score can reach", c.Floor), "use 0 to 10")
	case c.Weight != nil && *c.Weight > 1e9:
		return n.fault("has too large a weight", "only their proportions count, so scale them down")
	}
	return nil
}

func (r *Rubric) validate(n node) error {
	for i, c := range r.Categories {
		if slices.ContainsFunc(r.Categories[:i], func(earlier RubricCategory) bool { return earlier.ID == c.ID }) {
			return n.fault(fmt.Sprintf("has the category %q twice", c.ID), "keep one of the two")
		}
	}
	if !slices.ContainsFunc(r.Categories, func(c RubricCategory) bool { return c.Weight == nil || *c.Weight > 0 }) {
		return n.fault("has no category with any weight", `add one, as in {"id": "form", "weight": 1}`)
	}
	return nil
}
