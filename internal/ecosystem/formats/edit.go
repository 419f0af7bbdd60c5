package formats

import (
	"slices"
	"strings"
)

// LineAt is the line number of a byte offset.
func LineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}

// An Edit replaces text[start:end].
type Edit struct {
	Start, End int
	Text       string
}

// Apply makes the edits. One that overlaps an earlier one is dropped.
func Apply(text string, edits []Edit) string {
	slices.SortStableFunc(edits, func(a, b Edit) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		return a.End - b.End
	})
	var out strings.Builder
	at := 0
	for _, e := range edits {
		if e.Start >= at {
			out.WriteString(text[at:e.Start] + e.Text)
			at = e.End
		}
	}
	return out.String() + text[at:]
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// LineEnd is the offset of the newline that ends the line at i, or of the text's end.
func LineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

// LineStart is the offset at which the line at i begins.
func LineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }
