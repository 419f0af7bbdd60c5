package report

import (
	"cmp"
	"fmt"
	"strings"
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
	ReceiptStatus     string       `json:"receipt_status"`
	AttestationStatus string       `json:"attestation_status"`
	Scope             string       `json:"scope,omitempty"`
	Task              string       `json:"task,omitempty"`
	Candidate         Candidate    `json:"candidate"`
	Numeric           loop.Numeric `json:"numeric"`
	// ScoreTarget is the gate that the run recorded, whatever was decided since.
	ScoreTarget *float64            `json:"score_target"`
	Budget      Budget              `json:"budget"`
	Decisions   []journal.Decision  `json:"decisions"`
	Promotions  []journal.Promotion `json:"promotions"`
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
	// Calls are the work that a phase reported.
	Calls []budget.Spend `json:"calls,omitempty"`
	Score *float64       `json:"score,omitempty"`
	Gaps  []proof.Gap    `json:"gaps,omitempty"`
	Files []proof.File   `json:"files,omitempty"`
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
	// Calls counts every piece of work that was reported, of any phase. The
	// scope's allowance counts only model calls.
	Calls int          `json:"calls"`
	Limit budget.Money `json:"max_microusd,omitempty"`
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
		Mode: string(run.Plan.Mode()), Limit: run.Plan.Limits.Meter.Money, MonetaryKnown: whole && spent.UnknownMoney == 0, Money: spent.Money,
		TokensKnown: whole && spent.UnknownTokens == 0, Tokens: spent.Tokens, Calls: spent.Calls,
	}
	if out.Numeric = run.Numeric; run.Plan.Score != nil {
		out.ScoreTarget = run.Plan.Score.Target
	}
	iteration := 0
	for _, entry := range run.Entries {
		if launched, ok := entry.Event.(loop.Launched); ok {
			iteration = launched.Iteration
		}
		m := momentOf(entry.Event)
		m.Iteration, m.Event, m.Time = iteration, loop.TypeOf(entry.Event), entry.Time
		if _, judged := entry.Event.(loop.Judged); judged {
			// The checks' verdict is not the attempt's, where a score follows it.
			v := run.Attempts[iteration-1].Verdict
			m.Outcome, m.Gaps = string(v.Status), v.Gaps
		}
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
		c.BestID = best.Tree
	} else if s.Plan.Workflow != nil && s.Numeric.Best != nil {
		c.BestID = s.Plan.Base
	}
	c.BestExposed = c.BestID != "" && s.Held == c.BestID
	switch {
	case best != nil && (best.Tree == last.Tree || s.Held == last.Tree && last.Score != nil && !last.Outscored):
		c.Status = "accepted"
	case c.BestExposed, s.Held == s.Plan.Base && last.Tree != s.Held && last.Verdict != nil:
		c.Status = "restored"
	case last.Verdict == nil:
		c.Status = "unjudged"
	default:
		c.Status = "rejected"
	}
	return c
}

func outcomeOf(passed bool) string {
	if passed {
		return string(proof.Passed)
	}
	return string(proof.Failed)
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
		return Moment{Phase: "builder", Outcome: outcomeOf(e.Failure == ""), Detail: e.Message, Usage: &e.Usage, Files: e.Files}
	case loop.Stored:
		return Moment{Phase: "candidate", Candidate: e.Tree}
	case loop.Judged:
		return Moment{Phase: "verdict", Outcome: string(e.Verdict.Status), Candidate: e.Verdict.Tree, Gaps: e.Verdict.Gaps}
	case loop.Metered:
		return Moment{Phase: "usage", Outcome: outcomeOf(e.Fault == ""), Detail: e.Fault, Calls: e.Calls}
	case loop.Listed:
		return Moment{Phase: "checks", Detail: fmt.Sprintf("%s open, %d identities", proof.Plural(len(e.Failures), "failure"), len(e.Identities))}
	case loop.Scored:
		return Moment{
			Phase: "score", Outcome: outcomeOf(e.Value != nil && len(e.Vetoes) == 0), Score: e.Value,
			Detail: cmp.Or(e.Why, strings.Join(e.Vetoes, "; ")), Candidate: e.Tree, Files: e.Files,
		}
	case loop.Barred:
		return Moment{Phase: e.Phase, Outcome: string(proof.Failed), Detail: e.Message}
	case loop.Strayed:
		return Moment{Phase: "candidate", Candidate: e.Tree, Detail: "a command that should only read the workspace changed it"}
	case loop.Restoring:
		return Moment{Phase: "candidate", Candidate: e.Replaced, Detail: "the workspace was stored before it was replaced"}
	case loop.Restored:
		return Moment{Phase: "candidate", Candidate: e.Tree}
	case loop.Halted:
		return Moment{Phase: "halt", Outcome: string(e.Reason), Detail: e.Message, Candidate: e.Candidate}
	}
	return Moment{Phase: "run"}
}
