package proc

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTailKeepsTheLongestEndOfText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 40).Draw(t, "size")
		text := rapid.String().Draw(t, "text")
		tail := NewTail(size)
		for rest := []byte(text); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "n")
			if got, err := tail.Write(rest[:n]); got != n || err != nil {
				t.Fatalf("Write = %d, %v; want %d", got, err, n)
			}
			rest = rest[n:]
		}
		want := text
		for len(want) > size {
			_, n := utf8.DecodeRuneInString(want)
			want = want[n:]
		}
		if got := tail.String(); got != want {
			t.Fatalf("got %q; want %q", got, want)
		}
	})
}

func TestTailOfBinaryIsBoundedText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(3, 40).Draw(t, "size")
		tail := NewTail(size)
		if _, err := tail.Write(append(rapid.SliceOf(rapid.Byte()).Draw(t, "data"), "end"...)); err != nil {
			t.Fatal(err)
		}
		if got := tail.String(); len(got) > size || !utf8.ValidString(got) || !strings.HasSuffix(got, "end") {
			t.Fatalf("got %q for size %d", got, size)
		}
	})
}
