package gate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
)

// readLog folds the worktree's log, from the turn's prompt to the present files.
func (t *openTurn) readLog(ctx context.Context) error {
	turns, err := journal.WorktreeTurns(ctx, t.home.Events, t.Turn.Project, t.Turn.Opened())
	if err != nil {
		return err
	}
	now := journal.Logged{Boundary: turn.Boundary{Kind: turn.Stopped, Conversation: t.Turn.Session}, Tree: home.IDOf(t.work.Candidate)}
	logged := slices.Clone(t.history.Log)
	for _, other := range turns {
		if other.ID == t.Turn.ID {
			continue
		}
		history, err := other.History(ctx)
		if err != nil {
			return err
		}
		logged = append(logged, history.Log...)
	}
	slices.SortStableFunc(logged, func(a, b journal.Logged) int { return cmp.Compare(a.Tick, b.Tick) })

	t.scans = map[int]*tree.Tree{}
	lost := t.Turn.Late || t.home.MissedSince(t.Turn.At)
	log, seen, opened, stopped := []turn.Boundary{}, t.work.Base, 0, 0
	for i, entry := range append(logged, now) {
		switch {
		case i == len(logged):
		case entry.Tick <= t.Turn.Opened():
			opened, entry.Looked = i, entry.Tree != ""
			log = append(log, entry.Boundary)
			continue
		case entry.Kind == turn.Stopped && entry.Conversation == t.Turn.Session:
			stopped = i
		}
		if entry.Looked = entry.Tree != ""; entry.Looked && entry.Tree != home.IDOf(seen) {
			if next, err := t.home.TreeBeside(entry.Tree, seen); err != nil {
				lost, entry.Looked = true, false
			} else {
				entry.Changed, seen = tree.PathsOf(tree.Diff(seen, next)), next
			}
		}
		if entry.Kind == turn.CallEnded && len(entry.Changed) > 0 {
			t.rewrites = append(t.rewrites, rewrite{entry.Changed, seen})
		}
		log, t.scans[i] = append(log, entry.Boundary), seen
	}
	t.writes = t.failClosed(turn.Attribute(log, t.Turn.Session).After(opened), lost)
	t.sinceStop = t.writes.After(stopped)
	return nil
}

// failClosed takes changes for the agent's where the log cannot be trusted: an event
// was lost, or the agent claims work that it was not seen to do.
func (t *openTurn) failClosed(writes turn.Writes, lost bool) turn.Writes {
	unseen := len(t.history.Claims.Criteria) > 0 && !writes.Include(turn.ThisAgent) && len(t.Turn.Carried.Paths) == 0
	switch {
	case lost || unseen:
		return writes.Reassigned(turn.ThisAgent, turn.Person, turn.Unknown)
	case !t.history.Called && !t.Turn.Watched:
		// The host may not be telling us of calls at all.
		return writes.Reassigned(turn.Unknown, turn.Person)
	}
	return writes
}

// attribute moves the base over the changes that are known not to be this agent's.
// Those to the files in keep are judged whoever made them.
func (t *openTurn) attribute(ctx context.Context, keep turn.Writes) error {
	t.authors = t.writes.Authors()
	for _, w := range keep {
		t.authors[w.Path] = turn.ThisAgent
	}
	t.findUnseenEdits()
	if t.unchanged() {
		return nil
	}
	var persons []string
	for _, w := range t.writes.Handovers() {
		theirs := match.Filter(tree.Diff(t.work.Base, t.scans[w.At]), func(c tree.Change) bool { return c.Path == w.Path })
		persons = append(persons, t.rebase(theirs)...)
	}
	if err := t.followHead(ctx); err != nil {
		return err
	}
	was := t.governing()
	theirs := t.excuse(t.by(turn.OtherAgent))
	if slices.Contains(theirs, proof.PolicyFile) {
		// One agent may not set another's standard.
		t.unapproved = append(t.unapproved, journal.Unapproved{Path: proof.PolicyFile, Content: contentOf(t.work.Base, proof.PolicyFile), Was: was})
	}
	t.disclose("written by another conversation", theirs)
	// A host writes its own settings, as when the person allows a command.
	t.excuse(func(path string) bool {
		return t.authors[path] != turn.ThisAgent && slices.ContainsFunc(agents.Hosts(), func(h *agent.Descriptor) bool { return h.Hooks.File == path })
	})
	t.disclose("changed while none of the agent's tools was running", append(persons, t.excuse(t.by(turn.Person))...))
	if was, waits := formerSettings(t.unapproved, t.work.Base); waits && was == contentOf(t.work.Candidate, proof.PolicyFile) {
		// The agent has put the owner's settings back.
		t.excuse(isPolicy)
	}
	if unknown := t.changedBy(turn.Unknown); len(unknown) > 0 {
		t.remarks = append(t.remarks, "judged, though nothing shows whether you or the agent changed them: "+view.Few(unknown))
	}
	return nil
}

// findUnseenEdits lists the files that edit tools wrote, and that no tree counts.
func (t *openTurn) findUnseenEdits() {
	for path, named := range t.history.Edited {
		_, counted := t.work.Candidate.Lookup(path)
		if _, err := os.Lstat(filepath.Join(t.Turn.Project, filepath.FromSlash(path))); named && !counted && err == nil {
			t.unseen = append(t.unseen, path)
		}
	}
	slices.Sort(t.unseen)
	if len(t.unseen) > 0 {
		t.remarks = append(t.remarks, "not judged, since they are ignored or in another repository: "+view.Few(t.unseen))
	}
}

func (t *openTurn) by(author turn.Author) func(path string) bool {
	return func(path string) bool { return t.authors[path] == author }
}

// changedBy lists one author's files among those that differ from the base.
func (t *openTurn) changedBy(author turn.Author) []string {
	return match.Filter(tree.PathsOf(tree.Diff(t.work.Base, t.work.Candidate)), t.by(author))
}

// excuse takes the changes to the picked paths into the base, and lists them.
func (t *openTurn) excuse(pick func(path string) bool) []string {
	return t.rebase(match.Filter(tree.Diff(t.work.Base, t.work.Candidate), func(c tree.Change) bool { return pick(c.Path) }))
}

func (t *openTurn) rebase(changes []tree.Change) []string {
	t.work.Base = t.work.Base.Changed(changes)
	return tree.PathsOf(changes)
}

func (t *openTurn) disclose(how string, paths []string) {
	if len(paths) > 0 {
		t.remarks = append(t.remarks, how+", and so not this turn's work: "+view.Few(paths))
	}
}
