package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
)

// An Event is one entry of the timeline.
type Event struct {
	Iteration int       `json:"iteration"`
	Type      string    `json:"event"`
	Phase     string    `json:"phase"`
	Time      time.Time `json:"at"`
	// Outcome is passed, failed or skipped for a phase, and otherwise the
	// evidence's outcome or the verdict's status.
	Outcome   string        `json:"outcome,omitempty"`
	Detail    string        `json:"detail,omitempty"`
	Candidate proof.TreeID  `json:"candidate_id,omitempty"`
	CallID    string        `json:"call_id,omitempty"`
	Evidence  string        `json:"evidence,omitempty"`
	Usage     *budget.Usage `json:"usage,omitempty"`
	// Calls are those that a phase reported in its usage.
	Calls []budget.Spend `json:"calls,omitempty"`
	Score *float64       `json:"score,omitempty"`
	Items []loop.Item    `json:"items,omitempty"`
	Views []loop.View    `json:"views,omitempty"`
	// Reply is a critic's own words.
	Reply proof.File   `json:"reply,omitzero"`
	Gaps  []proof.Gap  `json:"gaps,omitempty"`
	Files []proof.File `json:"files,omitempty"`
	// Untrusted marks an event that lies beyond damage in the record.
	Untrusted bool `json:"untrusted,omitempty"`
	// calibration follows the first attempt's readiness check, but belongs to no attempt.
	calibration bool
}

// timelineOf lists the run's events. Where an attempt closes, it adds an entry for
// each phase that was skipped.
func timelineOf(run *journal.Run) []Event {
	timeline, iteration := []Event{}, 0
	for _, entry := range run.Entries {
		m := eventOf(entry.Event)
		iteration = cmp.Or(m.Iteration, iteration)
		switch e := entry.Event.(type) {
		case loop.Judged:
			// A later score can add gaps, so show the attempt's final verdict, and not the event's.
			if v := run.Attempts[e.Iteration-1].Verdict; v != nil {
				m.Outcome, m.Gaps = string(v.Status), v.Gaps
			}
		case loop.Sealed:
			for _, p := range e.Phases {
				if p.Outcome == loop.Skipped {
					timeline = append(timeline, Event{Iteration: e.Iteration, Type: "phase_skipped", Phase: p.Name, Time: entry.Time, Outcome: string(p.Outcome), Detail: p.Detail})
				}
			}
		}
		m.Iteration, m.Type, m.Time = iteration, loop.TypeOf(entry.Event), entry.Time
		if m.calibration {
			m.Iteration = 0
		}
		timeline = append(timeline, m)
	}
	return timeline
}

// untrusted lists the events that follow the damage. A damaged record
// proves nothing, so its verdicts and its halt are given no outcome.
func (r *record) untrusted() (events []Event) {
	iteration := len(r.Attempts)
	for _, entry := range r.afterDamage {
		m := eventOf(entry.Event)
		if m.Phase == "verdict" || m.Phase == "halt" {
			m.Outcome, m.Detail = "", ""
		}
		iteration = cmp.Or(m.Iteration, iteration)
		m.Iteration, m.Type, m.Time, m.Untrusted = iteration, loop.TypeOf(entry.Event), entry.Time, true
		events = append(events, m)
	}
	return events
}

func outcomeOf(passed bool) string {
	if passed {
		return string(proof.Passed)
	}
	return string(proof.Failed)
}

// eventOf sets Iteration only for the events that can open an attempt.
func eventOf(event loop.Event) Event {
	switch e := event.(type) {
	case loop.Checked:
		ev := e.Evidence
		return Event{Phase: "checks", Outcome: string(ev.Outcome), Detail: ev.Command, Evidence: ev.ID, Candidate: ev.Tree, Files: ev.Files}
	case loop.Baselined:
		return Event{Phase: "baseline", Outcome: string(e.Verdict.Status), Candidate: e.Verdict.Tree, Gaps: e.Verdict.Red()}
	case loop.Launched:
		return Event{Phase: "builder", Iteration: e.Iteration, CallID: e.CallID}
	case loop.Stated:
		return Event{Phase: "builder", Detail: e.Statement.String()}
	case loop.Built:
		return Event{Phase: "builder", Outcome: outcomeOf(e.Failure == ""), Detail: e.Message, Usage: &e.Usage, Files: e.Files}
	case loop.Stored:
		return Event{Phase: "candidate", Candidate: e.Tree}
	case loop.Judged:
		return Event{Phase: "verdict", Outcome: string(e.Verdict.Status), Candidate: e.Verdict.Tree, Gaps: e.Verdict.Gaps}
	case loop.Metered:
		return Event{Phase: "usage", Outcome: outcomeOf(e.Fault == ""), Detail: e.Fault, Calls: e.Calls}
	case loop.Listed:
		return Event{Phase: "checks", Detail: fmt.Sprintf("%s open, %d identities", proof.Plural(len(e.Failures), "failure"), len(e.Identities))}
	case loop.Scored:
		return Event{
			Phase: "score", Outcome: outcomeOf(e.Value != nil && len(e.Vetoes) == 0), Score: e.Value,
			Detail: cmp.Or(e.Why, strings.Join(e.Vetoes, "; ")), Candidate: e.Tree, Files: e.Files,
		}
	case loop.ReadinessChecked:
		m := Event{Phase: "readiness", Iteration: e.Iteration, Outcome: outcomeOf(e.Fault == nil), Candidate: e.Tree, Items: e.Items, Files: e.Files}
		if e.Fault != nil {
			m.Detail = e.Fault.Message
		}
		return m
	case loop.Captured:
		return Event{Phase: "captures", Outcome: outcomeOf(e.Fault == ""), Detail: e.Fault, Candidate: e.Tree, Views: e.Views, Files: e.Files}
	case loop.CriticLaunched:
		return Event{Phase: "critic", Iteration: e.Iteration, calibration: e.Iteration == 0, CallID: e.CallID}
	case loop.CriticFinished:
		return Event{
			Phase: "critic", calibration: e.Iteration == 0, Outcome: outcomeOf(e.Fault == ""), Detail: e.Fault,
			CallID: e.Call.ID, Usage: &e.Call.Usage, Reply: e.Reply, Files: e.Files,
		}
	case loop.Calibrated:
		return Event{Phase: "calibration", calibration: true, Outcome: outcomeOf(e.Hit()), Detail: e.Sample.File.Name, Score: &e.Value, CallID: e.Review.CallID}
	case loop.ChallengerLaunched, loop.ChallengerFinished, loop.Challenged:
		return challengeEvent(e)
	case loop.Sealed:
		return Event{Phase: "verdict", Detail: "signed"}
	case loop.PhaseHalted:
		return Event{Phase: e.Phase, Outcome: string(proof.Failed), Detail: e.Message}
	case loop.WorkspaceChanged:
		return Event{Phase: "candidate", Candidate: e.Tree, Detail: "a command that should only read the workspace changed it"}
	case loop.OwnerEdited:
		return Event{Phase: "candidate", Candidate: e.Tree, Detail: "the project was edited while no builder ran"}
	case loop.ProjectChecked:
		return Event{Phase: "verdict", Outcome: string(e.Verdict.Status), Candidate: e.Tree, Gaps: e.Verdict.Gaps, Detail: "the project, with your later edits"}
	case loop.Restoring:
		return Event{Phase: "candidate", Candidate: e.Replaced, Detail: "the workspace was stored before it was replaced"}
	case loop.Restored:
		return Event{Phase: "candidate", Candidate: e.Tree}
	case loop.Halted:
		return Event{Phase: "halt", Outcome: string(e.Reason), Detail: e.Message, Candidate: e.Candidate}
	}
	return Event{Phase: "run"}
}
