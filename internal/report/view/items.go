package view

import (
	"fmt"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
)

// An Item is one item of a plan. Its JSON is for programs.
type Item struct {
	Text   string          `json:"text"`
	Status loop.ItemStatus `json:"status"`
	RunID  string          `json:"run_id"`

	N       int   `json:"-"`
	Outcome Badge `json:"-"`
	// Said is the builder's last words, which nothing has verified.
	Said string `json:"-"`
}

// LastWordsLabel goes with whatever a builder said.
const LastWordsLabel = "The builder's last words (unverified)"

// itemsOf lists a plan's items. It is nil for any other run.
func itemsOf(s *loop.State) (items []Item) {
	for _, item := range s.Items {
		items = append(items, itemOf(item))
	}
	return items
}

func itemOf(item loop.ItemState) Item {
	out := Item{N: item.N, Text: item.Task.Title(), Status: item.Status(), RunID: item.RunID, Outcome: Badge{Neutral, "open", ""}}
	ended := item.Ended
	if ended == nil {
		if item.Underway {
			out.Outcome.Text = "begun"
		}
		return out
	}
	switch out.Said = ended.Said; item.Status() {
	case loop.Proven:
		out.Outcome = Badge{Good, "proven", ""}
	case loop.Qualified:
		out.Outcome = Badge{Good, "qualified", ended.Verdict.Exceptions[0].Message}
	case loop.ForOwner:
		out.Outcome = Badge{Warning, "waits for you", ended.Halt.Summary()}
	case loop.SetAside:
		out.Outcome = Badge{Bad, "set aside", ended.Halt.Summary()}
		if problem := firstProblem(ended.Verdict); ended.Halt.Cause != string(proof.Blocked) && ended.Attempts > 0 && ended.Verdict.Gap(proof.NoChange) == nil {
			out.Outcome.Detail = JoinPresent(". ", proof.FirstSentence(out.Outcome.Detail), Sentence(problem))
			if proof.FirstSentence(ended.Halt.Summary()) == problem {
				out.Outcome.Detail = problem
			}
		}
	case loop.Open:
		out.Outcome = Badge{Warning, "stopped", ended.Halt.Summary()}
	}
	return out
}

// itemProgress is the line for an item that begins or ends.
func itemProgress(s *loop.State, event loop.Event) string {
	switch e := event.(type) {
	case loop.ItemBegan:
		return fmt.Sprintf("item %d of %d: %s", e.N, len(s.Items), Shorten(s.Items[e.N-1].Task.Title(), 100))
	case loop.ItemEnded:
		return fmt.Sprintf("item %d: %s", e.N, itemOf(s.Items[e.N-1]).Outcome.Text)
	}
	return ""
}

// planCommands are what to do next with a plan.
func (r *record) planCommands() (commands []Field) {
	id := " --run-id " + r.Plan.RunID
	offer := func(what, command string) { commands = append(commands, Field{what, "loopproof " + command, ""}) }
	if len(r.changes) > 0 {
		offer("See it", "diff"+id)
	}
	if i := slices.IndexFunc(r.Items, func(item loop.ItemState) bool { return item.Status() == loop.SetAside }); i >= 0 {
		offer(fmt.Sprint("See item ", i+1), "report --run-id "+r.Items[i].RunID)
		offer("Answer it", "tell --run-id "+r.Items[i].RunID+" TEXT")
	}
	switch {
	case r.life == journal.Alive:
		offer("Stop it", "stop"+id)
	case r.AtItsLimit():
		offer("Go on, with new limits", "run --from "+r.Plan.RunID)
	case r.CanResume(true):
		offer("Go on", "run --resume"+id)
	}
	switch {
	case len(r.changes) == 0:
	case r.promoted():
		offer("Undo it", "promote --undo"+id)
	case r.Converged(r.outcome) || r.accepted():
		offer("Apply it", "promote"+id)
	default:
		offer("Review and apply", "promote"+id)
		offer("Or just approve", "accept"+id+" --reason TEXT")
	}
	return commands
}

// Questions lists what the owner must agree to, before work that has not converged is promoted.
func Questions(v proof.Verdict) []Gap {
	var gaps []Gap
	for _, g := range v.Gaps {
		gaps = append(gaps, gapForPerson(g))
	}
	for _, e := range v.Exceptions {
		if e.Code.RestsOnAgent() && len(v.Gaps) == 0 {
			gaps = append(gaps, Gap{Code: string(e.Code), Message: e.Message})
		}
	}
	return gaps
}
