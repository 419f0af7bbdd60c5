package gate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

type approvals []journal.Approval

// cover reports whether the owner has approved this content at this path.
func (all approvals) cover(path, content string) bool {
	return slices.ContainsFunc(all, func(a journal.Approval) bool {
		approved, listed := a.Files[path]
		return listed && approved == content
	})
}

// contentOf is the SHA-256 of a file in a tree, or "" if there is none.
func contentOf(t *tree.Tree, path string) string {
	if entry, exists := t.Lookup(path); exists {
		return entry.Sum.String()
	}
	return ""
}

// pending finds what a plain accept approves. That is the old failures and the
// like that were last shown, and the changes in check files and the policy as they
// are now: those that turns have left for the owner, else those since the commit. While
// an agent is at work, it is only what the owner has been told of.
func pending(ctx context.Context, h *home.Home, o Options) (q journal.Question, err error) {
	shown, err := unanswered(ctx, journal.Checkout{Events: h.Events, Project: o.Project})
	if err != nil || len(shown.Consents) > 0 && len(shown.Files) == 0 {
		return shown, err
	}
	working := false
	if o.Base == "" {
		q, working, err = leftByTurns(ctx, h, o)
	}
	if err == nil && q.Empty() && !working {
		var c *Change
		if c, err = OpenChange(ctx, h, o); err == nil {
			q, err = c.awaiting(ctx)
		}
	}
	if q.Empty() {
		return shown, err // It was asked about commits, under --base.
	}
	if len(shown.Consents) > 0 {
		q.Consents = shown.Consents
	}
	return q, err
}

// unanswered is the latest question, without what has been approved since.
func unanswered(ctx context.Context, checkout journal.Checkout) (journal.Question, error) {
	q, errAsked := checkout.LatestQuestion(ctx)
	given, errGiven := checkout.Approvals(ctx)
	return approvals(given).unanswered(q), errors.Join(errAsked, errGiven)
}

// unanswered takes out of a question what has been approved.
func (all approvals) unanswered(q journal.Question) journal.Question {
	standing := journal.Consents(all)
	q.Consents = slices.DeleteFunc(q.Consents, func(c proof.Consent) bool { return slices.Contains(standing, c) })
	maps.DeleteFunc(q.Files, all.cover)
	return q
}

// leftByTurns also reports whether the latest turn is still under way, with changes that nobody has been shown.
func leftByTurns(ctx context.Context, h *home.Home, o Options) (q journal.Question, working bool, err error) {
	c, err := Open(ctx, h, o)
	if err != nil || c.Turn == nil {
		return q, false, err
	}
	history, err := c.Turn.History(ctx)
	if q.Files, working = map[string]string{}, !history.Ended; err == nil && !working {
		q, err = c.awaiting(ctx)
	}
	if err != nil {
		return q, working, err
	}
	waiting, err := c.checkout.Waiting(ctx)
	for _, f := range c.approvals.outstanding(waiting.Files, c.work.Candidate) {
		q.Files[f.Path] = f.Content
	}
	return q, working, err
}

// awaiting is every changed check file, whether or not a gap blames it yet, and
// the consents that the recorded evidence calls for.
func (c *Change) awaiting(ctx context.Context) (journal.Question, error) {
	v, err := c.examiner.JudgeRecorded(ctx, c.work)
	return c.questionAbout(v.Awaiting(), v.Consents()), err
}

// outstanding leaves out what has since been approved, or changed again.
func (all approvals) outstanding(files []journal.Unapproved, now *tree.Tree) []journal.Unapproved {
	return slices.DeleteFunc(slices.Clone(files), func(f journal.Unapproved) bool {
		return contentOf(now, f.Path) != f.Content || all.cover(f.Path, f.Content)
	})
}

// leaveForOwner adds this turn's unapproved changes to those that still wait,
// and returns the earlier ones. A changed policy is among them even if no
// verdict says so, since it must not govern the next turn.
func (t *openTurn) leaveForOwner(ctx context.Context, v *proof.Verdict) (earlier []journal.Unapproved, err error) {
	waiting, err := t.checkout.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	if t.governing() != contentOf(t.work.Candidate, proof.PolicyFile) {
		paths = append(paths, proof.PolicyFile)
	}
	files := t.approvals.outstanding(waiting.Files, t.work.Candidate)
	earlier = slices.DeleteFunc(slices.Clone(files), func(f journal.Unapproved) bool {
		return contentOf(t.work.Base, f.Path) != f.Content
	})
	if v != nil {
		// The latest verdict on this turn's own changes replaces those before it.
		files, paths = slices.Clone(earlier), slices.Concat(paths, approvable(*v), unexamined(*v))
	}
	for _, path := range paths {
		f := journal.Unapproved{Path: path, Content: contentOf(t.work.Candidate, path), Was: contentOf(t.work.Base, path)}
		if path == proof.PolicyFile {
			f.Was = t.governing()
		}
		// The base's own version of the file waits only if an earlier turn left it so.
		if f.Content != contentOf(t.work.Base, path) && !slices.ContainsFunc(files, func(g journal.Unapproved) bool { return g.Path == path }) {
			files = append(files, f)
		}
	}
	return earlier, setWaiting(ctx, t.checkout, waiting, files)
}

// approvable lists the files whose approval would clear some of a verdict's gaps.
func approvable(v proof.Verdict) (paths []string) {
	for _, g := range v.Gaps {
		if !g.Code.ChangesChecks() {
			continue
		}
		if len(g.Files) == 0 {
			return v.Awaiting()
		}
		paths = append(paths, g.Files...)
	}
	return paths
}

// unexamined lists the check files that may have been weakened, where the checks
// that would show it never ran. In the next turn's base they pass for originals.
func unexamined(v proof.Verdict) (paths []string) {
	for _, f := range v.Changes {
		if len(v.Needs) > 0 && f.Suspect() && !onlyAddsTests(f) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func onlyAddsTests(f proof.ChangedFile) bool {
	return f.Edit == proof.Added && f.Role != proof.RoleConfig
}

// soFar is the verdict from the evidence that there is, or nil if none can be had.
func (t *openTurn) soFar(ctx context.Context) *proof.Verdict {
	if t.unchanged() || t.frame(ctx, Options{}) != nil {
		return nil
	}
	v, err := t.examiner.JudgeRecorded(ctx, t.work)
	if err != nil {
		return nil
	}
	return &v
}

func setWaiting(ctx context.Context, checkout journal.Checkout, was journal.Waiting, files []journal.Unapproved) error {
	now := journal.Waiting{Files: files}
	if len(files) > 0 {
		now.Head, _ = git.Resolve(ctx, checkout.Project, "HEAD") // With no commit, there is none to note.
	}
	if now.Head == was.Head && slices.Equal(now.Files, was.Files) {
		return nil
	}
	return checkout.SetWaiting(ctx, now)
}

// stillWaiting says what waits for the owner as a turn begins. What they have
// committed since an agent last worked here, they have taken as their own.
func stillWaiting(ctx context.Context, h *home.Home, project string, now *tree.Tree) ([]journal.Unapproved, error) {
	checkout := journal.Checkout{Events: h.Events, Project: project}
	waiting, err := checkout.Waiting(ctx)
	if err != nil || len(waiting.Files) == 0 {
		return nil, err
	}
	all, err := checkout.Approvals(ctx)
	if err != nil {
		return nil, err
	}
	files := approvals(all).outstanding(waiting.Files, now)
	if head, _ := git.Resolve(ctx, project, "HEAD"); head != "" && head != waiting.Head && len(files) > 0 {
		committed := (&commits{home: h, project: project}).changes(ctx, waiting.Head, head)
		files = slices.DeleteFunc(files, func(f journal.Unapproved) bool {
			return slices.ContainsFunc(committed, func(c tree.Change) bool {
				return c.Path == f.Path && (c.New == nil && f.Content == "" || c.New != nil && c.New.Sum.String() == f.Content)
			})
		})
	}
	return files, setWaiting(ctx, checkout, waiting, files)
}
