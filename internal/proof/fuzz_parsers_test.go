package proof

import (
	"slices"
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
