package agent

import (
	"slices"
	"testing"
)

// How a stream is cut into writes makes no difference to its lines.
func FuzzLines(f *testing.F) {
	f.Add("{\"a\": \"b\\\"\\n\"}\r\n\n{\"cut", uint8(8))
	f.Fuzz(func(t *testing.T, text string, at uint8) {
		read := func(parts ...string) (all []string) {
			s := &lineSplitter{emit: func(line []byte) { all = append(all, string(line)) }}
			for _, part := range parts {
				_, _ = s.Write([]byte(part))
			}
			s.flush()
			return all
		}
		cut := min(int(at), len(text))
		if whole, parts := read(text), read(text[:cut], text[cut:]); !slices.Equal(whole, parts) {
			t.Fatalf("%q whole, but %q when cut at %d", whole, parts, cut)
		}
	})
}
