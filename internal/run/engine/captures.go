package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/review"
	"loopproof/internal/storage/tree"
	"loopproof/internal/verify/phase"
)

// capture takes the pictures of a candidate, once for each tree.
func (e *engine) capture(ctx context.Context, step loop.Step) error {
	plan := e.run.Plan.Captures
	if err := e.haltIfMeasureChanged(ctx, "captures", step.Tree, plan.Command); err != nil {
		return err
	}
	for _, earlier := range e.run.Attempts {
		if c := earlier.Captured; c != nil && c.Tree == step.Tree && c.Fault == "" {
			again := *c
			again.Iteration = step.Iteration
			return e.record(ctx, again)
		}
	}
	t, root, err := e.checkout(ctx, step.Tree)
	if err != nil {
		return err
	}
	r := phase.Request{Iteration: step.Iteration, Phase: "captures", Candidate: step.Tree}
	for _, id := range plan.Views {
		r.Views = append(r.Views, phase.Picture{ID: id})
	}
	a, err := e.ask(ctx, root, plan.Command, r)
	if err != nil {
		return err
	}
	if slices.Contains(notRunnable, a.Exit) {
		return e.haltIn(ctx, "captures", cannotRun("captures", a.Fault))
	}
	c := loop.Captured{Iteration: step.Iteration, Tree: step.Tree, Tail: a.Stderr}
	if c.Reply, err = e.keepReply(a.Stdout); err != nil {
		return err
	}
	changes, err := e.changesIn(ctx, root, t)
	if err != nil {
		return err
	}
	output := review.CaptureOutput{Candidate: step.Tree, Reply: a.Stdout, Out: a.Out, Files: a.Files, Read: e.home.Get}
	c.Setup, c.Views, err = output.Pictures(plan.Views, e.run.FirstCaptures())
	// A renderer's caches and logs are thrown away with the copy.
	switch i := slices.IndexFunc(changes, func(c tree.Change) bool { return c.Old != nil }); {
	case a.Fault != nil:
		c.Fault = "the command gave no answer: " + a.Fault.Error()
	case i >= 0:
		c.Fault = fmt.Sprintf("the command changed %s, so they are not of the candidate", changes[i].Path)
	case err != nil:
		c.Fault = err.Error()
	}
	c.Files = slices.DeleteFunc(a.Files, func(f proof.File) bool {
		return slices.ContainsFunc(c.Views, func(v loop.View) bool { return v.File == f })
	})
	return e.record(ctx, c)
}

// changesIn finds what a command did to a copy, trusting no timestamp.
func (e *engine) changesIn(ctx context.Context, root string, t *tree.Tree) ([]tree.Change, error) {
	after, err := e.home.Blobs.Rehash(ctx, root, e.rules)
	if err != nil {
		return nil, err
	}
	return tree.Diff(t, after), nil
}

// pictures offers a command the views of some captures, or none.
func pictures(c *loop.Captured) (views []phase.Picture) {
	for _, v := range cmp.Or(c, &loop.Captured{}).Views {
		views = append(views, phase.Picture{ID: v.ID, SHA256: v.File.SHA256, Pose: v.Pose})
	}
	return views
}
