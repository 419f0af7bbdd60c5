package gate

import (
	"context"

	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

// An Acceptance is the owner's consent to what is waiting for it.
type Acceptance struct {
	Project    string
	By, Reason string
	// Base names this checkout's changes since a git revision.
	Base string
	// RunID, Candidate and Score each name a run's candidate. With none of them
	// and no Base, it is about whichever was judged last.
	RunID, Candidate string
	Score            *float64
}

// Accepted is what an Acceptance covered: a run's candidate, or files in the checkout.
type Accepted struct {
	// RunID is set once a run has been chosen, even if accepting it fails.
	RunID    string
	Decision *journal.Decision
	Files    []string
}

// Accept records the owner's consent. Runs may be on a shared store, but a
// checkout's record is always local.
func Accept(ctx context.Context, runs *home.Home, a Acceptance) (done Accepted, err error) {
	if a.RunID != "" || a.Candidate != "" || a.Score != nil {
		return acceptCandidate(ctx, runs, a)
	}
	local, stores := runs, []*home.Home{runs}
	if runs.Shared() {
		if local, err = home.Open(ctx, runs.Dir); err != nil {
			return done, err
		}
		defer local.Close()
		stores = append(stores, local)
	}
	if a.Base == "" {
		if forRun, err := journal.RunIsLatest(ctx, a.Project, stores...); err != nil {
			return done, err
		} else if forRun {
			return acceptCandidate(ctx, runs, a)
		}
	}
	done.Files, err = approve(ctx, local, Options{Project: a.Project, Base: a.Base}, a.By, a.Reason)
	return done, err
}

func acceptCandidate(ctx context.Context, h *home.Home, a Acceptance) (done Accepted, err error) {
	if a.RunID == "" {
		if a.RunID, err = journal.LatestRun(ctx, h, a.Project); err != nil {
			return done, err
		}
	}
	done.RunID = a.RunID
	run, err := journal.OpenRun(ctx, h, a.RunID)
	if err != nil {
		return done, err
	}
	candidate, err := run.Candidate(a.Candidate)
	if err != nil {
		return done, err
	}
	d, err := run.Acceptance(candidate, a.By, a.Reason, a.Score)
	if err != nil {
		return done, err
	}
	done.Decision = &d
	return done, journal.Scope{Events: h.Events, Name: run.Plan.Scope}.Decide(ctx, d)
}
