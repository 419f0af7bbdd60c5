package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// own makes this process the run's owner until release. The context that it
// returns ends if another takes over.
func (e *engine) own(ctx context.Context, id string) (context.Context, error) {
	owner, err := e.home.Own(ctx, id, home.LeaseTerm, func(l eventlog.Lease) {
		e.watch.Doing(fmt.Sprintf("waiting up to %s for a sign of life from the run's owner, %s", l.Term, l.Holder))
	})
	if errors.Is(err, eventlog.ErrHeld) {
		return nil, fault.Invalid("run_id_in_use", "%w, and is still going\nWait for it to end, or stop it there.", err)
	} else if err != nil {
		return nil, err
	}
	e.home, e.disown = owner.Home, owner.Release
	return owner.Context, nil
}

// share sends the files that an event names ahead of it, where the store is shared.
func (e *engine) share(ctx context.Context, plan loop.Plan, event loop.Event) (err error) {
	if !e.home.Shared() || e.dry {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if e.base == nil {
		if e.base, err = e.home.Tree(plan.Base); err != nil {
			return err
		}
	}
	if e.uploader == nil {
		e.uploader = e.home.NewUploader(e.home)
		e.uploader.SkipPublished(ctx, plan.Project, plan.Commit)
	}
	if err := journal.AddEventFiles(e.uploader, e.base, event); err != nil {
		return err
	}
	return e.uploader.Send(ctx)
}

// leaseID tells each stretch of the run from the others: a resume begins a new one.
func (e *engine) leaseID() string {
	n := 0
	for _, entry := range e.run.Entries {
		if _, ok := entry.Event.(loop.Resumed); ok {
			n++
		}
	}
	return e.run.Entries[0].Sum + " " + strconv.Itoa(n)
}

// markTenure notes that this folder is where the run is going on.
func (e *engine) markTenure() error {
	if !e.home.Shared() {
		return nil
	}
	return os.WriteFile(e.leaseIDFile(), []byte(e.leaseID()), 0o600)
}

// adopt readies a run to go on in a checkout on this machine. The record
// keeps the paths that the run started with; only this process's plan changes.
func (e *engine) adopt(ctx context.Context, project string) error {
	if !e.home.Shared() {
		return e.relocate(ctx, project)
	}
	plan := &e.run.Plan
	mark, _ := os.ReadFile(e.leaseIDFile()) // There is none where the run has never been.
	here := string(mark) == e.leaseID()
	if plan.InPlace() {
		if !here {
			return fault.Invalid("run_elsewhere", "run %s worked in place, in a checkout that is not this one, so it can go on only there\n"+
				"To go on from its work here: loopproof run --from %[1]s", plan.RunID)
		}
		return e.run.Fetch(ctx, e.home, plan.Project)
	}
	project, err := e.run.LocalClone(ctx, e.home, project)
	if err != nil {
		return err
	}
	if err := e.run.Fetch(ctx, e.home, project); err != nil {
		return err
	}
	base, err := e.home.Tree(plan.Base)
	if err != nil {
		return err
	}
	plan.Workspace = check.CopyRoot(e.workspaceDir(), plan.Project, e.home.Blobs.Files(base))
	plan.Project = project
	if here {
		return nil
	}
	if err := e.sameMeasure(); err != nil {
		return err
	}
	return e.setAside()
}

// relocate takes up a local run whose project has moved to the folder that the
// owner named, if they did.
func (e *engine) relocate(ctx context.Context, project string) error {
	plan := &e.run.Plan
	switch {
	case disk.Exists(plan.Project):
		return nil
	case project == "" || plan.InPlace():
		return fault.Invalid("no_project", "the project %s is gone\nPut it back or, unless the run worked in place, name its new folder with --workdir. Then resume.", plan.Project)
	}
	plan.Project = project
	if err := e.sameMeasure(); err != nil || !e.hasWorkspace() {
		return err
	}
	return tree.CloneGit(ctx, project, plan.Workspace)
}

// sameMeasure refuses a checkout at another commit, before it ends the run for good.
func (e *engine) sameMeasure() error {
	plan := e.run.Plan
	if name := e.changedPin(); name != "" {
		return fault.Invalid("measure_differs", "%s is not as it was when run %s started, and the run is measured by it\n"+
			"Check out the commit %.12s, or put that file back, then resume.", locate(plan.Project, name), plan.RunID, plan.Commit)
	}
	return nil
}

// setAside keeps a workspace from before the run went on elsewhere from passing
// for its latest work.
func (e *engine) setAside() error {
	workspace := e.workspaceDir()
	if !disk.Exists(workspace) {
		return nil
	}
	if err := os.RemoveAll(e.readyMark()); err != nil {
		return err
	}
	return os.Rename(workspace, workspace+"-before-"+NewRunID())
}
