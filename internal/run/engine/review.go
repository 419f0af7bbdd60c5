package engine

import (
	"context"
	"path/filepath"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/review"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// A subject is what a critic is asked about: a candidate, or a sample.
type subject struct {
	iteration int
	tree      proof.TreeID
	captured  *loop.Captured
	// key names its review across runs.
	key string
}

// criticise scores a candidate by its review.
func (e *engine) criticise(ctx context.Context, step loop.Step) error {
	plan, captured := e.run.Plan, e.run.Last().Captured
	scored := loop.Scored{
		Iteration: step.Iteration, Tree: step.Tree, Basis: review.Basis(plan, captured), Incomparable: review.Drift(e.run.FirstCaptures(), captured),
	}
	r, err := e.reviewOf(ctx, subject{step.Iteration, step.Tree, captured, review.Key(plan, string(step.Tree), captured)})
	if err != nil {
		return err
	}
	total, vetoes := review.Total(*r, plan.Critic.Categories)
	scored.Value, scored.Vetoes, scored.Review = &total, vetoes, r
	return e.record(ctx, scored)
}

// calibrate has the critic score the next sample, not knowing it for one.
func (e *engine) calibrate(ctx context.Context) error {
	if err := e.affordAttempt(ctx); err != nil {
		return err
	}
	plan := e.run.Plan
	sample := plan.Critic.Samples[len(e.run.Calibrations)]
	captured := &loop.Captured{Views: []loop.View{{ID: sample.View, File: sample.File}}}
	r, err := e.reviewOf(ctx, subject{0, plan.Base, captured, review.Key(plan, sample.File.SHA256, captured)})
	if err != nil {
		return err
	}
	total, _ := review.Total(*r, plan.Critic.Categories)
	return e.record(ctx, loop.Calibrated{Sample: sample, Value: total, Review: *r})
}

// reviewOf pays for a review only if there has never been one.
func (e *engine) reviewOf(ctx context.Context, s subject) (*loop.Review, error) {
	critic := e.run.Plan.Critic
	if err := e.stillMeasures(ctx, "critic", s.tree, critic.Command, critic.Verifier); err != nil {
		return nil, err
	}
	e.watch.Doing("the critic is reviewing")
	// Another run may be having this very thing reviewed.
	lock, err := home.Lock(ctx, filepath.Join(e.home.CacheDir(), "reviews", s.key[:2]), 24*time.Hour)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	reviews := journal.Reviews{Events: e.home.Events}
	if r, err := reviews.Find(ctx, s.key); r != nil || err != nil {
		return r, err
	}
	r, err := e.callCritic(ctx, s)
	if err != nil {
		return nil, err
	}
	return &r, reviews.Keep(ctx, s.key, r)
}
