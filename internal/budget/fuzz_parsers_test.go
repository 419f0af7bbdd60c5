package budget

import (
	"math/big"
	"strings"
	"testing"
)

func FuzzParseDollars(f *testing.F) {
	for _, seed := range []string{"2.50", " $1 ", ".000001", "0.0000001", "1e3", "-1", "1.2.3", "1_0", "9223372036854.775808"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseDollars(text)
		if err != nil {
			return
		}
		want, ok := new(big.Rat).SetString(strings.TrimPrefix(strings.TrimSpace(text), "$"))
		if got <= 0 || !ok || want.Cmp(big.NewRat(int64(got), 1e6)) != 0 {
			t.Fatalf("%q was read as %d micro-dollars", text, got)
		}
	})
}
