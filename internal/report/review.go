package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

// reviewPlan adds the phases beyond the builder and the checks.
func (p *Page) reviewPlan(plan loop.Plan) {
	if r := plan.Readiness; r != nil {
		p.Field("readiness", "%s", shorten(r.Command, 120))
	}
	if c := plan.Captures; c != nil {
		how := shorten(c.Command, 80)
		if strings.HasPrefix(c.Command, "loopproof browser ") {
			how = "the built-in browser"
		}
		p.Field("captures", "%s  %s", how, faint(strings.Join(c.Views, ", ")))
	}
	if c := plan.Critic; c != nil {
		with := fmt.Sprintf("(%s, %s, %s)", c.Rubric.Name, proof.Plural(len(c.References), "reference"), proof.Plural(len(c.Samples), "calibration call"))
		p.Field("critic", "%s  %s", builderWords(loop.Builder{Exec: c.Command, Agent: c.Agent, Model: c.Model}), faint(with))
	}
}

// Calibration gives one sample its line.
func (p *Page) Calibration(c loop.Calibrated) {
	outcome := good("as expected")
	if !c.Hit() {
		outcome = bad(fmt.Sprintf("expected %s to %s", loop.Number(c.Sample.Min), loop.Number(c.Sample.Max)))
	}
	p.Line("%s   %s scored %s   %s", strong("calibration"), c.Sample.File.Name, loop.Number(c.Value), outcome)
}

// phases shows how each phase of an attempt ended, where there are more than
// the builder and the checks.
func (p *Page) phases(s *loop.State, a *loop.Attempt) {
	if plan := s.Plan; plan.Readiness == nil && plan.Captures == nil && plan.Critic == nil || a.Built == nil || a.Waiting() {
		return
	}
	var words []string
	for _, phase := range phasesOf(s, a) {
		words = append(words, phase.Name+" "+string(phase.Outcome))
	}
	p.Line("  %s", faint(strings.Join(words, ", ")))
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
		where := strings.Join(slices.DeleteFunc([]string{issue.ID, issue.View, issue.Region}, func(part string) bool { return part == "" }), ", ")
		p.Line("  %d. %s  %s", rank+1, shorten(cmp.Or(issue.Detail, issue.ID), 200), faint("("+shorten(where, 80)+")"))
	}
}
