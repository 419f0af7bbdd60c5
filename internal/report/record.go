package report

import (
	"context"
	"slices"
	"time"

	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/proof"
	"loopproof/internal/tree"
)

// A Record is a run with all that has been decided about it since.
type Record struct {
	Run *journal.Run
	// Changes lead from the base to the run's outcome.
	Changes    []tree.Change
	Decisions  []journal.Decision
	Promotions []journal.Promotion
	// Warnings name what could not be read.
	Warnings []string
}

// Gather reads what it can about a run, and names what it cannot.
func Gather(ctx context.Context, h *home.Home, run *journal.Run) *Record {
	r := &Record{Run: run, Warnings: []string{}}
	warn := func(what string, err error) {
		if err != nil {
			r.Warnings = append(r.Warnings, what+": "+err.Error())
		}
	}
	warn("the record is damaged, and only what comes before the damage is shown", run.Damage)
	if len(run.Entries) == 0 {
		return r
	}
	var err error
	r.Changes, err = h.Changes(run.Plan.Base, run.Outcome())
	warn("the candidate cannot be read", err)
	scope := journal.Scope{Events: h.Events, Name: run.Plan.Scope}
	decisions, err := scope.Decisions(ctx)
	warn("the decisions cannot be read", err)
	promotions, err := scope.Promotions(ctx)
	warn("the promotions cannot be read", err)
	r.Decisions = slices.DeleteFunc(decisions, func(d journal.Decision) bool { return d.RunID != run.Plan.RunID })
	r.Promotions = slices.DeleteFunc(promotions, func(p journal.Promotion) bool { return p.RunID != run.Plan.RunID })
	return r
}

// Verdict is the verdict on the run's outcome. A damaged record proves nothing.
func (r *Record) Verdict() proof.Verdict {
	if r.Run.Damage != nil {
		return proof.Unjudged(r.Run.Outcome(), r.Run.Plan.Policy.Checks, "the record is damaged")
	}
	return r.Run.VerdictOn(r.Run.Outcome())
}

func (r *Record) elapsed() time.Duration {
	if len(r.Run.Entries) == 0 {
		return 0
	}
	return r.Run.Entries[len(r.Run.Entries)-1].Time.Sub(r.Run.Began)
}

func (r *Record) accepted() bool {
	return slices.ContainsFunc(r.Decisions, func(d journal.Decision) bool { return d.Candidate == r.Run.Outcome() })
}

func (r *Record) promoted() bool {
	return slices.ContainsFunc(r.Promotions, func(p journal.Promotion) bool {
		return p.Candidate == r.Run.Outcome() && p.State == journal.Applied
	})
}
