package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"loopproof/internal/core/budget"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/verify/channel"
)

type budgetReply struct {
	envelope
	Standing budget.Standing `json:"budget_scope"`
	// Limits are left out inside a run.
	Limits   []allowance.Limits  `json:"terms,omitempty"`
	Imported *allowance.Imported `json:"imported,omitempty"`
}

func (a *app) budgetCommand() command {
	cmd := &cobra.Command{
		Use:   "budget",
		Short: "Reserve, inspect and change a scope's allowance of model calls",
		Long: "An allowance limits the model calls of a scope, across all its runs. A call is reserved before it is launched, " +
			"and is never refunded. The first one pins the limits.",
		Example:     "  loopproof budget status",
		Annotations: refuses("run-id"),
	}
	return command{Command: cmd, sub: []command{a.reserveCommand(), a.standingCommand(), a.importCommand(), a.amendCommand()}}
}

func (a *app) reserveCommand() command {
	var call budget.Call
	cmd := &cobra.Command{
		Use:   "reserve --phase PHASE --call-id ID",
		Short: "Spend one call, just before launching a model",
		Long: "Spend one call of the allowance. Launch the model only if this exits 0. The call counts whatever becomes of it.\n\n" +
			"Exits 18 if none is left, if the id was used before, or if the limits were changed.",
		Example:     "  loopproof budget reserve --phase critic --call-id review-7 && ./review.sh",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags := newAccountFlags(cmd)
	cmd.Flags().StringVar(&call.Phase, "phase", "", "the `phase` that makes the call, such as builder or critic (required)")
	cmd.Flags().StringVar(&call.ID, "call-id", "", "an `id` that no other call of the scope has (required)")
	judgedLater(cmd, "phase", "call-id")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		out, err := a.askAllowance(ctx, flags, channel.Request{Reserve: &call}, func(account allowance.Account, out *budgetReply) (err error) {
			out.Standing, err = account.Reserve(ctx, call)
			return err
		})
		if err != nil {
			return nil, err
		}
		out.Status, out.text = "reserved", out.page(fmt.Sprintf("Reserved the %s call %s.", call.Phase, call.ID))
		return out, nil
	}}
}

func (a *app) standingCommand() command {
	cmd := &cobra.Command{
		Use:         "status",
		Short:       "Show what is used and what is left",
		Long:        "Show a scope's limits, the calls that it has spent, and each change to its limits. It spends nothing.",
		Example:     "  loopproof budget status\n  loopproof budget status --scope lighthouse --json",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags := newAccountFlags(cmd)
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		out, err := a.askAllowance(ctx, flags, channel.Request{Allowance: true}, func(account allowance.Account, out *budgetReply) (err error) {
			if out.Standing, err = account.Standing(ctx); err == nil {
				out.Limits, err = account.History(ctx)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		out.text = out.page("")
		return out, nil
	}}
}

// askAllowance sends a request to the run that started this process. Outside a run,
// it calls direct on the account instead.
func (a *app) askAllowance(ctx context.Context, flags *accountFlags, r channel.Request, direct func(allowance.Account, *budgetReply) error) (out *budgetReply, err error) {
	if r.Policy, err = flags.policy(true); err != nil {
		return nil, err
	}
	if !channel.Inside() {
		account, err := a.account(ctx, flags.scope, r.Policy)
		if err != nil {
			return nil, err
		}
		out = &budgetReply{}
		return out, direct(account, out)
	}
	r.Scope = flags.scope
	answer, err := channel.Call(ctx, r)
	if err != nil {
		return nil, err
	}
	if answer.Standing == nil {
		return nil, errors.New("the run did not say what is left of its allowance, so launch nothing")
	}
	return &budgetReply{envelope: envelope{RunID: os.Getenv(runIDVar)}, Standing: *answer.Standing}, nil
}

func (a *app) importCommand() command {
	var from string
	cmd := &cobra.Command{
		Use:   "import --from PATH --expect-used N",
		Short: "As the owner, count the calls of a ledger or a LoopExec store",
		Long: "Count calls that were made before loopproof kept the count, failed ones included. A ledger is JSON, JSON Lines " +
			"or CSV, with a call_id and a phase for each call.\n\n" +
			"Unless the counts are as you expect, nothing is imported. Importing twice counts once.",
		Example:     "  loopproof budget import --from calls.csv --expect-used 6 --expect-remaining 2",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags := newAccountFlags(cmd)
	cmd.Flags().StringVar(&from, "from", "", "the `path` of the ledger or the store (required)")
	cmd.Flags().Int("expect-used", 0, "import only if it holds `n` calls (required)")
	cmd.Flags().Int("expect-remaining", 0, "import only if `n` calls would be left")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		g := given{cmd: cmd}
		used, remaining := g.count("expect-used", 0), g.count("expect-remaining", 0)
		if from == "" || used == nil {
			return nil, usagef("import needs --from, and --expect-used to check it against")
		}
		if g.err != nil {
			return nil, g.err
		}
		account, err := a.ownersAccount(ctx, flags, "importing calls")
		if err != nil {
			return nil, err
		}
		source, account, err := account.OpenSource(from)
		if err != nil {
			return nil, err
		}
		done, standing, err := account.Import(ctx, allowance.Import{Source: source, By: owner(), Used: *used, Remaining: remaining})
		if err != nil {
			return nil, err
		}
		out := &budgetReply{Standing: standing, Imported: &done}
		out.text = out.page(fmt.Sprintf("Imported %s: %d new, %d counted before.", done.From, done.New, done.Calls-done.New))
		return out, nil
	}}
}

func (a *app) amendCommand() command {
	var m allowance.Amendment
	cmd := &cobra.Command{
		Use:   "amend --reason TEXT",
		Short: "As the owner, record new limits",
		Long: "Edit the limits in the settings or the policy file, then record them here. Until you do, the edit stops every " +
			"call. What was spent stays spent.",
		Example:     "  loopproof budget amend --reason \"two more reviews for the lantern\"",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags := newAccountFlags(cmd)
	cmd.Flags().StringVar(&m.Reason, "reason", "", "why, as `text` for the record (required)")
	cmd.Flags().BoolVar(&m.Separate, "separate", false, "count this scope apart from another that covers the same files")
	cmd.Flags().BoolVar(&m.Unlimited, "unlimited", false, "lift the limits, once the settings give none")
	cmd.MarkFlagsMutuallyExclusive("unlimited", "policy")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if m.Reason == "" {
			return nil, usagef("amend needs --reason, which goes on the record")
		}
		account, err := a.ownersAccount(ctx, flags, "amending an allowance")
		if err != nil {
			return nil, err
		}
		out := &budgetReply{}
		m.By = owner()
		if out.Standing, err = account.Amend(ctx, m); err != nil {
			return nil, err
		}
		out.Limits, err = account.History(ctx)
		out.text = out.page("Recorded the amendment.")
		return out, err
	}}
}

// page prints the reply, below what was done if anything was.
func (r *budgetReply) page(done string) func(*text.Page) {
	return func(p *text.Page) {
		if done != "" {
			p.Line("%s", done)
		}
		s := r.Standing
		if s.MaxCalls == nil {
			p.Line("Scope %s: %d used, with no limit.", s.Scope, s.Used)
		} else {
			p.Line("Scope %s: %d of %d used, %d left.", s.Scope, s.Used, *s.MaxCalls, *s.Remaining)
		}
		if len(s.PhaseRemaining) > 0 {
			p.Line("Left of each phase's own limit: %s.", budget.ByPhase(s.PhaseRemaining))
		}
		for _, t := range r.Limits {
			limits, at := "no limit", view.When(t.At)
			if t.Allowance != nil {
				limits = t.Allowance.String()
			}
			if t.Reason == "" {
				p.Line("  %s  pinned to %s", at, limits)
			} else {
				p.Line("  %s  amended to %s by %s: %s", at, limits, t.By, t.Reason)
			}
		}
	}
}
