package match

import (
	"slices"
	"testing"
)

func FuzzWords(f *testing.F) {
	const list Words = "test tests\n\tgo:test a [ .c"
	for _, word := range []string{"", "test", "tests", "est", "go", "a", "a [", "[", ".c", "c", " "} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if want := slices.Contains(list.List(), word); list.Has(word) != want {
			t.Errorf("Has(%q) is not %t", word, want)
		}
	})
}
