package budget

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Money is whole micro-dollars.
type Money int64

// String gives dollars and cents. Under ten cents, it is exact.
func (m Money) String() string {
	if m > 0 && m < 100_000 {
		return strings.TrimRight(fmt.Sprintf("$0.%06d", int64(m)), "0")
	}
	cents := m/10_000 + m%10_000/5_000
	return fmt.Sprintf("$%d.%02d", cents/100, cents%100)
}

// ParseDollars reads an amount above zero exactly, as in "2.50". Its error is
// written to follow the name of the flag or setting: "is too large; ...".
func ParseDollars(text string) (Money, error) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "$"), ".")
	if digits := whole + fraction; digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, fmt.Errorf("cannot be %q; write dollars in digits, as in 2.50", text)
	}
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > 6 {
		return 0, errors.New("is finer than a micro-dollar; use at most six decimals")
	}
	amount, err := strconv.ParseInt(whole+(fraction + "000000")[:6], 10, 64)
	switch {
	case err != nil:
		return 0, errors.New("is too large; use a smaller amount")
	case amount == 0:
		return 0, errors.New("must be above zero; leave it out for no money limit")
	}
	return Money(amount), nil
}
