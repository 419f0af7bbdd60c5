package gate

import (
	"context"
	"slices"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
)

// This file holds one rule: however a turn ends, the person is told of the uncommitted work that it discarded.

// A rewrite is the files that one command changed, and the tree that it left.
type rewrite struct {
	paths []string
	left  *tree.Tree
}

// withDiscarded adds that to a stop, even if it was an interrupt that ended the judging.
func (t *openTurn) withDiscarded(ctx context.Context, stop turn.Stop) turn.Stop {
	if stop.Ending == turn.SentBack {
		return stop
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	switch note := t.discardNote(ctx); {
	case note == "":
	case stop.Ending == turn.Chore && stop.Chore != "":
		stop.Chore += " " + view.Sentence(note) + "."
	default:
		if stop.Notes = slices.Concat([]string{note}, stop.Notes); stop.Verdict != nil {
			stop.Verdict.Notes = append(stop.Verdict.Notes, note)
		}
	}
	return stop
}

// closeCutShort tells of it for a turn that had no stop. It records one, from which `restore` works.
func (t *openTurn) closeCutShort(ctx context.Context) (message string, err error) {
	note := t.discardNote(ctx)
	if note == "" {
		return "", nil
	}
	stop := turn.Stop{Ending: turn.NotJudged, Fault: "it was cut short", Tree: home.IDOf(t.work.Candidate), Notes: []string{note}}
	return "loopproof: in the last turn, " + note + ".", t.Turn.Stop(ctx, stop)
}

func (t *openTurn) discardNote(ctx context.Context) string {
	lost := t.discarded(ctx)
	if len(lost) == 0 {
		return ""
	}
	return "uncommitted work was taken out of " + view.Few(lost) + " (to have it back: loopproof restore --turn-id " + t.Turn.ID + ")"
}

// discarded lists the files that have lost what was uncommitted at the prompt. To edit such
// work is not to discard it. Without the commit or the files' contents, nothing can be told or restored.
func (t *openTurn) discarded(ctx context.Context) []string {
	// Git is slow to ask, so first leave out what only edit tools changed.
	suspects := tree.PathsOf(match.Filter(tree.Diff(t.opened, t.work.Candidate), func(c tree.Change) bool {
		byCommand := slices.ContainsFunc(t.rewrites, func(r rewrite) bool { return slices.Contains(r.paths, c.Path) })
		return c.Old != nil && t.authors[c.Path] <= turn.Unknown && (c.New == nil || byCommand || !t.history.Edited[c.Path])
	}))
	if len(suspects) == 0 || t.Turn.Mark.Commit() == "" {
		return nil
	}
	committed := t.commits.tree(ctx, t.Turn.Mark.Commit())
	if committed == nil {
		return nil
	}
	lost, _ := t.home.Blobs.Undone(committed, t.opened, t.work.Candidate, nil)
	lost = match.Filter(lost, func(path string) bool { return slices.Contains(suspects, path) && t.wasPutBack(path, committed) })
	if len(lost) == 0 {
		return nil
	}
	for _, saved := range t.keptCommits(ctx) {
		if lacks, err := t.home.Blobs.Undone(committed, t.opened, saved, nil); err == nil {
			lost = match.Filter(lost, func(path string) bool { return slices.Contains(lacks, path) })
		}
	}
	return lost
}

// putsBack matches a command line that may put a file back, and then go on to edit it.
var putsBack = match.Regexp(`\bgit\b.*\b(?:reset|checkout|restore|switch|stash)\b`)

// wasPutBack reports whether a file is gone, or was at some point as committed again.
func (t *openTurn) wasPutBack(path string, committed *tree.Tree) bool {
	if now := contentOf(t.work.Candidate, path); now == "" || now == contentOf(committed, path) {
		return true
	}
	return slices.ContainsFunc(t.rewrites, func(r rewrite) bool {
		i := slices.IndexFunc(t.history.Evidence, func(e proof.Evidence) bool { return e.Tree == home.IDOf(r.left) })
		return slices.Contains(r.paths, path) &&
			(contentOf(r.left, path) == contentOf(committed, path) || i >= 0 && putsBack.Matches(t.history.Evidence[i].Command))
	})
}

// keptCommits gives the files of the turn's commits that some branch still has.
func (t *openTurn) keptCommits(ctx context.Context) (trees []*tree.Tree) {
	local := git.LocalCommits(ctx, t.Turn.Project, t.Turn.At)
	for _, m := range git.MovesSince(ctx, t.Turn.Project, t.Turn.Mark) {
		if !m.Authored || !slices.Contains(local, m.To) && !git.Published(ctx, t.Turn.Project, m.To) {
			continue
		}
		if files := t.commits.tree(ctx, m.To); files != nil {
			trees = append(trees, files)
		}
	}
	return trees
}
