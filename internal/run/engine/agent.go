package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/loop"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// An attempt waits out this many rate limits. Where the agent does not say how
// long one lasts, the wait starts at firstWait and doubles.
const (
	maxWaits  = 8
	firstWait = 15 * time.Second
)

func (e *engine) prepareAgent(stage *phase.Stage, prompt string) (Launch, error) {
	plan := e.run.Plan
	if err := os.MkdirAll(e.agentDir(), 0o700); err != nil {
		return nil, err
	}
	session, err := e.agentSession(stage, "builder", plan.Builder.Agent, prompt, agent.Launch{
		Model: plan.Builder.Model, Dir: plan.Workspace, Writable: []string{e.channelDir(), stage.Out},
		MaxMoney: e.run.MoneyLeft(), Temp: e.agentDir(), Env: stage.Env, Images: stage.Pictures(),
	})
	return func(ctx context.Context) loop.Built {
		built, outcome := session(ctx)
		switch {
		case built.Failure != "" || outcome.Failure == "":
		case outcome.Failure == agent.MoneyLimit:
			built.Capped = true
		default:
			built.Failure, built.Message = "builder_"+string(outcome.Failure), withRemedy(outcome)
			if built.Passing = outcome.Failure == agent.Crashed; outcome.Failure == agent.RateLimit {
				built.RetryAt, built.Message = e.retryAt(outcome, e.run.Last().Waits)
			}
		}
		return built
	}, err
}

func withRemedy(o agent.Outcome) string { return strings.TrimSpace(o.Message + "\n" + o.Remedy) }

// retryAt says when to call again after a rate limit, given the waits so far.
// It is zero if the limit is not to be waited out, and the message then says why.
func (e *engine) retryAt(o agent.Outcome, waits int) (at time.Time, message string) {
	at = time.Now().Add(cmp.Or(o.RetryAfter, firstWait<<waits))
	switch {
	case waits >= maxWaits:
		return time.Time{}, fmt.Sprintf("%s, for the %dth time in one attempt\nResume when the limit has lifted.", o.Message, waits+1)
	case !e.run.Deadline.IsZero() && at.After(e.run.Deadline):
		return time.Time{}, fmt.Sprintf("%s\nIt will not lift before %s, which is past the run's time limit.", o.Message, at.Format(time.DateTime))
	}
	return at, withRemedy(o)
}

// sleepUntil gives up if the owner asks the run to stop.
func (e *engine) sleepUntil(ctx context.Context, end time.Time) error {
	e.doing("waiting before the next call")
	select {
	case <-ctx.Done():
	case <-e.stopping:
		e.interrupt()
	case <-time.After(time.Until(end)):
	}
	return ctx.Err()
}

// agentSession prepares one session of an agent CLI as the builder, the critic or the
// challenger, and returns it ready to go. The Built has its usage, and only those
// failures that any command can have.
func (e *engine) agentSession(stage *phase.Stage, role, name, prompt string, l agent.Launch) (func(context.Context) (loop.Built, agent.Outcome), error) {
	cli, err := agents.Builder(name)
	if err != nil {
		return nil, err
	}
	if name == e.run.Plan.Builder.Agent && !l.ReadOnly {
		l.Args = e.run.Plan.AgentArgs
	}
	if err := isolateAgentState(stage, cli, &l); err != nil {
		return nil, err
	}
	command, err := agents.Command(cli, l)
	if err != nil {
		return nil, err
	}
	stage.Box = stage.Box.Writing(command.Logs...)
	spec, stderr := e.spec(l.Dir, command.Argv), proc.NewTail(maxTail)
	spec.Env, spec.Interrupt = command.Env, command.Interrupt
	return func(ctx context.Context) (loop.Built, agent.Outcome) {
		reader := cli.Launcher.NewReader(l)
		spec.Stdin, spec.Stdout, spec.Stderr = command.Input(reader, redact.Text(prompt)), reader, stderr
		running, stop := context.WithCancel(ctx)
		followed := make(chan struct{})
		go func() {
			defer close(followed)
			e.follow(running, name, reader)
			stop()
		}()
		ended, err := stage.Run(running, spec)
		stop()
		<-followed

		outcome := reader.Finish(ended.Exit, stderr.String())
		built := e.callResult(ctx, role, ended, err)
		built.Usage, built.Partial, built.Summary, built.Tail = outcome.Usage, outcome.Partial, outcome.Said, stderr.String()
		return built, outcome
	}, nil
}

// follow shows what the agent is doing, until it ends, or its output shows that
// it cannot succeed.
func (e *engine) follow(ctx context.Context, name string, reader agent.Reader) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		e.doing(name + ": " + cmp.Or(reader.Activity(), "starting"))
		select {
		case <-ctx.Done():
			return
		case <-reader.Doomed():
			return
		case <-tick.C:
		}
	}
}
