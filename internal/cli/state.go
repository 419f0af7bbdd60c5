package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/receipt"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/gc"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/keys"
)

// open finds the project, and opens the state for writing.
func (a *app) open(ctx context.Context) (project string, err error) {
	if project, err = home.FindProject(a.workdir); err != nil || a.home != nil {
		return project, err
	}
	dir, err := home.Locate()
	if err != nil {
		return "", err
	}
	if err := home.CheckOutsideProject(dir, project); err != nil && a.runID == "" {
		return "", err
	}
	if err := a.openHome(ctx, dir, false); err != nil {
		return "", err
	}
	gc.HoldReserve(dir)
	return project, nil
}

// findRun opens the state, and names the run that was asked for without reading it.
func (a *app) findRun(ctx context.Context, toWrite bool) (string, error) {
	open := a.openToRead
	if toWrite {
		open = a.open
	}
	project, err := open(ctx)
	if errors.Is(err, eventlog.ErrNotFound) {
		return "", journal.NoSuchRun(a.runID)
	} else if err != nil {
		return "", err
	}
	a.subject, err = a.chosenRun(ctx, project)
	a.learnSecrets(ctx, project, a.subject)
	return a.subject, err
}

// learnSecrets searches a project for its .env files, and the project that a run was in,
// before that run is shown or taken further.
func (a *app) learnSecrets(ctx context.Context, project, runID string) {
	a.searchForSecrets(project)
	if stream, err := a.home.Events.Stream(ctx, journal.RunStream(runID)); err == nil && !a.home.Shared() {
		a.searchForSecrets(stream.Project)
	}
}

func (a *app) searchForSecrets(project string) {
	if !slices.Contains(a.searched, project) {
		a.searched = append(a.searched, project)
		home.LearnSecrets(project, home.Far)
	}
}

// openToRead is open for a command that changes nothing. Where there is no
// state yet, the error is eventlog.ErrNotFound.
func (a *app) openToRead(ctx context.Context) (project string, err error) {
	if project, err = home.FindProject(a.workdir); err != nil || a.home != nil {
		return project, err
	}
	dir, err := home.Locate()
	if err == nil {
		err = a.openHome(ctx, dir, true)
	}
	a.searchForSecrets(project)
	return project, err
}

// readRun opens the state for reading, and reads the run that was asked for.
func (a *app) readRun(ctx context.Context, read func(context.Context, *home.Home, string) (*journal.Run, error)) (*journal.Run, error) {
	id, err := a.findRun(ctx, false)
	if err != nil {
		return nil, err
	}
	return read(ctx, a.home, id)
}

func (a *app) chosenRun(ctx context.Context, project string) (string, error) {
	if a.runID != "" {
		return a.runID, nil
	}
	return journal.LatestRun(ctx, a.home, project)
}

// owner names who is deciding.
func owner() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), "unknown")
}

// openHome opens the state in dir: the shared one, if there is a store.
func (a *app) openHome(ctx context.Context, dir string, readOnly bool) (err error) {
	switch {
	case a.store != "":
		a.home, err = home.OpenShared(ctx, dir, a.store, readOnly)
	case readOnly:
		a.home, err = home.OpenReadOnly(ctx, dir)
	default:
		a.home, err = home.Open(ctx, dir)
	}
	return err
}

// openRun opens the run that an owner is deciding on.
func (a *app) openRun(ctx context.Context) (*journal.Run, error) {
	id, err := a.findRun(ctx, true)
	if err != nil {
		return nil, err
	}
	return journal.OpenRun(ctx, a.home, id)
}

// wholeRun reads the run that was asked for, and refuses it if any part of its
// receipt is not as it was recorded.
func (a *app) wholeRun(ctx context.Context, ref string) (*receipt.Receipt, proof.TreeID, error) {
	id, err := a.fetchRun(ctx, false)
	if err != nil {
		return nil, "", err
	}
	key, err := keys.Ring{Home: a.home.Dir, ReadOnly: true}.Attesting("")
	if err != nil {
		return nil, "", err
	}
	r, err := receipt.Open(ctx, a.home, id, key)
	if err != nil {
		return nil, "", err
	}
	if r.Run.Items != nil {
		return nil, "", fault.Invalid("is_a_plan", "run %s is a plan, and its evidence is in the runs of its items\nName one, as in --run-id %[1]s.1.", id)
	}
	candidate, err := r.Run.Candidate(ref)
	return r, candidate, err
}
