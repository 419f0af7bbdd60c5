package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/loopexec"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/phase"
)

// maxSummary and maxTail bound what is kept of a builder's output, in bytes.
const (
	maxSummary = 1500
	maxTail    = 8 << 10
)

// A launch starts a builder that has been made ready, and waits for it.
type launch func(context.Context) loop.Built

// build launches the builder once. Whatever can fail without a launch comes
// before the reservation that spends it.
func (e *engine) build(ctx context.Context) (err error) {
	plan, n := e.run.Plan, e.run.Upcoming()
	if last := e.run.Last(); last.Waiting() {
		// A clock that was set back since must not make the wait longer than it was.
		wait := min(time.Until(last.Built.RetryAt), last.Built.RetryAt.Sub(last.Ended))
		if err := e.sleepUntil(ctx, time.Now().Add(wait)); err != nil {
			return err
		}
	}
	if err := e.stillPinned(ctx, "builder"); err != nil {
		return err
	}
	if err := e.affordAttempt(ctx); err != nil {
		return err
	}
	if err := e.keepIgnored(ctx); err != nil {
		return err
	}
	launched := loop.Launched{Iteration: n, CallID: e.run.CallID(n, "builder")}
	if plan.Workflow != nil && len(plan.Workflow.Reserve) > 0 {
		if err := e.serving(ctx, func(ctx context.Context) (err error) {
			launched.Bounds, err = e.bounds(ctx, n)
			return err
		}); err != nil {
			return err
		}
	}
	request := phase.Request{
		Iteration: n, Phase: "builder", Candidate: e.run.Held, Gaps: latestVerdict(&e.run.State).Gaps, CallID: launched.CallID, MaxMoney: e.run.MoneyLeft(),
	}
	if reviewed := feedback(&e.run.State); len(reviewed) > 0 {
		request.Views, request.Issues = pictures(reviewed[0].Captured), reviewed[0].Review().Issues
	}
	stage, err := e.begin(plan.Workspace, request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	start, err := e.prepare(stage, &launched)
	if err != nil {
		return err
	}
	if err := stage.Box.Try(ctx); err != nil {
		return err
	}
	var built loop.Built
	if err := e.serving(ctx, func(ctx context.Context) (err error) {
		// A workflow's adapter reserves its own model calls.
		if err = ctx.Err(); err == nil && plan.Workflow == nil {
			err = e.reserve(ctx, n, budget.Call{ID: launched.CallID, Phase: "builder"})
		}
		if err != nil {
			return err
		}
		if err := e.record(ctx, launched); err != nil {
			return err
		}
		built = start(ctx)
		return nil
	}); err != nil {
		return err
	}
	built.Iteration, built.Tail, built.Summary = n, lastBytes(built.Tail, maxTail), lastBytes(strings.TrimSpace(built.Summary), maxSummary)
	built.Files, err = stage.Keep(e.home.Blobs)
	return errors.Join(e.record(ctx, built), err)
}

// prepare gives the builder its prompt, and returns it ready to go.
func (e *engine) prepare(stage *phase.Stage, launched *loop.Launched) (launch, error) {
	plan := e.run.Plan
	prompt, err := e.prompt(stage.Pictures())
	if err != nil {
		return nil, err
	}
	if launched.Prompt, err = e.home.Put([]byte(prompt)); err != nil {
		return nil, err
	}
	if _, err := stage.File("LOOPPROOF_PROMPT_FILE", "prompt.md", []byte(prompt)); err != nil {
		return nil, err
	}
	if plan.Builder.Exec == "" {
		return e.prepareAgent(stage, prompt)
	}
	spec := e.spec(plan.Workspace, proc.Shell(plan.Builder.Exec))
	spec.Stdin = strings.NewReader(prompt)
	if plan.Workflow != nil {
		r := loopexec.NewRequest(plan, launched.Iteration, "exec")
		r.Reservations, spec.Stdin = launched.Bounds, nil
		spec.Argv, err = hookArgv(stage, plan.Workflow.Exec, r)
	}
	spec.Env = stage.Env
	return func(ctx context.Context) loop.Built { return e.runCommand(ctx, spec, stage) }, err
}

func (e *engine) runCommand(ctx context.Context, spec proc.Spec, stage *phase.Stage) loop.Built {
	e.watch.Doing("the builder is working")
	ended, err := stage.Run(ctx, spec)
	built := e.ending(ctx, "builder", ended, err)
	built.Summary = ended.Tail
	if report := stage.Usage(); report != nil {
		// One that we cut off may have spent more since it wrote that.
		built.Usage, built.UsageFault, built.Partial = report.Usage, report.Fault, report.Fault != "" || built.Failure != ""
	}
	if built.Failure == "" && ended.Exit != 0 {
		built.Failure, built.Message = "builder_failed", fmt.Sprintf("the builder failed with exit %d", ended.Exit)
	}
	return built
}

// ending notes the failures that any builder or critic can have.
func (e *engine) ending(ctx context.Context, role string, ended proc.Result, err error) loop.Built {
	built := loop.Built{Exit: ended.Exit, Tail: ended.Tail}
	switch stop := stopOf(ctx); {
	case stop != "" && (ended.Cancelled || err != nil):
		built.Failure, built.Message = string(stop), e.run.StopMessage(stop)
	case errors.Is(err, proc.ErrCannotConfine):
		built.Failure, built.Message = loop.SandboxUnavailable, err.Error()
	case err != nil:
		built.Failure, built.Message = role+"_not_started", err.Error()
	case ended.TimedOut:
		built.Failure = loop.CommandTimedOut
		built.Message = fmt.Sprintf("the %s did not end within %s (--command-timeout)", role, e.run.Plan.Limits.CommandTimeout)
	}
	return built
}

func lastBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-limit):], "")
}
