package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/loopexec"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// workflow runs a workflow's check and score hooks. They read evidence that the
// adapter keeps in the project, so they get a copy of all of it, with the stored
// candidate put in.
func (r *replayer) workflow(ctx context.Context) error {
	plan := r.Run.Plan
	need := proof.Need{Check: plan.Policy.Checks[0], Purpose: proof.OnCandidate}
	found, err := r.examiner.Evidence.Find(ctx, need.Check.Key(r.Candidate, ""))
	if err != nil || len(found) == 0 {
		return err
	}
	recorded := found[len(found)-1]
	if err := r.home.GetJSON(recorded.Blob, &recorded.Result); err != nil {
		return err
	}
	if plan.Workflow.Root == "" {
		r.note("the workflow names no candidate, so its hooks judge the project's files as they are now")
	}
	root := filepath.Join(r.dir, "tree", filepath.Base(r.Project))
	step := stepFor(need, recorded)
	if !r.DryRun {
		if err := r.copyProject(ctx, root); err != nil {
			return err
		}
		a, _, err := r.hook(ctx, root, "check", plan.Workflow.Check)
		if err != nil {
			return err
		}
		result := &proof.Result{Exit: a.Exit, Tail: a.Tail}
		step.compare(recorded, proof.Evidence{Outcome: result.Outcome(), Result: result})
	}
	r.add(step)
	return r.scoreHook(ctx, root)
}

func (r *replayer) copyProject(ctx context.Context, root string) error {
	r.Doing("copying the project")
	nothingCounts, err := tree.Only(tree.Options{})
	if err != nil {
		return err
	}
	if err := tree.CloneGit(ctx, r.Project, root); err != nil {
		return err
	}
	if _, err := r.home.Blobs.SyncIgnored(ctx, r.Project, root, nothingCounts); err != nil {
		return check.Unreadable(fmt.Errorf("cannot copy the project: %w", err))
	}
	return r.home.Blobs.Checkout(ctx, root, r.examiner.Ignore, r.candidate)
}

func (r *replayer) scoreHook(ctx context.Context, root string) error {
	plan, recorded := r.Run.Plan, r.Run.Scoring(r.Candidate)
	if recorded == nil {
		return nil
	}
	step := Step{Name: "score", Command: strings.Join(plan.Workflow.Score, " "), Recorded: scoreWords(*recorded)}
	if !r.DryRun {
		a, request, err := r.hook(ctx, root, "score", plan.Workflow.Score)
		if err != nil {
			return err
		}
		if now, fault := loopexec.ReadScore(a.Stdout, request, plan.Score); cmp.Or(a.Fault, fault) != nil {
			step.unanswered(a, cmp.Or(a.Fault, fault))
		} else {
			step.compareScore(*plan.Score, *recorded, now)
		}
	}
	r.add(step)
	return nil
}

// hook gives a hook the request that it had in the run. A path into the project
// among its arguments leads into the copy instead.
func (r *replayer) hook(ctx context.Context, root, name string, hook []string) (a phase.Answer, request loopexec.Request, err error) {
	plan := r.Run.Plan
	plan.Workspace = root
	request = loopexec.NewRequest(plan, r.iteration(), name)
	if request.Candidate, err = loopexec.CandidateID(plan, r.iteration(), r.candidate); err != nil {
		return a, request, err
	}
	a, err = r.ask(ctx, root, name, func(stage *phase.Stage) (argv []string, err error) {
		for _, word := range hook {
			if rel, inside := disk.Within(plan.Project, word); inside && filepath.IsAbs(word) {
				word = filepath.Join(root, rel)
			}
			argv = append(argv, word)
		}
		data, err := json.Marshal(request)
		if err != nil {
			return nil, err
		}
		path, err := stage.File("LOOPPROOF_REQUEST", "request.json", data)
		return append(argv, path), err
	})
	return a, request, err
}
