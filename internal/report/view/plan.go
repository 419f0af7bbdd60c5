package view

import (
	"cmp"
	"fmt"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/shell"
)

// PlanFields says what a run will do, before anything is spent. Billing is a
// sentence about who pays for the builder.
func PlanFields(plan loop.Plan, billing string) []Field { return planFields(plan, billing, false) }

func planFields(plan loop.Plan, billing string, promoted bool) (fields []Field) {
	add := func(label, value, note string) {
		if value != "" {
			fields = append(fields, Field{label, value, note})
		}
	}
	add("run", plan.RunID, "")
	add("task", taskWords(plan), "")
	for _, box := range plan.PassedOver() {
		add("skipped", Shorten(box, 120), "(part of no open item)")
	}
	switch {
	case plan.InPlace():
		add("project", plan.Project+", edited in place", "")
	case promoted:
		add("project", plan.Project, "")
	default:
		add("project", plan.Project+", unchanged until you promote", "")
	}
	label := "checks"
	for _, c := range plan.Policy.Checks {
		add(label, c.Name+": "+c.Command, strings.TrimPrefix(withNote("", c.Why), " "))
		label = ""
	}
	if unread := plan.Policy.Unread; unread != nil {
		add("results", "only the exit code of "+strings.Join(unread, ", ")+" is seen, unless it writes a JUnit report", "")
	}
	if r := plan.Readiness; r != nil {
		add("readiness", Shorten(r.Command, 120), "")
	}
	if c := plan.Captures; c != nil {
		how := Shorten(c.Command, 80)
		if strings.HasPrefix(c.Command, "loopproof browser ") {
			how = "the built-in browser"
		}
		add("captures", how, strings.Join(c.Views, ", "))
	}
	if c := plan.Critic; c != nil {
		with := fmt.Sprintf("(%s, %s, %s)", c.Rubric.Name, proof.Plural(len(c.References), "reference"), proof.Plural(len(c.Samples), "calibration call"))
		add("critic", builderWords(loop.Builder{Exec: c.Command, Agent: c.Agent, Model: c.Model}), with)
	}
	if c := plan.Challenger; c != nil {
		add("challenge", builderWords(loop.Builder{Exec: c.Command, Agent: c.Agent, Model: c.Model}), fmt.Sprintf("(at most %d rounds)", loop.MostChallenges))
	}
	if plan.Score != nil {
		add("score", scoringWords(plan.Score), "")
	}
	add("protect", strings.Join(plan.Protected, ", "), "")
	add("pinned", strings.Join(plan.Pinned, ", "), "")
	add("may edit", strings.Join(plan.Policy.AllowTestChanges, ", "), "")
	add("tolerate", strings.Join(plan.Policy.Tolerate, ", "), "")
	if plan.Policy.TolerateOld {
		add("tolerate", "every test that fails in the same way on the base", "")
	}
	add("builder", JoinPresent(", with ", builderWords(plan.Builder), shell.Join(plan.AgentArgs)), "")
	add("billing", billing, "")
	if plan.Policy.Sandboxed() {
		add("sandbox", sandboxWords(plan.Policy), "")
	}
	add("limits", limitWords(plan), "")
	add("spending", spendingWords(plan), "")
	return fields
}

func taskWords(plan loop.Plan) string {
	switch {
	case plan.Checklist != nil:
		return JoinPresent(", in ", "a plan of "+proof.Plural(len(plan.Checklist.Tasks)-len(plan.Checklist.TakesOver), "open item"), plan.Checklist.File)
	case plan.Task != "":
		return Shorten(plan.Task, 200)
	case plan.Score != nil:
		return "reach the target score"
	}
	return "make the checks pass"
}

func builderWords(b loop.Builder) string {
	switch {
	case b.Exec != "":
		return Shorten(b.Exec, 120)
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
		words = append(words, duration(l.Timeout)+" in all")
	}
	if l.CommandTimeout > 0 {
		words = append(words, duration(l.CommandTimeout)+" for each command")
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

func scoringWords(s *loop.Scoring) string {
	words := s.Goal()
	if s.Tolerance > 0 {
		words += ", within " + loop.Number(s.Tolerance)
	}
	if s.Command != "" {
		words += ", from: " + Shorten(s.Command, 100)
	}
	return words
}

// AllowanceFields says how many calls a scope has left, if it has a limit.
func AllowanceFields(s budget.Standing) []Field {
	if s.MaxCalls == nil {
		return nil
	}
	words := fmt.Sprintf("%d of %s left in the scope %s", *s.Remaining, proof.Plural(*s.MaxCalls, "call"), s.Scope)
	if len(s.PhaseRemaining) > 0 {
		words += " (" + budget.ByPhase(s.PhaseRemaining) + ")"
	}
	return []Field{{"allowance", words, ""}}
}
