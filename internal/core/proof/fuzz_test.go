package proof

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSplitRefs(f *testing.F) {
	f.Add("ev_1, check:test,test:f(a, b)")
	f.Add(",ev_1,,")
	f.Fuzz(func(t *testing.T, typed string) {
		refs := SplitRefs([]string{typed})
		if again := SplitRefs(refs); len(refs) == 0 || !slices.Equal(again, refs) {
			t.Fatalf("%q splits into %q, and then %q", typed, refs, again)
		}
	})
}

// A test answers to its own name, and fits the namePattern that it helped to make.
func FuzzNames(f *testing.F) {
	f.Add("pkg", "TestA/b c[1] > d::e", "pkg.TestA/seed-12ab")
	f.Fuzz(func(t *testing.T, suite, name, typed string) {
		test, other := Test{ID: suite + "::" + name, Suite: suite, Name: name, File: suite}, Test{ID: typed, Suite: suite, Name: typed}
		test.answersTo(typed)
		test.resembles(other)
		if !test.answersTo(name) || !patternOf(test, other).fits(test) {
			t.Errorf("%+v, beside %q", test, typed)
		}
	})
}

func FuzzStatements(f *testing.F) {
	f.Add("it adds", "ev_1")
	f.Add("it adds", "ev_01")
	f.Add(" ", "test:")
	f.Fuzz(func(t *testing.T, text, ref string) {
		s := Statement{Criterion: &Criterion{Text: text, Cites: []string{ref}}}
		if (Claims{}).Admit(s, Policy{}, nil, nil) == nil && !strings.HasPrefix(ref, "test:") {
			t.Errorf("%q was admitted, with no check and no evidence", ref)
		}
	})
}
