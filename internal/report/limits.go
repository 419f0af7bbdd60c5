package report

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/budget"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
)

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

// scoreWords gives "score 8.1", or nothing for work that has none.
func scoreWords(e *loop.Scored) string {
	if e == nil || e.Value == nil {
		return ""
	}
	return "score " + loop.Number(*e.Value)
}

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

// usageWords adds the tokens and the models that really ran, where reported.
func usageWords(s *loop.State) (words string) {
	switch spent := s.Spent(); {
	case spent.Tokens > 0 && spent.UnknownTokens > 0:
		words = fmt.Sprintf(", at least %d tokens", spent.Tokens)
	case spent.Tokens > 0:
		words = fmt.Sprintf(", %d tokens", spent.Tokens)
	}
	var models []string
	for _, call := range s.Spends {
		if model := call.Usage.Model; model != "" && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	if len(models) > 0 {
		words += ", on " + strings.Join(models, " and ")
	}
	return words
}
