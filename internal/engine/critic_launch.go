package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/budget"
	"loopproof/internal/loop"
	"loopproof/internal/phase"
	"loopproof/internal/proc"
	"loopproof/internal/review"
)

// prepareCritic returns the critic ready to go.
func (e *engine) prepareCritic(stage *phase.Stage, root string, s subject, patch string) (func(context.Context) hearing, error) {
	critic := e.run.Plan.Critic
	if critic.Agent == "" {
		return func(ctx context.Context) hearing { return e.runCritic(ctx, stage, root) }, nil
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
	session, err := e.session(stage, critic.Agent, prompt, agent.Launch{
		Model: critic.Model, Dir: root, MaxMoney: e.run.MoneyLeft(), Temp: stage.Temp, Env: stage.Env, ReadOnly: true, Images: stage.Pictures(),
	})
	return func(ctx context.Context) hearing {
		built, outcome := session(ctx)
		return e.heardFrom(built, outcome)
	}, err
}

func (e *engine) runCritic(ctx context.Context, stage *phase.Stage, root string) (h hearing) {
	a, _ := stage.Ask(ctx, e.spec(root, proc.Shell(e.run.Plan.Critic.Command)))
	h.said, h.Tail = a.Stdout, a.Stderr
	if report := stage.Usage(); report != nil {
		h.Call.Usage, h.UsageFault, h.Call.Partial = report.Usage, report.Fault, report.Fault != "" || a.Cancelled || a.TimedOut
	}
	switch {
	case slices.Contains(notRunnable, a.Exit):
		h.halt = new(cannotRun("critic", a.Fault))
	case a.TimedOut:
		h.halt = new(e.overran("critic"))
	case a.Fault != nil:
		h.halt = &loop.Halted{Reason: loop.ObjectiveUnverified, Cause: "review_invalid", Mendable: true, Message: "the critic gave no review: " + a.Fault.Error()}
	}
	return h
}

func (e *engine) heardFrom(built loop.Built, outcome agent.Outcome) (h hearing) {
	h.said, h.Tail, h.Call = []byte(outcome.Said), built.Tail, budget.Spend{Usage: built.Usage, Partial: built.Partial}
	switch {
	case built.Failure != "":
		h.halt = &loop.Halted{Reason: loop.ExecutionFailure, Cause: built.Failure, Message: strings.Replace(built.Message, "builder", "critic", 1)}
	case outcome.Failure == agent.MoneyLimit:
		h.halt = &loop.Halted{Reason: loop.BudgetExceeded, Cause: "money_limit", Message: "the critic stopped at the limit of " + e.run.Plan.Limits.Meter.Money.String()}
	case outcome.Failure != "":
		h.halt = &loop.Halted{Reason: loop.ExecutionFailure, Cause: "critic_" + string(outcome.Failure), Message: strings.TrimSpace(outcome.Message + "\n" + outcome.Remedy)}
	}
	if outcome.Failure == agent.RateLimit && e.criticWaits < maxWaits {
		if wait := cmp.Or(outcome.RetryAfter, firstWait<<e.criticWaits); e.run.Deadline.IsZero() || time.Now().Add(wait).Before(e.run.Deadline) {
			h.wait = wait
			e.criticWaits++
		}
	} else if h.halt == nil {
		e.criticWaits = 0
	}
	return h
}
