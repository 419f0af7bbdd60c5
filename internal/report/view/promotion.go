package view

import (
	"fmt"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// Promoted is what a promotion did, or is about to do. Promotion is nil if there was nothing to do.
type Promoted struct {
	Promotion            *journal.Promotion
	Changes, Uncommitted []tree.Change
	// LeftOut are the files that a branch lacks, and Undoes those whose uncommitted work is undone.
	LeftOut, Undoes []string
	// Merged are the files with both the change and your later edits, and Reinstall the folders of dependencies that are out of date.
	Merged, Reinstall []string
}

// Question asks whether to go ahead, after any warnings.
func (r Promoted) Question() (warnings []Message, question string) {
	if len(r.Undoes) > 0 {
		warnings = append(warnings, say("This undoes your uncommitted work in %s.", many(r.Undoes)))
	}
	if branch := r.Promotion.Branch; branch != "" {
		return warnings, fmt.Sprintf("Commit this to the new branch %s?", branch)
	}
	return warnings, fmt.Sprintf("Change %s in %s?", proof.Plural(len(r.Changes), "file"), r.Promotion.Project)
}

// Messages say what was done, and how to go back.
func (r Promoted) Messages() (all []Message) {
	list := func(m Message, changes []tree.Change) {
		m.Changes = ChangesOf(changes)
		all = append(all, m)
	}
	switch p := r.Promotion; {
	case p == nil:
		all = append(all, say("The project already has this change."))
	case p.State == journal.Undone && p.Branch != "":
		all = append(all, say("Deleted the branch %s, which was at %.12s", p.Branch, p.Commit))
	case p.State == journal.Undone:
		list(say("Took candidate %s back out of %s", p.Candidate.Short(), p.Project), r.Changes)
	case p.Branch != "":
		list(say("Committed candidate %s to the branch %s, as %.12s", p.Candidate.Short(), p.Branch, p.Commit), r.Changes)
		if len(r.Uncommitted) > 0 {
			list(say("The commit before it holds what was uncommitted when the run started:"), r.Uncommitted)
		}
		if len(r.LeftOut) > 0 {
			all = append(all, say("The checks also saw these, which git would not send and the branch leaves out: %s", many(r.LeftOut)))
		}
		all = append(all, Offer("Your files are as they were. To go back", "loopproof promote --undo --run-id "+p.RunID))
	default:
		list(say("Promoted candidate %s to %s", p.Candidate.Short(), p.Project), r.Changes)
		if len(r.Undoes) > 0 {
			all = append(all, say("This undid your uncommitted work in %s.", many(r.Undoes)),
				Offer("To have that work back", "loopproof restore --uncommitted --run-id "+p.RunID))
		}
		if len(r.Merged) > 0 {
			all = append(all, say("Your later edits were merged with it in %s.", many(r.Merged)))
		}
		if len(r.Reinstall) > 0 {
			all = append(all, say("The dependencies have changed. Reinstall them, to bring %s up to date.", many(r.Reinstall)))
		}
		all = append(all, Offer("The backup is "+p.Backup.Short()+". To go back", "loopproof promote --undo --run-id "+p.RunID))
	}
	return all
}
