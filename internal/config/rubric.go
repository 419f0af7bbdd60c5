package config

import (
	"fmt"
	"slices"
)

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
