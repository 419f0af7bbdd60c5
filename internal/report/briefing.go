package report

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/proof"
)

// Reminder goes to the agent with every prompt, so it is one line.
func Reminder(program string) string {
	return fmt.Sprintf("loopproof: if you change code, then before you finish run `%s claim \"CRITERION\" --cite test:NAME` "+
		"(or check:NAME, or ev_N) for each thing that was asked. The project's checks are then run for you.", program)
}

const briefing = `This project uses loopproof. A turn that changes code ends only when the project's checks pass on the files as they are, and the request has been restated as criteria that cite evidence. Questions, documentation and tests written ahead of the code need none of this.

- Before you finish, for each thing that was asked: %[1]s claim "CRITERION" --cite REF. Join several with && in one call.
- REF is test:NAME, check:NAME or ev_N. Tests and checks are run for you when you finish. Each command of yours is kept as an ev_N, which goes stale with the next edit. A pipe, || or & hides a command's result.
- Do not weaken a test or edit loopproof.json to get a pass: the originals judge the new code. If the request does change what a test expects, change the test and say so. The person approves that.
- If something cannot be checked here: %[1]s claim "CRITERION" --unverifiable REASON, or %[1]s waive CHECK --reason TEXT. If you need the person: %[1]s blocked REASON.`

// Briefing goes to the agent when a conversation starts, with the project's
// own instructions.
func Briefing(program, instructions string) string {
	return strings.TrimSpace(fmt.Sprintf(briefing, program) + "\n\n" + instructions)
}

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
	lines := []string{beginMark, "# Checks", "", "A change is done when these pass. `loopproof verify` runs them.", ""}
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
