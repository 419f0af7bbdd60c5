package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/check"
	"loopproof/internal/loop"
	"loopproof/internal/phase"
	"loopproof/internal/proof"
	"loopproof/internal/review"
	"loopproof/internal/tree"
)

// checkout gives a stored tree a clean copy, which the next one replaces.
func (e *engine) checkout(ctx context.Context, id proof.TreeID) (t *tree.Tree, root string, err error) {
	if t, err = e.home.Tree(id); err != nil {
		return nil, "", err
	}
	root, err = e.examiner.Checkout(ctx, e.base, t)
	return t, root, err
}

// stillPinned halts the run if a file that defines the measure has changed
// where it lies, whoever changed it.
func (e *engine) stillPinned(ctx context.Context, name string) error {
	for _, f := range e.run.Plan.Watched {
		if check.DigestFile(pinner{plan: &e.run.Plan}.locate(f.Name)) != f.SHA256 {
			return e.bar(ctx, name, loop.Unpinned(f.Name))
		}
	}
	return nil
}

// ready asks whether the next attempt may spend anything.
func (e *engine) ready(ctx context.Context, step loop.Step) error {
	if err := e.stillPinned(ctx, "readiness"); err != nil {
		return err
	}
	_, root, err := e.checkout(ctx, step.Tree)
	if err != nil {
		return err
	}
	r := e.run.Plan.Readiness
	a, err := e.ask(ctx, root, r.Command, phase.Request{Iteration: step.Iteration, Phase: "readiness", Candidate: step.Tree})
	if err != nil {
		return err
	}
	items, problems, err := review.ReadItems(a.Stdout, r.Require, func(name string) string { return a.digest(root, name) })
	readied := loop.Readied{Iteration: step.Iteration, Tree: step.Tree, Items: items, Files: a.Files}
	switch err = cmp.Or(a.Fault, err); {
	case slices.Contains(notRunnable, a.Exit):
		readied.Fault = new(cannotRun("readiness", err))
	case err != nil:
		readied.Fault = &loop.Halted{Reason: loop.ObjectiveUnverified, Cause: "readiness_invalid", Mendable: true, Message: fmt.Sprintf(
			"the readiness command gave no answer that can be used: %v\nNothing is spent without one. Resuming runs it again.", err)}
	case problems != nil:
		readied.Fault = &loop.Halted{Reason: loop.ObjectiveUnverified, Cause: "not_ready", Message: fmt.Sprintf(
			"the work is not ready: %s\nNothing is spent until it is. Resolve that, then run again.", strings.Join(problems, "; "))}
	}
	return e.record(ctx, readied)
}

// digest hashes a file that a command names: in its folder or its output, else
// anywhere. It is "" for what is not a file.
func (a answer) digest(dir, name string) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
	}
	if sum := check.DigestFile(path); len(sum) == 64 {
		return sum
	}
	for _, f := range a.Files {
		if kept := filepath.FromSlash(f.Name); kept == filepath.Clean(name) || filepath.Join(a.Out, kept) == path {
			return f.SHA256
		}
	}
	return ""
}

func cannotRun(name string, why error) loop.Halted {
	return loop.Halted{Reason: loop.WorkspaceInvalid, Cause: name + "_error", Message: fmt.Sprintf(
		"the %s command cannot run: %v\nCorrect it in %s.", name, why, proof.PolicyFile)}
}
