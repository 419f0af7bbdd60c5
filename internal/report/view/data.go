package view

import (
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
)

// Data is the part of a report that is for programs. Its JSON fields are released:
// add to them, and never change one.
type Data struct {
	Timeline []Event   `json:"timeline"`
	Attempts []Attempt `json:"attempts"`
	Warnings []string  `json:"warnings"`
	// ReceiptStatus describes parsing only: readable, incomplete, missing or
	// unreadable.
	ReceiptStatus     string `json:"receipt_status"`
	AttestationStatus string `json:"attestation_status"`
	Scope             string `json:"scope,omitempty"`
	Task              string `json:"task,omitempty"`
	// Sandbox says whether the run's commands were confined.
	Sandbox   bool         `json:"sandbox"`
	Candidate Candidate    `json:"candidate"`
	Numeric   loop.Numeric `json:"numeric"`
	// ScoreTarget is the gate that the run recorded, whatever was decided since.
	ScoreTarget *float64            `json:"score_target"`
	Budget      Budget              `json:"budget"`
	Decisions   []journal.Decision  `json:"decisions"`
	Promotions  []journal.Promotion `json:"promotions"`
	OwnersFiles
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

// Missing is the data of a run that has no record.
func Missing() Data {
	return Data{ReceiptStatus: "missing", AttestationStatus: attestationAbsent, Candidate: Candidate{Status: "none"}, Budget: Budget{Mode: "unmetered"}}
}

func (r *record) data(timeline []Event) Data {
	// A damaged record may lack calls, so what it spent is never known.
	spent, whole := r.Spent(), r.Damage == nil
	return Data{
		Timeline: timeline, Attempts: attemptsOf(&r.State), Warnings: r.warnings, ReceiptStatus: r.receiptStatus(), AttestationStatus: r.attestation,
		Scope: r.Plan.Scope, Task: r.Plan.Task, Sandbox: r.Plan.Policy.Sandboxed(), Candidate: candidateOf(&r.State),
		Numeric: r.Numeric, ScoreTarget: r.Target(), Decisions: r.decisions, Promotions: r.promotions, OwnersFiles: r.owners,
		Budget: Budget{
			Mode: string(r.Plan.Mode()), Limit: r.Plan.Limits.Meter.Money, MonetaryKnown: whole && spent.UnknownMoney == 0, Money: spent.Money,
			TokensKnown: whole && spent.UnknownTokens == 0, Tokens: spent.Tokens, Calls: spent.Calls,
		},
	}
}

func (r *record) receiptStatus() string {
	return receiptStatus(len(r.Entries), r.Damage == nil && r.Halt != nil)
}

func receiptStatus(entries int, complete bool) string {
	switch {
	case entries == 0:
		return "unreadable"
	case !complete:
		return "incomplete"
	}
	return "readable"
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
	} else if s.Plan.Traits().ScoreDecides && s.Numeric.Best != nil {
		c.BestID = s.Plan.Base
	}
	c.BestExposed = c.BestID != "" && s.InWorkspace() == c.BestID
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

// An Attempt is what came of one attempt, phase by phase.
type Attempt struct {
	Iteration int            `json:"iteration"`
	Candidate proof.TreeID   `json:"candidate_id"`
	Status    proof.Status   `json:"status"`
	Phases    []loop.Phase   `json:"phases"`
	Captures  *loop.Captured `json:"captures,omitempty"`
	Score     *loop.Scored   `json:"score,omitempty"`

	Challenge *Challenge `json:"challenge,omitempty"`
}

func attemptsOf(s *loop.State) (attempts []Attempt) {
	for i := range s.Attempts {
		a := &s.Attempts[i]
		shown := Attempt{Iteration: a.N, Candidate: a.Tree, Status: proof.Unproven, Phases: phasesOf(s, a), Captures: a.Captured, Score: a.Score, Challenge: challengeOf(a)}
		if a.Verdict != nil {
			shown.Status = a.Verdict.Status
		}
		attempts = append(attempts, shown)
	}
	return attempts
}

// A Plan is what a run would do, without what only the engine needs.
type Plan struct {
	Project   string            `json:"project"`
	Scope     string            `json:"scope"`
	Task      string            `json:"task,omitempty"`
	InPlace   bool              `json:"in_place"`
	Builder   loop.Builder      `json:"builder"`
	Policy    proof.Policy      `json:"policy"`
	Limits    Limits            `json:"limits"`
	Allowance *budget.Allowance `json:"allowance,omitempty"`
	Score     *loop.Scoring     `json:"score,omitempty"`
	Readiness *loop.Readiness   `json:"readiness,omitempty"`
	Captures  *loop.Captures    `json:"captures,omitempty"`
	Critic    *loop.Critic      `json:"critic,omitempty"`

	Challenger *loop.Challenger `json:"challenger,omitempty"`
}

// Limits are a run's. Each is off at 0.
type Limits struct {
	MaxIterations  int          `json:"max_iterations"`
	NoProgress     int          `json:"no_progress_k"`
	Timeout        int64        `json:"timeout_ms"`
	CommandTimeout int64        `json:"command_timeout_ms"`
	Money          budget.Money `json:"max_microusd"`
	Tokens         int64        `json:"max_tokens"`
}

// PlanOf gives the plan that a dry run prints as JSON.
func PlanOf(p loop.Plan) *Plan {
	l := p.Limits
	return &Plan{
		Project: p.Project, Scope: p.Scope, Task: p.Task, InPlace: p.InPlace(), Builder: p.Builder, Policy: p.Policy,
		Limits:    Limits{l.MaxIterations, l.NoProgress, l.Timeout.Milliseconds(), l.CommandTimeout.Milliseconds(), l.Meter.Money, l.Meter.Tokens},
		Allowance: p.Allowance, Score: p.Score, Readiness: p.Readiness, Captures: p.Captures, Critic: p.Critic, Challenger: p.Challenger,
	}
}
