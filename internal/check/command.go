package check

import (
	"loopproof/internal/home"
	"loopproof/internal/proof"
)

// CommandEvidence describes a command that is no project check, and stores its
// result. If the tree changed while it ran, it is about neither tree.
func CommandEvidence(h *home.Home, line string, result proof.Result, millis int64, before, after proof.TreeID) (proof.Evidence, error) {
	e := proof.Evidence{Source: proof.Ran, Command: line, Tree: after, Outcome: result.Outcome(), Millis: millis}
	if before != after && e.Outcome == proof.Passed {
		e.Outcome, e.Reason = proof.Unknown, "the files changed while it ran"
	}
	var err error
	e.Blob, err = h.PutJSON(result)
	return e, err
}
