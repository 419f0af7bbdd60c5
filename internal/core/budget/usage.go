// Package budget accounts for model calls and money. It does no I/O and reads
// no clock. What is not known is never taken for zero.
package budget

import (
	"math"
)

// Usage is what one call reported. A nil amount is unknown.
type Usage struct {
	// Model is the one that really ran; several are joined by commas.
	Model     string `json:"model,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Money     *Money `json:"microusd,omitempty"`
	Tokens    *int64 `json:"tokens,omitempty"`
}

// A Spend is one piece of work that may have cost money.
type Spend struct {
	ID    string `json:"call_id"`
	Phase string `json:"phase"`
	Usage Usage  `json:"usage"`
	// Partial marks usage that is only a lower bound.
	Partial bool `json:"partial,omitempty"`
}

// A Total sums usage. Its amounts are lower bounds while any call is unknown.
type Total struct {
	Calls         int
	Money         Money
	Tokens        int64
	UnknownMoney  int
	UnknownTokens int
}

// Add counts one more call. Sums saturate: they never wrap round to less.
func (t Total) Add(u Usage) Total {
	t.Calls++
	if u.Money == nil || *u.Money < 0 {
		t.UnknownMoney++
	} else {
		t.Money += min(*u.Money, math.MaxInt64-t.Money)
	}
	if u.Tokens == nil || *u.Tokens < 0 {
		t.UnknownTokens++
	} else {
		t.Tokens += min(*u.Tokens, math.MaxInt64-t.Tokens)
	}
	return t
}

// With counts one more piece of work.
func (t Total) With(s Spend) Total {
	sum := t.Add(s.Usage)
	if s.Partial {
		sum.UnknownMoney, sum.UnknownTokens = t.UnknownMoney+1, t.UnknownTokens+1
	}
	return sum
}

// Cost formats the money spent: "$1.20", "at least $1.20" or "unknown".
func (t Total) Cost() string {
	switch {
	case t.UnknownMoney == 0:
		return t.Money.String()
	case t.Money == 0:
		return "unknown"
	default:
		return "at least " + t.Money.String()
	}
}
