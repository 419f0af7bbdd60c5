package jsonc

import (
	"fmt"
	"slices"
	"strings"
)

// A Rule narrows the strings or numbers that a field, or each element of it, may
// hold. The zero rule allows them all.
type Rule struct {
	// OneOf lists the only strings allowed.
	OneOf []string
	// Clean returns a string's usual form. Its error gives a cause that follows
	// the field's name, then "; " and a fix: "is empty; fill it in".
	Clean func(string) (string, error)
	// Pattern tells editors roughly what Clean allows. It is not applied here.
	Pattern string
	Minimum *float64
}

// Rules are the values that a file's rule tags may have, beside "positive" and
// "nonnegative".
type Rules map[string]Rule

// Named returns the rule for a tag. An unknown tag is a bug, and panics.
func (r Rules) Named(tag string) Rule {
	switch tag {
	case "":
		return Rule{}
	case "positive":
		return Rule{Minimum: new(1.0)}
	case "nonnegative":
		return Rule{Minimum: new(0.0)}
	}
	rule, known := r[tag]
	if !known {
		panic("jsonc: there is no rule " + tag)
	}
	return rule
}

func (r Rule) apply(text string) (string, error) {
	if r.OneOf != nil && !slices.Contains(r.OneOf, text) {
		return "", fmt.Errorf("cannot be %q; use one of %s", text, strings.Join(r.OneOf, ", "))
	}
	if r.Clean != nil {
		return r.Clean(text)
	}
	return text, nil
}
