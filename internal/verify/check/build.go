package check

import (
	"context"
	"fmt"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
)

// A builtStep is a build that has run on a workbench.
type builtStep struct {
	check    proof.Check
	evidence proof.Evidence
}

// stops turns a check's result into the failure of a build that it needed.
func (s *builtStep) stops(e proof.Evidence) proof.Evidence {
	failed, where := s.evidence.Result, ""
	if s.check.Dir != "" {
		where = " in " + s.check.Dir
	}
	e.Result = &proof.Result{
		Exit: failed.Exit, Trouble: failed.Trouble, Tail: failed.Tail, MissingModule: failed.MissingModule,
		Stopped: fmt.Sprintf("it needs what `%s`%s makes, and that build fails", s.check.Command, where),
	}
	e.Outcome, e.Tests = s.evidence.Outcome, nil
	return e
}

func (x *Examiner) planOf(t *tree.Tree) *ecosystem.BuildPlan {
	s, id := x.scratch, home.IDOf(t)
	const kept = 8 // More than one judgement has trees.
	if s.plans[id] == nil {
		if s.plans == nil || len(s.plans) >= kept {
			s.plans = map[proof.TreeID]*ecosystem.BuildPlan{}
		}
		s.plans[id] = all.Ecosystems.PlanBuilds(x.Home.Blobs.Files(t), x.Policy.Building, x.Ignore.Ignored)
	}
	return s.plans[id]
}

// present keeps the outputs that have been built in the project.
func (x *Examiner) present(outputs []string) []string {
	return match.Filter(outputs, func(p string) bool { return disk.Exists(disk.Under(x.scratch.ignored, p)) })
}

// required lists the builds whose output a check is known to read. What the
// settings' own builds make cannot be known, so every check but a linter waits for them.
func (b *workbench) required(c proof.Check) []proof.Check {
	var own []proof.Check
	if c.Kind != proof.KindBuild && c.Kind != proof.KindLint {
		own = match.Filter(b.f.checks(), func(other proof.Check) bool {
			return other.Kind == proof.KindBuild && other.Origin != proof.Detected && ecosystem.Nested(c.Dir, other.Dir)
		})
	}
	return append(own, b.plan.First(c, nil)...)
}

// buildsBefore lists, in order, the builds to run before a check. Unless a person
// is waiting, they include those whose old output lies beside a test, which could
// read it by a path that no file spells out.
func (b *workbench) buildsBefore(c proof.Check) []proof.Check {
	builds := b.required(c)
	if !b.f.Rules.SpareBuilds && c.Kind.RunsTests() && !c.BuiltIn() {
		builds = append(builds, b.plan.First(c, b.present(b.plan.Near(c)))...)
	}
	return builds
}

// buildsOf lists the builds among some checks, and those that come before them.
func (b *workbench) buildsOf(checks []proof.Check) []proof.Check {
	builds := match.Filter(checks, func(c proof.Check) bool { return c.Kind == proof.KindBuild })
	for _, c := range checks {
		builds = append(builds, b.buildsBefore(c)...)
	}
	return builds
}

// remade lists the ignored outputs that some checks will make afresh.
func (b *workbench) remade(checks []proof.Check) []string {
	builds := b.buildsOf(checks)
	return match.Filter(b.plan.Hidden(), func(output string) bool { return b.plan.Makes(builds, output) })
}

// wasBuilt reports whether a check, or a build before it, set out to make an output.
func (b *workbench) wasBuilt(c proof.Check, output string) bool {
	return b.plan.Makes(append(b.buildsBefore(c), c), output)
}

// buildFor runs the builds that come before a check, and returns the first of the required ones that failed.
func (b *workbench) buildFor(ctx context.Context, n proof.Need) (broken *builtStep, err error) {
	required := b.required(n.Check)
	for _, c := range b.buildsBefore(n.Check) {
		if slices.ContainsFunc(b.built, func(s builtStep) bool { return s.evidence.Outcome == proof.Passed && b.plan.Runs(s.check, c) }) {
			continue
		}
		e, err := b.build(ctx, preparing(n, c))
		if err != nil {
			return nil, err
		}
		if e.Outcome != proof.Passed && broken == nil && slices.Contains(required, c) {
			broken = &builtStep{c, e}
		}
	}
	return broken, nil
}

// build runs a build, unless it has run on this workbench.
func (b *workbench) build(ctx context.Context, n proof.Need) (proof.Evidence, error) {
	for _, s := range b.built {
		if s.check.Dir == n.Check.Dir && s.check.Command == n.Check.Command {
			s.evidence.Check = n.Check.Name
			return s.evidence, nil
		}
	}
	before, err := b.Home.Blobs.Snapshot(ctx, b.root, b.Ignore)
	if err != nil {
		return proof.Evidence{}, err
	}
	e, _, err := b.run(ctx, n, b.root, b.anchored[n.Check.Name])
	if err != nil {
		return e, err
	}
	b.built = append(b.built, builtStep{n.Check, e})
	after, err := b.Home.Blobs.Snapshot(ctx, b.root, b.Ignore)
	if err != nil {
		return e, err
	}
	for _, c := range tree.Diff(before, after) {
		if i := slices.IndexFunc(b.regenerated, func(old tree.Change) bool { return old.Path == c.Path }); i >= 0 {
			b.regenerated[i].New = c.New
		} else if _, own := b.tree.Lookup(c.Path); own {
			b.regenerated = append(b.regenerated, c)
		}
	}
	return e, nil
}
