package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"

	"loopproof/internal/agent"
	"loopproof/internal/channel"
	"loopproof/internal/fault"
	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/store"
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
	if err := home.Apart(dir, project); err != nil && a.runID == "" {
		return "", err
	}
	return project, a.openHome(ctx, dir, false)
}

// findRun opens the state, and names the run that was asked for without reading it.
func (a *app) findRun(ctx context.Context, toWrite bool) (string, error) {
	open := a.openToRead
	if toWrite {
		open = a.open
	}
	project, err := open(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return "", journal.NoSuchRun(a.runID)
	} else if err != nil {
		return "", err
	}
	return a.chosenRun(ctx, project)
}

// openToRead is open for a command that changes nothing. Where there is no
// state yet, the error is store.ErrNotFound.
func (a *app) openToRead(ctx context.Context) (project string, err error) {
	if project, err = home.FindProject(a.workdir); err != nil || a.home != nil {
		return project, err
	}
	dir, err := home.Locate()
	if err == nil {
		err = a.openHome(ctx, dir, true)
	}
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

// ownerOnly refuses an owner's decision from inside an agent. It stops an agent
// that is merely eager: one that means to can clear these variables.
func ownerOnly(what string) error {
	host, inside := agent.Inside(os.Environ())
	if channel.Inside() {
		host, inside = "a run", true
	}
	if !inside {
		return nil
	}
	return fault.ForOwner("owner_only", "%s is the owner's decision, and this command is running inside %s\nAsk the owner to run it in their own terminal.", what, host)
}

// owner names who is deciding.
func owner() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), "unknown")
}
