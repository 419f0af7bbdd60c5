package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// holdsBase reports whether the workbench has the base's source, and not the candidate's.
func (b *workbench) holdsBase() bool {
	id, trees := home.IDOf(b.tree), b.f.Trees
	return id != trees.Candidate && (id == trees.Base || id == trees.Probe)
}

// foreignOutputs lists the build output in your checkout that a base must not be
// given, since the change reaches the package that it is made from.
func (b *workbench) foreignOutputs() []string {
	if !b.holdsBase() || b.scratch.reinstall {
		return nil
	}
	return match.Filter(b.present(b.plan.Hidden()), func(output string) bool {
		_, canBuild := b.plan.Maker(output)
		return slices.ContainsFunc(b.f.Changes, func(c proof.ChangedFile) bool {
			// A build may bundle other packages too.
			return c.Role != proof.RoleProse && c.Role != proof.RoleTest && (canBuild || slash.Within(c.Path, b.plan.Home(output)))
		})
	})
}

// unfair says what a check that failed on the base's source lacked there, or is "".
func (b *workbench) unfair(c proof.Check, e proof.Evidence) string {
	if !b.holdsBase() || e.Outcome == proof.Passed {
		return ""
	}
	if b.f.work.Unfair != "" {
		return b.f.work.Unfair
	}
	for _, step := range b.uninstalled {
		if ecosystem.Nested(c.Dir, step.Dir) {
			return "it could not be given its own dependencies: " + step.Reason
		}
	}
	for _, output := range b.foreign {
		if !b.wasBuilt(c, output) && (slices.Contains(b.plan.Reads(c), output) || mentions(e.Result, path.Base(output))) {
			return fmt.Sprintf("it has no %s of its own. Name the command that makes it as proof.build in %s", output, proof.PolicyFile)
		}
	}
	return ""
}

var pathWord = match.Regexp(`[\w.@+-]*(?:/[\w.@+-]*)+`)

// mentions reports whether a failure's output has a path with that name in it,
// other than an installed package's.
func mentions(r *proof.Result, name string) bool {
	texts := []string{r.Tail}
	if r.Report != nil {
		for _, t := range r.Report.Tests {
			texts = append(texts, t.Output)
		}
		for _, suite := range r.Report.Broken {
			texts = append(texts, suite.Output)
		}
	}
	return slices.ContainsFunc(pathWord.Compiled().FindAllString(strings.Join(texts, "\n"), -1), func(p string) bool {
		return slices.Contains(strings.Split(p, "/"), name) && !slash.InFolder(p, all.Ecosystems.DependencyFolders())
	})
}
