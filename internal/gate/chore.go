package gate

import (
	"context"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// A chore is work that needs no claim.
type chore struct {
	// says tells the person what it was. It is empty for work that is no chore.
	says string
	// known means that the files are as they have been before, so that no check need run.
	known bool
}

// choreOf decides whether the changes that would otherwise need proof are a chore.
func (t *openTurn) choreOf(ctx context.Context, changes []proof.ChangedFile) (chore, error) {
	// Nobody goes back to an earlier state with an edit tool, and git is slow to ask.
	if !slices.ContainsFunc(changes, func(f proof.ChangedFile) bool { return t.history.Edited[f.Path] }) {
		if c, err := t.wentBack(ctx); c.says != "" || err != nil {
			return c, err
		}
	}
	before, after := t.home.Blobs.Files(t.work.Base), t.home.Blobs.Files(t.work.Candidate)
	var tidied, aside []string
	for _, f := range changes {
		switch {
		case f.Protected || isPolicy(f.Path):
			return chore{}, nil
		case f.Edit == proof.Modified && all.Ecosystems.SameCode(f.Path, before, after):
			tidied = append(tidied, f.Path)
		case !f.Judges() && all.Ecosystems.Incidental(f.Path, after, t.examiner.Policy.Checks...):
			aside = append(aside, f.Path)
		default:
			return chore{}, nil
		}
	}
	var says []string
	if tidied != nil {
		says = append(says, "Only comments or formatting changed in "+view.Few(tidied)+".")
	}
	if aside != nil {
		says = append(says, "Nothing checked "+view.Few(aside)+".")
	}
	return chore{says: strings.Join(says, " ")}, nil
}

// wentBack recognises a return to a commit, or to files that the conversation has had before.
func (t *openTurn) wentBack(ctx context.Context) (chore, error) {
	diff := tree.Diff(t.work.Base, t.work.Candidate)
	changed := tree.PathsOf(diff)
	if start := t.Turn.Mark.Commit(); start != "" {
		for _, to := range []struct{ commit, name string }{{start, "the last commit"}, {start + "^", "the commit before"}} {
			if t.commits.ruledOut(ctx, to.commit, diff) {
				continue
			}
			files, there := t.commits.tree(ctx, start), t.commits.tree(ctx, to.commit)
			if there == nil || files == nil {
				break
			}
			differs := func(path string) bool { return contentOf(there, path) != contentOf(t.work.Candidate, path) }
			c := chore{says: "The files are back at " + to.name + ".", known: !slices.ContainsFunc(there.Paths(), differs)}
			// Undoing only a part of the last commit is a change like any other.
			if slices.ContainsFunc(slices.Concat(changed, tree.PathsOf(tree.Diff(there, files))), differs) {
				continue
			}
			if !c.known {
				c.says = "Put back as at " + to.name + ": " + view.Few(changed) + "."
			}
			return c, nil
		}
	}
	seen, err := t.hadBefore(ctx)
	if !seen {
		return chore{}, err
	}
	return chore{says: "The files are back as they were earlier in this conversation.", known: true}, nil
}

// hadBefore reports whether an earlier turn proved the present files, or began on them with nothing to prove.
func (t *openTurn) hadBefore(ctx context.Context) (bool, error) {
	turns, err := journal.ConversationTurns(ctx, t.home.Events, t.Turn.Session)
	now := home.IDOf(t.work.Candidate)
	for _, earlier := range turns {
		if earlier.ID == t.Turn.ID || earlier.Project != t.Turn.Project {
			continue
		}
		last, err := earlier.LastStop(ctx)
		if err != nil || earlier.Base == now && earlier.Carried.Empty() || last.Ending == turn.Held && last.Tree == now {
			return err == nil, err
		}
	}
	return false, err
}
