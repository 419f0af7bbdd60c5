package budget_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/budget"
	"loopproof/internal/testkit/property"
)

func TestParseDollars(t *testing.T) {
	for text, want := range map[string]budget.Money{
		"2.50": 2_500_000, "$3": 3_000_000, " .1 ": 100_000, "7.": 7_000_000, "0.000001": 1, "0.30000000": 300_000, "1.005": 1_005_000,
	} {
		if got, err := budget.ParseDollars(text); got != want || err != nil {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "digits", ".": "digits", "-1": "digits", "1,50": "digits", "1e3": "digits", "NaN": "digits",
		"0.00": "above zero", "0.0000001": "six decimals", "9223372036855": "too large",
	} {
		if _, err := budget.ParseDollars(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestMoneyInWords(t *testing.T) {
	for money, want := range map[budget.Money]string{0: "$0.00", 1: "$0.000001", 17_000: "$0.017", 50_000: "$0.05", 100_000: "$0.10", 1_995_000: "$2.00"} {
		if money.String() != want {
			t.Errorf("%d reads %s, want %s", int64(money), money, want)
		}
	}
}

func TestDollarsAreReadExactly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := rapid.Int64Min(1).Draw(t, "micro-dollars")
		if got, err := budget.ParseDollars(fmt.Sprintf("%d.%06d", want/1e6, want%1e6)); int64(got) != want {
			t.Fatalf("read %d (%v)", got, err)
		}
	})
}

func FuzzParseDollars(f *testing.F) {
	for _, seed := range []string{"2.50", " $1 ", ".000001", "0.0000001", "1e3", "-1", "1.2.3", "1_0", "9223372036854.775808"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := budget.ParseDollars(text)
		if err != nil {
			return
		}
		want, ok := new(big.Rat).SetString(strings.TrimPrefix(strings.TrimSpace(text), "$"))
		if got <= 0 || !ok || want.Cmp(big.NewRat(int64(got), 1e6)) != 0 {
			t.Fatalf("%q was read as %d micro-dollars", text, got)
		}
	})
}
