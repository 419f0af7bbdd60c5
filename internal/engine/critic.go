package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/budget"
	"loopproof/internal/check"
	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/loop"
	"loopproof/internal/phase"
	"loopproof/internal/proc"
	"loopproof/internal/proof"
	"loopproof/internal/review"
	"loopproof/internal/tree"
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
		Iteration: step.Iteration, Tree: step.Tree, Basis: review.Footing(plan, captured), Incomparable: review.Drift(e.run.FirstCaptures(), captured),
	}
	r, err := e.reviewOf(ctx, subject{step.Iteration, step.Tree, captured, review.Key(plan, string(step.Tree), review.Basis(plan, captured))})
	if err != nil {
		return err
	}
	total, vetoes := review.Total(*r, plan.Critic.Categories)
	scored.Value, scored.Vetoes, scored.Review = &total, vetoes, r
	return e.record(ctx, scored)
}

// calibrate has the critic score the next sample, not knowing it for one.
func (e *engine) calibrate(ctx context.Context) error {
	plan := e.run.Plan
	sample := plan.Critic.Samples[len(e.run.Calibrations)]
	captured := &loop.Captured{Views: []loop.View{{ID: sample.View, File: sample.File}}}
	r, err := e.reviewOf(ctx, subject{0, plan.Base, captured, review.Key(plan, sample.File.SHA256, review.Basis(plan, captured))})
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
	r, err := e.hear(ctx, s)
	if err != nil {
		return nil, err
	}
	return &r, reviews.Keep(ctx, s.key, r)
}

// steering lists the files through which the builder could instruct an agent.
var steering = []string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"}

// exhibit makes the critic's throw-away copy.
func (e *engine) exhibit(ctx context.Context, id proof.TreeID) (t *tree.Tree, root, patch string, err error) {
	if t, err = e.home.Tree(id); err != nil {
		return nil, "", "", err
	}
	var text strings.Builder
	if err := e.home.Blobs.Patch(&text, tree.Diff(e.base, t)); err != nil {
		return nil, "", "", err
	}
	if e.run.Plan.Critic.Agent != "" {
		t = t.With(nil, slices.DeleteFunc(t.Paths(), func(p string) bool {
			return !slices.Contains(steering, path.Base(p)) && !strings.HasPrefix(p, ".gemini/") && !strings.HasPrefix(p, ".codex/")
		}))
	}
	root, err = e.examiner.Checkout(ctx, e.base, t)
	return t, root, text.String(), err
}

// A hearing is how one call of the critic went.
type hearing struct {
	loop.Answered
	said []byte
	// halt is set for a call that failed, and wait for one to be made again.
	halt *loop.Halted
	wait time.Duration
}

// hear makes one call of the critic, and returns its review if that is valid.
func (e *engine) hear(ctx context.Context, s subject) (r loop.Review, err error) {
	critic, id := e.run.Plan.Critic, e.run.CallID(s.iteration, "critic")
	if h := e.run.Exhausted(); h != nil {
		return r, e.bar(ctx, "critic", *h)
	}
	t, root, patch, err := e.exhibit(ctx, s.tree)
	if err != nil {
		return r, err
	}
	request := phase.Request{
		Iteration: s.iteration, Phase: "critic", Candidate: s.tree, CallID: id, MaxMoney: e.run.MoneyLeft(),
		Views: pictures(s.captured), RubricHash: critic.Rubric.SHA256, Patch: patch,
	}
	for _, f := range critic.References {
		request.References = append(request.References, phase.Picture{ID: f.Name, SHA256: f.SHA256})
	}
	stage, err := e.begin(root, request)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	call, err := e.prepareCritic(stage, root, s, patch)
	if err != nil {
		return r, err
	}
	held, err := e.inWorkspace(ctx)
	if err != nil {
		return r, err
	}
	if err := e.reserve(ctx, s.iteration, budget.Call{ID: id, Phase: "critic"}); err != nil {
		return r, err
	}
	if err := e.record(ctx, loop.Called{Iteration: s.iteration, CallID: id}); err != nil {
		return r, err
	}
	h := call(ctx)
	h.Iteration, h.Call.ID, h.Call.Phase = s.iteration, id, "critic"
	if h.halt == nil && ctx.Err() == nil {
		h.halt, err = e.void(context.WithoutCancel(ctx), root, t, held)
	}
	if h.halt == nil && ctx.Err() == nil && err == nil {
		r, h.halt, err = e.weigh(ctx, h, stage, root)
	}
	if err := errors.Join(e.settleCritic(ctx, &h, stage), err); err != nil {
		return r, err
	}
	r.RunID, r.CallID, r.Model, r.Reply = e.run.Plan.RunID, id, h.Call.Usage.Model, h.Reply
	return r, e.afterHearing(ctx, h, r)
}

// settleCritic records the call's cost and its reply, whatever that was.
func (e *engine) settleCritic(ctx context.Context, h *hearing, stage *phase.Stage) error {
	if h.halt != nil {
		h.Fault, _, _ = strings.Cut(h.halt.Message, "\n")
	}
	var errReply, errFiles error
	h.Reply, errReply = e.keepReply(h.said)
	h.Files, errFiles = stage.Keep(e.home.Blobs)
	return errors.Join(e.record(ctx, h.Answered), errReply, errFiles)
}

func (e *engine) afterHearing(ctx context.Context, h hearing, r loop.Review) error {
	switch {
	case h.halt == nil && r.Categories != nil:
		return e.stillPinned(ctx, "critic")
	case ctx.Err() != nil:
		return ctx.Err()
	case h.wait > 0:
		return cmp.Or(e.sleepUntil(ctx, time.Now().Add(h.wait)), errRecorded)
	}
	if h.halt.Cause == "review_invalid" {
		kept := filepath.Join(e.dir, fmt.Sprintf("reply-%d-%s.txt", h.Iteration, path.Base(h.Call.ID)))
		if err := os.WriteFile(kept, h.said, 0o600); err != nil {
			return err
		}
		h.halt.Message += "\nIts call is spent, and its reply is in " + kept + ". Resuming calls it again."
	}
	return e.bar(ctx, "critic", *h.halt)
}

// inWorkspace is what the workspace holds. A resumed run may not have made it
// again yet, and the base then stands in.
func (e *engine) inWorkspace(ctx context.Context) (*tree.Tree, error) {
	if !e.hasWorkspace() {
		return e.base, nil
	}
	t, err := e.home.Blobs.Snapshot(ctx, e.run.Plan.Workspace, e.rules)
	return t, check.Unreadable(err)
}

// void refuses a review during which the critic's copy changed, or the files
// that the workspace held. Others may add to a project that is worked on in place.
func (e *engine) void(ctx context.Context, root string, shown, held *tree.Tree) (*loop.Halted, error) {
	halt := func(format string, args ...any) *loop.Halted {
		return &loop.Halted{Reason: loop.MetricIntegrity, Cause: "review_void", Message: fmt.Sprintf(format, args...) + "\nA critic may write only to $LOOPPROOF_OUT. The stored candidate is unharmed."}
	}
	changes, err := e.changesIn(ctx, root, shown)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		return halt("the critic changed %s in its copy of the candidate, so its review is void", changes[0].Path), nil
	}
	plan := e.run.Plan
	now, err := e.inWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(tree.Diff(held, now), func(c tree.Change) bool { return c.Old == nil && plan.InPlace() })
	if len(changes) == 0 {
		return nil, nil
	}
	// In place, the edit may be a person's, and is not ours to undo.
	if !plan.InPlace() {
		err = e.record(ctx, loop.Strayed{Tree: home.IDOf(now)})
	}
	return halt("%s changed in %s while the critic ran, so its review is void", changes[0].Path, plan.Workspace), err
}

// weigh reads a reply, or says why it is no review.
func (e *engine) weigh(ctx context.Context, h hearing, stage *phase.Stage, root string) (loop.Review, *loop.Halted, error) {
	critic, reply := e.run.Plan.Critic, h.said
	invalid := func(format string, args ...any) (loop.Review, *loop.Halted, error) {
		return loop.Review{}, &loop.Halted{Reason: loop.ObjectiveUnverified, Cause: "review_invalid", Mendable: true, Message: fmt.Sprintf(format, args...)}, nil
	}
	if critic.Agent != "" {
		reply = review.Unwrap(reply)
	}
	r, err := review.Read(reply, critic)
	if err != nil {
		return invalid("the critic's reply is not a review: %v", err)
	}
	if critic.Verifier == "" {
		return r, nil, nil
	}
	spec := e.spec(root, proc.Shell(critic.Verifier))
	spec.Stdin = bytes.NewReader(reply)
	a, err := stage.Ask(ctx, spec)
	if err != nil {
		return loop.Review{}, nil, err
	}
	if r.Verified = a.Fault == nil; !r.Verified {
		return invalid("the project's verifier refused the critic's signature: %v", a.Fault)
	}
	return r, nil, nil
}
