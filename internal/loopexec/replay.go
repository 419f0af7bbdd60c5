package loopexec

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/run/replay"
	"loopproof/internal/run/review"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// Replay is the replay.Driver of a plan that has a Workflow. It runs the check
// and score hooks. They read evidence that the adapter keeps in the project, so
// they get a copy of the whole project, with the stored candidate put in.
func Replay(ctx context.Context, r *replay.Session) error {
	plan := r.Run.Plan
	need := proof.Need{Check: plan.Policy.Checks[0], Purpose: proof.OnCandidate}
	key := need.Check.Key(r.Candidate, "")
	found := slices.DeleteFunc(slices.Clone(r.Run.Evidence), func(e proof.Evidence) bool { return e.Key != key })
	if len(found) == 0 {
		return nil
	}
	recorded := found[len(found)-1]
	if err := r.Home.GetJSON(recorded.Blob, &recorded.Result); err != nil {
		return err
	}
	if plan.Workflow.Root == "" {
		r.Note("the workflow names no candidate, so its hooks judge the project's files as they are now")
	}
	root := filepath.Join(r.Dir, "tree", filepath.Base(r.Project))
	step := replay.CheckStep(need, recorded)
	if !r.DryRun {
		if err := copyProject(ctx, r, root); err != nil {
			return err
		}
		a, _, err := replayHook(ctx, r, root, "check", plan.Workflow.Check)
		if err != nil {
			return err
		}
		result := &proof.Result{Exit: a.Exit, Tail: a.Tail}
		step.Compare(recorded, proof.Evidence{Outcome: result.Outcome(), Result: result})
	}
	r.Add(step)
	return replayScore(ctx, r, root)
}

func copyProject(ctx context.Context, r *replay.Session, root string) error {
	r.Doing("copying the project")
	nothingCounts, err := tree.Only(tree.Options{})
	if err != nil {
		return err
	}
	if err := tree.CloneGit(ctx, r.Project, root); err != nil {
		return err
	}
	if _, err := r.Home.Blobs.SyncIgnored(ctx, r.Project, root, nothingCounts); err != nil {
		return check.Unreadable(fmt.Errorf("cannot copy the project: %w", err))
	}
	return r.Home.Blobs.Checkout(ctx, root, r.Ignore, r.Tree)
}

func replayScore(ctx context.Context, r *replay.Session, root string) error {
	plan, recorded := r.Run.Plan, r.Run.Scoring(r.Candidate)
	if recorded == nil {
		return nil
	}
	step := replay.ScoreStep(*recorded)
	step.Command = strings.Join(plan.Workflow.Score, " ")
	if !r.DryRun {
		a, request, err := replayHook(ctx, r, root, "score", plan.Workflow.Score)
		if err != nil {
			return err
		}
		if now, fault := review.ReadFullScore(a.Stdout, request.subject(), plan.Score); cmp.Or(a.Fault, fault) != nil {
			step.Unanswered(a, cmp.Or(a.Fault, fault))
		} else {
			step.CompareScore(*plan.Score, *recorded, now)
		}
	}
	r.Add(step)
	return nil
}

// replayHook gives a hook the request that it had in the run. An argument that
// is a path in the project is changed to the same path in the copy at root.
func replayHook(ctx context.Context, r *replay.Session, root, name string, hook []string) (phase.Answer, Request, error) {
	plan := r.Run.Plan
	plan.Workspace = root
	request, err := candidateRequest(plan, r.Iteration(), name, r.Tree)
	if err != nil {
		return phase.Answer{}, request, err
	}
	hook = slices.Clone(hook)
	for i, arg := range hook {
		if rel, inside := disk.Within(plan.Project, arg); inside && filepath.IsAbs(arg) {
			hook[i] = filepath.Join(root, rel)
		}
	}
	a, err := r.Ask(ctx, root, name, request.command(hook))
	return a, request, err
}
