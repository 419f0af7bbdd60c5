package match

import "slices"

// A Set holds the strings that map to true.
type Set map[string]bool

// Any reports whether the set has one of the items.
func (s Set) Any(items []string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return s[item] })
}

// Holds reports whether the set has all that other has.
func (s Set) Holds(other Set) bool {
	for item := range other {
		if !s[item] {
			return false
		}
	}
	return true
}

// Filter returns the items to keep, in a new slice.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
