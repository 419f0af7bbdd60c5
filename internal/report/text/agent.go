package text

import (
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/report/view"
)

// Reminder goes to the agent with every prompt, so it is one line.
func Reminder(program string) string {
	return fmt.Sprintf("loopproof: if you change code, then before you finish run `%s claim \"CRITERION\" --cite test:NAME` "+
		"for each thing that was asked, citing a test that fails without your change; for a page, `--visit PATH --click TEXT --expect TEXT` in place of --cite; "+
		"for a refactor, `%[1]s claim --refactor`. To run all the checks, use `%[1]s verify` and not their own commands: finishing then runs nothing again.", program)
}

const briefing = `This project uses loopproof. A turn that changes code ends only when the project's checks pass on the files as they are, and the request has been restated as criteria that cite evidence. Questions, documentation, formatting, git chores and tests written ahead of the code need none of this.

- Before you finish, for each thing that was asked: %[1]s claim "CRITERION" --cite REF. Join several with && in one call.
- Cite a test that fails without your change, adding one if need be. If behaviour should not change: %[1]s claim --refactor.
- For a page, loopproof can play it in a browser: %[1]s claim "CRITERION" --visit /cart --fill LABEL=VALUE --click TEXT --expect TEXT. For style alone, --visit PATH is enough. It starts its own server, so leave the person's running.
- Run single tests as you like. For the whole suite, lint and types, run %[1]s verify after your claims, and not their own commands: its results are kept, so finishing runs nothing again.
- REF is test:NAME, check:NAME or ev_N. Each command of yours is kept as an ev_N, which goes stale with the next edit. A pipe, || or & hides a command's result.
- Do not weaken a test or edit loopproof.json to get a pass: the originals judge the new code. If the request does change what a test expects, change the test and say so. The person approves that.
- If something cannot be checked here: %[1]s claim "CRITERION" --unverifiable REASON, or %[1]s waive CHECK --reason TEXT. If you need the person: %[1]s blocked REASON.`

// Briefing goes to the agent when a conversation starts, with the project's
// own instructions, which are in the file at path.
func Briefing(program, instructions, path string) string {
	return Fit(strings.TrimSpace(fmt.Sprintf(briefing, program)+"\n\n"+instructions), "Read them in "+path)
}

// maxAnswer is the longest text, in bytes, that every host shows whole. From about
// 10,000 on, one shows only a preview, and others cut it.
const maxAnswer = 9000

// Fit leaves out the middle of a text that a host would not show whole. rest says where to find it.
func Fit(text, rest string) string {
	if len(text) <= maxAnswer {
		return text
	}
	text = view.Redact(text) // Half a secret would not be recognised.
	mark := "\n[Some lines are left out here. " + view.Shorten(rest, 500) + ".]\n"
	room := min(len(text), maxAnswer-len(mark))
	head, tail := text[:room-room/8], text[len(text)-room/8:]
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i]
	}
	if _, lines, found := strings.Cut(tail, "\n"); found {
		tail = lines
	}
	return strings.ToValidUTF8(head+mark+tail, "")
}

// SentBackHeading opens the prompt that sends an agent back. Some hosts pass that
// prompt to our hook as if the person had typed it, and this is how it is recognised.
const SentBackHeading = "loopproof: this turn cannot end yet."

// SendBack is the prompt that tells the agent why its turn cannot end.
// It quotes less of each failure, where it would be too long.
func SendBack(c view.Closing) string {
	for lines := 20; ; lines /= 2 {
		if prompt := sendBack(c, lines); len(prompt) <= maxAnswer || lines == 1 {
			return prompt
		}
	}
}

func sendBack(c view.Closing, outputLines int) string {
	var p Page
	p.Line("%s", SentBackHeading)
	p.gaps(c.SentBackFor, outputLines)
	p.optional("Screenshot: %s", c.Screenshot)
	if c.Waits {
		p.Line("A changed test waits for the person's approval. If the request asks for that change, leave it so.")
	}
	if slices.ContainsFunc(c.SentBackFor, func(g view.Gap) bool { return g.Code == "test_failed" }) {
		p.Line("If the request changes what a test should expect, change the test, and not the code: the person approves that.")
	}
	p.Line("Then finish again: the checks are run for you. If something cannot be checked here, say `%s claim TEXT --unverifiable REASON`; "+
		"if you cannot go on, `%s blocked REASON`.", c.Program, c.Program)
	return p.String()
}

// Closing is the person's message at a stop. It is empty if there is nothing to tell.
func Closing(c view.Closing) string {
	var p Page
	p.optional("loopproof: %s", c.Headline)
	p.gaps(c.Gaps, 12)
	for _, detail := range c.Details {
		p.Line("  %s", detail)
	}
	if c.Approve.Command != "" {
		p.Line("  %s, type: %s", c.Approve.Text, c.Approve.Command)
	}
	for _, note := range c.Notes {
		p.Line("loopproof: %s", note)
	}
	return strings.TrimSpace(p.String())
}
