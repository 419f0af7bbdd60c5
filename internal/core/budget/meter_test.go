package budget_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/budget"
	"loopproof/internal/testkit/property"
)

func causeOf(b *budget.Breach) string {
	if b == nil {
		return ""
	}
	return b.Cause
}

func TestMeterLimits(t *testing.T) {
	m := budget.Meter{Money: 100, Tokens: 50, Calls: 3}
	for _, c := range []struct {
		total                  budget.Total
		reached, passed, audit string
	}{
		{total: budget.Total{Money: 99, Tokens: 49, Calls: 2}},
		{total: budget.Total{Money: 100}, reached: "money_limit"},
		{total: budget.Total{Money: 101}, reached: "money_limit", passed: "money_limit"},
		{total: budget.Total{Tokens: 50}, reached: "token_limit"},
		{total: budget.Total{Calls: 4}, reached: "call_limit", passed: "call_limit"},
		{total: budget.Total{UnknownMoney: 1}, audit: "usage_missing"},
		{total: budget.Total{UnknownTokens: 1}, audit: "usage_missing"},
		{total: budget.Total{Money: math.MaxInt64}, reached: "money_limit", passed: "money_limit", audit: "usage_overflow"},
	} {
		reached, passed, audit := causeOf(m.Reached(c.total)), causeOf(m.Passed(c.total, budget.Total{})), causeOf(m.Audit(c.total))
		if reached != c.reached || passed != c.passed || audit != c.audit {
			t.Errorf("reached %q, passed %q, audit %q; want %+v", reached, passed, audit, c)
		}
	}
	huge := budget.Total{Money: 1e15, Tokens: 1e15, Calls: 1e6, UnknownMoney: 1, UnknownTokens: 1}
	if off := (budget.Meter{}); off.Reached(huge) != nil || off.Audit(huge) != nil {
		t.Error("a meter with no limits stopped a run")
	}
}

func TestMeterAdmitsExactlyWhatFits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		limit, spent, more := rapid.Int64Min(1).Draw(t, "limit"), rapid.Int64Min(0).Draw(t, "spent"), rapid.Int64Min(0).Draw(t, "more")
		b := budget.Meter{Money: budget.Money(limit)}.Passed(budget.Total{Money: budget.Money(spent)}, budget.Total{Money: budget.Money(more)})
		if fits := uint64(spent)+uint64(more) <= uint64(limit); fits != (b == nil) {
			t.Fatalf("fits: %v, breach: %v", fits, b)
		}
	})
}

func TestTotalNeverShrinksOrForgetsAnUnknown(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var total budget.Total
		known := true
		for range rapid.IntRange(1, 8).Draw(t, "calls") {
			money := (*budget.Money)(rapid.Ptr(rapid.Int64(), true).Draw(t, "money"))
			spend := budget.Spend{Usage: budget.Usage{Money: money}, Partial: rapid.Bool().Draw(t, "partial")}
			known = known && money != nil && *money >= 0 && !spend.Partial
			next := total.With(spend)
			if next.Money < total.Money || next.Calls != total.Calls+1 || known != strings.HasPrefix(next.Cost(), "$") {
				t.Fatalf("%+v follows %+v, and reads %q", next, total, next.Cost())
			}
			total = next
		}
	})
}

func TestSpike(t *testing.T) {
	usual := []budget.Money{90, 100, 110} // three deviations above the mean is 124.5
	for name, c := range map[string]struct {
		meter   budget.Meter
		earlier []budget.Money
		cost    budget.Money
		want    bool
	}{
		"within sigma":         {budget.Meter{Sigma: 3}, usual, 124, false},
		"beyond sigma":         {budget.Meter{Sigma: 3}, usual, 125, true},
		"within the ratio":     {budget.Meter{Sigma: 3, Ratio: 3}, usual, 300, false},
		"beyond both":          {budget.Meter{Sigma: 3, Ratio: 3}, usual, 301, true},
		"far cheaper":          {budget.Meter{Sigma: 3}, usual, 0, false},
		"too few to say":       {budget.Meter{Sigma: 3}, usual[:2], 1e9, false},
		"earlier ones equal":   {budget.Meter{Sigma: 3}, []budget.Money{5, 5, 5}, 1e9, false},
		"a sigma of 0 is off":  {budget.Meter{}, usual, 1e9, false},
		"costs near the brink": {budget.Meter{Sigma: 3}, []budget.Money{1, math.MaxInt64, math.MaxInt64}, math.MaxInt64, false},
	} {
		if b := c.meter.Spike(c.earlier, c.cost); (b != nil) != c.want || b != nil && !b.Anomaly {
			t.Errorf("%s: %+v", name, b)
		}
	}
}
