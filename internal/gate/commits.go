package gate

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"

	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// followHead takes into the base what pulls and switches brought in. A file
// that the agent has committed stays its own, wherever that commit travels.
func (t *openTurn) followHead(ctx context.Context) error {
	moves := git.MovesSince(ctx, t.Turn.Project, t.Turn.Mark)
	if !slices.ContainsFunc(moves, func(m git.Move) bool { return !m.Authored && m.From != m.To }) {
		return nil
	}
	own, err := t.writtenElsewhere(ctx)
	if err != nil {
		return err
	}
	offHead := slices.DeleteFunc(slices.Clone(t.history.Committed), func(commit string) bool {
		return slices.ContainsFunc(moves, func(m git.Move) bool { return m.Authored && m.To == commit })
	})
	for _, path := range git.ChangedBy(ctx, t.Turn.Project, slices.Concat(offHead, t.earlierCommitsHere(ctx, moves))) {
		own[path] = true
	}
	brought := map[string]tree.Change{}
	for _, m := range joinArrivals(moves) {
		for _, c := range t.commits.changes(ctx, m.From, m.To) {
			if m.Authored {
				own[c.Path] = true
			} else if !own[c.Path] {
				brought[c.Path] = c
			}
		}
	}
	// HEAD can move and leave the files alone, as in a soft reset.
	paths := t.rebase(slices.DeleteFunc(slices.Collect(maps.Values(brought)), func(c tree.Change) bool {
		return contentOf(t.work.Base, c.Path) == contentOf(t.work.Candidate, c.Path)
	}))
	slices.Sort(paths)
	t.disclose("brought in by git", paths)
	return ctx.Err()
}

// earlierCommitsHere lists the unproven commits of earlier turns that HEAD now has. One that
// a pull brought has been merged by others, and is theirs.
func (t *openTurn) earlierCommitsHere(ctx context.Context, moves []git.Move) []string {
	within := func(tip string, commits []string) []string {
		away := git.NotIn(ctx, t.Turn.Project, tip, commits)
		return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return slices.Contains(away, commit) })
	}
	here := within("HEAD", t.Turn.Carried.Commits)
	for _, m := range moves {
		if m.Pulled {
			pulled := within(m.To, git.NotIn(ctx, t.Turn.Project, m.From, here))
			here = slices.DeleteFunc(here, func(commit string) bool { return slices.Contains(pulled, commit) })
		}
	}
	return here
}

// writtenElsewhere holds what this turn wrote in other worktrees, which is the
// agent's work still when it is merged here.
func (t *openTurn) writtenElsewhere(ctx context.Context) (map[string]bool, error) {
	paths := map[string]bool{}
	parts, err := journal.CurrentTurns(ctx, t.home.Events, t.Turn.Session)
	if err != nil {
		return nil, err
	}
	for _, part := range parts {
		if part.Lead != t.Turn.ID {
			continue
		}
		history, err := part.History(ctx)
		if err != nil {
			return nil, err
		}
		maps.Copy(paths, history.Wrote)
	}
	return paths, nil
}

// joinArrivals makes one move of those between commits, such as a rebase's steps.
func joinArrivals(moves []git.Move) (joined []git.Move) {
	for _, m := range moves {
		if last := len(joined) - 1; last >= 0 && !m.Authored && !joined[last].Authored && joined[last].To == m.From {
			joined[last].To = m.To
		} else {
			joined = append(joined, m)
		}
	}
	return joined
}

// commits reads a project's commits, each once.
type commits struct {
	home    *home.Home
	project string
	trees   map[string]*tree.Tree
}

// tree is a commit's files, or nil if they cannot be read. "" is the empty commit.
func (c *commits) tree(ctx context.Context, commit string) *tree.Tree {
	if c.trees == nil {
		c.trees = map[string]*tree.Tree{"": {}}
	}
	if c.trees[commit] == nil {
		if read, err := c.home.Blobs.CommitTree(ctx, c.project, commit); err == nil {
			c.trees[commit] = read
		}
	}
	return c.trees[commit]
}

// ruledOut reports whether the changes cannot have led back to a commit, because it is not there or the
// first of them took a file away from its content in it. That is far quicker to tell than its whole tree.
func (c *commits) ruledOut(ctx context.Context, commit string, changes []tree.Change) bool {
	const smallFile = 1 << 20
	repo := git.Find(c.project)
	i := slices.IndexFunc(changes, func(d tree.Change) bool {
		return d.Old != nil && d.Old.Size <= smallFile && (d.New == nil || d.New.Sum != d.Old.Sum)
	})
	if repo == nil || i < 0 {
		return false
	}
	objects, err := repo.List(ctx, commit, repo.Prefix+changes[i].Path)
	if err != nil {
		return true
	}
	old, err := c.home.Blobs.Get(changes[i].Old.Sum)
	if err != nil || len(objects) != 1 {
		return false
	}
	id := git.BlobHasher(objects[0].ID)(int64(len(old)))
	id.Write(old)
	return hex.EncodeToString(id.Sum(nil)) == objects[0].ID
}

// changes lists what differs between two commits. One that cannot be read shows no change,
// and so excuses none.
func (c *commits) changes(ctx context.Context, from, to string) []tree.Change {
	before, after := c.tree(ctx, from), c.tree(ctx, to)
	if before == nil || after == nil {
		return nil
	}
	return tree.Diff(before, after)
}
