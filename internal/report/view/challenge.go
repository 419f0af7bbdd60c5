package view

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// A Challenge is an attempt's round with the challenger, for programs.
type Challenge struct {
	CallID  string   `json:"call_id,omitempty"`
	Summary string   `json:"summary,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Dropped []string `json:"dropped,omitempty"`
	// Upheld is nil unless a test failed twice.
	Upheld  *proof.Challenge `json:"upheld"`
	Skipped bool             `json:"skipped,omitempty"`
}

// challengeOf is nil for an attempt without a finished round.
func challengeOf(a *loop.Attempt) *Challenge {
	if a.Challenged == nil {
		return nil
	}
	c := &Challenge{Upheld: a.Challenged.Upheld, Skipped: a.Challenged.Skipped}
	if call := a.ChallengerCall; call != nil {
		c.CallID, c.Summary, c.Paths, c.Dropped = call.Call.ID, call.Summary, call.Paths, call.Dropped
	}
	return c
}

// challengeWords is the round's part of an attempt's line.
func challengeWords(a *loop.Attempt) string {
	switch {
	case a.Challenged == nil || a.Challenged.Skipped:
		return ""
	case a.Challenged.Upheld == nil:
		return "challenged, no fault shown"
	}
	return "challenged, " + proof.Plural(len(a.Challenged.Upheld.Tests), "failing test")
}

func challengeEvent(event loop.Event) Event {
	m := Event{Phase: loop.ChallengerPhase}
	switch e := event.(type) {
	case loop.ChallengerLaunched:
		m.CallID = e.CallID
	case loop.ChallengerFinished:
		m.Outcome, m.Detail, m.CallID, m.Usage, m.Files = outcomeOf(e.Fault == ""), e.Fault, e.Call.ID, &e.Call.Usage, e.Files
	case loop.Challenged:
		m.Outcome, m.Detail = outcomeOf(e.Upheld == nil), strings.Join(e.Notes, "; ")
		if e.Skipped {
			m.Outcome = string(loop.Skipped)
		} else if e.Upheld != nil {
			m.Candidate, m.Gaps = e.Upheld.Tree, e.Upheld.Gaps()
		}
	}
	return m
}

// challengeNotes say what the challenger has to do with a run that did not converge.
func (r *record) challengeNotes() (notes []string) {
	if r.Plan.Challenger == nil || r.Halt == nil || r.Halt.Reason == halt.Success {
		return nil
	}
	if r.outcome != r.Plan.Base && r.ChallengeRounds() == 0 {
		notes = append(notes, "This work has not been challenged.")
	}
	if a := r.disputed(); a != nil {
		notes = append(notes, fmt.Sprintf("The challenger's tests in %s are still unmet, and may be wrong: read them beside the builder's reason. Attempt %d is the work from before them.",
			strings.Join(a.Refutation().Paths, ", "), a.N))
	}
	return notes
}

// disputed is the first attempt that was refuted by tests which the last one disputes, or nil.
func (r *record) disputed() *loop.Attempt {
	i := slices.IndexFunc(r.Attempts, func(a loop.Attempt) bool { return a.Refutation() != nil && r.Last().Disputes(*a.Refutation()) })
	if i < 0 {
		return nil
	}
	return &r.Attempts[i]
}

// challengeCommands lead to tests that the retained work lacks, or to the work from before disputed ones.
func (r *record) challengeCommands() (commands []Field) {
	id := " --run-id " + r.Plan.RunID
	if with := r.WithChallenge(r.outcome); with != r.outcome {
		commands = append(commands, Field{"See the tests", "loopproof diff" + id + " --candidate " + with.Short(), ""})
	}
	if a := r.disputed(); a != nil && a.Tree != r.outcome {
		commands = append(commands, Field{"Drop the tests", fmt.Sprintf("loopproof accept%s --candidate %d --reason TEXT, then promote --candidate %[2]d", id, a.N), ""})
	}
	return commands
}
