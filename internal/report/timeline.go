package report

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

// A Moment is one event of the timeline.
type Moment struct {
	Iteration int       `json:"iteration"`
	Event     string    `json:"event"`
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
	// Calls are the work that a phase reported.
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
}

// timelineOf has a moment for each event and, where an attempt closes, one for
// each phase that it skipped.
func timelineOf(run *journal.Run) []Moment {
	timeline, iteration := []Moment{}, 0
	for _, entry := range run.Entries {
		m := momentOf(entry.Event)
		iteration = cmp.Or(attemptOpenedBy(entry.Event), iteration)
		switch e := entry.Event.(type) {
		case loop.Judged:
			// The checks' verdict is not the attempt's, where a score follows it.
			if v := run.Attempts[e.Iteration-1].Verdict; v != nil {
				m.Outcome, m.Gaps = string(v.Status), v.Gaps
			}
		case loop.Sealed:
			for _, p := range e.Phases {
				if p.Outcome == loop.Skipped {
					timeline = append(timeline, Moment{Iteration: e.Iteration, Event: "phase_skipped", Phase: p.Name, Time: entry.Time, Outcome: string(p.Outcome), Detail: p.Detail})
				}
			}
		}
		m.Iteration, m.Event, m.Time = iteration, loop.TypeOf(entry.Event), entry.Time
		if calibrates(entry.Event) {
			m.Iteration = 0
		}
		timeline = append(timeline, m)
	}
	return timeline
}

// calibrates reports whether an event belongs to no attempt, though it comes
// after the readiness of the first.
func calibrates(event loop.Event) bool {
	switch e := event.(type) {
	case loop.CriticLaunched:
		return e.Iteration == 0
	case loop.CriticFinished:
		return e.Iteration == 0
	case loop.Calibrated:
		return true
	}
	return false
}

// attemptOpenedBy is 0 for an event that belongs to the attempt of the one before.
func attemptOpenedBy(event loop.Event) int {
	switch e := event.(type) {
	case loop.ReadinessChecked:
		return e.Iteration
	case loop.CriticLaunched:
		return e.Iteration
	case loop.Launched:
		return e.Iteration
	}
	return 0
}

// untrusted has a moment for each event beyond the damage. A damaged record
// proves nothing, so its verdicts and its halt are given no outcome.
func (r *Record) untrusted() (moments []Moment) {
	iteration := len(r.Run.Attempts)
	for _, entry := range r.later {
		m := momentOf(entry.Event)
		if m.Phase == "verdict" || m.Phase == "halt" {
			m.Outcome, m.Detail = "", ""
		}
		iteration = cmp.Or(attemptOpenedBy(entry.Event), iteration)
		m.Iteration, m.Event, m.Time, m.Untrusted = iteration, loop.TypeOf(entry.Event), entry.Time, true
		moments = append(moments, m)
	}
	return moments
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
	case loop.Stated:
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
	case loop.ReadinessChecked:
		m := Moment{Phase: "readiness", Outcome: outcomeOf(e.Fault == nil), Candidate: e.Tree, Items: e.Items, Files: e.Files}
		if e.Fault != nil {
			m.Detail = e.Fault.Message
		}
		return m
	case loop.Captured:
		return Moment{Phase: "captures", Outcome: outcomeOf(e.Fault == ""), Detail: e.Fault, Candidate: e.Tree, Views: e.Views, Files: e.Files}
	case loop.CriticLaunched:
		return Moment{Phase: "critic", CallID: e.CallID}
	case loop.CriticFinished:
		return Moment{Phase: "critic", Outcome: outcomeOf(e.Fault == ""), Detail: e.Fault, CallID: e.Call.ID, Usage: &e.Call.Usage, Reply: e.Reply, Files: e.Files}
	case loop.Calibrated:
		return Moment{Phase: "calibration", Outcome: outcomeOf(e.Hit()), Detail: e.Sample.File.Name, Score: &e.Value, CallID: e.Review.CallID}
	case loop.Sealed:
		return Moment{Phase: "verdict", Detail: "signed"}
	case loop.PhaseHalted:
		return Moment{Phase: e.Phase, Outcome: string(proof.Failed), Detail: e.Message}
	case loop.WorkspaceChanged:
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
