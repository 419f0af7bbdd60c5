package tree

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// ChangedLines lists the lines of the new text that a change wrote, from 1. Where it only
// removed lines, the next one stands for them. A deleted, binary or very large file has none.
func (s *Store) ChangedLines(c Change) (lines []int, err error) {
	before, beforeIsText, err := s.text(c.Old)
	if err != nil {
		return nil, err
	}
	after, afterIsText, err := s.text(c.New)
	if err != nil || !beforeIsText || !afterIsText || after == "" {
		return nil, err
	}
	line, offset, last := 1, 0, lineCount(after)
	for _, edit := range udiff.Lines(before, after) {
		line += strings.Count(before[offset:edit.Start], "\n")
		for i := range lineCount(edit.New) {
			lines = append(lines, min(line+i, last))
		}
		line, offset = line+strings.Count(edit.New, "\n"), edit.End
	}
	return slices.Compact(lines), nil
}

// lineCount is at least 1.
func lineCount(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }
