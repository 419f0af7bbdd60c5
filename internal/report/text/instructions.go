package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

// The part of the instructions that init keeps up to date.
const (
	beginMark = "<!-- loopproof init writes from here -->"
	endMark   = "<!-- to here; add your own advice below -->"
)

// Instructions puts the checks, and how to run a single test, into a project's
// instructions. The owner's own text stays.
func Instructions(old []byte, checks []proof.Check, singleTest func(proof.Check) string) ([]byte, error) {
	if bytes.IndexByte(old, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text")
	}
	lines := []string{beginMark, "# Checks", "", "A change is done when these pass. Run them with `loopproof verify`, which keeps the results, so that they need not run twice.", ""}
	if len(checks) == 0 {
		lines[3] = "None was found. Name one as `proof.test` in " + proof.PolicyFile + ", and run `loopproof init` again."
	}
	for _, c := range checks {
		line := fmt.Sprintf("- %s: `%s`", c.Name, c.Command)
		if c.Dir != "" {
			line += ", in " + c.Dir
		}
		if lines = append(lines, line); singleTest(c) != "" {
			lines = append(lines, fmt.Sprintf("  - To run a single test: `%s`", singleTest(c)))
		}
	}
	lines = append(lines, "", "Run a single test while you work. It does not stand in for the full check.", endMark, "")
	newline := "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		newline = "\r\n"
	}
	before, after, found := splitInstructions(old)
	if !found {
		text, _ := bytes.CutPrefix(old, []byte("\ufeff"))
		before, after = old[:len(old)-len(text)], text
	}
	return slices.Concat(before, []byte(strings.Join(lines, newline)), after), nil
}

// WithoutInstructions is the reverse of Instructions. It gives nil if nothing
// else is left.
func WithoutInstructions(old []byte) []byte {
	before, after, found := splitInstructions(old)
	if !found {
		return old
	}
	if rest := slices.Concat(before, after); len(bytes.TrimSpace(rest)) > 0 {
		return rest
	}
	return nil
}

func splitInstructions(text []byte) (before, after []byte, found bool) {
	before, rest, _ := bytes.Cut(text, []byte(beginMark))
	_, after, found = bytes.Cut(rest, []byte(endMark))
	return before, bytes.TrimPrefix(bytes.TrimPrefix(after, []byte("\r")), []byte("\n")), found
}
