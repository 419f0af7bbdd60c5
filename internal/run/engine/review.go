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

// A reviewSubject is what a critic is asked about: a candidate, or a sample.
type reviewSubject struct {
	iteration int
	tree      proof.TreeID
	captured  *loop.Captured
	// key names its review across runs.
	key string
}

// scoreByCritic scores a candidate by its review.
func (e *engine) scoreByCritic(ctx context.Context, step loop.Step, captured *loop.Captured) (loop.Scored, error) {
	plan := e.run.Plan
	r, err := e.reviewOf(ctx, reviewSubject{step.Iteration, step.Tree, captured, review.Key(plan, string(step.Tree), captured)})
	if err != nil {
		return loop.Scored{}, err
	}
	total, vetoes := review.Total(*r, plan.Critic.Categories)
	return loop.Scored{Value: &total, Vetoes: vetoes, Review: r}, nil
}

// calibrate has the critic score the next sample. It is not told that this is a sample.
func (e *engine) calibrate(ctx context.Context) error {
	if err := e.haltIfUnreviewable(ctx); err != nil {
		return err
	}
	plan := e.run.Plan
	sample := plan.Critic.Samples[len(e.run.Calibrations)]
	captured := &loop.Captured{Views: []loop.View{{ID: sample.View, File: sample.File}}}
	r, err := e.reviewOf(ctx, reviewSubject{0, plan.Base, captured, review.Key(plan, sample.File.SHA256, captured)})
	if err != nil {
		return err
	}
	total, _ := review.Total(*r, plan.Critic.Categories)
	return e.record(ctx, loop.Calibrated{Sample: sample, Value: total, Review: *r})
}

// reviewOf returns the stored review of a subject, from any run. It calls the
// critic only if there is none.
func (e *engine) reviewOf(ctx context.Context, s reviewSubject) (*loop.Review, error) {
	critic := e.run.Plan.Critic
	if err := e.haltIfMeasureChanged(ctx, "critic", s.tree, critic.Command, critic.Verifier); err != nil {
		return nil, err
	}
	e.doing("the critic is reviewing")
	// Another run may be having the same subject reviewed right now.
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
