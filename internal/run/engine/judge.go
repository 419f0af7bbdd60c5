package engine

import (
	"context"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/keys"
	"loopproof/internal/verify/check"
)

func (e *engine) judgeBase(ctx context.Context) error {
	judged, err := e.driver.Judge(ctx, Host{e}, 0, e.base)
	if err != nil {
		return err
	}
	if err := e.record(ctx, loop.Baselined{Verdict: judged.Verdict}); err != nil {
		return err
	}
	return e.settleOldFailures(ctx, judged.Verdict)
}

func (e *engine) judge(ctx context.Context) error {
	last := e.run.Last()
	candidate, err := e.home.Tree(last.Tree)
	if err != nil {
		return err
	}
	judged, err := e.driver.Judge(ctx, Host{e}, last.N, candidate)
	if err != nil {
		return err
	}
	return e.record(ctx, judged)
}

func (builtIn) Judge(ctx context.Context, h Host, iteration int, t *tree.Tree) (judged loop.Judged, err error) {
	judged.Iteration = iteration
	if judged.Verdict, err = h.examine(ctx, t, (*check.Examiner).Prove); err != nil || iteration == 0 {
		return judged, err
	}
	if judged.Reverted, err = h.examiner.RestoreCheckFiles(h.base, judged.Verdict); err != nil {
		return judged, err
	}
	judged.Reverted, err = h.examiner.RestoreChallenged(h.run.Challenges(), judged.Verdict, judged.Reverted)
	return judged, err
}

type examination func(*check.Examiner, context.Context, check.Work) (proof.Verdict, error)

// examine has a stored tree judged. Each attempt runs the checks
// for itself, even on a tree that was seen before: a second answer that
// differs is how flakiness shows.
func (e *engine) examine(ctx context.Context, candidate *tree.Tree, how examination) (proof.Verdict, error) {
	e.examining.Lock()
	defer e.examining.Unlock()

	e.mu.Lock()
	w := check.Work{
		Asked: e.run.Plan.Task != "", Request: e.run.Plan.Task, MendOld: e.run.OldFailures.Mend, Base: e.base, Candidate: candidate,
		SentBack: e.run.SentBack(), Claims: e.run.Claims, Evidence: slices.Clone(e.run.Evidence),
	}
	w.Approved = func(path, content string) bool {
		approved, listed := e.run.Plan.Earlier.Approved[path]
		return listed && approved == content
	}
	e.examiner.Policy.Consents = slices.Concat(e.run.Plan.Policy.Consents, e.run.OldFailures.Tolerated)
	iteration, current := len(e.run.Attempts), map[string]bool{}
	for _, entry := range e.run.Entries {
		if checked, ok := entry.Event.(loop.Checked); ok && checked.Iteration == iteration {
			current[checked.Evidence.ID] = true
		}
	}
	if iteration > 0 {
		w.Challenges = e.run.Challenges()
		for _, dir := range e.strayWorktrees() {
			w.Notes = append(w.Notes, "the builder made a git worktree, "+dir+". Work there is not seen, and is no part of the change")
		}
	}
	e.mu.Unlock()

	w.Again = func(latest proof.Evidence) bool { return !current[latest.ID] }
	e.examiner.Request.Iteration = iteration
	// A resumed run may not have made its workspace again yet.
	if iteration > 0 && e.hasWorkspace() {
		site := check.Worksite{Root: e.run.Plan.Workspace, Since: e.run.Began, Temporary: !e.run.Plan.InPlace()}
		if err := e.examiner.FindIgnoredSource(ctx, &w, site); err != nil {
			return proof.Verdict{}, err
		}
	}
	return how(e.examiner, ctx, w)
}

// seal signs the verdict on the last attempt.
func (e *engine) seal(ctx context.Context) error {
	key, err := keys.Ring{Home: e.home.Dir}.Signing()
	if err != nil {
		return err
	}
	sealed, err := e.run.Seal(key)
	if err != nil {
		return err
	}
	return e.record(ctx, sealed)
}

// An evidenceLog keeps a run's evidence in its own record.
type evidenceLog struct{ *engine }

func (l evidenceLog) Find(_ context.Context, key proof.Key) ([]proof.Evidence, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.run.Evidence), func(e proof.Evidence) bool { return e.Key != key }), nil
}

func (l evidenceLog) Record(ctx context.Context, e proof.Evidence) (proof.Evidence, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.ID = proof.EvidenceID(len(l.run.Evidence) + 1)
	return e, l.recordLocked(ctx, loop.Checked{Iteration: len(l.run.Attempts), Evidence: e})
}
