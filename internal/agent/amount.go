package agent

import (
	"math"
	"strconv"
)

// A Count is a whole amount that a CLI reported. One that is not a number
// decodes as negative, where encoding/json would leave a believable zero.
type Count int64

// UnmarshalJSON never fails.
func (c *Count) UnmarshalJSON(data []byte) error {
	*c = -1
	if n, err := strconv.ParseInt(string(data), 10, 64); err == nil {
		*c = Count(n)
	}
	return nil
}

// A Price is reported in dollars, and decodes as a Count of micro-dollars.
type Price Count

// UnmarshalJSON never fails.
func (p *Price) UnmarshalJSON(data []byte) error {
	*p = -1
	if dollars, err := strconv.ParseFloat(string(data), 64); err == nil && dollars >= 0 && dollars <= 1e12 {
		*p = Price(math.Round(dollars * 1e6))
	}
	return nil
}

// A Tally adds up reported amounts.
type Tally struct {
	Sum int64
	// Known means that something was reported, so a Sum of 0 is really zero.
	Known bool
	// Incomplete means that an amount was left out, so Sum is a lower bound.
	Incomplete bool
}

// Add leaves out an amount that is missing, negative or too large.
func (t *Tally) Add(amounts ...*Count) {
	for _, n := range amounts {
		if n == nil || *n < 0 || int64(*n) > math.MaxInt64-t.Sum {
			t.Incomplete = true
			continue
		}
		t.Sum += int64(*n)
		t.Known = true
	}
}

// Total is nil when nothing is known.
func (t Tally) Total() *int64 {
	if !t.Known {
		return nil
	}
	return &t.Sum
}
