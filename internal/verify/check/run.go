package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/phase"
)

// run runs one check in root, and also returns the report files that it wrote.
func (x *Examiner) run(ctx context.Context, n proof.Need, root string, anchor ecosystem.Anchor) (e proof.Evidence, written []string, err error) {
	if x.Starting != nil {
		x.Starting(n)
	}
	e = proof.Evidence{Source: proof.Ran, Command: n.Check.Command, Check: n.Check.Name, Purpose: n.Purpose}
	dir := filepath.Join(root, filepath.FromSlash(n.Check.Dir))
	if trouble := whyNotStart(n.Check, dir, anchor); trouble != nil {
		e.Outcome, e.Result = proof.Errored, &proof.Result{Exit: -1, Trouble: trouble}
		return e, nil, nil
	}
	stage, err := x.stage(dir, "check", n)
	if err != nil {
		return e, nil, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	watch, err := probe.Prepare(&all.Ecosystems, probe.Setup{
		Check: n.Check, Root: root, Project: x.Project, Temp: stage.Temp, Cache: x.Home.CacheDir(), Out: stage.Out, Env: stage.Env,
		ProjectVariables: agents.ProjectVariables(), RootCache: x.rootCache(root, n), Only: n.Only,
	})
	if err != nil {
		return e, nil, err
	}
	if trouble := watch.Refusal(); trouble != nil {
		watch.Finish(-1, "")
		e.Outcome, e.Result = proof.Errored, &proof.Result{Exit: -1, Trouble: trouble}
		return e, nil, nil
	}
	ended, err := x.start(ctx, stage, proc.Spec{Argv: proc.Shell(watch.Command()), Dir: dir, Env: watch.Env(), Stdout: watch, Stderr: watch})
	if err != nil {
		return e, nil, err
	}
	result, written := watch.Finish(ended.Exit, ended.Tail)
	if s := x.scratch; s.copy != nil && root == s.copy.Root {
		for _, report := range written {
			s.reports = append(s.reports, disk.Under(root, report))
		}
	}
	if ended.TimedOut {
		result.Trouble = &proof.Trouble{
			Cause: proof.TimedOut, Message: fmt.Sprintf("it did not end within %s", x.Timeout),
			Remedy: "If it needs longer, raise --command-timeout.",
		}
	}
	redactResult(&result)
	e.Result, e.Outcome, e.Millis = &result, result.Outcome(), ended.Duration.Milliseconds()
	if result.Report != nil {
		e.Tests = new(result.Report.Count())
	}
	e.Files, err = stage.Keep(x.Home.Blobs)
	return e, written, err
}

// anchors finds the checks that, started in a copy of t, would read the project.
func (x *Examiner) anchors(checks []proof.Check, t *tree.Tree) map[string]ecosystem.Anchor {
	location := ecosystem.Location{Folders: []string{filepath.ToSlash(x.Project)}, Home: os.Getenv("HOME")}
	if resolved, err := filepath.EvalSymlinks(x.Project); err == nil && resolved != x.Project {
		location.Folders = append(location.Folders, filepath.ToSlash(resolved))
	}
	return all.Ecosystems.Anchors(checks, x.Home.Blobs.Files(t), location)
}

// whyNotStart says why a check must not be started in dir, if there is a reason.
func whyNotStart(c proof.Check, dir string, anchor ecosystem.Anchor) *proof.Trouble {
	if !disk.IsDir(dir) {
		return &proof.Trouble{Cause: proof.BadArguments, Message: "its folder " + c.Dir + " does not exist", Remedy: "Correct its dir in " + proof.PolicyFile + "."}
	}
	if anchor.Path != "" {
		return &proof.Trouble{
			Cause:   proof.BadArguments,
			Message: fmt.Sprintf("%s names %s, so it would read the project and not the copy that is being judged", cmp.Or(anchor.File, "its command"), anchor.Path),
			Remedy:  "Make that path relative.",
		}
	}
	return nil
}

func (x *Examiner) stage(dir, name string, n proof.Need) (*phase.Stage, error) {
	request := x.Request
	request.Phase, request.Check, request.Candidate = name, n.Check.Name, n.Tree
	stage, err := phase.Begin(filepath.Join(x.scratch.dir, "stages"), dir, request)
	if err != nil {
		return nil, err
	}
	for name, value := range x.Env {
		stage.Set(name, value)
	}
	if n.Check.BuiltIn() {
		stage.Set(proof.TourVariable, n.Check.Tour)
	}
	stage.Confine(x.boxFor(n))
	return stage, nil
}

// start runs a command within the limits. One that we cancelled has no result.
func (x *Examiner) start(ctx context.Context, stage *phase.Stage, spec proc.Spec) (proc.Result, error) {
	spec.Timeout, spec.Grace, spec.Hold = x.Timeout, x.Grace, x.locks
	if x.yields {
		spec.Argv = atLowPriority(spec.Argv)
	}
	ended, err := stage.Run(ctx, spec)
	if ctx.Err() != nil {
		return ended, ctx.Err()
	}
	return ended, err
}

// CommandEvidence describes a command that is no project check, and stores its
// result. If the tree changed while it ran, it is about neither tree.
func CommandEvidence(h *home.Home, line string, result proof.Result, millis int64, before, after proof.TreeID) (proof.Evidence, error) {
	e := proof.Evidence{Source: proof.Ran, Command: redact.Text(line), Tree: after, Outcome: result.Outcome(), Millis: millis}
	if before != after && e.Outcome == proof.Passed {
		e.Outcome, e.Reason = proof.Unknown, "the files changed while it ran"
	}
	var err error
	e.Blob, err = h.PutJSON(result)
	return e, err
}
