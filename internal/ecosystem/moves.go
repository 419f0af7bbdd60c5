package ecosystem

import (
	"path/filepath"

	"loopproof/internal/sys/slash"
)

// Moves says where a change has put the base's source.
type Moves struct {
	Base, Candidate *Tree
	// Files and Folders map those that are gone to their new paths, and Names the renamed identifiers to theirs.
	Files, Folders, Names map[string]string
	// Home is the candidate's file that holds what a file of the base offered under a name.
	Home func(file, name string) string
}

// Relative is the path by which the file from reaches the file to, as in "../src/cart.js".
func Relative(from, to string) string {
	rel, _ := filepath.Rel("/"+slash.Dir(from), "/"+to) // Two paths under one root are always related.
	return filepath.ToSlash(rel)
}
