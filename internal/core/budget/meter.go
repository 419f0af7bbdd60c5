package budget

import (
	"fmt"
	"math"
	"slices"
)

// A Meter bounds what one run may spend. A zero field is off.
type Meter struct {
	Money  Money `json:"max_microusd,omitempty"`
	Tokens int64 `json:"max_tokens,omitempty"`
	Calls  int   `json:"max_calls,omitempty"`
	// Sigma is how many deviations above the mean of the earlier attempts a
	// cost may lie. A cost under Ratio times that mean is never a spike.
	Sigma float64 `json:"sigma,omitempty"`
	Ratio float64 `json:"sigma_ratio,omitempty"`
}

// A Breach is why a run may spend no more.
type Breach struct {
	// Anomaly marks accounts that cannot be trusted, and not a limit reached.
	Anomaly        bool
	Cause, Message string
}

// Audit refuses a total that overflowed, or that is unknown where there is a limit.
func (m Meter) Audit(t Total) *Breach {
	const remedy = "The call was cut off, or did not report its usage; a command does that in the file $LOOPPROOF_USAGE.\n" +
		"Its work is kept. To go on, start a new run, which has limits of its own."
	switch {
	case t.Money == math.MaxInt64 || t.Tokens == math.MaxInt64:
		return &Breach{true, "usage_overflow", "the reported usage is too large to add up\nMend what the builder reports."}
	case m.Money > 0 && t.UnknownMoney > 0:
		return &Breach{true, "usage_missing", fmt.Sprintf("the cost of a call is unknown, so the limit of %s cannot be kept\n%s", m.Money, remedy)}
	case m.Tokens > 0 && t.UnknownTokens > 0:
		return &Breach{true, "usage_missing", fmt.Sprintf("a call's tokens are unknown, so the limit of %d cannot be kept\n%s", m.Tokens, remedy)}
	}
	return nil
}

// Reached finds a limit that leaves no room for one more call.
func (m Meter) Reached(t Total) *Breach {
	return m.Passed(t, Total{Calls: 1, Money: 1, Tokens: 1})
}

// Passed finds a limit that t and more together would exceed.
func (m Meter) Passed(t, more Total) *Breach {
	switch {
	case m.Money > 0 && more.Money > m.Money-t.Money:
		return &Breach{false, "money_limit", fmt.Sprintf("%s has been spent, and the limit of %s leaves no room for more", t.Money, m.Money)}
	case m.Tokens > 0 && more.Tokens > m.Tokens-t.Tokens:
		return &Breach{false, "token_limit", fmt.Sprintf("%d tokens have been used, and the limit of %d leaves no room for more", t.Tokens, m.Tokens)}
	case m.Calls > 0 && more.Calls > m.Calls-t.Calls:
		return &Breach{false, "call_limit", fmt.Sprintf("%d calls have been made, and the limit of %d leaves no room for more", t.Calls, m.Calls)}
	}
	return nil
}

// Spike finds a cost far above the earlier ones. It takes three of those, and
// not all equal, to say what is usual.
func (m Meter) Spike(earlier []Money, cost Money) *Breach {
	if m.Sigma == 0 || len(earlier) < 3 || slices.Min(earlier) == slices.Max(earlier) {
		return nil
	}
	var sum, squares float64
	for _, c := range earlier {
		sum += float64(c)
	}
	mean := sum / float64(len(earlier))
	for _, c := range earlier {
		squares += (float64(c) - mean) * (float64(c) - mean)
	}
	if float64(cost) <= max(mean+m.Sigma*math.Sqrt(squares/float64(len(earlier))), m.Ratio*mean) {
		return nil
	}
	return &Breach{true, "cost_spike", fmt.Sprintf("the last attempt cost %s, where the earlier ones cost %s on average\n"+
		"Look at what it did. If that is expected, go on with `run --resume`.", cost, Money(mean))}
}
