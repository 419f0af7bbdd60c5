package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/sys/halt"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/loopexec"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// hookArgv writes a hook's request, and gives its command the file's path.
func hookArgv(stage *phase.Stage, hook []string, r loopexec.Request) ([]string, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	path, err := stage.File("LOOPPROOF_REQUEST", "request.json", data)
	return append(slices.Clip(hook), path), err
}

func (e *engine) hook(ctx context.Context, name string, hook []string, r loopexec.Request) (answer, error) {
	return e.askOn(ctx, e.run.Plan.Workspace, phase.Request{Iteration: r.Iteration, Phase: name}, func(stage *phase.Stage) ([]string, error) {
		return hookArgv(stage, hook, r)
	})
}

// keepFolders puts back the candidate's own folders, which a restore removes
// if it empties them. An adapter expects to write there.
func (e *engine) keepFolders() error {
	w, last := e.run.Plan.Workflow, e.run.Last()
	if w == nil || w.Root == "" || last == nil {
		return nil
	}
	attempted, err := e.home.Tree(last.Tree)
	if err != nil {
		return err
	}
	for _, folder := range loopexec.Folders(w, attempted) {
		if folder = filepath.Join(e.run.Plan.Workspace, filepath.FromSlash(folder)); !disk.Exists(folder) {
			err = errors.Join(err, os.MkdirAll(folder, 0o755))
		}
	}
	return err
}

// bounds asks a workflow what the attempt may cost, and refuses one that does
// not fit.
func (e *engine) bounds(ctx context.Context, n int) ([]loop.Bound, error) {
	plan := e.run.Plan
	r := loopexec.NewRequest(plan, n, "exec")
	a, err := e.hook(ctx, "reserve", plan.Workflow.Reserve, r)
	if err != nil {
		return nil, err
	}
	bounds, total, err := loopexec.ReadBounds(a.Stdout, r, plan.Workflow.Mode)
	if err = cmp.Or(a.Fault, err); err != nil {
		return nil, e.bar(ctx, "reserve", loop.Halted{Reason: halt.CostAnomaly, Cause: "reserve_invalid", OwnerCanFix: true, Message: fmt.Sprintf(
			"the reserve hook gave no answer that can be used: %v\nNothing was launched. Resuming runs the hook again.", err)})
	}
	if h := loop.HaltFor(plan.Limits.Meter.Passed(e.run.Spent(), total)); h != nil {
		h.Message += fmt.Sprintf("\nAttempt %d would reserve %s, %d tokens and %s.", n, total.Money, total.Tokens, proof.Plural(total.Calls, "call"))
		return nil, e.bar(ctx, "reserve", *h)
	}
	return bounds, nil
}

// settleWorkflow has a workflow account for its last attempt, however that ended.
func (e *engine) settleWorkflow(ctx context.Context) error {
	w, last := e.run.Plan.Workflow, e.run.Last()
	metered := loop.Metered{Iteration: last.N, Launch: last.CallID}
	if len(w.Usage) == 0 {
		return e.record(ctx, metered)
	}
	r := loopexec.NewRequest(e.run.Plan, last.N, "exec")
	r.Reservations = last.Bounds
	a, err := e.hook(ctx, "usage", w.Usage, r)
	if err != nil {
		return err
	}
	metered.Calls, metered.Whole, err = loopexec.ReadUsage(a.Stdout, r, w.Mode, last.Bounds)
	metered.Whole = metered.Whole && a.Fault == nil
	// Where money may be unknown, so may the cost of an attempt that was cut off.
	excused := a.Fault != nil && w.Mode == loop.Unmetered && last.Built.Failure != "" && last.Bounds == nil
	if err = cmp.Or(a.Fault, err); err != nil && !excused {
		metered.Fault = fmt.Sprintf("the usage hook's account of attempt %d cannot be trusted: %v\nWhat it did report is counted. Mend the adapter before another run.", last.N, err)
	}
	return e.record(ctx, metered)
}

// candidateRequest is the request of a hook that looks at the workspace.
func (e *engine) candidateRequest(name string, iteration int, t *tree.Tree) (r loopexec.Request, err error) {
	r = loopexec.NewRequest(e.run.Plan, iteration, name)
	r.Candidate, err = loopexec.CandidateID(e.run.Plan, iteration, t)
	return r, err
}

// look runs a hook that may only read the candidate.
func (e *engine) look(ctx context.Context, name string, hook []string, iteration int, t *tree.Tree) (a answer, r loopexec.Request, err error) {
	if r, err = e.candidateRequest(name, iteration, t); err != nil {
		return a, r, check.Unreadable(err)
	}
	if a, err = e.hook(ctx, name, hook, r); err != nil || e.run.Plan.Workflow.Root == "" {
		return a, r, err
	}
	after, err := e.home.Blobs.Snapshot(ctx, e.run.Plan.Workspace, e.rules)
	if err != nil || after.ID() == t.ID() {
		return a, r, check.Unreadable(err)
	}
	changed := tree.Diff(t, after)[0].Path
	h := loop.Halted{Reason: halt.ObjectiveUnverified, Cause: "candidate_changed", Message: fmt.Sprintf(
		"%s changed while the %s hook ran, so its answer is not about the candidate\nOnly exec may write there.", changed, name)}
	if slices.Contains(e.run.Plan.Pinned, changed) {
		h.Reason = halt.MetricIntegrity
	}
	return a, r, errors.Join(e.record(ctx, loop.WorkspaceChanged{Tree: home.IDOf(after)}), e.bar(ctx, name, h))
}

// checkWorkflow judges the workspace by the workflow's check. A changed
// protected file leaves nothing to ask it.
func (e *engine) checkWorkflow(ctx context.Context, iteration int, t *tree.Tree) (proof.Verdict, error) {
	plan, id := e.run.Plan, home.IDOf(t)
	c := proof.Case{
		Rules: proof.RunRules(), Policy: plan.Policy, Baseless: true,
		Trees: proof.Trees{Candidate: id, Base: plan.Base, Original: id, OriginalConfig: id, Probe: plan.Base},
	}
	for _, d := range tree.Diff(e.base, t) {
		c.Changes = append(c.Changes, proof.ChangedFile{Path: d.Path, Edit: home.EditOf(d), Role: proof.RoleSource, Protected: slices.Contains(plan.Pinned, d.Path)})
	}
	if v := proof.Judge(c); !v.Intact() {
		return v, nil
	}
	a, _, err := e.look(ctx, "check", plan.Workflow.Check, iteration, t)
	if err != nil {
		return proof.Verdict{}, err
	}
	if a.Exit < 0 || a.TimedOut {
		return proof.Verdict{}, e.bar(ctx, "check", loop.Halted{Reason: halt.ExecutionFailure, Cause: "check_error", Message: "the workflow's check gave no result: " + a.Fault.Error()})
	}
	hook, result := plan.Policy.Checks[0], &proof.Result{Exit: a.Exit, Tail: a.Tail}
	evidence := proof.Evidence{
		Outcome: result.Outcome(), Source: proof.Ran, Command: hook.Command, Tree: id, Check: hook.Name, Key: hook.Key(id, ""),
		Purpose: proof.OnCandidate, Millis: a.Duration.Milliseconds(), Files: a.Files, Sandboxed: plan.Policy.Sandboxed(),
	}
	if evidence.Blob, err = e.home.PutJSON(result); err != nil {
		return proof.Verdict{}, err
	}
	if evidence, err = (evidenceLog{e}).Record(ctx, evidence); err != nil {
		return proof.Verdict{}, err
	}
	evidence.Result = result
	c.Evidence = []proof.Evidence{evidence}
	return proof.Judge(c), nil
}

func (e *engine) scoreWorkflow(ctx context.Context, step loop.Step) error {
	t, err := e.home.Tree(step.Tree)
	if err != nil {
		return err
	}
	a, r, err := e.look(ctx, "score", e.run.Plan.Workflow.Score, step.Iteration, t)
	if err != nil {
		return err
	}
	scored, err := loopexec.ReadScore(a.Stdout, r, e.run.Plan.Score)
	if err = cmp.Or(a.Fault, err); err == nil && scored.Value == nil && e.run.VerdictOn(step.Tree).Gap(proof.CheckFailed) == nil {
		err = errors.New("it says that the work failed technically, though the check passed")
	}
	if err != nil {
		return e.unverified(ctx, "score", err)
	}
	scored.Iteration, scored.Tree, scored.Files = step.Iteration, step.Tree, a.Files
	return e.record(ctx, scored)
}
