package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/verify/check"
)

// A pinner freezes the files that define how a run's work is measured.
type pinner struct {
	home *home.Home
	plan *loop.Plan
	base *tree.Tree
}

// phaseScripts also finds a script that a command only hands to another program.
func phaseScripts(command string, files ecosystem.Files) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(all.Ecosystems.Scripts(command, files), all.Ecosystems.NamedScripts(command, files)...))))
}

// scripts pins the files that commands run, in the tree or outside it.
func (p pinner) scripts(find func(string, ecosystem.Files) []string, commands ...string) (files []proof.File, err error) {
	for _, command := range commands {
		for _, name := range find(command, p.home.Blobs.Files(p.base)) {
			if info, err := os.Stat(locate(p.plan.Project, name)); err != nil || !info.Mode().IsRegular() {
				continue
			}
			file, err := p.pin(locate(p.plan.Project, name))
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// pin stores a file, and adds it to those whose change halts the run. A file of
// the tree is also protected.
func (p pinner) pin(name string) (proof.File, error) {
	plan := p.plan
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return proof.File{}, badSettings("%w", err)
	}
	sum, size, err := p.home.Blobs.PutFile(target)
	if err != nil {
		return proof.File{}, fmt.Errorf("cannot keep %s: %w", name, err)
	}
	file := proof.File{Name: filepath.ToSlash(name), SHA256: sum.String(), Size: size}
	if rel, inside := disk.Within(plan.Project, name); inside {
		file.Name = rel
	}
	if slices.Contains(plan.Watched, file) {
		return file, nil
	}
	plan.Watched = append(plan.Watched, file)
	if _, counted := p.base.Lookup(file.Name); counted {
		plan.Pinned, plan.Policy.Protect = append(plan.Pinned, file.Name), append(plan.Policy.Protect, "/"+tree.EscapeGlob(file.Name))
	}
	return file, nil
}

// locate finds a file that the settings name, in the project or outside it.
func locate(project, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(project, filepath.FromSlash(name))
}

// changedPin names a pinned file that has changed where it lies, or is "".
func (e *engine) changedPin() string {
	for _, f := range e.run.Plan.Watched {
		if check.DigestFile(locate(e.run.Plan.Project, f.Name)) != f.SHA256 {
			return f.Name
		}
	}
	return ""
}

// haltIfPinChanged halts the run in a phase if a pinned file has changed, whoever
// changed it.
func (e *engine) haltIfPinChanged(ctx context.Context, phase string) error {
	if name := e.changedPin(); name != "" {
		return e.haltIn(ctx, phase, loop.MeasureChanged(name))
	}
	return nil
}

// haltIfMeasureChanged is haltIfPinChanged for a phase that runs commands in a copy of a
// tree, where the package scripts and make targets behind them must be unchanged too.
func (e *engine) haltIfMeasureChanged(ctx context.Context, phase string, id proof.TreeID, commands ...string) error {
	t, err := e.home.Tree(id)
	if err != nil {
		return err
	}
	for _, command := range commands {
		if all.Ecosystems.Redefined(command, e.home.Blobs.Files(e.base), e.home.Blobs.Files(t)) {
			return e.haltIn(ctx, phase, loop.MeasureChanged("the task behind `"+command+"`"))
		}
	}
	return e.haltIfPinChanged(ctx, phase)
}
