package report

import (
	"cmp"
	"fmt"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// Plan says what a run will do, before anything is spent. Billing is a
// sentence about who pays for the builder.
func (p *Page) Plan(plan loop.Plan, billing string) {
	p.project(plan, false)
	p.terms(plan, billing)
}

func (p *Page) project(plan loop.Plan, promoted bool) {
	p.Field("run", "%s", plan.RunID)
	p.Field("task", "%s", taskWords(plan))
	switch {
	case plan.InPlace():
		p.Field("project", "%s, edited in place", plan.Project)
	case promoted:
		p.Field("project", "%s", plan.Project)
	default:
		p.Field("project", "%s, unchanged until you promote", plan.Project)
	}
}

func (p *Page) terms(plan loop.Plan, billing string) {
	label := "checks"
	for _, c := range plan.Policy.Checks {
		why := ""
		if c.Why != "" {
			why = "(" + c.Why + ")"
		}
		p.Field(label, "%s: %s  %s", c.Name, c.Command, faint(why))
		label = ""
	}
	p.reviewPlan(plan)
	if plan.Score != nil {
		p.Field("score", "%s", scoringWords(plan.Score))
	}
	for _, list := range []struct {
		name  string
		items []string
	}{{"protect", plan.Protected}, {"pinned", plan.Pinned}, {"may edit", plan.Policy.AllowTestChanges}, {"tolerate", plan.Policy.Tolerate}} {
		if len(list.items) > 0 {
			p.Field(list.name, "%s", strings.Join(list.items, ", "))
		}
	}
	p.Field("builder", "%s", builderWords(plan.Builder))
	if billing != "" {
		p.Field("billing", "%s", billing)
	}
	if plan.Policy.Sandboxed() {
		p.Field("sandbox", "%s", sandboxWords(plan.Policy))
	}
	p.Field("limits", "%s", limitWords(plan))
	p.Field("spending", "%s", spendingWords(plan))
}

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

func taskWords(plan loop.Plan) string {
	switch {
	case plan.Task != "":
		return shorten(plan.Task, 200)
	case plan.Score != nil:
		return "reach the target score"
	}
	return "make the checks pass"
}

func builderWords(b loop.Builder) string {
	switch {
	case b.Exec != "":
		return shorten(b.Exec, 120)
	case b.Agent == "":
		return "none found: install an agent, or use --exec"
	}
	return b.Agent + ", " + cmp.Or(b.Model, "its default model")
}

func limitWords(plan loop.Plan) string {
	l := plan.Limits
	words := []string{proof.Plural(l.MaxIterations, "attempt")}
	switch {
	case plan.Score != nil && plan.Score.Patience > 0:
		words = append(words, proof.Plural(plan.Score.Patience, "score")+" in a row without improvement")
	case plan.Score == nil && l.NoProgress > 0:
		words = append(words, fmt.Sprintf("%d in a row without progress", l.NoProgress))
	}
	if l.Timeout > 0 {
		words = append(words, span(l.Timeout)+" in all")
	}
	if l.CommandTimeout > 0 {
		words = append(words, span(l.CommandTimeout)+" for each command")
	}
	return strings.Join(words, "; ")
}

func sandboxWords(p proof.Policy) string {
	if !p.Sandboxed() {
		return "off"
	}
	words := "on; the checks have no network"
	if p.Sandbox.Network {
		words = "on; the checks have the network"
	}
	if len(p.Sandbox.Write) > 0 {
		words += "; open for writing: " + strings.Join(p.Sandbox.Write, ", ")
	}
	return words
}

func spendingWords(plan loop.Plan) string {
	meter := plan.Limits.Meter
	words := []string{"no money limit"}
	switch plan.Mode() {
	case loop.Strict:
		words[0] = "at most " + meter.Money.String() + ", reserved beforehand"
	case loop.Observed:
		if meter.Money > 0 {
			words[0] = "stops at " + meter.Money.String() + ", which the last call may pass"
		}
	}
	if meter.Tokens > 0 {
		words = append(words, fmt.Sprintf("stops at %d tokens", meter.Tokens))
	}
	if meter.Calls > 0 {
		words = append(words, "at most "+proof.Plural(meter.Calls, "call"))
	}
	return strings.Join(words, "; ")
}

// Allowance says what is left to a scope that has a limit.
func (p *Page) Allowance(s budget.Standing) {
	if s.MaxCalls == nil {
		return
	}
	words := fmt.Sprintf("%d of %s left in the scope %s", *s.Remaining, proof.Plural(*s.MaxCalls, "call"), s.Scope)
	if len(s.PhaseRemaining) > 0 {
		words += " (" + budget.ByPhase(s.PhaseRemaining) + ")"
	}
	p.Field("allowance", "%s", words)
}

func scoringWords(s *loop.Scoring) string {
	words := s.Goal()
	if s.Tolerance > 0 {
		words += ", within " + loop.Number(s.Tolerance)
	}
	if s.Command != "" {
		words += ", from: " + shorten(s.Command, 100)
	}
	return words
}
