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

func (e *engine) judgeBase(ctx context.Context) (err error) {
	plan := e.run.Plan
	v := proof.Unjudged(plan.Base, plan.Policy.Checks, "the workflow does not check what is there at the start")
	switch {
	case plan.Workflow == nil:
		v, err = e.examine(ctx, e.base, (*check.Examiner).Prove)
	case plan.Workflow.Baseline:
		v, err = e.checkWorkflow(ctx, 0, e.base)
	}
	if err != nil {
		return err
	}
	return e.record(ctx, loop.Baselined{Verdict: v})
}

func (e *engine) judge(ctx context.Context) error {
	n, id := e.run.Last().N, e.run.Last().Tree
	candidate, err := e.home.Tree(id)
	if err != nil {
		return err
	}
	if e.run.Plan.Workflow != nil {
		v, err := e.checkWorkflow(ctx, n, candidate)
		if err != nil {
			return err
		}
		return e.record(ctx, loop.Judged{Iteration: n, Verdict: v, Reverted: id})
	}
	v, err := e.examine(ctx, candidate, (*check.Examiner).Prove)
	if err != nil {
		return err
	}
	mended, err := e.examiner.RestoreCheckFiles(e.base, v)
	if err != nil {
		return err
	}
	return e.record(ctx, loop.Judged{Iteration: n, Verdict: v, Reverted: mended})
}

type examination func(*check.Examiner, context.Context, check.Work) (proof.Verdict, error)

// examine puts a stored tree before the judge. Each attempt runs the checks
// for itself, even on a tree that was seen before: a second answer that
// differs is how flakiness shows.
func (e *engine) examine(ctx context.Context, candidate *tree.Tree, how examination) (proof.Verdict, error) {
	e.examining.Lock()
	defer e.examining.Unlock()

	e.mu.Lock()
	w := check.Work{
		Asked: e.run.Plan.Task != "", Base: e.base, Candidate: candidate,
		Claims: e.run.Claims, Evidence: slices.Clone(e.run.Evidence),
	}
	iteration, current := len(e.run.Attempts), map[string]bool{}
	for _, entry := range e.run.Entries {
		if checked, ok := entry.Event.(loop.Checked); ok && checked.Iteration == iteration {
			current[checked.Evidence.ID] = true
		}
	}
	e.mu.Unlock()

	w.Again = func(latest proof.Evidence) bool { return !current[latest.ID] }
	e.examiner.Request.Iteration = iteration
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

// A evidenceLog keeps a run's evidence in its own record.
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
