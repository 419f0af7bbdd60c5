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
		lines = append(lines, promotionBadge(promotion).Detail)
	}
	return lines
}

func (r *record) receiptLines() []Message {
	id := " --run-id " + r.Plan.RunID
	parsed := say("The record is %s.", r.receiptStatus())
	if r.Items != nil {
		return []Message{parsed, say("The sandbox was %s.", sandboxWords(r.Plan.Policy)), Offer("Each item's run has its own evidence, to replay or sign", "loopproof report"+id+".1")}
	}
	if r.Damage == nil && !r.discarded {
		parsed = Offer(parsed.Text+" Reading it runs nothing; to run its checks again", "loopproof replay"+id)
	}
	return []Message{parsed, say("The sandbox was %s.", sandboxWords(r.Plan.Policy)), map[string]Message{
		attestationAbsent:     Offer("It has no attestation. To sign it", "loopproof attest"+id),
		attestationPresent:    Offer("An attestation is present, and unverified. To verify it", "loopproof attest --verify"+id),
		attestationUnreadable: say("Its attestation is unreadable."),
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

// promotionBadge says how a promotion stands now. Its detail adds who made it, and when.
func promotionBadge(p history.Promotion) Badge {
	made := fmt.Sprintf("%s promoted candidate %s on %s", p.By, p.Candidate.Short(), When(p.At))
	if p.Branch != "" {
		made += ", to the branch " + p.Branch
	}
	switch {
	case p.State == journal.Undone:
		return Badge{Neutral, "Promotion undone", made + ": undone"}
	case p.State == journal.Applying:
		return Badge{Warning, "Promotion cut short", made + ": cut short; finish it with `loopproof promote`, or undo it"}
	case p.State == journal.Undoing:
		return Badge{Warning, "Promotion cut short", made + ": its undoing was cut short; finish that with `loopproof promote --undo`"}
	case p.Branch != "":
		return Badge{Good, "Promoted to a branch", made + ": not compared, since " + p.NotCompared}
	case p.Matches == nil:
		return Badge{Warning, "Promoted; files not compared", made + ": not compared, since " + p.NotCompared}
	case !*p.Matches:
		return Badge{Warning, "Promoted; files changed since", made + ": these files no longer match: " + Few(p.Unmatched)}
	}
	return Badge{Good, "Promoted", made + ": its files still match"}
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
