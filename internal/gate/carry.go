package gate

import (
	"context"
	"maps"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
)

// This file holds one rule: unproven work stays the agent's until it is proven, undone or
// accepted, or the person changes or commits it.

// resume puts the earlier turns' unproven work back among the changes to judge, and
// reports whether there was any. What someone else has changed since is theirs.
func (t *openTurn) resume() bool {
	carried := t.Turn.Carried
	if len(carried.Paths) == 0 || t.answered(carried.Question) {
		return false
	}
	before, err := t.home.TreeBeside(carried.Base, t.work.Base)
	if err != nil {
		return false // gc has discarded it. What it broke is then a question for the person.
	}
	return len(t.rebase(match.Filter(tree.Diff(t.work.Base, before), func(c tree.Change) bool {
		return slices.Contains(carried.Paths, c.Path) && contentOf(t.work.Base, c.Path) == contentOf(t.opened, c.Path)
	}))) > 0
}

// answered reports whether the person has approved all that a question asked.
func (t *openTurn) answered(q journal.Question) bool {
	q.Files, q.Consents = maps.Clone(q.Files), slices.Clone(q.Consents)
	return !q.Empty() && t.approvals.unanswered(q).Empty()
}

// unproven is what this turn hands on to the conversation's next.
func (t *openTurn) unproven(ctx context.Context) (next journal.Carried, err error) {
	last, earlier := t.history.Stops.Last(), t.Turn.Carried
	if !t.history.Ended {
		last = turn.Stop{}
	}
	own := tree.PathsOf(tree.Diff(t.work.Base, t.work.Candidate))
	next = journal.Carried{Tests: earlier.Tests, Red: earlier.Red}
	switch {
	case last.Ending == turn.Held:
		return journal.Carried{}, nil
	case last.Ending.Settles():
		next.Question = earlier.Question
		t.excuse(func(path string) bool { return !slices.Contains(earlier.Paths, path) })
	case last.Ending == turn.RedAsWritten:
		next.Tests, next.Red = slices.Concat(next.Tests, own), slices.Concat(next.Red, redNames(*last.Verdict))
		t.excuse(func(path string) bool { return !slices.Contains(earlier.Paths, path) })
	case last.Verdict != nil && last.Verdict.NeedsApproval():
		next.Question = t.questionOf(*last.Verdict)
	}
	if t.answered(next.Question) {
		return journal.Carried{}, nil
	}
	t.resume()
	latest, committed := t.writes.LastAuthors(), t.committedByPerson(ctx)
	taken := func(path string) bool { return latest[path] != turn.ThisAgent || committed(path) }
	t.excuse(taken)
	if next.Tests = slices.DeleteFunc(slices.Clone(next.Tests), taken); len(next.Tests) == 0 {
		next.Red = nil
	}
	if next.Paths = tree.PathsOf(tree.Diff(t.work.Base, t.work.Candidate)); len(next.Paths) == 0 {
		return next, nil
	}
	next.Base = home.IDOf(t.work.Base)
	return next, t.home.Blobs.SaveBeside(t.work.Base, t.work.Candidate)
}

// unprovenCommits lists the commits that the conversation has made and that this checkout lacks.
// While it has unproven work they all count, since a switch of branches can take that away and bring it back.
func (k *hook) unprovenCommits(ctx context.Context, carried journal.Carried) (commits []string, err error) {
	for _, part := range k.current {
		history, err := part.History(ctx)
		if err != nil {
			return nil, err
		}
		commits = slices.Concat(commits, part.Carried.Commits, history.Committed)
	}
	if len(carried.Paths) > 0 {
		return commits, nil
	}
	return git.NotIn(ctx, k.project, "HEAD", commits), nil
}

// redNames lists the tests and checks that a verdict holds against the work.
func redNames(v proof.Verdict) (names []string) {
	for _, g := range v.Gaps {
		if g.Check != "" && g.Code != proof.OldFailureWaits {
			names = append(names, g.Subject)
		}
	}
	return names
}

// committedByPerson returns a test of whether the person has committed a file, as it now is,
// since the turn began. One that the agent committed is not theirs for being merged or rebased.
func (t *openTurn) committedByPerson(ctx context.Context) func(path string) bool {
	head, _ := git.Resolve(ctx, t.Turn.Project, "HEAD") // With no commit, nothing is committed.
	var files *tree.Tree
	var agents []string
	if head != "" && head != t.Turn.Mark.Commit() && !slices.Contains(t.history.Committed, head) {
		files, agents = t.commits.tree(ctx, head), git.ChangedBy(ctx, t.Turn.Project, slices.Concat(t.Turn.Carried.Commits, t.history.Committed))
	}
	return func(path string) bool {
		return files != nil && !slices.Contains(agents, path) && contentOf(files, path) == contentOf(t.work.Candidate, path)
	}
}
