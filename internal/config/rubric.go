package config

import (
	"fmt"
	"slices"

	"loopproof/internal/sys/jsonc"
)

// A Rubric is the file that says what a critic scores.
type Rubric struct {
	Categories []RubricCategory `json:"categories"`
	// These fields are allowed in the file, and never used.
	Schema        string  `json:"$schema,omitempty"`
	SchemaVersion float64 `json:"schema_version,omitempty"`
	Name          string  `json:"name,omitempty"`
	Description   string  `json:"description,omitempty"`
}

// ReadRubric reads a rubric's file.
func ReadRubric(file string) (r Rubric, err error) {
	err = jsonc.ReadFile(file, &r, valueRules())
	return r, err
}

// A RubricCategory is scored from 0 to 10. Its weight is 1 if left out.
type RubricCategory struct {
	ID          string   `json:"id" rule:"line"`
	Weight      *float64 `json:"weight,omitempty" rule:"nonnegative"`
	Floor       float64  `json:"floor,omitempty" rule:"nonnegative"`
	Description string   `json:"description,omitempty"`
}

// Validate implements jsonc.Validator.
func (c *RubricCategory) Validate(n jsonc.Node) error {
	switch {
	case c.Floor > 10:
		return n.Invalid(fmt.Sprintf("has the floor %v, which no score can reach", c.Floor), "use 0 to 10")
	case c.Weight != nil && *c.Weight > 1e9:
		return n.Invalid("has too large a weight", "only their proportions count, so scale them down")
	}
	return nil
}

// Validate implements jsonc.Validator.
func (r *Rubric) Validate(n jsonc.Node) error {
	for i, c := range r.Categories {
		if slices.ContainsFunc(r.Categories[:i], func(earlier RubricCategory) bool { return earlier.ID == c.ID }) {
			return n.Invalid(fmt.Sprintf("has the category %q twice", c.ID), "keep one of the two")
		}
	}
	if !slices.ContainsFunc(r.Categories, func(c RubricCategory) bool { return c.Weight == nil || *c.Weight > 0 }) {
		return n.Invalid("has no category with any weight", `add one, as in {"id": "form", "weight": 1}`)
	}
	return nil
}
