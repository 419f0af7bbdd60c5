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

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/review"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// criticCheckout makes the critic's throw-away copy.
func (e *engine) criticCheckout(ctx context.Context, id proof.TreeID) (t *tree.Tree, root, patch string, err error) {
	if t, err = e.home.Tree(id); err != nil {
		return nil, "", "", err
	}
	var text strings.Builder
	if err := e.home.Blobs.Patch(&text, tree.Diff(e.base, t)); err != nil {
		return nil, "", "", err
	}
	if e.run.Plan.Critic.Agent != "" {
		// The builder could have written instructions for the critic.
		t = t.With(nil, slices.DeleteFunc(t.Paths(), func(p string) bool { return !agents.IsInstructions(p) }))
	}
	root, err = e.examiner.Checkout(ctx, e.base, t)
	return t, root, text.String(), err
}

// A criticCall is how one call of the critic, or of the challenger, went.
type criticCall struct {
	loop.CriticFinished
	said []byte
	// halt is set for a call that failed, and retryAt for one to be made again.
	halt    *loop.Halted
	retryAt time.Time
}

// reviewInvalid is the cause of a halt on a call that ended with no review.
const reviewInvalid = "review_invalid"

func noReview(format string, args ...any) *loop.Halted {
	return &loop.Halted{Reason: halt.ObjectiveUnverified, Cause: reviewInvalid, OwnerCanFix: true, Message: fmt.Sprintf(format, args...)}
}

// callCritic makes one call of the critic, and returns its review if that is valid.
func (e *engine) callCritic(ctx context.Context, s reviewSubject) (r loop.Review, err error) {
	critic, id := e.run.Plan.Critic, e.run.CallID(s.iteration, "critic")
	if h := e.run.Exhausted(); h != nil {
		return r, e.haltIn(ctx, "critic", *h)
	}
	t, root, patch, err := e.criticCheckout(ctx, s.tree)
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
	stage, err := e.newStage(root, request)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	call, err := e.prepareCritic(stage, root, s, patch)
	if err != nil {
		return r, err
	}
	if err := stage.Box.Try(ctx); err != nil {
		return r, err
	}
	held, err := e.inWorkspace(ctx)
	if err != nil {
		return r, err
	}
	if err := e.reserve(ctx, s.iteration, budget.Call{ID: id, Phase: "critic"}); err != nil {
		return r, err
	}
	if err := e.record(ctx, loop.CriticLaunched{Iteration: s.iteration, CallID: id}); err != nil {
		return r, err
	}
	c := call(ctx)
	c.Iteration, c.Call.ID, c.Call.Phase = s.iteration, id, "critic"
	if c.halt == nil && ctx.Err() == nil {
		c.halt, err = e.voidIfChanged(context.WithoutCancel(ctx), root, t, held)
	}
	if c.halt == nil && ctx.Err() == nil && err == nil {
		r, c.halt, err = e.readReview(ctx, c, stage, root)
	}
	if err := errors.Join(e.recordCriticCall(ctx, &c, stage), err); err != nil {
		return r, err
	}
	r.RunID, r.CallID, r.Model, r.Reply = e.run.Plan.RunID, id, c.Call.Usage.Model, c.Reply
	return r, e.afterCriticCall(ctx, c, r)
}

// prepareCritic returns the critic ready to go.
func (e *engine) prepareCritic(stage *phase.Stage, root string, s reviewSubject, patch string) (func(context.Context) criticCall, error) {
	critic := e.run.Plan.Critic
	if critic.Agent == "" {
		return func(ctx context.Context) criticCall { return e.runCritic(ctx, stage, root) }, nil
	}
	brief := review.Brief{Critic: critic, Task: e.run.Plan.Task, Views: cmp.Or(s.captured, &loop.Captured{}).Views, Diff: patch}
	for i := range e.run.Attempts {
		for _, issue := range cmp.Or(e.run.Attempts[i].Review(), &loop.Review{}).Issues {
			if !slices.Contains(brief.Known, issue.ID) {
				brief.Known = append(brief.Known, issue.ID)
			}
		}
	}
	prompt, err := brief.Prompt()
	if err != nil {
		return nil, err
	}
	session, err := e.agentSession(stage, "critic", critic.Agent, prompt, agent.Launch{
		Model: critic.Model, Dir: root, MaxMoney: e.run.MoneyLeft(), Temp: stage.Temp, Env: stage.Env, ReadOnly: true, Images: stage.Pictures(),
	})
	return func(ctx context.Context) criticCall {
		built, outcome := session(ctx)
		return e.agentCall("critic", built, outcome)
	}, err
}

func (e *engine) runCritic(ctx context.Context, stage *phase.Stage, root string) (c criticCall) {
	// Its error is in the answer's Fault, or in the context.
	a, _ := stage.Ask(ctx, e.spec(root, proc.Shell(e.run.Plan.Critic.Command)))
	c.said, c.Tail = a.Stdout, a.Stderr
	if report := stage.Usage(); report != nil {
		c.Call.Usage, c.UsageFault, c.Call.Partial = report.Usage, report.Fault, report.Fault != "" || a.Cancelled || a.TimedOut
	}
	switch {
	case errors.Is(a.Fault, proc.ErrCannotConfine):
		c.halt = new(loop.FailedCall(loop.SandboxUnavailable, a.Fault.Error()))
	case slices.Contains(notRunnable, a.Exit):
		c.halt = new(cannotRun("critic", a.Fault))
	case a.TimedOut:
		c.halt = new(e.timedOut("critic"))
	case a.Fault != nil:
		c.halt = noReview("the critic gave no review: %v", a.Fault)
	}
	return c
}

// agentCall reads how an agent's session as the critic or the challenger ended.
func (e *engine) agentCall(role string, built loop.Built, outcome agent.Outcome) (c criticCall) {
	c.said, c.Tail, c.Call = []byte(outcome.Said), built.Tail, budget.Spend{Usage: built.Usage, Partial: built.Partial}
	switch {
	case built.Failure != "":
		c.halt = new(loop.FailedCall(built.Failure, built.Message))
	case outcome.Failure == agent.MoneyLimit:
		c.halt = &loop.Halted{Reason: halt.BudgetExceeded, Cause: "money_limit", Message: "the " + role + " stopped at the limit of " + e.run.Plan.Limits.Meter.Money.String()}
	case outcome.Failure != "":
		c.halt = &loop.Halted{Reason: halt.ExecutionFailure, Cause: role + "_" + string(outcome.Failure), Message: withRemedy(outcome)}
	}
	switch {
	case c.halt == nil:
		e.criticWaits = 0
	case outcome.Failure == agent.RateLimit:
		if c.retryAt, c.halt.Message = e.retryAt(outcome, e.criticWaits); !c.retryAt.IsZero() {
			e.criticWaits++
		}
	}
	return c
}

// recordCriticCall records the call's cost and its reply, whatever that was.
func (e *engine) recordCriticCall(ctx context.Context, c *criticCall, stage *phase.Stage) error {
	if c.halt != nil {
		c.Fault, _, _ = strings.Cut(c.halt.Message, "\n")
	}
	var errReply, errFiles error
	c.Reply, errReply = e.keepReply(c.said)
	c.Files, errFiles = stage.Keep(e.home.Blobs)
	return errors.Join(e.record(ctx, c.CriticFinished), errReply, errFiles)
}

// afterCriticCall is nil for a review that counts. Otherwise it waits for the next
// call, or halts the run.
func (e *engine) afterCriticCall(ctx context.Context, c criticCall, r loop.Review) error {
	switch {
	case c.halt == nil && r.Categories != nil:
		return e.haltIfPinChanged(ctx, "critic")
	case ctx.Err() != nil:
		return ctx.Err()
	case !c.retryAt.IsZero():
		return cmp.Or(e.sleepUntil(ctx, c.retryAt), errStepEnded)
	}
	if c.halt.Cause == reviewInvalid {
		kept := filepath.Join(e.dir, fmt.Sprintf("reply-%d-%s.txt", c.Iteration, path.Base(c.Call.ID)))
		if err := os.WriteFile(kept, redact.Bytes(c.said), 0o600); err != nil {
			return err
		}
		c.halt.Message += "\nIts call is spent, and its reply is in " + kept + ". Resuming calls it again."
	}
	return e.haltIn(ctx, "critic", *c.halt)
}

// inWorkspace is what the workspace holds. A resumed run may not have made it
// again yet, and the base then stands in.
func (e *engine) inWorkspace(ctx context.Context) (*tree.Tree, error) {
	if !e.hasWorkspace() {
		return e.base, nil
	}
	return e.snapshot(ctx)
}

// voidIfChanged refuses a review during which the critic's copy changed, or the files
// that the workspace held. In place, new files are allowed: a person may have added them.
func (e *engine) voidIfChanged(ctx context.Context, root string, shown, held *tree.Tree) (*loop.Halted, error) {
	void := func(format string, args ...any) *loop.Halted {
		return &loop.Halted{Reason: halt.MetricIntegrity, Cause: "review_void", Message: fmt.Sprintf(format, args...) + "\nA critic may write only to $LOOPPROOF_OUT. The stored candidate is unharmed."}
	}
	changes, err := e.changesIn(ctx, root, shown)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		return void("the critic changed %s in its copy of the candidate, so its review is void", changes[0].Path), nil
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
	// In place, the edit may be a person's, so it is not recorded to be undone.
	if !plan.InPlace() {
		err = e.record(ctx, loop.WorkspaceChanged{Tree: home.IDOf(now)})
	}
	return void("%s changed in %s while the critic ran, so its review is void", changes[0].Path, plan.Workspace), err
}

// readReview reads a reply, or says why it is no review.
func (e *engine) readReview(ctx context.Context, c criticCall, stage *phase.Stage, root string) (loop.Review, *loop.Halted, error) {
	critic, reply := e.run.Plan.Critic, c.said
	if critic.Agent != "" {
		reply = review.ExtractJSON(reply)
	}
	r, err := review.Read(reply, critic)
	if err != nil {
		return loop.Review{}, noReview("the critic's reply is not a review: %v", err), nil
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
		return loop.Review{}, noReview("the project's verifier refused the critic's signature: %v", a.Fault), nil
	}
	return r, nil, nil
}
