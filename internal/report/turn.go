package report

import (
	"context"
	"fmt"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// A TurnRecord is what can be read of one turn.
type TurnRecord struct {
	Turn    *journal.Turn
	Entries []journal.TurnEntry
	// Stops are its attempts to end. The last is the one that counts.
	Stops turn.Stops
	// Changes lead from the base to the tree that was last judged.
	Changes  []tree.Change
	Warnings []string
	damaged  bool
}

// GatherTurn reads what it can about a turn, and names what it cannot.
func GatherTurn(ctx context.Context, h *home.Home, turn *journal.Turn) *TurnRecord {
	r := &TurnRecord{Turn: turn}
	var err error
	if r.Entries, err = turn.Entries(ctx); err != nil {
		r.damaged, r.Warnings = true, turn.Gaps(ctx, err)
	}
	for _, entry := range r.Entries {
		if entry.Stop != nil {
			r.Stops = append(r.Stops, *entry.Stop)
		}
	}
	if !r.damaged && !r.ended() {
		r.Warnings = append(r.Warnings, "the turn has not ended: it is still going, or its host cut it off")
	}
	if v := r.Verdict(); v.Base != "" {
		if r.Changes, err = h.Changes(v.Base, v.Tree); err != nil {
			r.Warnings = append(r.Warnings, "the change cannot be read (gc frees the files of old turns): "+err.Error())
		}
	}
	return r
}

// ended reports whether a stop was let through, and nothing was written after it.
func (r *TurnRecord) ended() (ended bool) {
	for _, entry := range r.Entries {
		if entry.Stop != nil {
			ended = entry.Stop.Ending != turn.SentBack
		} else if entry.Call != nil && len(entry.Call.Wrote) > 0 {
			ended = false
		}
	}
	return ended
}

func (r *TurnRecord) last() turn.Stop { return r.Stops.Last() }

// Verdict is that of the last stop. A damaged record proves nothing, and nor
// does a verdict that more work has followed.
func (r *TurnRecord) Verdict() proof.Verdict {
	last, why := r.last(), "the turn has not been judged as it now stands"
	switch {
	case r.damaged:
		why = "the record is damaged"
	case last.Verdict != nil && (r.ended() || !last.Verdict.Holds()):
		return *last.Verdict
	case last.Ending == turn.Unchanged && r.ended():
		why = "the turn changed nothing that a check reads, so none was run"
	case last.Fault != "":
		why = "the turn could not be judged: " + last.Fault
	}
	return proof.Unjudged(last.Tree, nil, why)
}

func (r *TurnRecord) headline() string {
	last := r.last()
	if !r.damaged && r.ended() && last.Verdict != nil {
		return Closing{Stop: last, Blocks: r.blocks()}.headline()
	}
	return "unproven: " + firstSentence(r.Verdict().Gaps[0].Message) + "."
}

func (r *TurnRecord) blocks() int { return r.Stops.Blocks() }

// Report types the record. A turn's iterations are its attempts to stop, and
// its cost is known only to its host.
func (r *TurnRecord) Report() Report {
	out := Missing()
	out.Warnings, out.Task, out.ReceiptStatus = r.Warnings, r.Turn.Request, receiptStatus(len(r.Entries), !r.damaged && r.ended())
	out.Candidate.InitialID, out.Candidate.AttemptedID = r.Turn.Base, r.Verdict().Tree
	iteration := 1
	for _, entry := range r.Entries {
		m := Moment{Iteration: iteration, Event: entry.Type, Phase: "agent", Time: entry.Time}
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
			if v := entry.Stop.Verdict; v != nil {
				m.Outcome, m.Gaps = string(v.Status), v.Gaps
			}
			iteration++
		}
		out.Timeline = append(out.Timeline, m)
	}
	return out
}

// stopWords says what became of an attempt to stop.
func stopWords(s turn.Stop) string {
	words := strings.ReplaceAll(string(s.Ending), "_", " ")
	switch {
	case s.Verdict == nil:
		return words
	case s.Verdict.Holds() || len(s.Verdict.Gaps) == 0:
		return string(s.Verdict.Status)
	}
	return words + ": " + firstSentence(s.Verdict.Gaps[0].Message)
}

// Turn is the whole account of a turn, from its record.
func (p *Page) Turn(r *TurnRecord) {
	for _, warning := range r.Warnings {
		p.Line("%s %s", wary("warning:"), warning)
	}
	p.Field("turn", "%s, in %s, on %s", r.Turn.ID, r.Turn.Host, When(r.Turn.At))
	p.Field("request", "%s\n", shorten(r.Turn.Request, 300))
	for i, stop := range r.Stops {
		p.Line("%s   %s", strong(fmt.Sprint("stop ", i+1)), shorten(stopWords(stop), 200))
	}
	p.Line("\n%s", strong(r.headline()))
	p.Verdict(r.Verdict())
	if len(r.Changes) > 0 {
		p.heading("Change")
		p.Changes(r.Changes)
	}
	p.Line("\n%s", faint("This is what was recorded then. For the files as they are now: loopproof status"))
}
