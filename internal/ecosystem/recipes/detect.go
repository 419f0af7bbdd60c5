package recipes

import (
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const buildTarget = "build"

// targetNames lists the targets that may be a kind of check, the likeliest first.
func targetNames(t *ecosystem.Tree, kind proof.Kind) []string {
	switch kind {
	case proof.KindTypecheck:
		return ("typecheck type-check" + t.Words(func(d *ecosystem.Descriptor) match.Words { return d.Commands.TypecheckTargets })).List()
	case proof.KindLint:
		return []string{"lint"}
	case proof.KindBuild:
		return []string{buildTarget}
	}
	return []string{"test", "tests", "check"}
}

func detect(t *ecosystem.Tree, _ string) ([]proof.Check, error) {
	return append(makeDialect.detect(t, ecosystem.Kinds...), justDialect.detect(t, ecosystem.Kinds...)...), nil
}

func builds(t *ecosystem.Tree) (all []ecosystem.Build) {
	for _, c := range append(makeDialect.detect(t, proof.KindBuild), justDialect.detect(t, proof.KindBuild)...) {
		all = append(all, ecosystem.Build{Check: ecosystem.BuildCheck(buildTarget, c.Dir, c.Command)})
	}
	return all
}

func (d dialect) detect(t *ecosystem.Tree, kinds ...proof.Kind) []proof.Check {
	var dirs []string
	for _, name := range d.FileNames() {
		for _, p := range match.Filter(t.Own(name), func(p string) bool { return !slash.InFolder(p, ecosystem.DocFolders) }) {
			dirs = append(dirs, slash.Dir(p))
		}
	}
	slices.Sort(dirs)
	var checks []proof.Check
	for _, dir := range slices.Compact(dirs) {
		file := d.open(t, t.First(dir, d.FileNames()...), dir)
		for _, kind := range kinds {
			if c, ok := file.check(t, kind); ok && !t.AlreadyRun(checks, c) {
				checks = append(checks, c)
			}
		}
	}
	return checks
}

func (f *openFile) check(t *ecosystem.Tree, kind proof.Kind) (proof.Check, bool) {
	i := slices.IndexFunc(targetNames(t, kind), f.Defines)
	if i < 0 {
		return proof.Check{}, false
	}
	target := targetNames(t, kind)[i]
	c := proof.Check{Name: string(f.dialect), Kind: kind, Command: string(f.dialect) + " " + target, Dir: f.dir, Why: f.Files[0] + " has the target " + target}
	// make would take a folder named test for the target, and find it up to date.
	// One named build is usually ignored, and so cannot be seen here.
	if !f.Phony(target) && (kind == proof.KindBuild || t.Holds(slash.Join(f.dir, target))) {
		c.Command = "make -B " + target
	}
	tr := t.TraceOf(c)
	if kind == proof.KindBuild {
		return c, tr.Makes() && tr.OnlyCompiles()
	}
	if target == "check" && len(tr.Opaque) == 0 {
		c.Kind = t.KindOfCalls(tr.Calls)
	}
	return c, len(tr.Work) > 0
}
