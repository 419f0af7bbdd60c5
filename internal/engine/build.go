package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/channel"
	"loopproof/internal/loop"
	"loopproof/internal/phase"
	"loopproof/internal/proc"
	"loopproof/internal/runner/results"
)

// maxSummary and maxTail bound what is kept of a builder's output, in bytes.
const (
	maxSummary = 1500
	maxTail    = 8 << 10
)

// build makes one attempt. Whatever can fail without a launch comes before the
// event that spends it.
func (e *engine) build(ctx context.Context) (err error) {
	plan, n := e.run.Plan, len(e.run.Attempts)+1
	if err := e.keepIgnored(ctx); err != nil {
		return err
	}
	text, err := e.prompt()
	if err != nil {
		return err
	}
	stage, err := phase.Begin(filepath.Join(e.dir, "stages"), plan.Workspace, phase.Request{
		RunID: plan.RunID, Iteration: n, Phase: "builder", Task: plan.Task, Candidate: e.run.Held, Gaps: latestVerdict(&e.run.State).Gaps,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	stage.Set(channel.Variable, e.channelDir())
	if !plan.InPlace() {
		stage.Env = results.Redirect(stage.Env, plan.Project, plan.Workspace)
		// Without a repository of its own, git would find one above the state folder.
		stage.Set("GIT_CEILING_DIRECTORIES", e.dir)
	}
	if err := stage.File("LOOPPROOF_PROMPT_FILE", "prompt.md", []byte(text)); err != nil {
		return err
	}
	launch, err := e.launcher(stage, text)
	if err != nil {
		return err
	}
	blob, err := e.home.Put([]byte(text))
	if err != nil {
		return err
	}
	var built loop.Built
	err = e.serving(ctx, func(ctx context.Context) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := e.record(ctx, loop.Launched{Iteration: n, CallID: fmt.Sprintf("%s/%06d/builder", plan.RunID, n), Prompt: blob}); err != nil {
			return err
		}
		built = launch(ctx)
		return nil
	})
	if err != nil {
		return err
	}
	built.Iteration, built.Tail, built.Summary = n, lastBytes(built.Tail, maxTail), lastBytes(strings.TrimSpace(built.Summary), maxSummary)
	built.Files, err = stage.Keep(e.home.Blobs)
	return errors.Join(e.record(ctx, built), err)
}

// launcher prepares the builder's launch, and returns it ready to go.
func (e *engine) launcher(stage *phase.Stage, prompt string) (func(context.Context) loop.Built, error) {
	plan := e.run.Plan
	spec := proc.Spec{
		Argv: proc.Shell(plan.Builder.Exec), Dir: plan.Workspace, Env: stage.Env, Stdin: strings.NewReader(prompt),
		Timeout: plan.Limits.CommandTimeout, Grace: plan.Limits.Grace, Hold: e.locks,
	}
	if plan.Builder.Exec != "" {
		return func(ctx context.Context) loop.Built { return e.runCommand(ctx, spec, stage) }, nil
	}
	cli, _ := agent.Lookup(plan.Builder.Agent)
	launch := agent.Launch{Model: plan.Builder.Model, Dir: plan.Workspace, Writable: []string{e.channelDir(), stage.Out}, Temp: stage.Temp, Env: stage.Env}
	command, err := cli.Command(launch)
	if err != nil {
		return nil, err
	}
	spec.Argv, spec.Env, spec.Interrupt, spec.Stdin = command.Argv, command.Env, command.Interrupt, strings.NewReader(command.Preface+prompt)
	return func(ctx context.Context) loop.Built { return e.runAgent(ctx, spec, cli.NewReader(launch)) }, nil
}

func (e *engine) runCommand(ctx context.Context, spec proc.Spec, stage *phase.Stage) loop.Built {
	e.watch.Doing("the builder is working")
	ended, err := proc.Run(ctx, spec)
	built := e.ending(ctx, ended, err)
	built.Summary = ended.Tail
	if built.Failure == "" && ended.Exit != 0 {
		built.Failure, built.Message = "builder_failed", fmt.Sprintf("the builder failed with exit %d", ended.Exit)
	}
	if built.Usage, err = stage.Usage(); err != nil {
		built.Tail += "\nloopproof: the cost is unknown: " + err.Error()
	}
	return built
}

func (e *engine) runAgent(ctx context.Context, spec proc.Spec, reader agent.Reader) loop.Built {
	stderr := proc.NewTail(maxTail)
	spec.Stdout, spec.Stderr = reader, stderr
	running, stop := context.WithCancel(ctx)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		e.follow(running, reader)
		stop()
	}()
	ended, err := proc.Run(running, spec)
	stop()
	<-followed

	outcome := reader.Finish(ended.Exit, stderr.String())
	built := e.ending(ctx, ended, err)
	built.Usage, built.Partial, built.Summary, built.Tail = outcome.Usage, outcome.Partial, outcome.Said, stderr.String()
	if built.Failure == "" && outcome.Failure != "" {
		built.Failure, built.Message = "builder_"+string(outcome.Failure), strings.TrimSpace(outcome.Message+"\n"+outcome.Remedy)
	}
	return built
}

// follow shows what the agent is doing, until it ends or is doomed.
func (e *engine) follow(ctx context.Context, reader agent.Reader) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		e.watch.Doing(e.run.Plan.Builder.Agent + ": " + cmp.Or(reader.Activity(), "starting"))
		select {
		case <-ctx.Done():
			return
		case <-reader.Doomed():
			return
		case <-tick.C:
		}
	}
}

// ending notes the failures that any builder can have.
func (e *engine) ending(ctx context.Context, ended proc.Result, err error) loop.Built {
	built := loop.Built{Exit: ended.Exit, Tail: ended.Tail}
	switch stop := stopOf(ctx); {
	case stop != "" && (ended.Cancelled || err != nil):
		built.Failure, built.Message = string(stop), e.run.StopMessage(stop)
	case err != nil:
		built.Failure, built.Message = "builder_not_started", err.Error()
	case ended.TimedOut:
		built.Failure = loop.CommandTimedOut
		built.Message = fmt.Sprintf("the builder did not end within %s (--command-timeout)", e.run.Plan.Limits.CommandTimeout)
	}
	return built
}

func lastBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-limit):], "")
}
