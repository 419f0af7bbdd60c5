package home

import (
	"loopproof/internal/proof"
	"loopproof/internal/tree"
)

// EditOf says what happened to a file.
func EditOf(c tree.Change) proof.Edit {
	switch {
	case c.Old == nil:
		return proof.Added
	case c.New == nil:
		return proof.Removed
	}
	return proof.Modified
}
