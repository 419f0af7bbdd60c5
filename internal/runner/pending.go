package runner

import "errors"

// An Install is one step that brings a copy's dependencies up to date.
type Install struct {
	Dir, Command string
	Reason       string
}

// Installs lists what must be reinstalled. Go fetches its own dependencies.
func Installs(_, _ Files, _ string) (key string, steps []Install) { return "", nil }

// Relocate is not built yet; Go needs none of it.
func Relocate(_, _, _ string) error { return errors.Join() }

// Outside is not built yet.
func Outside(Files) []string { return nil }
