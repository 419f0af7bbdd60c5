package view

import (
	"fmt"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/journal"
)

func (r *record) decisionLines() (lines []string) {
	for _, d := range r.decisions {
		lines = append(lines, decisionWords(d))
	}
	for _, promotion := range r.compared {
		lines = append(lines, promotionWords(promotion))
	}
	return lines
}

func (r *record) receiptLines() []string {
	id := " --run-id " + r.Plan.RunID
	parsed := "The record is " + r.receiptStatus() + "."
	if r.Damage == nil && !r.discarded {
		parsed += " Reading it runs nothing; to run its checks again: loopproof replay" + id
	}
	return []string{parsed, "The sandbox was " + sandboxWords(r.Plan.Policy) + ".", map[string]string{
		attestationAbsent:     "It has no attestation. To sign it: loopproof attest" + id,
		attestationPresent:    "An attestation is present, and unverified. To verify it: loopproof attest --verify" + id,
		attestationUnreadable: "Its attestation is unreadable.",
	}[r.attestation]}
}

// decisionWords says who accepted what, at which level, and why.
func decisionWords(d journal.Decision) string {
	words := fmt.Sprintf("%s accepted candidate %s on %s", d.By, d.Candidate.Short(), When(d.At))
	if d.AcceptedScore != nil {
		words += ", at a score of " + loop.Number(*d.AcceptedScore)
	}
	if d.DesiredTarget != nil {
		words += " (the target stays " + loop.Number(*d.DesiredTarget) + ")"
	}
	return fmt.Sprintf("%s, with %s remaining: %s", words, proof.Plural(len(d.Gaps), "gap"), d.Reason)
}

func promotionWords(p history.Promotion) string {
	words := fmt.Sprintf("%s promoted candidate %s on %s", p.By, p.Candidate.Short(), When(p.At))
	if p.Branch != "" {
		words += ", to the branch " + p.Branch
	}
	return words + ": " + matchWords(p)
}

var stateWords = map[journal.PromotionState]string{
	journal.Applied:  "applied",
	journal.Undone:   "undone",
	journal.Applying: "cut short; finish it with `loopproof promote`, or undo it",
	journal.Undoing:  "its undoing was cut short; finish that with `loopproof promote --undo`",
}

func matchWords(p history.Promotion) string {
	switch {
	case p.State != journal.Applied:
		return stateWords[p.State]
	case p.Matches == nil:
		return "not compared, since " + p.NotCompared
	case *p.Matches:
		return "its files still match"
	}
	return "these files no longer match: " + Few(p.Unmatched)
}

func promotionBadge(p history.Promotion) Badge {
	switch {
	case p.State == journal.Undone:
		return Badge{Level: Neutral, Text: "Promotion undone"}
	case p.Unfinished():
		return Badge{Level: Warning, Text: "Promotion cut short"}
	case p.Branch != "":
		return Badge{Level: Good, Text: "Promoted to a branch"}
	case p.Matches == nil:
		return Badge{Level: Warning, Text: "Promoted; files not compared"}
	case !*p.Matches:
		return Badge{Level: Warning, Text: "Promoted; files changed since"}
	}
	return Badge{Level: Good, Text: "Promoted"}
}

// A Bundle is what a verified export shows of its candidate.
type Bundle struct {
	Run, Outcome []Field
	Candidate    string
	Convergence  Phrase
	Verdict      Verdict
}

// BundleOf derives the view of a bundle.
func BundleOf(run *journal.Run, candidate proof.TreeID, decisions []journal.Decision) Bundle {
	b := Bundle{Candidate: candidate.Short(), Convergence: Phrase{Good, "converged", ""}, Verdict: VerdictOf(run.VerdictOn(candidate))}
	b.Run = []Field{{"run", run.Plan.RunID + ", in the scope " + run.Plan.Scope, ""}, {"task", taskWords(run.Plan), ""}, {"sandbox", sandboxWords(run.Plan.Policy), ""}}
	if !run.Converged(candidate) {
		b.Convergence = Phrase{Bad, "did not converge", ""}
	}
	if run.Halt != nil {
		b.Outcome = append(b.Outcome, Field{"halt", string(run.Halt.Reason), ""})
	}
	if score := run.ScoreOf(candidate); score != nil {
		b.Outcome = append(b.Outcome, Field{"score", loop.Number(*score) + "; the target is " + run.Plan.Score.Goal(), ""})
	}
	for _, d := range decisions {
		b.Outcome = append(b.Outcome, Field{"decision", decisionWords(d), ""})
	}
	return b
}
