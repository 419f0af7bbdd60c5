package loopexec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/engine"
	"loopproof/internal/run/review"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// Judge judges the workspace, which holds t, by the check hook.
func (Driver) Judge(ctx context.Context, h engine.Host, iteration int, t *tree.Tree) (loop.Judged, error) {
	plan, id := h.State().Plan, home.IDOf(t)
	judged := loop.Judged{Iteration: iteration, Reverted: id}
	if iteration == 0 && !plan.Workflow.Baseline {
		judged.Verdict = proof.Unjudged(id, plan.Policy.Checks, "the workflow does not check what is there at the start")
		return judged, nil
	}
	c := proof.Case{
		Rules: proof.RunRules(), Policy: plan.Policy, Baseless: true,
		Trees: proof.Trees{Candidate: id, Base: plan.Base, Original: id, OriginalConfig: id, Probe: plan.Base},
	}
	for _, d := range tree.Diff(h.Base(), t) {
		c.Changes = append(c.Changes, proof.ChangedFile{Path: d.Path, Edit: home.EditOf(d), Role: proof.RoleSource, Protected: slices.Contains(plan.Pinned, d.Path)})
	}
	// The hook is not run once a protected file has changed.
	if judged.Verdict = proof.Judge(c); !judged.Verdict.Intact() {
		return judged, nil
	}
	evidence, err := runCheck(ctx, h, iteration, t)
	if err != nil {
		return judged, err
	}
	c.Evidence = []proof.Evidence{evidence}
	judged.Verdict = proof.Judge(c)
	return judged, nil
}

// runCheck runs the check hook, and records its result as evidence.
func runCheck(ctx context.Context, h engine.Host, iteration int, t *tree.Tree) (proof.Evidence, error) {
	plan, id := h.State().Plan, home.IDOf(t)
	a, _, err := askReadOnlyHook(ctx, h, "check", plan.Workflow.Check, iteration, t)
	if err != nil {
		return proof.Evidence{}, err
	}
	if a.Exit < 0 || a.TimedOut {
		return proof.Evidence{}, h.HaltIn(ctx, "check", loop.Halted{Reason: halt.ExecutionFailure, Cause: "check_error", Message: "the workflow's check gave no result: " + a.Fault.Error()})
	}
	hook, result := plan.Policy.Checks[0], &proof.Result{Exit: a.Exit, Tail: a.Tail}
	evidence := proof.Evidence{
		Outcome: result.Outcome(), Source: proof.Ran, Command: hook.Command, Tree: id, Check: hook.Name, Key: hook.Key(id, ""),
		Purpose: proof.OnCandidate, Millis: a.Duration.Milliseconds(), Files: a.Files, Sandboxed: plan.Policy.Sandboxed(),
	}
	if evidence.Blob, err = h.Home().PutJSON(result); err != nil {
		return proof.Evidence{}, err
	}
	evidence, err = h.RecordEvidence(ctx, evidence)
	evidence.Result = result
	return evidence, err
}

// Score asks the score hook, whatever the check returned.
func (Driver) Score(ctx context.Context, h engine.Host, step loop.Step) (loop.Scored, error) {
	s := h.State()
	t, err := h.Home().Tree(step.Tree)
	if err != nil {
		return loop.Scored{}, err
	}
	a, r, err := askReadOnlyHook(ctx, h, "score", s.Plan.Workflow.Score, step.Iteration, t)
	if err != nil {
		return loop.Scored{}, err
	}
	scored, err := review.ReadFullScore(a.Stdout, r.subject(), s.Plan.Score)
	if err = cmp.Or(a.Fault, err); err == nil && scored.Value == nil && s.VerdictOn(step.Tree).Gap(proof.CheckFailed) == nil {
		err = errors.New("it says that the work failed technically, though the check passed")
	}
	if err != nil {
		return loop.Scored{}, h.HaltOnBadAnswer(ctx, "score", err)
	}
	scored.Files = a.Files
	return scored, nil
}

// askReadOnlyHook runs a hook on the workspace, which holds t. It halts the run
// if the hook changes the candidate.
func askReadOnlyHook(ctx context.Context, h engine.Host, name string, hook []string, iteration int, t *tree.Tree) (a engine.Answer, r Request, err error) {
	plan := h.State().Plan
	if r, err = candidateRequest(plan, iteration, name, t); err != nil {
		return a, r, check.Unreadable(err)
	}
	if a, err = h.Ask(ctx, phase.Request{Iteration: iteration, Phase: name}, r.command(hook)); err != nil || plan.Workflow.Root == "" {
		return a, r, err
	}
	after, err := h.Snapshot(ctx)
	if err != nil || after.ID() == t.ID() {
		return a, r, err
	}
	changed := tree.Diff(t, after)[0].Path
	halted := loop.Halted{Reason: halt.ObjectiveUnverified, Cause: "candidate_changed", Message: fmt.Sprintf(
		"%s changed while the %s hook ran, so its answer is not about the candidate\nOnly exec may write there.", changed, name)}
	if slices.Contains(plan.Pinned, changed) {
		halted.Reason = halt.MetricIntegrity
	}
	return a, r, errors.Join(h.Record(ctx, loop.WorkspaceChanged{Tree: home.IDOf(after)}), h.HaltIn(ctx, name, halted))
}
