package view

import (
	"slices"
	"testing"

	"loopproof/internal/core/proof"
)

func TestAGapIsPutWhereItsToolPoints(t *testing.T) {
	t.Parallel()
	l := locator{
		verdict:      proof.Verdict{Checks: []proof.JudgedCheck{{Check: proof.Check{Name: "web", Dir: "web"}}}},
		paths:        []string{"a/util.go", "b/util.go", "cart/cart_test.go", "index.js", "my app/tax.py", "tests/test_tax.py", "web/index.js"},
		changedLines: func(p string) []int { return map[string][]int{"my app/tax.py": {7, 8}, "tests/test_tax.py": {4}}[p] },
	}
	failed := func(output string) proof.Gap { return proof.Gap{Code: proof.TestFailing, Output: output} }
	for name, c := range map[string]struct {
		gap  proof.Gap
		want []Place
	}{
		"a bare name":         {failed("    cart_test.go:12: got 1"), []Place{{"cart/cart_test.go", 12}}},
		"a name of two files": {failed("util.go:3: no"), []Place{{}}},
		"a changed line wins": {failed("File \"/copy/tests/test_tax.py\", line 2\nFile \"/copy/my app/tax.py\", line 8"), []Place{{"my app/tax.py", 8}}},
		"not a dependency's":  {failed("at f (/c/node_modules/x/index.js:9:1)\nat file:///c/web/index.js:5:2"), []Place{{"web/index.js", 5}}},
		"a changed test":      {proof.Gap{Code: proof.TestChange, Files: []string{"tests/test_tax.py"}}, []Place{{"tests/test_tax.py", 4}}},
		"fitted code":         {proof.Gap{Code: proof.FittedToTests, Question: "the code at my app/tax.py:7 looks fitted"}, []Place{{"my app/tax.py", 7}}},
		"a whole file":        {proof.Gap{Code: proof.SourceIgnored, Subject: "index.js"}, []Place{{"index.js", 0}}},
		"each finding, from the check's folder": {
			proof.Gap{Code: proof.CheckFailed, Check: "web", Output: "index.js(3,1): error TS1\nunused\n --> index.js:6:2"},
			[]Place{{"web/index.js", 3}, {"web/index.js", 6}},
		},
	} {
		var got []Place
		for _, a := range l.ofGap(c.gap) {
			got = append(got, a.Place)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAnUnnoticedFunctionGetsOneWarning(t *testing.T) {
	t.Parallel()
	l := locator{paths: []string{"a.go"}, changedLines: func(string) []int { return nil }}
	l.verdict.Strength.Functions = []proof.Function{
		{Name: "tax", Path: "a.go", Line: 3, Result: proof.Unnoticed}, {Name: "sum", Path: "a.go", Line: 9, Result: proof.Noticed},
	}
	for _, exceptions := range [][]proof.Exception{nil, {{Code: proof.UntestedCode, Message: "the tests still pass when tax (a.go:3) does nothing"}}} {
		l.verdict.Exceptions = exceptions
		if got := l.annotations(); len(got) != 1 || got[0].Level != Warning || got[0].Place != (Place{"a.go", 3}) {
			t.Errorf("with the exceptions %v: got %v", exceptions, got)
		}
	}
}
