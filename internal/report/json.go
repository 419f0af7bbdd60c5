package report

import (
	"time"

	"loopproof/internal/budget"
	"loopproof/internal/journal"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// A Report is the typed account of a run.
type Report struct {
	Timeline []Moment `json:"timeline"`
	Warnings []string `json:"warnings"`
	// ReceiptStatus describes parsing only: readable, incomplete, missing or
	// unreadable.
	ReceiptStatus     string              `json:"receipt_status"`
	AttestationStatus string              `json:"attestation_status"`
	Scope             string              `json:"scope,omitempty"`
	Task              string              `json:"task,omitempty"`
	Candidate         Candidate           `json:"candidate"`
	Budget            Budget              `json:"budget"`
	Decisions         []journal.Decision  `json:"decisions"`
	Promotions        []journal.Promotion `json:"promotions"`
}

// A Moment is one event of the timeline.
type Moment struct {
	Iteration int       `json:"iteration"`
	Event     string    `json:"event"`
	Phase     string    `json:"phase"`
	Time      time.Time `json:"time"`
	// Outcome is passed, failed or skipped for a phase, and otherwise the
	// evidence's outcome or the verdict's status.
	Outcome   string        `json:"outcome,omitempty"`
	Detail    string        `json:"detail,omitempty"`
	Candidate proof.TreeID  `json:"candidate_id,omitempty"`
	CallID    string        `json:"call_id,omitempty"`
	Evidence  string        `json:"evidence,omitempty"`
	Usage     *budget.Usage `json:"usage,omitempty"`
	Gaps      []proof.Gap   `json:"gaps,omitempty"`
	Files     []proof.File  `json:"files,omitempty"`
}

// Candidate describes retention within the run. It says nothing of convergence.
type Candidate struct {
	// Status is what became of the last attempt: "accepted" as the best,
	// "restored" to an earlier one, "rejected", "unjudged", or "none".
	Status      string       `json:"status"`
	AttemptedID proof.TreeID `json:"attempted_id"`
	BestID      proof.TreeID `json:"best_id"`
	InitialID   proof.TreeID `json:"initial_id"`
	// BestExposed is true when the run left the best in its workspace.
	BestExposed bool `json:"best_exposed"`
}

// Budget is what the run is known to have spent. Unless MonetaryKnown, the
// amounts are lower bounds, and zero does not mean free.
type Budget struct {
	Mode          string       `json:"mode"`
	MonetaryKnown bool         `json:"monetary_known"`
	Money         budget.Money `json:"microusd"`
	TokensKnown   bool         `json:"tokens_known"`
	Tokens        int64        `json:"tokens"`
	Calls         int          `json:"calls"`
}

// Missing is the report of a run that has no record.
func Missing() Report {
	return Report{
		Timeline: []Moment{}, Warnings: []string{}, ReceiptStatus: "missing", AttestationStatus: "absent",
		Candidate: Candidate{Status: "none"}, Budget: Budget{Mode: "unmetered"}, Decisions: []journal.Decision{}, Promotions: []journal.Promotion{},
	}
}

// Report types the record.
func (r *Record) Report() Report {
	out, run := Missing(), r.Run
	out.Warnings, out.Scope, out.Task, out.Candidate = r.Warnings, run.Plan.Scope, run.Plan.Task, candidateOf(&run.State)
	out.Decisions, out.Promotions = append(out.Decisions, r.Decisions...), append(out.Promotions, r.Promotions...)
	switch {
	case len(run.Entries) == 0:
		out.ReceiptStatus = "unreadable"
	case run.Damage != nil || run.Halt == nil:
		out.ReceiptStatus = "incomplete"
	default:
		out.ReceiptStatus = "readable"
	}
	spent, whole := run.Spent(), run.Damage == nil
	out.Budget = Budget{
		Mode: "unmetered", MonetaryKnown: whole && spent.UnknownMoney == 0, Money: spent.Money,
		TokensKnown: whole && spent.UnknownTokens == 0, Tokens: spent.Tokens, Calls: spent.Calls,
	}
	iteration := 0
	for _, entry := range run.Entries {
		if launched, ok := entry.Event.(loop.Launched); ok {
			iteration = launched.Iteration
		}
		m := momentOf(entry.Event)
		m.Iteration, m.Event, m.Time = iteration, loop.TypeOf(entry.Event), entry.Time
		out.Timeline = append(out.Timeline, m)
	}
	return out
}

func candidateOf(s *loop.State) Candidate {
	c := Candidate{Status: "none", InitialID: s.Plan.Base}
	last, best := s.Last(), loop.Retain(s)
	if last == nil {
		return c
	}
	c.AttemptedID = last.Tree
	if best != nil {
		c.BestID, c.BestExposed = best.Tree, s.Held == best.Tree
	}
	switch {
	case best != nil && best.Tree == last.Tree:
		c.Status = "accepted"
	case c.BestExposed:
		c.Status = "restored"
	case last.Verdict == nil:
		c.Status = "unjudged"
	default:
		c.Status = "rejected"
	}
	return c
}

func momentOf(event loop.Event) Moment {
	switch e := event.(type) {
	case loop.Checked:
		ev := e.Evidence
		return Moment{Phase: "checks", Outcome: string(ev.Outcome), Detail: ev.Command, Evidence: ev.ID, Candidate: ev.Tree, Files: ev.Files}
	case loop.Baselined:
		return Moment{Phase: "baseline", Outcome: string(e.Verdict.Status), Candidate: e.Verdict.Tree, Gaps: e.Verdict.Red()}
	case loop.Launched:
		return Moment{Phase: "builder", CallID: e.CallID}
	case loop.Said:
		return Moment{Phase: "builder", Detail: e.Statement.String()}
	case loop.Built:
		m := Moment{Phase: "builder", Outcome: string(proof.Passed), Detail: e.Message, Usage: &e.Usage, Files: e.Files}
		if e.Failure != "" {
			m.Outcome = string(proof.Failed)
		}
		return m
	case loop.Stored:
		return Moment{Phase: "candidate", Candidate: e.Tree}
	case loop.Judged:
		return Moment{Phase: "verdict", Outcome: string(e.Verdict.Status), Candidate: e.Verdict.Tree, Gaps: e.Verdict.Gaps}
	case loop.Restoring:
		return Moment{Phase: "candidate", Candidate: e.Replaced, Detail: "the workspace was stored before it was replaced"}
	case loop.Restored:
		return Moment{Phase: "candidate", Candidate: e.Tree}
	case loop.Halted:
		return Moment{Phase: "halt", Outcome: string(e.Reason), Detail: e.Message, Candidate: e.Candidate}
	}
	return Moment{Phase: "run"}
}
