package budget

import (
	"errors"
	"testing"

	"pgregory.net/rapid"
)

func TestAdmit(t *testing.T) {
	phased := &Allowance{MaxCalls: 3, PhaseLimits: map[string]int{"builder": 2, "critic": 2, "director": 0}}
	for name, c := range map[string]struct {
		allowance *Allowance
		spent     []string
		phase     string
		want      error
	}{
		"no allowance":       {nil, []string{"a", "a"}, "a", nil},
		"a total alone":      {&Allowance{MaxCalls: 1}, nil, "any", nil},
		"a total of 0":       {&Allowance{}, nil, "builder", ErrExhausted},
		"the last call":      {phased, []string{"builder", "critic"}, "critic", nil},
		"the phase is spent": {phased, []string{"builder", "builder"}, "builder", ErrExhausted},
		"the total is spent": {phased, []string{"builder", "builder", "critic"}, "critic", ErrExhausted},
		"overspent":          {phased, []string{"old", "old", "old", "old"}, "critic", ErrExhausted},
		"a phase of 0":       {phased, nil, "director", ErrExhausted},
		"an unlisted phase":  {phased, nil, "painter", ErrUnlisted},
	} {
		var tally Tally
		for _, phase := range c.spent {
			tally = tally.With(Call{Phase: phase})
		}
		if err := Admit(NewStanding("s", c.allowance, tally), c.phase); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestAskingOftenEnoughGetsExactlyTheAllowance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 6)
		a := &Allowance{MaxCalls: limit.Draw(t, "total"), PhaseLimits: map[string]int{"a": limit.Draw(t, "a"), "b": limit.Draw(t, "b")}}
		var tally Tally
		for _, phase := range rapid.Permutation([]rune("aaaaaaabbbbbbbcc")).Draw(t, "order") {
			if Admit(NewStanding("s", a, tally), string(phase)) == nil {
				tally = tally.With(Call{Phase: string(phase)})
			}
		}
		for phase, used := range tally.ByPhase {
			if used > a.PhaseLimits[phase] {
				t.Fatalf("%s made %d calls of %s", phase, used, a)
			}
		}
		if want := min(a.MaxCalls, a.PhaseLimits["a"]+a.PhaseLimits["b"]); tally.Used != want {
			t.Fatalf("%d calls of %s were admitted, not %d", tally.Used, a, want)
		}
	})
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b []string
		want bool
	}{
		{nil, []string{"a"}, true},
		{[]string{"."}, []string{"a"}, true},
		{[]string{"a"}, []string{"a"}, true},
		{[]string{"x", "a"}, []string{"y", "a/b"}, true},
		{[]string{"a"}, []string{"ab"}, false},
		{[]string{"a/b"}, []string{"a/c"}, false},
	} {
		if Overlap(c.a, c.b) != c.want || Overlap(c.b, c.a) != c.want {
			t.Errorf("Overlap(%q, %q) is not %v both ways", c.a, c.b, c.want)
		}
	}
}
