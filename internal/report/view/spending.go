package view

import (
	"cmp"
	"fmt"
	"slices"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/storage/journal"
)

// Spending totals a run's calls by phase.
type Spending struct {
	Rows    []SpendingRow
	Unknown bool // some call reported no cost
}

// A SpendingRow is what one phase spent, or all of them together.
type SpendingRow struct {
	Phase, Models, Tokens, Cost string
	Calls                       int
}

// spendingOf is nil for a run that made no call.
func spendingOf(run *journal.Run) *Spending {
	if len(run.Spends) == 0 {
		return nil
	}
	var phases []string
	totals, models := map[string]budget.Total{}, map[string][]string{}
	for _, call := range run.Spends {
		phases, totals[call.Phase] = appendNew(phases, call.Phase), totals[call.Phase].With(call.Spend)
		models[call.Phase] = appendNew(models[call.Phase], cmp.Or(call.Usage.Model, "not reported"))
	}
	s := &Spending{Unknown: run.Spent().UnknownMoney > 0}
	for _, phase := range phases {
		s.Rows = append(s.Rows, spendingRow(phase, models[phase], totals[phase]))
	}
	if len(phases) > 1 {
		s.Rows = append(s.Rows, spendingRow("in all", nil, run.Spent()))
	}
	return s
}

func spendingRow(phase string, models []string, t budget.Total) SpendingRow {
	return SpendingRow{phase, Few(models), tokenWords(t), t.Cost(), t.Calls}
}

// tokenWords never shows tokens that nobody reported as zero.
func tokenWords(t budget.Total) string {
	switch {
	case t.UnknownTokens == 0:
		return fmt.Sprint(t.Tokens)
	case t.Tokens == 0:
		return "unknown"
	}
	return fmt.Sprint("at least ", t.Tokens)
}

// usageWords adds the tokens and the models that really ran, where reported.
func usageWords(s *loop.State) (words string) {
	if spent := s.Spent(); spent.Tokens > 0 {
		words = ", " + tokenWords(spent) + " tokens"
	}
	var models []string
	for _, call := range s.Spends {
		models = appendNew(models, call.Usage.Model)
	}
	if named := JoinPresent(" and ", models...); named != "" {
		words += ", on " + named
	}
	return words
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
