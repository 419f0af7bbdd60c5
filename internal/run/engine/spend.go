package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/channel"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// LoadAccount returns the account that a new run in a project would draw on.
// With no scope, that is the settings', or else the project's default one.
func LoadAccount(h *home.Home, project, scope string) (allowance.Account, error) {
	terms, err := check.LoadTerms(project, config.Flags{}, "")
	if err != nil {
		return allowance.Account{}, err
	}
	return accountFor(h, project, scope, terms.Settings), nil
}

func accountFor(h *home.Home, project, scope string, s config.Settings) allowance.Account {
	scope = cmp.Or(scope, s.Scope, allowance.DefaultScope(h, project))
	return allowance.Account{Home: h, Project: project, Scope: scope, Allowance: s.AllowanceFor(scope)}
}

func (e *engine) account() allowance.Account {
	plan := e.run.Plan
	return allowance.Account{Home: e.home, Project: plan.Project, Scope: plan.Scope, Allowance: plan.Allowance, Frozen: true}
}

// reserve spends a model call. The launch must follow at once.
func (e *engine) reserve(ctx context.Context, iteration int, call budget.Call) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	call.Run = e.run.Plan.RunID
	_, err := e.account().Reserve(context.WithoutCancel(ctx), call)
	if errors.Is(err, allowance.ErrRepeated) {
		// loopproof was killed between this reservation and its launch. The call
		// stays spent, and the next step takes a new id.
		err = e.record(ctx, loop.Metered{Iteration: iteration, Calls: []budget.Spend{{ID: call.ID, Phase: call.Phase}}})
		return errors.Join(err, errStepEnded)
	}
	return e.haltIfRefused(ctx, call.Phase, err)
}

// haltIfUnreviewable halts before an attempt that could not converge, since no call
// would be left to review or to challenge it.
func (e *engine) haltIfUnreviewable(ctx context.Context) error {
	phases := []string{"builder"}
	if e.run.NeedsReview() {
		phases = append(phases, "critic")
	}
	if e.run.Plan.Challenger != nil && e.run.ChallengeRounds() == 0 {
		phases = append(phases, loop.ChallengerPhase)
	}
	if len(phases) == 1 {
		return nil
	}
	return e.haltIfRefused(ctx, "builder", e.account().Covers(ctx, phases...))
}

// haltIfRefused halts the run if err is the allowance's refusal. It can be
// resumed after `budget amend`.
func (e *engine) haltIfRefused(ctx context.Context, phase string, err error) error {
	if f, refused := errors.AsType[*fault.Error](err); refused {
		return e.haltIn(ctx, phase, loop.Halted{Reason: f.Reason, Cause: f.Cause, Message: f.Error(), OwnerCanFix: true})
	}
	return err
}

// serveAllowance serves an adapter's `budget reserve` and `budget status`.
func (e *engine) serveAllowance(ctx context.Context, r channel.Request) (reply channel.Reply, err error) {
	account, plan := e.account(), e.run.Plan
	if r.Scope != "" && r.Scope != plan.Scope {
		return reply, fault.Invalid("bad_scope", "this run draws on the scope %q, and not on %q\nLeave out --scope.", plan.Scope, r.Scope)
	}
	if r.Policy != nil {
		if err := e.checkStoreDir(*r.Policy); err != nil {
			return reply, err
		}
		root := plan.Workspace
		// The scratch copy lies as deep in its folder as the workspace does.
		if rel, copied := disk.Within(e.workspaceDir(), root); copied {
			if scratch := filepath.Join(e.checkoutDir(), rel); strings.HasPrefix(r.Policy.File, scratch) {
				root = scratch
			}
		}
		if account, err = account.ForPolicy(*r.Policy, root); err != nil {
			return reply, err
		}
	}
	reply.Standing = new(budget.Standing)
	if r.Reserve == nil {
		*reply.Standing, err = account.Standing(ctx)
		return reply, err
	}
	r.Reserve.Run = plan.RunID
	*reply.Standing, err = account.Reserve(ctx, *r.Reserve)
	return reply, err
}

// meter records what a phase that took no reservation says it cost.
func (e *engine) meter(r phase.Request, report phase.Report) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	call := budget.Spend{ID: e.run.CallID(r.Iteration, r.Phase), Phase: r.Phase, Usage: report.Usage, Partial: report.Fault != ""}
	return e.recordLocked(context.Background(), loop.Metered{Iteration: r.Iteration, Calls: []budget.Spend{call}, Fault: report.Fault})
}

// meterAttempt records what a builder that meters itself spent, however it ended.
func (e *engine) meterAttempt(ctx context.Context) error {
	metered, err := e.driver.Meter(ctx, Host{e})
	if err != nil {
		return err
	}
	return e.record(ctx, metered)
}

// announce shows the plan, with what is left of the allowance.
func (e *engine) announce(ctx context.Context) {
	// An allowance that cannot be read refuses the first reservation, and says why.
	standing, _ := e.account().Standing(ctx)
	e.watch.Planned(&e.run.State, standing)
}
