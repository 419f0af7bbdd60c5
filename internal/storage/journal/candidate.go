package journal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/fault"
)

// Outcome is the tree that the run halted on or, while it has not halted, its
// best or latest candidate.
func (r *Run) Outcome() proof.TreeID {
	if r.Halt != nil && r.Halt.Candidate != "" {
		return r.Halt.Candidate
	}
	if r.Items != nil {
		return r.Built()
	}
	if best := loop.Retain(&r.State); best != nil {
		return best.Tree
	}
	for _, a := range slices.Backward(r.Attempts) {
		if a.Tree != "" {
			return a.Tree
		}
	}
	return r.Plan.Base
}

// Candidate resolves what a user typed: an attempt's number, the start of a
// digest, or nothing for the run's outcome.
func (r *Run) Candidate(ref string) (proof.TreeID, error) {
	if ref == "" {
		return r.Outcome(), nil
	}
	var found []proof.TreeID
	var known []string
	for _, a := range r.Attempts {
		if a.Tree == "" {
			continue
		}
		if ref == strconv.Itoa(a.N) {
			return a.Tree, nil
		}
		known = append(known, fmt.Sprintf("%s (attempt %d)", a.Tree.Short(), a.N))
	}
	for _, id := range r.Trees() {
		if len(ref) >= 4 && strings.HasPrefix(string(id), ref) {
			found = append(found, id)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(known) == 0 {
		known = []string{"none"}
	}
	return "", fault.Invalid("candidate_not_found", "%q does not name one candidate of run %s\nIts candidates: %s", ref, r.Plan.RunID, strings.Join(known, ", "))
}

// Trees lists every tree that the run's workspace has held, or was to hold next.
func (r *Run) Trees() []proof.TreeID {
	ids := []proof.TreeID{r.Plan.Base, r.Plan.First, r.Plan.Against}
	if list := r.Plan.Checklist; list != nil {
		ids = append(ids, list.Built)
	}
	for _, entry := range r.Entries {
		switch e := entry.Event.(type) {
		case loop.Stored:
			ids = append(ids, e.Tree)
		case loop.ItemEnded:
			ids = append(ids, e.Tree)
		case loop.Judged:
			ids = append(ids, e.Verdict.Tree, e.Reverted)
		case loop.WorkspaceChanged:
			ids = append(ids, e.Tree)
		case loop.Restoring:
			ids = append(ids, e.Replaced, e.Result)
		case loop.OwnerEdited:
			ids = append(ids, e.Tree)
		case loop.Resumed:
			ids = append(ids, e.Found)
		case loop.Challenged:
			if e.Upheld != nil {
				ids = append(ids, e.Upheld.Tree)
			}
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id proof.TreeID) bool { return id == "" })
}

// Target is the score that the run recorded as its gate, or nil.
func (r *Run) Target() *float64 {
	if r.Plan.Score == nil {
		return nil
	}
	return r.Plan.Score.Target
}

// AttemptOf is the latest attempt whose candidate is exactly this tree, and was
// judged. It is nil for the base, and for a tree that was mended or edited.
func (r *Run) AttemptOf(tree proof.TreeID) *loop.Attempt {
	for i, a := range slices.Backward(r.Attempts) {
		if a.Tree == tree && a.Verdict != nil {
			return &r.Attempts[i]
		}
	}
	return nil
}

// Scoring is the latest score that was given to exactly this tree, or nil.
func (r *Run) Scoring(tree proof.TreeID) *loop.Scored {
	for _, a := range slices.Backward(r.Attempts) {
		if a.Tree == tree && a.Score != nil {
			return a.Score
		}
	}
	if tree == r.Plan.Reference() {
		return r.BaseScore
	}
	return nil
}

// ScoreOf is the value of Scoring, or nil.
func (r *Run) ScoreOf(tree proof.TreeID) *float64 {
	if scored := r.Scoring(tree); scored != nil {
		return scored.Value
	}
	return nil
}
