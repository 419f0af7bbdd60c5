package loopexec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/engine"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/phase"
)

// Driver is the engine.Driver of a plan that has a Workflow.
type Driver struct{}

// Prepare asks the reserve hook, if there is one, and makes a builder of exec.
// A workflow reads its request, and not the prompt.
func (Driver) Prepare(ctx context.Context, h engine.Host, stage *phase.Stage, intent *loop.Launched, _ string) (_ engine.Launch, err error) {
	plan := h.State().Plan
	r := NewRequest(plan, intent.Iteration, "exec")
	if len(plan.Workflow.Reserve) > 0 {
		if intent.Bounds, err = reserve(ctx, h, r); err != nil {
			return nil, err
		}
	}
	r.Reservations = intent.Bounds
	argv, err := r.command(plan.Workflow.Exec)(stage)
	return h.Builder(stage, argv), err
}

// reserve asks what the attempt may cost, and halts the run if that does not fit.
func reserve(ctx context.Context, h engine.Host, r Request) ([]loop.Bound, error) {
	plan := h.State().Plan
	a, err := askMeteringHook(ctx, h, "reserve", plan.Workflow.Reserve, r)
	if err != nil {
		return nil, err
	}
	bounds, total, err := ReadBounds(a.Stdout, r, plan.Workflow.Mode)
	if err = cmp.Or(a.Fault, err); err != nil {
		return nil, h.HaltIn(ctx, "reserve", loop.Halted{Reason: halt.CostAnomaly, Cause: "reserve_invalid", OwnerCanFix: true, Message: fmt.Sprintf(
			"the reserve hook gave no answer that can be used: %v\nNothing was launched. Resuming runs the hook again.", err)})
	}
	if over := loop.HaltFor(plan.Limits.Meter.Passed(h.State().Spent(), total)); over != nil {
		over.Message += fmt.Sprintf("\nAttempt %d would reserve %s, %d tokens and %s.", r.Iteration, total.Money, total.Tokens, proof.Plural(total.Calls, "call"))
		return nil, h.HaltIn(ctx, "reserve", *over)
	}
	return bounds, nil
}

// Meter asks the usage hook, if there is one, about the last attempt.
func (Driver) Meter(ctx context.Context, h engine.Host) (loop.Metered, error) {
	plan, last := h.State().Plan, h.State().Last()
	w, metered := plan.Workflow, loop.Metered{Iteration: last.N, Launch: last.CallID}
	if len(w.Usage) == 0 {
		return metered, nil
	}
	r := NewRequest(plan, last.N, "exec")
	r.Reservations = last.Bounds
	a, err := askMeteringHook(ctx, h, "usage", w.Usage, r)
	if err != nil {
		return metered, err
	}
	metered.Calls, metered.Whole, err = ReadUsage(a.Stdout, r, w.Mode, last.Bounds)
	metered.Whole = metered.Whole && a.Fault == nil
	// After a failed exec, the hook may fail too, if nothing depends on the cost.
	mayBeUnknown := w.Mode == loop.Unmetered && last.Bounds == nil
	excused := mayBeUnknown && a.Fault != nil && last.Built.Failure != ""
	if err = cmp.Or(a.Fault, err); err != nil && !excused {
		metered.Fault = fmt.Sprintf("the usage hook's account of attempt %d cannot be trusted: %v\nWhat it did report is counted. Mend the adapter before another run.", last.N, err)
	}
	return metered, nil
}

// askMeteringHook lets the hook use the network, even in a sandbox, since it
// may have to ask a provider.
func askMeteringHook(ctx context.Context, h engine.Host, name string, hook []string, r Request) (engine.Answer, error) {
	return h.Ask(ctx, phase.Request{Iteration: r.Iteration, Phase: name}, func(stage *phase.Stage) ([]string, error) {
		stage.Box.Online = true
		return r.command(hook)(stage)
	})
}

// Serve refuses: a workflow makes no claims.
func (Driver) Serve(context.Context, engine.Host, channel.Request) (channel.Reply, error) {
	return channel.Reply{}, fault.Invalid("in_a_workflow", "a workflow is judged by its own check and score hooks, so that has no meaning here")
}

// AfterRestore makes the candidate's folders again. A restore removes those that
// it empties, and an adapter expects to write there.
func (Driver) AfterRestore(h engine.Host) error {
	plan, last := h.State().Plan, h.State().Last()
	if plan.Workflow.Root == "" || last == nil {
		return nil
	}
	attempted, err := h.Home().Tree(last.Tree)
	if err != nil {
		return err
	}
	for _, folder := range Folders(plan.Workflow, attempted) {
		if folder = filepath.Join(plan.Workspace, filepath.FromSlash(folder)); !disk.Exists(folder) {
			err = errors.Join(err, os.MkdirAll(folder, 0o755))
		}
	}
	return err
}

// CanContinue refuses --from.
func (Driver) CanContinue(p loop.Plan) error {
	return fault.Invalid("bad_workflow", "run %s was a workflow, whose work is already in the project\nStart another with --workflow.", p.RunID)
}
