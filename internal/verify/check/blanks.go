package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
	"loopproof/internal/verify/inspect"
	"loopproof/internal/verify/sandbox"
)

// A blanked change is what the judge needs to try its functions.
type blanked struct {
	functions []proof.Function
	trees     []*tree.Tree
	editsOld  bool
}

// blank makes a tree for each of the largest functions, in which that one does nothing.
func (x *Examiner) blank(w Work, reading inspect.Work) (b blanked, err error) {
	most := x.Policy.MaxFunctions
	if most == 0 {
		return b, nil
	}
	var blanks []inspect.Blank
	blanks, b.editsOld = inspect.Blanks(reading, w.Claims.Refactor())
	for _, blank := range blanks {
		switch entry, _ := w.Candidate.Lookup(blank.Path); {
		case blank.Reason != "":
		case len(b.trees) == most:
			blank.Reason = fmt.Sprintf("strength.max_functions is %d, and the largest come first", most)
		default:
			text := blank.Text()
			if entry.Sum, err = x.Home.Blobs.Put([]byte(text)); err != nil {
				return b, err
			}
			entry.Size = int64(len(text))
			t := w.Candidate.With([]tree.Entry{entry}, nil)
			blank.Blanked, b.trees = home.IDOf(t), append(b.trees, t)
		}
		b.functions = append(b.functions, blank.Function)
	}
	return b, nil
}

// strictBox confines blanked code and its control, whatever the settings say. Its
// caches are its own, since such code may spoil them.
func (x *Examiner) strictBox() sandbox.Box {
	box := x.Box(x.scratch.copy.Root)
	if box.On() {
		box.Downloads = box.Cache
	}
	box.Cache = filepath.Join(x.scratch.dir, "caches", "blanked")
	return box.Strict()
}

// checkConfined is check for blanked code and its control. What cannot be tried has
// the outcome unknown, and is never an error.
func (b *workbench) checkConfined(ctx context.Context, n proof.Need) (e proof.Evidence, err error) {
	bounded := *b.Examiner
	bounded.Timeout, bounded.Grace = limitOf(ctx, n.Limit, b.Timeout), min(b.Grace, time.Second)
	unknown := func(reason string) proof.Evidence {
		e.Source, e.Command, e.Check, e.Purpose = proof.Ran, n.Check.Command, n.Check.Name, n.Purpose
		e.Outcome, e.Reason, e.Result = proof.Unknown, reason, cmp.Or(e.Result, &proof.Result{Exit: -1})
		return e
	}
	if bounded.Timeout < 0 {
		return unknown(proof.OutOfTime), nil
	}
	defer func(own *Examiner) { b.Examiner = own }(b.Examiner)
	b.Examiner = &bounded
	earlier := len(b.built)
	if e, _, err = b.check(ctx, n); errors.Is(err, proc.ErrCannotConfine) {
		return unknown("blanked code runs only confined, and this machine has no way to confine it. On Linux, install bubblewrap"), nil
	} else if err != nil {
		return e, err
	}
	for _, step := range b.built[earlier:] {
		e.Millis += step.evidence.Millis
	}
	for _, blank := range tree.Diff(b.f.work.Candidate, b.tree) {
		switch {
		case e.Outcome != proof.Passed && b.unbuilt(blank.Path, e.Result):
			return unknown("the code does not build when blanked"), nil
		case e.Outcome == proof.Passed && b.overwrote(*blank.New):
			return unknown("the checks write " + blank.Path + " anew"), nil
		}
	}
	return e, nil
}

// limitOf is the shortest of some limits, of which zero is none. It leaves time to
// judge before the context's deadline, and is negative if there is none to spare.
func limitOf(ctx context.Context, limits ...time.Duration) time.Duration {
	const toJudge = 15 * time.Second
	if deadline, ok := ctx.Deadline(); ok {
		limits = append(limits, time.Until(deadline)-toJudge)
	}
	if limits = slices.DeleteFunc(limits, func(d time.Duration) bool { return d == 0 }); len(limits) == 0 {
		return 0
	}
	return slices.Min(limits)
}

// unbuilt reports whether a failure is a compiler's, and no test's.
func (b *workbench) unbuilt(path string, r *proof.Result) bool {
	if r.Report.Count().Failed > 0 {
		return false
	}
	output := r.Tail
	if r.Report != nil {
		for _, suite := range r.Report.Broken {
			output += "\n" + suite.Output
		}
	}
	buildFailed := slices.ContainsFunc(b.built, func(s builtStep) bool { return s.evidence.Outcome != proof.Passed })
	return buildFailed || all.Ecosystems.Of(path).Blanking.Unbuilt.Matches(output)
}

// overwrote reports whether the blanked file is something that a build or a check makes.
func (b *workbench) overwrote(blanked tree.Entry) bool {
	rebuilt := slices.ContainsFunc(b.regenerated, func(c tree.Change) bool { return c.Path == blanked.Path })
	return rebuilt || DigestFile(disk.Under(b.root, blanked.Path)) != blanked.Sum.String()
}
