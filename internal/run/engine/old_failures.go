package engine

import (
	"context"
	"slices"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// An OldAnswer says what to do about the tests that are red before a task begins.
type OldAnswer int

// The answers. With none, the builder gets one attempt at them once the task is done.
const (
	Unanswered OldAnswer = iota
	MendOld
	LeaveOld
)

// An Asker is a Watcher with a person behind it.
type Asker interface {
	// AskAboutOld also says who answered. It must not wait long: the person may have left.
	AskAboutOld(ctx context.Context, gaps []proof.Gap) (answer OldAnswer, by string)
}

// inCheckout works on the project's own record, which is local even where runs are shared.
func (e *engine) inCheckout(ctx context.Context, project string, do func(journal.Checkout) error) error {
	return e.home.Locally(ctx, func(local *home.Home) error { return do(journal.Checkout{Events: local.Events, Project: project}) })
}

// rememberedConsents are what the owner has agreed to in the project so far.
func (e *engine) rememberedConsents(ctx context.Context, project string) (consents []proof.Consent, err error) {
	if !e.home.HasLocalRecord() {
		return nil, nil
	}
	err = e.inCheckout(ctx, project, func(c journal.Checkout) error {
		approvals, err := c.Approvals(ctx)
		consents = journal.Consents(approvals)
		return err
	})
	return consents, err
}

// settleOldFailures forgets the tolerated failures that pass on the base, and
// asks about those that nobody has answered for.
func (e *engine) settleOldFailures(ctx context.Context, baseline proof.Verdict) error {
	if e.dry {
		return nil
	}
	project := e.run.Plan.Project
	if len(baseline.Lapsed) > 0 {
		if err := e.inCheckout(ctx, project, func(c journal.Checkout) error { return c.Lapse(ctx, baseline.Lapsed) }); err != nil {
			return err
		}
	}
	baseline.Gaps = slices.DeleteFunc(slices.Clone(baseline.Gaps), func(g proof.Gap) bool { return g.Code != proof.OldFailureWaits })
	asker, present := e.watch.(Asker)
	if !present || len(baseline.Gaps) == 0 || e.run.UnusableBase() != nil {
		return nil
	}
	switch answer, by := asker.AskAboutOld(ctx, baseline.Gaps); answer {
	case MendOld:
		return e.record(ctx, loop.OldFailuresDecided{Mend: true})
	case LeaveOld:
		approval := journal.Approval{By: by, Reason: "left red in run " + e.run.Plan.RunID, At: time.Now(), Consents: baseline.Consents()}
		if err := e.inCheckout(ctx, project, func(c journal.Checkout) error { return c.Approve(ctx, approval) }); err != nil {
			return err
		}
		return e.record(ctx, loop.OldFailuresDecided{Tolerated: approval.Consents})
	}
	return nil
}
