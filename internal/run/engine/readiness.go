package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/review"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/check"
	"loopproof/internal/verify/phase"
)

// ready asks whether the next attempt may spend anything.
func (e *engine) ready(ctx context.Context, step loop.Step) error {
	r := e.run.Plan.Readiness
	if err := e.haltIfMeasureChanged(ctx, "readiness", step.Tree, r.Command); err != nil {
		return err
	}
	_, root, err := e.checkout(ctx, step.Tree)
	if err != nil {
		return err
	}
	a, err := e.ask(ctx, root, r.Command, phase.Request{Iteration: step.Iteration, Phase: "readiness", Candidate: step.Tree})
	if err != nil {
		return err
	}
	items, problems, err := review.ReadItems(a.Stdout, r.Require, func(name string) string { return a.digest(root, name) })
	readied := loop.ReadinessChecked{Iteration: step.Iteration, Tree: step.Tree, Items: items, Files: a.Files}
	switch err = cmp.Or(a.Fault, err); {
	case slices.Contains(notRunnable, a.Exit):
		readied.Fault = new(cannotRun("readiness", err))
	case a.TimedOut:
		readied.Fault = new(e.timedOut("readiness"))
	// A command may well exit non-zero because an item is not ready.
	case problems != nil:
		readied.Fault = &loop.Halted{Reason: halt.ObjectiveUnverified, Cause: "not_ready", Message: fmt.Sprintf(
			"the work is not ready: %s\nNothing is spent until it is. Resolve that, then run again.", strings.Join(problems, "; "))}
	case err != nil:
		readied.Fault = &loop.Halted{Reason: halt.ObjectiveUnverified, Cause: "readiness_invalid", OwnerCanFix: true, Message: fmt.Sprintf(
			"the readiness command gave no answer that can be used: %v\nNothing is spent without one. Resuming runs it again.", err)}
	}
	return e.record(ctx, readied)
}

// digest hashes a file that a command names: in its folder or its output, else
// anywhere. It is "" for what is not a file.
func (a Answer) digest(dir, name string) string {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
	}
	if sum := check.DigestFile(path); len(sum) == 64 {
		return sum
	}
	for _, f := range a.Files {
		if kept := filepath.FromSlash(f.Name); kept == filepath.Clean(name) || filepath.Join(a.Out, kept) == path {
			return a.written[f.Name]
		}
	}
	return ""
}
