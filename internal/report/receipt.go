package report

import (
	"fmt"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/journal"
)

// sequel words each decision and promotion.
func (r *Record) sequel() (lines []string) {
	for _, d := range r.Decisions {
		lines = append(lines, DecisionWords(d))
	}
	for _, promotion := range r.Placed {
		lines = append(lines, placedWords(promotion))
	}
	return lines
}

// standing says what reading the record does not show.
func (r *Record) standing() []string {
	id := " --run-id " + r.Run.Plan.RunID
	parsed := "The record is " + r.receiptStatus() + "."
	if r.Run.Damage == nil && !r.discarded {
		parsed += " Reading it runs nothing; to run its checks again: loopproof replay" + id
	}
	return []string{parsed, "The sandbox was " + sandboxWords(r.Run.Plan.Policy) + ".", map[string]string{
		attestationAbsent:     "It has no attestation. To sign it: loopproof attest" + id,
		attestationPresent:    "An attestation is present, and unverified. To verify it: loopproof attest --verify" + id,
		attestationUnreadable: "Its attestation is unreadable.",
	}[r.Attestation]}
}

// DecisionWords says who accepted what, at which level, and why.
func DecisionWords(d journal.Decision) string {
	words := fmt.Sprintf("%s accepted candidate %s on %s", d.By, d.Candidate.Short(), When(d.At))
	if d.AcceptedScore != nil {
		words += ", at a score of " + loop.Number(*d.AcceptedScore)
	}
	if d.DesiredTarget != nil {
		words += " (the target stays " + loop.Number(*d.DesiredTarget) + ")"
	}
	return fmt.Sprintf("%s, with %s remaining: %s", words, proof.Plural(len(d.Gaps), "gap"), d.Reason)
}

func placedWords(p history.Promotion) string {
	words := fmt.Sprintf("%s promoted candidate %s on %s", p.By, p.Candidate.Short(), When(p.At))
	if p.Branch != "" {
		words += ", to the branch " + p.Branch
	}
	return words + ": " + matchWords(p)
}

var promotionWords = map[journal.PromotionState]string{
	journal.Applied:  "applied",
	journal.Undone:   "undone",
	journal.Applying: "cut short; finish it with `loopproof promote`, or undo it",
	journal.Undoing:  "its undoing was cut short; finish that with `loopproof promote --undo`",
}

func matchWords(p history.Promotion) string {
	switch {
	case p.State != journal.Applied:
		return promotionWords[p.State]
	case p.Matches == nil:
		return "not compared, since " + p.NotCompared
	case *p.Matches:
		return "its files still match"
	}
	return "these files no longer match: " + Few(p.Unmatched)
}

// Exported says what a verified bundle shows of its candidate.
func (p *Page) Exported(run *journal.Run, candidate proof.TreeID, decisions []journal.Decision) {
	p.Field("run", "%s, in the scope %s", run.Plan.RunID, run.Plan.Scope)
	p.Field("task", "%s", taskWords(run.Plan))
	p.Field("sandbox", "%s", sandboxWords(run.Plan.Policy))
	standing := good("converged")
	if !run.Converged(candidate) {
		standing = bad("did not converge")
	}
	p.Field("candidate", "%s, which %s", candidate.Short(), standing)
	if run.Halt != nil {
		p.Field("halt", "%s", run.Halt.Reason)
	}
	if score := run.ScoreOf(candidate); score != nil {
		p.Field("score", "%s; the target is %s", loop.Number(*score), run.Plan.Score.Goal())
	}
	for _, d := range decisions {
		p.Field("decision", "%s", DecisionWords(d))
	}
	p.Verdict(run.VerdictOn(candidate))
}

// Replayed shows one step of a replay. In a dry run, it has no result now.
func (p *Page) Replayed(name, command, then, now string, differences []string, output string) {
	const shown = 10
	sign, result := good("same"), now
	switch {
	case now == "":
		sign, result = faint("-   "), "recorded: "+then
	case len(differences) > 0:
		sign = bad("DIFF")
	case now != then:
		result += "; recorded: " + then
	}
	p.Line("  %s %s: %s  %s", sign, name, strings.TrimSpace(command), faint("("+result+")"))
	for _, difference := range differences[:min(len(differences), shown)] {
		p.Line("       - %s", difference)
	}
	if more := len(differences) - shown; more > 0 {
		p.Line("       and %d more; --json lists them all", more)
	}
	p.quote(output, shown)
}
