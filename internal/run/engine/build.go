package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// maxSummary and maxTail bound what is kept of a builder's output, in bytes.
const (
	maxSummary = 1500
	maxTail    = 8 << 10
)

// build launches the builder once, and records how it ended.
func (e *engine) build(ctx context.Context) (err error) {
	plan, n := e.run.Plan, e.run.Upcoming()
	if last := e.run.Last(); last.Waiting() {
		// A clock that was set back since must not make the wait longer than it was.
		wait := min(time.Until(last.Built.RetryAt), last.Built.RetryAt.Sub(last.Ended))
		if err := e.sleepUntil(ctx, time.Now().Add(wait)); err != nil {
			return err
		}
	}
	if wait := e.run.Backoff(); wait > 0 && !e.run.Last().Waiting() {
		if err := e.sleepUntil(ctx, time.Now().Add(wait)); err != nil {
			return err
		}
	}
	if err := e.recordAdvice(ctx); err != nil {
		return err
	}
	if err := e.haltIfPinChanged(ctx, "builder"); err != nil {
		return err
	}
	if err := e.haltIfUnreviewable(ctx); err != nil {
		return err
	}
	if err := e.copyIgnored(ctx); err != nil {
		return err
	}
	if err := e.returnDotenvs(); err != nil {
		return err
	}
	if err := e.noticeEdits(ctx); err != nil {
		return err
	}
	launched := loop.Launched{Iteration: n, CallID: e.run.CallID(n, "builder")}
	if launched.Permissions, err = e.keepPermissions(); err != nil {
		return err
	}
	if guard := e.guardIgnored(); guard != nil {
		if err := guard.Before(ctx); err != nil {
			return err
		}
	}
	request := phase.Request{
		Iteration: n, Phase: "builder", Candidate: e.run.InWorkspace(), Gaps: latestVerdict(&e.run.State).Gaps, CallID: launched.CallID, MaxMoney: e.run.MoneyLeft(),
	}
	if reviewed := feedback(&e.run.State); len(reviewed) > 0 {
		request.Views, request.Issues = pictures(reviewed[0].Captured), reviewed[0].Review().Issues
	}
	stage, err := e.newStage(plan.Workspace, request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	prompt, err := e.writePrompt(stage, &launched)
	if err != nil {
		return err
	}
	commits := e.watchCommits(ctx)
	var built loop.Built
	if err := e.withChannel(ctx, func(ctx context.Context) (err error) {
		built, err = e.launch(ctx, stage, launched, prompt)
		return err
	}); err != nil {
		return err
	}
	built.Iteration, built.Tail, built.Summary = n, lastBytes(built.Tail, maxTail), lastWords(built.Summary)
	built.Commits = commits()
	built.Files, err = stage.Keep(e.home.Blobs)
	return errors.Join(e.record(ctx, built), err)
}

// watchCommits returns a function that lists the commits made in the workspace since now.
// A confined builder's repository could have git run anything, so it is left alone.
func (e *engine) watchCommits(ctx context.Context) func() []loop.Commit {
	plan, head := e.run.Plan, ""
	if !plan.Policy.Sandboxed() {
		head, _ = git.Resolve(ctx, plan.Workspace, "HEAD") // A workspace need have no commit.
	}
	return func() (commits []loop.Commit) {
		if head == "" {
			return nil
		}
		for _, message := range git.MessagesSince(context.WithoutCancel(ctx), plan.Workspace, head) {
			message = redact.Text(message)
			commits = append(commits, loop.Commit{Message: strings.TrimSpace(strings.ToValidUTF8(message[:min(len(message), maxSummary)], ""))})
		}
		return commits
	}
}

// writePrompt stores the prompt, and puts it on the builder's stage.
func (e *engine) writePrompt(stage *phase.Stage, intent *loop.Launched) (string, error) {
	prompt, err := e.prompt(stage.Pictures())
	if err != nil {
		return "", err
	}
	if intent.Prompt, err = e.home.Put([]byte(prompt)); err != nil {
		return "", err
	}
	_, err = stage.File("LOOPPROOF_PROMPT_FILE", "prompt.md", []byte(prompt))
	return prompt, err
}

// launch reserves the call, records the intent, and only then runs the builder.
// All else that can fail comes first, since a reservation is never refunded.
func (e *engine) launch(ctx context.Context, stage *phase.Stage, intent loop.Launched, prompt string) (loop.Built, error) {
	start, err := e.driver.Prepare(ctx, Host{e}, stage, &intent, prompt)
	if err != nil {
		return loop.Built{}, err
	}
	if err := cmp.Or(stage.Box.Try(ctx), ctx.Err()); err != nil {
		return loop.Built{}, err
	}
	if !e.run.Plan.Traits().MetersItself {
		if err := e.reserve(ctx, intent.Iteration, budget.Call{ID: intent.CallID, Phase: "builder"}); err != nil {
			return loop.Built{}, err
		}
	}
	start = e.bracketed(start)
	if err := e.record(ctx, intent); err != nil {
		return loop.Built{}, err
	}
	return start(ctx), nil
}

func (builtIn) Prepare(_ context.Context, h Host, stage *phase.Stage, _ *loop.Launched, prompt string) (Launch, error) {
	command := h.run.Plan.Builder.Exec
	if command == "" {
		return h.prepareAgent(stage, prompt)
	}
	return h.commandBuilder(stage, proc.Shell(command), strings.NewReader(redact.Text(prompt))), nil
}

func (e *engine) commandBuilder(stage *phase.Stage, argv []string, stdin io.Reader) Launch {
	spec := e.spec(e.run.Plan.Workspace, argv)
	spec.Env, spec.Stdin = stage.Env, stdin
	return func(ctx context.Context) loop.Built { return e.runCommand(ctx, spec, stage) }
}

func (e *engine) runCommand(ctx context.Context, spec proc.Spec, stage *phase.Stage) loop.Built {
	e.doing("the builder is working")
	shown := redact.NewWriter(e.liveLog(), redact.Text)
	spec.Stdout, spec.Stderr = shown, shown
	ended, err := stage.Run(ctx, spec)
	_ = shown.Flush() // The live log takes every write.
	built := e.callResult(ctx, "builder", ended, err)
	built.Summary = ended.Tail
	if report := stage.Usage(); report != nil {
		// A builder that was cut off may have spent more since it wrote its report.
		built.Usage, built.UsageFault, built.Partial = report.Usage, report.Fault, report.Fault != "" || built.Failure != ""
	}
	if built.Failure == "" && ended.Exit != 0 {
		built.Failure, built.Message = "builder_failed", fmt.Sprintf("the builder failed with exit %d", ended.Exit)
		built.Passing = !slices.Contains(notRunnable, ended.Exit)
	}
	return built
}

// callResult says how a builder or a critic ended, with the failures that any
// process can have.
func (e *engine) callResult(ctx context.Context, role string, ended proc.Result, err error) loop.Built {
	built := loop.Built{Exit: ended.Exit, Tail: ended.Tail}
	switch stop := stopOf(ctx); {
	case stop != "" && (ended.Cancelled || err != nil):
		built.Failure, built.Message = string(stop), e.run.StopMessage(stop)
	case errors.Is(err, proc.ErrCannotConfine):
		built.Failure, built.Message = loop.SandboxUnavailable, err.Error()
	case err != nil:
		built.Failure, built.Message = role+"_not_started", err.Error()
	case ended.TimedOut:
		built.Failure, built.Passing = loop.CommandTimedOut, true
		built.Message = fmt.Sprintf("the %s did not end within %s (--command-timeout)", role, e.run.Plan.Limits.CommandTimeout)
	}
	return built
}

// lastWords is the end of what an agent said. It redacts first, since half a secret may not be recognised.
func lastWords(said string) string {
	return lastBytes(strings.TrimSpace(redact.Text(said)), maxSummary)
}

func lastBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-limit):], "")
}
