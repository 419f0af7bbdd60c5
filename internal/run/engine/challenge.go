package engine

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

//go:embed challenge.tmpl
var challengePromptText string

// maxChallengeDiff bounds the part of the change that is in the challenger's prompt, in bytes.
const maxChallengeDiff = 150 << 10

// challengerDir holds the challenger's copy while it works.
func (e *engine) challengerDir() string { return filepath.Join(e.scratchDir(), "challenger") }

// challenge makes one call of the challenger, and records the tests that it added.
func (e *engine) challenge(ctx context.Context, step loop.Step) (err error) {
	if err := e.needRoomForChallenge(ctx, step); err != nil {
		return err
	}
	if err := e.haltIfMeasureChanged(ctx, loop.ChallengerPhase, step.Tree, e.run.Plan.Challenger.Command); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, disk.RemoveAll(e.challengerDir())) }()
	bench, err := e.challengerCopy(ctx, step.Tree)
	if err != nil {
		return err
	}
	id := e.run.CallID(step.Iteration, loop.ChallengerPhase)
	stage, err := e.newStage(bench.root, phase.Request{
		Iteration: step.Iteration, Phase: loop.ChallengerPhase, Candidate: step.Tree, CallID: id, MaxMoney: e.run.MoneyLeft(), Patch: bench.patch,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	call, err := e.prepareChallenger(stage, bench)
	if err != nil {
		return err
	}
	if err := stage.Box.Try(ctx); err != nil {
		return err
	}
	if err := e.reserve(ctx, step.Iteration, budget.Call{ID: id, Phase: loop.ChallengerPhase}); err != nil {
		return err
	}
	if err := e.record(ctx, loop.ChallengerLaunched{Iteration: step.Iteration, CallID: id}); err != nil {
		return err
	}
	c := call(ctx)
	c.Iteration, c.Call.ID, c.Call.Phase = step.Iteration, id, loop.ChallengerPhase
	switch err := e.recordChallengerCall(context.WithoutCancel(ctx), c, stage, bench); {
	case err != nil:
		return err
	case c.halt == nil:
		return e.haltIfPinChanged(ctx, loop.ChallengerPhase)
	case ctx.Err() != nil:
		return ctx.Err()
	case !c.retryAt.IsZero():
		return cmp.Or(e.sleepUntil(ctx, c.retryAt), errStepEnded)
	}
	return e.haltIn(ctx, loop.ChallengerPhase, *c.halt)
}

// needRoomForChallenge ends the step if the limits allow no call. Work that has never been
// challenged cannot converge, but a second round is only left out.
func (e *engine) needRoomForChallenge(ctx context.Context, step loop.Step) error {
	exhausted := e.run.Exhausted()
	if e.run.ChallengeRounds() == 0 {
		if exhausted != nil {
			return e.haltIn(ctx, loop.ChallengerPhase, *exhausted)
		}
		return nil
	}
	if refusal, refused := errors.AsType[*fault.Error](e.account().Covers(ctx, loop.ChallengerPhase)); refused {
		exhausted = &loop.Halted{Message: refusal.Error()}
	}
	if exhausted == nil {
		return nil
	}
	skipped := loop.Challenged{Iteration: step.Iteration, Skipped: true, Notes: []string{"the challenger got no second round: " + exhausted.Summary()}}
	return cmp.Or(e.record(ctx, skipped), errStepEnded)
}

// A challengerBench is the challenger's copy of a candidate.
type challengerBench struct {
	root, patch string
	// shown is what the copy holds: the candidate, with the base's instructions to agents.
	candidate, shown *tree.Tree
}

// challengerCopy makes a copy that holds nothing which the builder said: neither
// instructions that it wrote for agents, nor the messages of its commits.
func (e *engine) challengerCopy(ctx context.Context, id proof.TreeID) (b challengerBench, err error) {
	plan := e.run.Plan
	e.doing("making the challenger's copy")
	if b.candidate, err = e.home.Tree(id); err != nil {
		return b, err
	}
	b.shown = b.candidate.Changed(match.Filter(tree.Diff(b.candidate, e.base), func(c tree.Change) bool { return agents.IsInstructions(c.Path) }))
	var patch strings.Builder
	if err := errors.Join(e.home.Blobs.Patch(&patch, tree.Diff(e.base, b.shown)), disk.RemoveAll(e.challengerDir())); err != nil {
		return b, err
	}
	files := e.home.Blobs.Files(e.base)
	b.root, b.patch = check.CopyRoot(e.challengerDir(), plan.Project, files), patch.String()
	own := check.Copy{
		Home: e.home, Project: plan.Project, Rules: e.rules, Root: b.root, NoHistory: plan.NoHistory || plan.InPlace(), Without: e.baseSandbox(plan).Holdouts(),
	}
	if err := own.Create(ctx, files); err != nil {
		return b, err
	}
	return b, own.Fill(ctx, b.shown, e.ignoredDir())
}

func (e *engine) challengePrompt(diff string) (string, error) {
	if diff = redact.Text(diff); len(diff) > maxChallengeDiff {
		diff = strings.ToValidUTF8(diff[:maxChallengeDiff], "") + "\n[The rest is cut. The files are in the current folder.]\n"
	}
	d := struct {
		loop.Plan
		SingleTest, Diff string
	}{e.run.Plan, e.singleTest(), diff}
	t, err := template.New("challenger").Parse(challengePromptText)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, d)
	return text.String(), err
}

// prepareChallenger returns the challenger ready to go. Its call ends in the ways that a critic's does.
func (e *engine) prepareChallenger(stage *phase.Stage, b challengerBench) (func(context.Context) criticCall, error) {
	challenger := e.run.Plan.Challenger
	prompt, err := e.challengePrompt(b.patch)
	if err != nil {
		return nil, err
	}
	if _, err := stage.File("LOOPPROOF_PROMPT_FILE", "prompt.md", []byte(prompt)); err != nil {
		return nil, err
	}
	if challenger.Agent == "" {
		return func(ctx context.Context) criticCall { return e.runChallenger(ctx, stage, b.root, prompt) }, nil
	}
	session, err := e.agentSession(stage, loop.ChallengerPhase, challenger.Agent, prompt, agent.Launch{
		Model: challenger.Model, Dir: b.root, Writable: []string{e.channelDir(), stage.Out}, MaxMoney: e.run.MoneyLeft(), Temp: stage.Temp, Env: stage.Env,
	})
	return func(ctx context.Context) criticCall {
		built, outcome := session(ctx)
		return e.agentCall(loop.ChallengerPhase, built, outcome)
	}, err
}

func (e *engine) runChallenger(ctx context.Context, stage *phase.Stage, root, prompt string) (c criticCall) {
	e.doing("the challenger is working")
	spec, stdout, stderr := e.spec(root, proc.Shell(e.run.Plan.Challenger.Command)), proc.NewTail(maxSummary), proc.NewTail(maxTail)
	spec.Env, spec.Stdin, spec.Stdout, spec.Stderr = stage.Env, strings.NewReader(redact.Text(prompt)), stdout, stderr
	ended, err := stage.Run(ctx, spec)
	c.said, c.Tail = []byte(stdout.String()), stderr.String()
	failure := errors.New(strings.TrimSuffix(fmt.Sprintf("it failed with exit %d: %s", ended.Exit, inOneLine(lastBytes(c.Tail, 300))), ": "))
	switch built := e.callResult(ctx, loop.ChallengerPhase, ended, err); {
	case built.Failure != "":
		c.halt = new(loop.FailedCall(built.Failure, built.Message))
	case slices.Contains(notRunnable, ended.Exit):
		c.halt = new(cannotRun(loop.ChallengerPhase, failure))
	case ended.Exit != 0:
		c.halt = &loop.Halted{Reason: halt.ExecutionFailure, Cause: "challenger_failed", Message: "the challenger did not finish: " + failure.Error() +
			"\nIt must exit 0, whether or not its tests fail. The work is kept, and resuming calls it again."}
	}
	if report := stage.Usage(); report != nil {
		c.Call.Usage, c.UsageFault, c.Call.Partial = report.Usage, report.Fault, report.Fault != "" || c.halt != nil
	}
	return c
}

// recordChallengerCall records what the call cost, however it ended.
func (e *engine) recordChallengerCall(ctx context.Context, c criticCall, stage *phase.Stage, b challengerBench) error {
	finished := loop.ChallengerFinished{
		Iteration: c.Iteration, Call: c.Call, UsageFault: c.UsageFault, Tail: lastBytes(c.Tail, maxTail),
		Summary: lastWords(string(c.said)),
	}
	var errTests, errFiles error
	if c.halt != nil {
		finished.Fault = c.halt.Summary()
	} else if errTests = e.takeTests(ctx, b, &finished); errTests != nil {
		errTests = fmt.Errorf("cannot read the challenger's tests: %w", errTests)
		finished.Fault = errTests.Error()
	}
	finished.Files, errFiles = stage.Keep(e.home.Blobs)
	return errors.Join(e.record(ctx, finished), errTests, errFiles)
}

// takeTests stores the candidate with the tests that the challenger added to its copy.
func (e *engine) takeTests(ctx context.Context, b challengerBench, finished *loop.ChallengerFinished) error {
	left, err := e.home.Blobs.Rehash(ctx, b.root, e.rules)
	if err != nil {
		return err
	}
	taken, dropped, err := e.examiner.TestsAdded(b.shown, left)
	if finished.Dropped = dropped[:min(len(dropped), shownFiles)]; err != nil || len(taken) == 0 {
		return err
	}
	challenged := b.candidate.With(taken, nil)
	if err := e.home.Blobs.Save(challenged); err != nil {
		return err
	}
	finished.Tree, finished.Paths = home.IDOf(challenged), tree.PathsOf(tree.Diff(b.candidate, challenged))
	return nil
}

// tryChallenge runs the tests that the challenger left, and ends its round.
func (e *engine) tryChallenge(ctx context.Context, step loop.Step) error {
	call, round := e.run.Last().ChallengerCall, loop.Challenged{Iteration: step.Iteration}
	if call.Tree != "" {
		candidate, errCandidate := e.home.Tree(step.Tree)
		challenged, errChallenged := e.home.Tree(call.Tree)
		err := cmp.Or(errCandidate, errChallenged)
		if err == nil {
			e.examiner.Request.Iteration = step.Iteration
			round.Upheld, round.Notes, err = e.examiner.TryChallenge(ctx, e.base, candidate, challenged)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case call.Tree == "":
		round.Notes = []string{"the challenger added no test"}
	case round.Upheld == nil && round.Notes == nil:
		round.Notes = []string{"the challenger's tests in " + strings.Join(call.Paths, ", ") + " made no check fail, and were not kept"}
	}
	if len(call.Dropped) > 0 {
		round.Notes = append(round.Notes, "only added tests are taken from the challenger, so its changes to "+strings.Join(call.Dropped, ", ")+" were thrown away")
	}
	if said := inOneLine(call.Summary); said != "" {
		if len(said) > 400 {
			said = "..." + lastBytes(said, 400)
		}
		round.Notes = append(round.Notes, "the challenger's own words, which decide nothing: "+said)
	}
	return e.record(ctx, round)
}

func inOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
