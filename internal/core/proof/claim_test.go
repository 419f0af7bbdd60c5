package proof

import (
	"slices"
	"strings"
	"testing"
)

func TestATestAnswersToTheWaysThatItIsWritten(t *testing.T) {
	for _, c := range []struct {
		test    Test
		yes, no []string
	}{
		{Test{Suite: "example.com/m/calc", File: "calc/a_test.go", Name: "TestSub/below_zero"},
			[]string{"TestSub", "TestSub/below zero", "calc.TestSub", "calc/TestSub"}, []string{"TestSu", "calc", "other.TestSub", ""}},
		{Test{Suite: "tests/test_a.py", File: "tests/test_a.py", Name: "TestCalc::test_sub[3]"},
			[]string{"test_sub", "test_sub[3]", "TestCalc", "tests/test_a.py::TestCalc::test_sub", "tests/test_a.py"}, []string{"test_sub[4]", "test_b.py::test_sub"}},
		{Test{Suite: "a.test.js", File: "a.test.js", Name: "calc > subtracts two"},
			[]string{"subtracts two", "calc subtracts two", "a.test.js > calc > subtracts two"}, []string{"subtracts", "two"}},
		{Test{Suite: "src/lib.rs", File: "src/m.rs", Name: "m::tests::sub"}, []string{"sub", "tests::sub"}, []string{"n::tests::sub"}},
	} {
		for _, name := range slices.Concat(c.yes, c.no) {
			c.test.ID = c.test.Suite + "::" + c.test.Name
			if got := c.test.answersTo(name); got != slices.Contains(c.yes, name) {
				t.Errorf("%s answers to %q: %t", c.test.ID, name, got)
			}
		}
	}
}

func TestAdmit(t *testing.T) {
	evidence := []Evidence{{ID: "ev_1", Outcome: Passed}, {ID: "ev_2", Outcome: Unknown}}
	claim := func(refs ...string) Statement { return Statement{Criterion: &Criterion{Text: "x", Cites: refs}} }
	for refusal, s := range map[string]Statement{
		"":                   claim("ev_1", "check:test", "test:later"),
		"needs --cite":       claim(),
		"is not a reference": claim("TestA"),
		"no evidence ev_3":   claim("ev_3"),
		"outcome is unknown": claim("ev_2"),
		"checks are test":    claim("check:tset"),
		"no check \"lint\"":  {Waiver: &Waiver{Check: "lint", Reason: "r"}},
		"is empty":           {Blocked: " "},
		"is longer than":     {Blocked: strings.Repeat("x", MaxStatement+1)},
		"has that text":      {Criterion: &Criterion{Text: "x", Withdrawn: true}},
	} {
		err := Claims{}.Admit(s, Policy{}, []Check{testCheck}, evidence)
		if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("got %v, want %q", err, refusal)
		}
	}
}

func TestClaimingAgainReplacesTheCitations(t *testing.T) {
	first := cite("ev_1")
	second := first.With(Statement{Criterion: &Criterion{Text: " it  works", Cites: SplitRefs([]string{"test:f(1, 2), ev_2"})}})
	if len(second.Criteria) != 1 || !slices.Equal(second.Criteria[0].Cites, []string{"test:f(1, 2)", "ev_2"}) || first.Criteria[0].Cites[0] != "ev_1" {
		t.Errorf("%+v became %+v", first, second)
	}
}
