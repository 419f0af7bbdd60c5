package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
)

// dependencies returns the folder with the ignored files that the workbench's tree needs.
// What a builder installed is never trusted: they come from the lockfile.
func (b *workbench) dependencies(ctx context.Context) (string, error) {
	s, f := b.scratch, b.f
	// The base's source may take added packages too, since new tests may need them.
	asBase := b.holdsBase() && (b.tree.ID() == f.work.Base.ID() || !all.Ecosystems.OnlyAddsDependencies(f.base, f.candidate, b.Project))
	owner, purpose := f.work.Candidate, proof.OnCandidate
	if asBase {
		owner, purpose = f.work.Base, proof.OnBase
	}
	var key string
	var steps []ecosystem.Install
	switch files := b.Home.Blobs.Files; {
	case s.holds != nil:
		key, steps = all.Ecosystems.Installs(files(s.holds), files(owner), b.Project)
	case asBase == s.reinstall:
		return s.ignored, nil
	case asBase:
		key, steps = all.Ecosystems.BaseInstalls(f.base, f.candidate, b.Project)
	default:
		key, steps = all.Ecosystems.Installs(f.base, f.candidate, b.Project)
	}
	if asBase && !slices.ContainsFunc(steps, func(step ecosystem.Install) bool { return step.Command != "" }) {
		b.uninstalled, steps = steps, nil
	}
	if len(steps) == 0 {
		return s.ignored, nil
	}
	if key != s.installed {
		if err := b.installAll(ctx, owner, steps, purpose); err != nil {
			return "", err
		}
		s.installed = key
	}
	b.uninstalled = s.uninstalled
	return s.installedDir(), nil
}

// refuseOutdated keeps a change from being checked with your own packages while those are still the base's.
func (x *Examiner) refuseOutdated(f *frame) {
	notCode := func(c proof.ChangedFile) bool { return !all.Ecosystems.IsCode(c.Path) }
	if x.scratch.reinstall || x.scratch.holds != nil || !slices.ContainsFunc(f.Changes, notCode) {
		return
	}
	installs := func(c proof.Check) bool { return all.Ecosystems.Open(f.candidate).TraceOf(c).Installs() }
	if words := all.Ecosystems.Outdated(f.base, f.candidate, x.Project); words != "" && !slices.ContainsFunc(f.checks(), installs) {
		f.Obstacle = &proof.Gap{Code: proof.DependenciesChanged, Subject: "dependencies", For: proof.Either, Message: "the checks would run with the old packages: " + words}
	}
}

func (s *scratch) installedDir() string { return filepath.Join(s.dir, "installed") }

func (s *scratch) forgetInstalled() error {
	s.installed, s.uninstalled = "", nil
	return disk.RemoveAll(s.installedDir())
}

// installAll fills the scratch's folder of installed dependencies with a tree's.
// A step that cannot be done is an obstacle, but only makes a base unfair.
func (x *Examiner) installAll(ctx context.Context, t *tree.Tree, steps []ecosystem.Install, purpose proof.Purpose) error {
	s := x.scratch
	if err := errors.Join(s.forgetInstalled(), s.copy.Fill(ctx, t, s.ignored)); err != nil {
		return err
	}
	for _, step := range steps {
		var ended proc.Result
		if step.Command != "" && s.leadsOutside(step.Into) {
			step.Reason = step.Into + " is a link to a folder that is not this copy's to change"
		}
		if step.Reason == "" {
			var err error
			if ended, err = x.runInstall(ctx, home.IDOf(t), purpose, step); err != nil {
				return err
			} else if ended.OK() {
				continue
			}
		}
		if purpose != proof.OnBase {
			return installObstacle(step, ended)
		}
		step.Reason = cmp.Or(step.Reason, fmt.Sprintf("`%s` failed there", step.Command))
		s.uninstalled = append(s.uninstalled, step)
	}
	if err := os.MkdirAll(s.installedDir(), 0o700); err != nil {
		return err
	}
	_, err := x.Home.Blobs.SyncIgnored(ctx, s.copy.Root, s.installedDir(), x.Ignore)
	return err
}

// leadsOutside reports whether a folder of the copy is really somewhere else.
func (s *scratch) leadsOutside(dir string) bool {
	root, errRoot := filepath.EvalSymlinks(s.copy.Root)
	resolved, err := filepath.EvalSymlinks(disk.Under(s.copy.Root, dir))
	return errRoot == nil && err == nil && !disk.Holds(root, resolved)
}

func installObstacle(step ecosystem.Install, ended proc.Result) error {
	gap := proof.Gap{Code: proof.DependenciesChanged, Subject: "dependencies", For: proof.Owner}
	if step.Reason != "" {
		gap.Message = "the change alters the dependencies, which cannot be reinstalled for a clean check: " + step.Reason
		return &obstacle{gap}
	}
	gap.For, gap.Output = proof.Either, ended.Tail
	gap.Message = fmt.Sprintf("the change alters the dependencies, and `%s` failed in a clean checkout. "+
		"Bring the lockfile up to date, or have the owner install them and verify", step.Command)
	return &obstacle{gap}
}

// runInstall runs a step in the scratch copy, which holds the tree id.
func (x *Examiner) runInstall(ctx context.Context, id proof.TreeID, purpose proof.Purpose, step ecosystem.Install) (ended proc.Result, err error) {
	n := proof.Need{Check: proof.Check{Name: "install", Command: step.Command}, Tree: id, Purpose: purpose}
	if x.Starting != nil {
		x.Starting(n)
	}
	dir := filepath.Join(x.scratch.copy.Root, filepath.FromSlash(step.Dir))
	stage, err := x.stage(dir, "install", n)
	if err != nil {
		return ended, err
	}
	defer func() { err = errors.Join(err, stage.End()) }()
	stage.Set("CI", "true")
	stage.Box.Online = true
	return x.start(ctx, stage, proc.Spec{Argv: proc.Shell(step.Command), Dir: dir, Env: stage.Env})
}
