package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"loopproof/internal/report/view"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/team"
)

const storeVar, runIDVar = "LOOPPROOF_STORE", "LOOPPROOF_RUN_ID"

// chooseStore settles which store the command uses, and leaves nothing of it in
// the environment for any child to inherit.
func (a *app) chooseStore(local bool) error {
	if local && a.store != "" {
		fmt.Fprintln(stderr, "loopproof: this command uses no shared store, so --store has no effect")
	}
	inherited := strings.TrimSpace(os.Getenv(storeVar))
	chosen := cmp.Or(a.store, inherited)
	if a.store = eventlog.HidePassword(chosen); chosen != inherited {
		eventlog.HidePassword(inherited)
	}
	if local {
		a.store = ""
	}
	return os.Unsetenv(storeVar)
}

// explainShared adds what a user of a shared store needs to know about an error.
func (a *app) explainShared(ctx context.Context, err error) error {
	switch job := a.unstarted(ctx, err); {
	case job != nil && job.Halt != nil:
		return fault.Invalid("run_not_found", "the job %s halted before its run started: %s", job.RunID, job.Halt.Message)
	case job != nil:
		return fault.Invalid("run_not_found", "the job %s is %s, and its run has not started yet\nTo wait for it: loopproof jobs wait %[1]s", job.RunID, job.State)
	case causeOf(err) == "run_not_found":
		return fmt.Errorf("%w\nA submitted run has no record until a worker starts it: see `loopproof jobs`", err)
	}
	return home.StoreFault(err)
}

// goLocal turns to the local state, where turns and checkouts are recorded.
func (a *app) goLocal() {
	if a.home != nil && a.home.Shared() {
		_ = a.home.Close() // Every write was durable when it returned.
		a.home = nil
	}
	a.store = ""
}

// fetchRun is findRun for a command that reads every file of the run's trees.
func (a *app) fetchRun(ctx context.Context, toWrite bool) (string, error) {
	id, err := a.findRun(ctx, toWrite)
	if err != nil || !a.home.Shared() {
		return id, err
	}
	run, err := journal.ReadRun(ctx, a.home, id)
	if err != nil {
		return id, err
	}
	project, err := home.FindProject(a.workdir)
	if err != nil {
		return id, err
	}
	return id, run.Fetch(ctx, a.home, project)
}

// openTeam opens the shared state, for a command that needs no project.
func (a *app) openTeam(ctx context.Context, readOnly bool) error {
	if a.store == "" {
		return fault.Invalid("no_store", "this needs a shared store\nSet %s, or --store, to postgres://USER:PASSWORD@HOST:PORT/DATABASE.", storeVar)
	}
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	return a.openHome(ctx, dir, readOnly)
}

// bePatient keeps long work going through a restart of the shared store.
func (a *app) bePatient() {
	a.home.RetryOutages(func(err error) {
		cause, _, _ := strings.Cut(err.Error(), ": ")
		fmt.Fprintf(stderr, "Waiting, because %s.\n", view.Clean(cause))
	})
}

// unstarted returns the job that --run-id names, where err says that it has no run.
func (a *app) unstarted(ctx context.Context, err error) *team.Job {
	if causeOf(err) != "run_not_found" || a.runID == "" || a.home == nil || !a.home.Shared() {
		return nil
	}
	jobs, err := team.Read(ctx, a.home.Events, a.runID)
	if err != nil {
		return nil
	}
	return &jobs[0]
}
