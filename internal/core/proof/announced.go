package proof

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A runner that gives no result for each test still tends to announce each failure on
// a line. Those lines choose what is shown, and can count against a change. They never
// make a red check pass.

var announcement = match.Regexp(`^\s*(?:not ok\b(?:[^#]|#\S)*$|(?:--- )?FAIL\b|FAILED [^(]|ERROR: test|\d+\) |[✗✘✖] \pL)`)

func (f failure) announces() bool { return f.kind == failedWhole && announcement.Matches(f.name) }

func announced(e *Evidence) int { return len(match.Filter(failuresOf(e), failure.announces)) }

// failingOutput is the end of what a check printed. If its failures have scrolled out of
// that, it is what the check printed from the first one on, without the passes.
func failingOutput(e *Evidence) string {
	tail, failures := ending(e.Result.Tail), failuresOf(e)
	first := slices.IndexFunc(failures, failure.announces)
	if first < 0 || slices.ContainsFunc(strings.Split(tail, "\n"), announcement.Matches) {
		return tail
	}
	var lines []string
	for _, f := range failures[first:] {
		if f.finding.Text != "" {
			lines = append(lines, f.finding.Text)
		}
	}
	return clip(strings.Join(lines, "\n"), maxOutput)
}

// Excerpt picks at most n lines of a tool's output: those that begin at the last failure
// that it announces, or else its end.
func Excerpt(lines []string, n int) []string {
	start := max(0, len(lines)-n)
	for i, line := range slices.Backward(lines) {
		if announcement.Matches(line) {
			start = min(start, i)
			break
		}
	}
	return lines[start:min(len(lines), start+n)]
}
