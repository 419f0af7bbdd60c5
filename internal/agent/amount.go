package agent

import (
	"math"
	"strconv"
)

// A count is a reported whole amount. One that is not a number decodes as
// negative, where encoding/json would leave a believable zero.
type count int64

func (c *count) UnmarshalJSON(data []byte) error {
	*c = -1
	if n, err := strconv.ParseInt(string(data), 10, 64); err == nil {
		*c = count(n)
	}
	return nil
}

// A price is reported in dollars, and decodes as a count of micro-dollars.
type price count

func (p *price) UnmarshalJSON(data []byte) error {
	*p = -1
	if dollars, err := strconv.ParseFloat(string(data), 64); err == nil && dollars >= 0 && dollars <= 1e12 {
		*p = price(math.Round(dollars * 1e6))
	}
	return nil
}

// A tally adds up reported amounts. One that makes no sense is left out and
// remembered, so that the sum stays a lower bound.
type tally struct {
	sum         int64
	any, flawed bool
}

// add takes amounts that must be there, so nil is a flaw.
func (t *tally) add(amounts ...*count) {
	for _, n := range amounts {
		if n == nil || *n < 0 || int64(*n) > math.MaxInt64-t.sum {
			t.flawed = true
			continue
		}
		t.sum += int64(*n)
		t.any = true
	}
}

// total is nil when nothing is known.
func (t tally) total() *int64 {
	if !t.any {
		return nil
	}
	return &t.sum
}
