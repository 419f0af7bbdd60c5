package phase

import (
	"fmt"
	"strings"
	"testing"
)

var usageRequest = Request{RunID: "r", Iteration: 2, Phase: "builder", CallID: "r/000002/builder"}

// An amount of -1 is unknown.
var usageCases = []struct {
	report        string
	money, tokens int64
	fault         string
}{
	{`{"model": "m", "microusd": 120000, "tokens": 900}`, 120000, 900, ""},
	{"\uFEFF{\"microusd\": 0}\r\n", 0, -1, ""},
	{`{"microusd": 1.2e5, "tokens": 900.0}`, 120000, 900, ""},
	{`{"microusd": null, "model": "microusd", "more": {"tokens": 4}, "list": ["tokens", 5]}`, -1, -1, ""},
	{`{"run_id": "r", "iteration": 2, "call_id": "r/000002/builder", "tokens": 1}`, -1, 1, ""},
	{`{"microusd": -1, "tokens": 3}`, -1, 3, "microusd is negative"},
	{`{"microusd": 12.5}`, 12, -1, "not a whole number"},
	{`{"microusd": "12", "tokens": 3}`, -1, 3, "not a number"},
	{`{"microusd": 1e19}`, -1, -1, "too large"},
	{`{"microusd": 500, "microusd": 1}`, 501, -1, "key twice"},
	{"{\"microusd\": 5}\n{\"microusd\": 6}\n", 11, -1, "more than one report"},
	{`{"microusd": 500, "tok`, 500, -1, "not JSON"},
	{`{"microusd": 5, "model": 7}`, 5, -1, "model cannot be"},
	{`{"microusd": 5, "run_id": "other"}`, 5, -1, "stale"},
	{`{"microusd": 5, "iteration": 1}`, 5, -1, "stale"},
	{`{"microusd": 5, "call_id": "r/000001/builder"}`, 5, -1, "stale"},
	{`0.25`, -1, -1, "not a JSON object"},
	{`null`, -1, -1, "not a JSON object"},
}

func orUnknown[T ~int64](amount *T) int64 {
	if amount == nil {
		return -1
	}
	return int64(*amount)
}

func TestParseUsage(t *testing.T) {
	for _, c := range usageCases {
		u, err := parseUsage([]byte(c.report), usageRequest)
		if orUnknown(u.Money) != c.money || orUnknown(u.Tokens) != c.tokens || (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%s: %d micro-dollars, %d tokens, %v; want %d, %d, %q", c.report, orUnknown(u.Money), orUnknown(u.Tokens), err, c.money, c.tokens, c.fault)
		}
	}
}

func FuzzParseUsage(f *testing.F) {
	for _, c := range usageCases {
		f.Add([]byte(c.report))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		u, err := parseUsage(data, usageRequest)
		if u.Money != nil && *u.Money < 0 || u.Tokens != nil && *u.Tokens < 0 {
			t.Errorf("a negative amount: %d, %d", orUnknown(u.Money), orUnknown(u.Tokens))
		}
		if err == nil && Decode(trimBOM(data), new(any)) != nil {
			t.Error("trusted what is not one plain object")
		}
	})
}
