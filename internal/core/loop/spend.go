package loop

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/halt"
)

// A Spend is work that was reported or reserved, with its attempt.
type Spend struct {
	budget.Spend
	Iteration int
}

// Metered keeps what a phase reported of its own cost.
type Metered struct {
	Iteration int            `json:"iteration"`
	Calls     []budget.Spend `json:"calls,omitempty"`
	// Launch is set if Calls were made by a builder that meters itself, and is
	// that builder's call id. Unless Whole is set, they are only a lower bound.
	Launch string `json:"launch_id,omitempty"`
	Whole  bool   `json:"complete,omitempty"`
	// Fault is why the report cannot be trusted. What is known of it counts.
	Fault string `json:"fault,omitempty"`
}

// A Bound is the most that a builder that meters itself says a call will cost.
type Bound struct {
	ID     string       `json:"id"`
	Phase  string       `json:"phase"`
	Money  budget.Money `json:"max_microusd"`
	Tokens int64        `json:"max_tokens"`
}

func (e Metered) apply(s *State, _ time.Time) error {
	if e.Launch != "" {
		a, err := s.attempt(e.Iteration)
		if err != nil {
			return err
		}
		a.Metered = true
	}
	if e.Whole || e.Launch != "" && len(e.Calls) > 0 {
		s.Spends = slices.DeleteFunc(s.Spends, func(old Spend) bool { return old.ID == e.Launch })
	}
	for _, call := range e.Calls {
		call.Partial = call.Partial || e.Launch != "" && !e.Whole
		s.spend(e.Iteration, call)
	}
	s.noteUsageFault(e.Fault)
	return nil
}

// spend adds a call, or replaces the earlier entry with the same id.
func (s *State) spend(iteration int, call budget.Spend) {
	if i := slices.IndexFunc(s.Spends, func(old Spend) bool { return old.ID == call.ID }); i >= 0 {
		s.Spends[i].Spend = call
	} else {
		s.Spends = append(s.Spends, Spend{call, iteration})
	}
}

func (s *State) noteUsageFault(fault string) {
	if s.UsageFault == "" {
		s.UsageFault = fault
	}
}

// CallID names an attempt's next call in a phase.
func (s *State) CallID(iteration int, phase string) string {
	first := fmt.Sprintf("%s/%06d/%s", s.Plan.RunID, iteration, phase)
	id := first
	for n := 2; slices.ContainsFunc(s.Spends, func(old Spend) bool { return old.ID == id }); n++ {
		id = fmt.Sprint(first, "-", n)
	}
	return id
}

// Spent totals the run's work. A call with no result is of unknown cost.
func (s *State) Spent() budget.Total { return s.total(func(Spend) bool { return true }) }

// SpentOn totals one attempt's work.
func (s *State) SpentOn(n int) budget.Total {
	return s.total(func(call Spend) bool { return call.Iteration == n })
}

func (s *State) total(counts func(Spend) bool) budget.Total {
	var total budget.Total
	for _, call := range s.Spends {
		if counts(call) {
			total = total.With(call.Spend)
		}
	}
	// An unmetered builder need not report its calls, so its total is only a lower bound.
	if s.Plan.Traits().MetersItself && s.Plan.Mode() == Unmetered && len(s.Attempts) > 0 {
		total.UnknownMoney = max(total.UnknownMoney, 1)
	}
	return total
}

// MoneyLeft is what the next call may cost, or 0 where there is no limit.
func (s *State) MoneyLeft() budget.Money {
	return max(0, s.Plan.Limits.Meter.Money-s.Spent().Money)
}

// HaltFor turns a breach, or none, into a halt.
func HaltFor(b *budget.Breach) *Halted {
	switch {
	case b == nil:
		return nil
	case b.Anomaly:
		return &Halted{Reason: halt.CostAnomaly, Cause: b.Cause, Message: b.Message}
	}
	return &Halted{Reason: halt.BudgetExceeded, Cause: b.Cause, Message: b.Message}
}

// accountingFault halts a run whose usage is missing or cannot be trusted, even
// if its work is proven.
func (s *State) accountingFault() *Halted {
	if s.UsageFault != "" {
		return &Halted{Reason: halt.CostAnomaly, Cause: "usage_invalid", Message: s.UsageFault}
	}
	if h := HaltFor(s.Plan.Limits.Meter.Audit(s.Spent())); h != nil || !s.Plan.Traits().LimitsAreGates {
		return h
	}
	return cmp.Or(s.overspent(), s.spiked())
}

func (s *State) overspent() *Halted {
	return HaltFor(s.Plan.Limits.Meter.Passed(s.Spent(), budget.Total{}))
}

// Exhausted says why nothing more may be launched, or nil.
func (s *State) Exhausted() *Halted {
	if h := s.accountingFault(); h != nil {
		return h
	}
	meter := s.Plan.Limits.Meter
	if last := s.Last(); last != nil && last.Built != nil && last.Built.Capped {
		return &Halted{Reason: halt.BudgetExceeded, Cause: "money_limit", Message: fmt.Sprintf(
			"the agent stopped at the limit of %s, with %s spent", meter.Money, s.Spent().Cost())}
	}
	if h := HaltFor(meter.Reached(s.Spent())); h != nil {
		return h
	}
	return s.spiked()
}

// spiked halts a run whose last attempt cost far more than the earlier ones.
// Resuming accepts that cost.
func (s *State) spiked() *Halted {
	last := s.Last()
	if last == nil || last.Resumed {
		return nil
	}
	var earlier []budget.Money
	for n := 1; n < last.N; n++ {
		if spent := s.SpentOn(n); spent.UnknownMoney == 0 && spent.Calls > 0 {
			earlier = append(earlier, spent.Money)
		}
	}
	h := HaltFor(s.Plan.Limits.Meter.Spike(earlier, s.SpentOn(last.N).Money))
	if h != nil {
		h.OwnerCanFix = true
	}
	return h
}
