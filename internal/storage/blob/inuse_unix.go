//go:build unix

package blob

// inUse reports whether a removal failed because the file is open, which it never does here.
func inUse(error) bool { return false }
