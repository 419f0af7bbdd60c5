package cli

import "os"

// inForeground reports whether f is a terminal that we may read.
func inForeground(f *os.File) bool { return isTerminal(f) }
