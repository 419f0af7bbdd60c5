package view

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
)

// OwnersFiles says what a run meant for your own work.
type OwnersFiles struct {
	// PutBack is what a run in place took out of the project, and Kept the files that you
	// edited meanwhile, where they differ from its candidate.
	PutBack []PutBack `json:"put_back,omitempty"`
	Kept    []string  `json:"kept_edits,omitempty"`
	// Undoes are the files in which the candidate has lost your uncommitted work.
	Undoes []string `json:"undoes_uncommitted,omitempty"`
	// Unsent are the files that stay out of a shared store.
	Unsent []string `json:"unsent_files,omitempty"`
	// unmatched are the files of a run in place that are no longer as it left them.
	unmatched []string
}

// A PutBack names the files that were put back after an attempt.
type PutBack struct {
	Attempt int      `json:"iteration"`
	Files   []string `json:"files"`
}

func (r *record) readOwnersFiles(ctx context.Context, h *home.Home) error {
	undone, errUndone := r.Undone(h, r.outcome)
	putBacks, errPutBacks := r.PutBacks(h)
	r.owners.Undoes = tree.PathsOf(undone)
	for _, p := range putBacks {
		r.owners.PutBack = append(r.owners.PutBack, PutBack{p.Attempt, tree.PathsOf(p.Return)})
	}
	errs := []error{errUndone, errPutBacks}
	if h.Shared() {
		unsent, err := r.Unsent(ctx, h)
		errs = append(errs, err)
		if t, err := h.Tree(r.outcome); err == nil {
			r.owners.Unsent = tree.PathsOf(tree.Diff(t, t.Without(unsent.All())))
		}
	}
	if r.Plan.InPlace() && r.Held != "" && r.Halt != nil {
		kept, errKept := h.Changes(r.Held, r.InWorkspace())
		left, errLeft := h.Changes(r.Plan.Base, r.InWorkspace())
		r.owners.Kept, errs = tree.PathsOf(kept), append(errs, errKept, errLeft)
		r.owners.unmatched = history.Unmatched(r.Plan.Project, left)
	}
	return errors.Join(errs...)
}

// ownersNotes tells you what became of your own files.
func (r *record) ownersNotes() (notes []string) {
	for _, p := range r.owners.PutBack {
		notes = append(notes, fmt.Sprintf("Put back in your project after attempt %d: %s.", p.Attempt, many(p.Files)))
	}
	if kept := r.owners.Kept; len(kept) > 0 {
		whose := "Left as you edited them meanwhile"
		if slices.ContainsFunc(r.Project.Edits, func(e loop.Edit) bool { return e.Unsure }) {
			whose = "Left as they are, since you may have edited them while the run was stopped"
		}
		notes = append(notes, whose+": "+many(kept)+".")
	}
	if len(r.owners.Undoes) > 0 {
		notes = append(notes, "The change undoes your uncommitted work in "+many(r.owners.Undoes)+".")
	}
	for _, entry := range r.Entries {
		e, _ := entry.Event.(loop.Stored)
		if len(e.Returned) > 0 {
			notes = append(notes, fmt.Sprintf("Attempt %d removed ignored files of yours, which are back as they were: %s.", e.Iteration, many(e.Returned)))
		}
		if len(e.Replaced) > 0 && disk.Exists(e.ReplacedIn) {
			notes = append(notes, fmt.Sprintf("Attempt %d changed or removed ignored files of yours: %s. Your versions are in %s", e.Iteration, Few(e.Replaced), e.ReplacedIn))
		}
	}
	if len(r.owners.Unsent) > 0 {
		notes = append(notes, "Not shared, since git would not send them: "+Few(r.owners.Unsent)+". Another machine needs its own copies to replay or resume this run.")
	}
	return notes
}

// restoreCommands bring back what the run took out of the project.
func (r *record) restoreCommands() (commands []Field) {
	restore := "loopproof restore --run-id " + r.Plan.RunID
	for _, p := range r.owners.PutBack {
		commands = append(commands, Field{fmt.Sprintf("Restore attempt %d", p.Attempt), fmt.Sprintf("%s --attempt %d", restore, p.Attempt), ""})
	}
	if len(r.owners.Undoes) > 0 && (r.Plan.InPlace() || r.promoted()) {
		commands = append(commands, Field{"Restore your work", restore + " --uncommitted", ""})
	}
	return commands
}

// whereTheChangeIs says whether the project holds what a run in place has proven.
func (r *record) whereTheChangeIs() string {
	switch {
	case r.discarded || !disk.Exists(r.Plan.Project):
		return ""
	case len(r.owners.unmatched) > 0:
		return "Your project is no longer as the run left it: see " + Few(r.owners.unmatched) + ". `loopproof verify` checks it as it is."
	case !r.ProjectProven(r.outcome):
		return "Your project has edits that were not checked with the change. `loopproof verify` checks it as it is."
	case len(r.owners.Kept) > 0:
		return "The change is in your project, and the checks hold with your edits too."
	}
	return "The change is in your project."
}
