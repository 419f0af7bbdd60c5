package gate

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
)

// An Acceptance is the owner's consent to what is waiting for it.
type Acceptance struct {
	Project    string
	By, Reason string
	// Code names exactly what one question showed.
	Code string
	// Base names this checkout's changes since a git revision.
	Base string
	// RunID, Candidate and Score each name a run's candidate. With none of them
	// and no Base or Code, it is about whichever was judged last.
	RunID, Candidate string
	Score            *float64
}

// Accepted is what an Acceptance covered: a run's candidate, or files in the checkout.
type Accepted struct {
	// RunID is set once a run has been chosen, even if accepting it fails.
	RunID    string
	Decision *journal.Decision
	Files    []string
	Consents []proof.Consent
}

// Accept records the owner's consent. Runs may be on a shared store, but a
// checkout's record is always local.
func Accept(ctx context.Context, runs *home.Home, a Acceptance) (done Accepted, err error) {
	err = runs.Locally(ctx, func(local *home.Home) (err error) {
		forRun := a.RunID != "" || a.Candidate != "" || a.Score != nil
		if !forRun && a.Base == "" && a.Code == "" {
			if forRun, err = journal.RunIsLatest(ctx, a.Project, slices.Compact([]*home.Home{runs, local})...); err != nil {
				return err
			}
		}
		if forRun {
			done, err = acceptCandidate(ctx, runs, local, a)
		} else {
			done, err = acceptInCheckout(ctx, local, a)
		}
		return err
	})
	return done, err
}

func acceptInCheckout(ctx context.Context, h *home.Home, a Acceptance) (done Accepted, err error) {
	checkout := journal.Checkout{Events: h.Events, Project: a.Project}
	var q journal.Question
	if a.Code == "" {
		q, err = pending(ctx, h, Options{Project: a.Project, Base: a.Base})
	} else {
		q, _, err = checkout.Question(ctx, strings.ToLower(a.Code))
	}
	switch {
	case err != nil:
		return done, err
	case q.Empty() && a.Code != "":
		return done, fault.Invalid("nothing_to_accept", "no question in %s has the code %.20q\nRun `loopproof verify` there, and use the code that it shows.", a.Project, a.Code)
	case q.Empty():
		return done, fault.Invalid("nothing_to_accept", "no change to a check file or to the policy is waiting for approval, and no old failure has been shown\n"+
			"To accept a run's candidate, give --run-id. For committed changes, give --base.")
	}
	done = Accepted{Files: slices.Sorted(maps.Keys(q.Files)), Consents: q.Consents}
	return done, checkout.Approve(ctx, journal.Approval{By: a.By, Reason: a.Reason, At: time.Now(), Files: q.Files, Consents: q.Consents})
}

// acceptCandidate also remembers, for the project, the consents that the run asked for.
func acceptCandidate(ctx context.Context, h, local *home.Home, a Acceptance) (done Accepted, err error) {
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
	done.Decision, done.Consents = &d, proof.Verdict{Gaps: d.Gaps}.Consents()
	if len(done.Consents) > 0 {
		project := run.Plan.Project
		if h.Shared() {
			project = a.Project // The run's own path may be a worker's.
		}
		approval := journal.Approval{By: a.By, Reason: a.Reason, At: d.At, Consents: done.Consents}
		if err := (journal.Checkout{Events: local.Events, Project: project}).Approve(ctx, approval); err != nil {
			return done, err
		}
	}
	return done, journal.Scope{Events: h.Events, Name: run.Plan.Scope}.Decide(ctx, d)
}
