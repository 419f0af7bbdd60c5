package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// A turnRecord is what can be read of one turn.
type turnRecord struct {
	*journal.Turn
	entries  []journal.TurnEntry
	damaged  bool
	warnings []string
}

// ReadTurn derives a turn's report. What cannot be read becomes a warning in it.
func ReadTurn(ctx context.Context, h *home.Home, t *journal.Turn) *Report {
	r := &turnRecord{Turn: t}
	var err error
	if r.entries, err = t.Entries(ctx); err != nil {
		r.damaged, r.warnings = true, t.ListDamage(ctx, err)
	} else if !r.ended() {
		r.warnings = append(r.warnings, "the turn has not ended: it is still going, or its host cut it off")
	}
	var changes []tree.Change
	if v := r.verdict(); v.Base != "" {
		if changes, err = h.Changes(v.Base, v.Tree); err != nil {
			r.warnings = append(r.warnings, "the change cannot be read (gc frees the files of old turns): "+err.Error())
		}
	}
	return r.report(changes)
}

func (r *turnRecord) stops() (stops turn.Stops) {
	for _, entry := range r.entries {
		if entry.Stop != nil {
			stops = append(stops, *entry.Stop)
		}
	}
	return stops
}

// ended reports whether the record is whole, a stop was let through, and nothing
// was written after it.
func (r *turnRecord) ended() (ended bool) {
	for _, entry := range r.entries {
		if entry.Stop != nil {
			ended = entry.Stop.Ending != turn.SentBack
		} else if entry.Call != nil && entry.Call.MayHaveWritten() {
			ended = false
		}
	}
	return ended && !r.damaged
}

// verdict is that of the last stop. A damaged record proves nothing, and nor
// does a verdict that more work has followed.
func (r *turnRecord) verdict() proof.Verdict {
	last, why := r.stops().Last(), "the turn has not been judged as it now stands"
	switch {
	case r.damaged:
		why = "the record is damaged"
	case last.Ending == turn.Chore && last.Verdict == nil && r.ended():
		why = "no check was run. " + strings.TrimSuffix(last.Chore, ".")
	case last.Verdict != nil && (r.ended() || !last.Verdict.Holds()):
		return *verdictAt(last)
	case last.Ending == turn.Unchanged && r.ended():
		why = "the turn changed nothing that a check reads, so none was run"
	case last.Fault != "":
		why = "the turn could not be judged: " + last.Fault
	}
	return proof.Unjudged(last.Tree, nil, why)
}

// verdictAt is a stop's verdict, or nil. A chore's is qualified: its checks hold, but none of them shows the work.
func verdictAt(s turn.Stop) *proof.Verdict {
	if s.Ending != turn.Chore || s.Verdict == nil {
		return s.Verdict
	}
	v, says := *s.Verdict, cmp.Or(strings.TrimSuffix(s.Chore, "."), "nothing tests this change")
	v.Status, v.Exceptions = proof.Qualified, append(slices.Clip(v.Exceptions), proof.Exception{Code: proof.UntestedChange, Subject: "criteria", Message: says})
	return &v
}

// summary is the part of a headline that can stand under its status.
func summary(status, reason string) string {
	if status == string(proof.Unproven) {
		return Sentence(status + " " + reason)
	}
	return Sentence(reason)
}

func (r *turnRecord) report(changes []tree.Change) *Report {
	v, stops := r.verdict(), r.stops()
	status, reason := "unproven:", firstProblem(v)+"."
	if last := stops.Last(); r.ended() && (last.Verdict != nil || last.Ending == turn.Chore) {
		status, reason = stopHeadline(last, stops.Blocks())
	}
	out := &Report{
		Header: Header{
			Kind: "Turn", Name: r.ID, Context: r.Host + " · " + When(r.At), Task: r.Request, Warnings: r.warnings,
			Level: levelOf(v.Status), Title: Sentence(string(v.Status)), Summary: summary(status, reason),
			Figures: []Field{checksFigure(v), {"Sent back", fmt.Sprint(stops.Blocks()), "of " + proof.Plural(len(stops), "stop")}, {"Cost", "unknown", "the host keeps that count"}},
		},
		Intro:    []Field{{"turn", fmt.Sprintf("%s, in %s, on %s", r.ID, r.Host, When(r.At)), ""}},
		Facts:    []Field{{"Tree", cmp.Or(string(v.Tree), "not judged"), ""}, {"Base", string(r.Base), ""}},
		Headline: status + " " + reason, Verdict: VerdictOf(v), Changes: ChangesOf(changes), Data: r.data(v),
	}
	for i, stop := range stops {
		stop.Verdict = verdictAt(stop)
		ending, why := stopWords(stop)
		step := Step{Name: fmt.Sprint("Stop ", i+1), Outcome: Badge{Neutral, Sentence(ending), why}}
		if stop.Verdict != nil {
			step.Outcome.Level = levelOf(stop.Verdict.Status)
			for _, c := range stop.Verdict.Checks {
				step.Phases = append(step.Phases, Badge{levelOf(c.Outcome), c.Name, string(c.Outcome)})
			}
		}
		line := Line{Label: fmt.Sprint("stop ", i+1), Facts: []string{Shorten(JoinPresent(": ", ending, why), 200)}}
		out.Steps, out.Progress.Attempts = append(out.Steps, step), append(out.Progress.Attempts, line)
	}
	return out
}

// stopWords says what became of an attempt to stop and, if it did not hold, why.
func stopWords(s turn.Stop) (ending, why string) {
	ending = strings.ReplaceAll(string(s.Ending), "_", " ")
	switch {
	case s.Verdict == nil:
		return ending, ""
	case len(s.Verdict.Gaps) == 0:
		return string(s.Verdict.Status), ""
	}
	return ending, firstProblem(*s.Verdict)
}

// data counts a turn's attempts to stop as its iterations. Only the host knows its cost.
func (r *turnRecord) data(v proof.Verdict) Data {
	out := Missing()
	out.Warnings, out.Task, out.ReceiptStatus = r.warnings, r.Request, receiptStatus(len(r.entries), r.ended())
	out.Candidate.InitialID, out.Candidate.AttemptedID = r.Base, v.Tree
	iteration := 1
	for _, entry := range r.entries {
		m := Event{Iteration: iteration, Type: entry.Type, Phase: "agent", Time: entry.Time}
		switch {
		case entry.Statement != nil:
			m.Detail = entry.Statement.String()
		case entry.Call != nil && entry.Call.Evidence != nil:
			e := entry.Call.Evidence
			m.Outcome, m.Detail, m.Evidence = string(e.Outcome), e.Command, e.ID
		case entry.Call != nil && len(entry.Call.Wrote) > 0:
			m.Detail = "wrote " + strings.Join(entry.Call.Wrote, ", ")
		case entry.Stop != nil:
			m.Phase, m.Detail, m.Candidate = "verdict", string(entry.Stop.Ending), entry.Stop.Tree
			if v := verdictAt(*entry.Stop); v != nil {
				m.Outcome, m.Gaps = string(v.Status), v.Gaps
			}
			iteration++
		}
		out.Timeline = append(out.Timeline, m)
	}
	return out
}
