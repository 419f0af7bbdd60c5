package report

import (
	"cmp"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// scores shows the way from the base's score to the last.
func (p *Page) scores(s *loop.State) {
	var steps []string
	if base := s.BaseScore; base != nil && base.Value != nil {
		steps = append(steps, loop.Number(*base.Value)+" at the start")
	}
	for _, a := range s.Attempts {
		switch {
		case a.Score == nil || a.Score.Value == nil:
		case a.Score.Incomparable != "":
			steps = append(steps, loop.Number(*a.Score.Value)+" (not comparable)")
		case len(a.Score.Vetoes) > 0:
			steps = append(steps, loop.Number(*a.Score.Value)+" (vetoed)")
		default:
			steps = append(steps, loop.Number(*a.Score.Value))
		}
	}
	if len(steps) > 0 {
		p.heading("Score")
		p.Line("  %s; the target is %s", strings.Join(steps, ", "), s.Plan.Score.Goal())
	}
}

// review shows what the critic made of a tree, or that it never saw it.
func (p *Page) review(s *loop.State, tree proof.TreeID) {
	if s.Plan.Critic == nil || tree == s.Plan.Base && !s.Converged(tree) {
		return
	}
	p.heading("Review")
	i := slices.IndexFunc(s.Attempts, func(a loop.Attempt) bool { return a.Tree == tree && a.Review() != nil })
	if i < 0 {
		p.Line("  These files are unreviewed.")
		return
	}
	r := s.Attempts[i].Review()
	var scores []string
	for _, c := range s.Plan.Critic.Categories {
		scores = append(scores, c.ID+" "+loop.Number(r.Categories[c.ID]))
	}
	if r.Uncertainty != nil {
		scores = append(scores, "give or take "+loop.Number(*r.Uncertainty))
	}
	p.Line("  %s", strings.Join(scores, ", "))
	if r.RunID != s.Plan.RunID {
		p.Line("  These very files were reviewed in run %s, so the critic was not called again.", r.RunID)
	}
	for rank, issue := range r.Issues[:min(len(r.Issues), 10)] {
		p.Line("  %d. %s  %s", rank+1, shorten(cmp.Or(issue.Detail, issue.ID), 200), faint("("+shorten(placeOf(issue), 80)+")"))
	}
}

func placeOf(issue loop.Issue) string { return joinPresent(", ", issue.ID, issue.View, issue.Region) }
