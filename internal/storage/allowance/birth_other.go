//go:build !linux && !darwin

package allowance

// birth is unknown here, so a folder that is moved is known by its scope alone.
func birth(string) (string, bool) { return "", false }
