package engine

import (
	"cmp"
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

// takeLease makes this process the run's owner until release. The context that it
// returns ends if another takes over.
func (e *engine) takeLease(ctx context.Context, id string) (context.Context, error) {
	owner, err := e.home.Own(ctx, id, home.LeaseTerm, func(l eventlog.Lease) {
		e.doing(fmt.Sprintf("waiting up to %s for a sign of life from the run's owner, %s", l.Term, l.Holder))
	})
	if errors.Is(err, eventlog.ErrHeld) {
		return nil, fault.Invalid("run_id_in_use", "%w, and is still going\nWait for it to end, or stop it there.", err)
	} else if err != nil {
		return nil, err
	}
	e.unleased, e.home, e.releaseLease = e.home, owner.Home, owner.Release
	return owner.Context, nil
}

// upload sends the files that an event names ahead of it, where the store is shared.
func (e *engine) upload(ctx context.Context, plan loop.Plan, event loop.Event) (err error) {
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
		// A resumed run has listed its unsent files in earlier events.
		if e.run != nil {
			unsent, err := e.run.Unsent(ctx, e.home)
			if err != nil {
				return err
			}
			e.uploader.Withhold(unsent)
		}
	}
	if err := journal.AddEventFiles(e.uploader, e.base, event); err != nil {
		return err
	}
	return e.uploader.Send(ctx)
}

// leaseID identifies the run's time with its present owner. Each resume changes it.
func (e *engine) leaseID() string {
	n := 0
	for _, entry := range e.run.Entries {
		if _, ok := entry.Event.(loop.Resumed); ok {
			n++
		}
	}
	return e.run.Entries[0].Sum + " " + strconv.Itoa(n)
}

// writeLeaseID marks this folder as holding the run's latest workspace.
func (e *engine) writeLeaseID() error {
	if !e.home.Shared() {
		return nil
	}
	return os.WriteFile(e.leaseIDFile(), []byte(e.leaseID()), 0o600)
}

// attachCheckout readies a run to go on in a checkout on this machine. The record
// keeps the paths that the run started with; only this process's plan changes.
func (e *engine) attachCheckout(ctx context.Context, o Options) error {
	if !e.home.Shared() {
		return e.relocate(ctx, o)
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
	project, err := e.run.LocalClone(ctx, e.home, o.Project)
	if err != nil {
		return err
	}
	if err := cmp.Or(e.run.Fetch(ctx, e.home, project), e.run.NeedWithheld(ctx, e.home, project)); err != nil {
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
	if err := e.checkPinnedFiles(); err != nil {
		return err
	}
	return e.moveStaleWorkspace()
}

// relocate takes up a local run whose project has moved to the folder that the
// owner named, if they did.
func (e *engine) relocate(ctx context.Context, o Options) error {
	plan := &e.run.Plan
	switch {
	case disk.Exists(plan.Project):
		return nil
	case !o.ProjectNamed || plan.InPlace():
		return fault.Invalid("no_project", "the project %s is gone\nPut it back or, unless the run worked in place, name its new folder with --workdir. Then resume.", plan.Project)
	}
	plan.Project = o.Project
	if err := e.checkPinnedFiles(); err != nil || !e.hasWorkspace() {
		return err
	}
	return tree.CloneGit(ctx, o.Project, plan.Workspace)
}

// checkPinnedFiles refuses a checkout whose pinned files differ. Resuming in it
// would halt the run for good.
func (e *engine) checkPinnedFiles() error {
	plan := e.run.Plan
	if name := e.changedPin(); name != "" {
		return fault.Invalid("measure_differs", "%s is not as it was when run %s started, and the run is measured by it\n"+
			"Check out the commit %.12s, or put that file back, then resume.", locate(plan.Project, name), plan.RunID, plan.Commit)
	}
	return nil
}

// moveStaleWorkspace renames a workspace that is out of date, because the run has
// since gone on at another machine.
func (e *engine) moveStaleWorkspace() error {
	workspace := e.workspaceDir()
	if !disk.Exists(workspace) {
		return nil
	}
	if err := os.RemoveAll(e.readyMark()); err != nil {
		return err
	}
	return os.Rename(workspace, workspace+"-before-"+NewRunID())
}
