package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// A Record is a run with all that has been decided about it since.
type Record struct {
	Run *journal.Run
	// Changes lead from the base to the run's outcome.
	Changes    []tree.Change
	Decisions  []journal.Decision
	Promotions []journal.Promotion
	// Placed holds the promotions against the project as it is now.
	Placed []history.Promotion
	// Attestation says only whether there is one. Reading never verifies it.
	Attestation string
	// Warnings name what could not be read.
	Warnings []string
	// later are the events that can be read beyond any damage.
	later []journal.Entry
	// discarded is set where gc was told to give up the run's files.
	discarded bool
}

const (
	attestationAbsent     = "absent"
	attestationPresent    = "present_unverified"
	attestationUnreadable = "unreadable"
)

// Gather reads what it can about a run, and names what it cannot.
func Gather(ctx context.Context, h *home.Home, run *journal.Run) *Record {
	later, gaps := run.Remains(ctx)
	r := &Record{Run: run, Attestation: attestationAbsent, Warnings: gaps, later: later}
	attestations, err := journal.Attestations(ctx, h.Events, run.Plan.RunID)
	if r.warn("the attestation cannot be read", err); err != nil {
		r.Attestation = attestationUnreadable
	} else if len(attestations) > 0 {
		r.Attestation = attestationPresent
	}
	if len(run.Entries) == 0 {
		return r
	}
	if run.Halt == nil && run.Damage == nil {
		r.Warnings = append(r.Warnings, "the record has no halt: the run is still going, or was cut off")
	}
	scope := journal.Scope{Events: h.Events, Name: run.Plan.Scope}
	r.gatherFiles(ctx, h, scope)
	r.gatherSequel(ctx, h, scope)
	return r
}

func (r *Record) gatherSequel(ctx context.Context, h *home.Home, scope journal.Scope) {
	const lost = "decisions and promotions may be missing"
	gaps, errGaps := scope.Gaps(ctx)
	decisions, errDecisions := scope.Decisions(ctx)
	promotions, errPromotions := scope.Promotions(ctx)
	for _, gap := range gaps {
		r.Warnings = append(r.Warnings, lost+": "+gap)
	}
	if len(gaps) == 0 {
		r.warn(lost, cmp.Or(errGaps, errDecisions, errPromotions))
	}
	r.Decisions = slices.DeleteFunc(decisions, func(d journal.Decision) bool { return d.RunID != r.Run.Plan.RunID })
	r.Promotions = slices.DeleteFunc(promotions, func(p journal.Promotion) bool { return p.RunID != r.Run.Plan.RunID })
	r.Placed = history.Compare(h, scope.Name, r.Promotions)
}

func (r *Record) gatherFiles(ctx context.Context, h *home.Home, scope journal.Scope) {
	if discarded, ok := errors.AsType[*journal.DiscardedError](scope.Kept(ctx, r.Run.Plan.RunID)); ok {
		r.discarded, r.Warnings = true, append(r.Warnings, discarded.Error())
		return
	}
	var err error
	r.Changes, err = h.Changes(r.Run.Plan.Base, r.Run.Outcome())
	r.warn("the candidate cannot be read", err)
	_, missing, err := history.Evidence(h, r.Run, r.Changes)
	r.warn("the evidence cannot be found", err)
	for _, name := range missing {
		r.Warnings = append(r.Warnings, "evidence is missing: "+name)
	}
}

func (r *Record) warn(what string, err error) {
	if err != nil {
		r.Warnings = append(r.Warnings, what+": "+err.Error())
	}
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
