package gate

import (
	"context"
	"maps"
	"slices"
	"time"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// attribute moves the base over the changes that are not this agent's. A change
// is the agent's unless something shows otherwise.
func (t *openTurn) attribute(ctx context.Context) error {
	if t.unchanged() {
		return nil
	}
	if err := t.followHead(ctx); err != nil {
		return err
	}
	if err := t.excuseOthers(ctx); err != nil {
		return err
	}
	// A host writes its own settings, as when the person allows a command.
	t.excuse(func(path string) bool {
		return !t.wrote(path) && slices.ContainsFunc(agents.Hosts(), func(h *agent.Descriptor) bool { return h.Hooks.File == path })
	})
	if t.history.Read && !t.history.Acted && !t.Turn.Late && t.history.Stops.Blocks() == 0 {
		t.disclose("changed while the agent only read", t.excuse(func(string) bool { return true }))
	}
	if len(t.history.Wrote) == 0 {
		t.disclose(whileIdle, t.excuse(t.changedWhileIdle))
	}
	if was, waits := formerSettings(t.unapproved, t.work.Base); waits && was == contentOf(t.work.Candidate, proof.PolicyFile) {
		// The agent has put the owner's settings back.
		t.excuse(isPolicy)
	}
	return nil
}

func (t *openTurn) wrote(path string) bool { return t.history.Wrote[path] != 0 }

const whileIdle = "changed while none of the agent's tools was running"

// changedWhileIdle recognises the person's edit in mid-turn. A write just beside
// a call may be that call's, and a recent one may not be the last. An agent that
// claims criteria has done some work, even if we saw none.
func (t *openTurn) changedWhileIdle(path string) bool {
	const margin = time.Second
	if len(t.history.Wrote) == 0 && len(t.history.Claims.Criteria) > 0 {
		return false
	}
	at, err := tree.ChangedAt(t.Turn.Project, path)
	return err == nil && !t.Turn.Late && !t.wrote(path) && time.Since(at) > margin && t.history.Idle(at, margin)
}

// excuseIdle leaves to the person what they changed beside the agent's own work.
// What sets the standard for that work is judged with it all the same, since a
// process that the agent hid could have changed it too.
func (t *openTurn) excuseIdle(changes []proof.ChangedFile) (excused bool) {
	theirs := map[string]bool{}
	var standard []string
	for _, f := range changes {
		switch {
		case !t.changedWhileIdle(f.Path):
		case f.Protected || isPolicy(f.Path) || f.Role.CheckFile() && !onlyAddsTests(f):
			standard = append(standard, f.Path)
		default:
			theirs[f.Path] = true
		}
	}
	if len(standard) > 0 {
		t.excused = append(t.excused, whileIdle+", but judged with its work, for which they set the standard: "+view.Few(standard))
	}
	t.disclose(whileIdle, t.excuse(func(path string) bool { return theirs[path] }))
	return len(theirs) > 0
}

// excuse takes the changes to the picked paths into the base, and lists them.
func (t *openTurn) excuse(pick func(path string) bool) []string {
	return t.rebase(slices.DeleteFunc(tree.Diff(t.work.Base, t.work.Candidate), func(c tree.Change) bool { return !pick(c.Path) }))
}

func (t *openTurn) rebase(changes []tree.Change) (paths []string) {
	var put []tree.Entry
	var remove []string
	for _, c := range changes {
		if paths = append(paths, c.Path); c.New == nil {
			remove = append(remove, c.Path)
		} else {
			put = append(put, *c.New)
		}
	}
	if len(paths) > 0 {
		t.work.Base = t.work.Base.With(put, remove)
	}
	return paths
}

func (t *openTurn) disclose(how string, paths []string) {
	if len(paths) > 0 {
		t.excused = append(t.excused, how+", and so not this turn's work: "+view.Few(paths))
	}
}

// excuseOthers leaves to other conversations what their tools wrote meanwhile.
func (t *openTurn) excuseOthers(ctx context.Context) error {
	others, err := journal.WorktreeTurns(ctx, t.home.Events, t.Turn.Project, t.Turn.Opened())
	if err != nil {
		return err
	}
	theirs := map[string]bool{}
	for _, other := range others {
		if other.Session == t.Turn.Session {
			continue
		}
		history, err := other.History(ctx)
		if err != nil {
			return err
		}
		for path, at := range history.Wrote {
			theirs[path] = theirs[path] || at > t.Turn.Opened()
		}
	}
	was := t.governing()
	paths := t.excuse(func(path string) bool { return theirs[path] && !t.wrote(path) })
	if slices.Contains(paths, proof.PolicyFile) {
		// One agent may not set another's standard.
		t.unapproved = append(t.unapproved, journal.Unapproved{Path: proof.PolicyFile, Content: contentOf(t.work.Base, proof.PolicyFile), Was: was})
	}
	t.disclose("written by another conversation", paths)
	return nil
}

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
	for _, path := range git.ChangedBy(ctx, t.Turn.Project, offHead) {
		own[path] = true
	}
	history := &commits{home: t.home, project: t.Turn.Project}
	brought := map[string]tree.Change{}
	for _, m := range joinArrivals(moves) {
		for _, c := range history.changes(ctx, m.From, m.To) {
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
		for path := range history.Wrote {
			paths[path] = true
		}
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

// changes lists what differs between two commits, of which "" is the empty one.
// One that cannot be read shows no change, and so excuses none.
func (c *commits) changes(ctx context.Context, from, to string) []tree.Change {
	if c.trees == nil {
		c.trees = map[string]*tree.Tree{"": {}}
	}
	for _, commit := range []string{from, to} {
		if c.trees[commit] != nil {
			continue
		}
		read, err := c.home.Blobs.FromGit(ctx, c.project, commit, tree.Options{})
		if err != nil {
			return nil
		}
		c.trees[commit] = read.Base
	}
	return tree.Diff(c.trees[from], c.trees[to])
}
