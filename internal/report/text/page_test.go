package text

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/report/history"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/halt"
	"loopproof/internal/testkit/property"
)

func TestALongLineIsBrokenBetweenWords(t *testing.T) {
	p := Page{Width: 24}
	p.Line("  - %s", "the check passed only because its test was edited")
	p.Field("task", "%s", "make the lantern turn at night")
	p.Offer("To go back", "loopproof promote --undo --run-id nightly-7")
	p.Patch("+a line of a patch stays as it was written\n")
	const want = `  - the check passed
    only because its
    test was edited
task      make the
          lantern turn
          at night
To go back:
loopproof promote --undo --run-id nightly-7
+a line of a patch stays as it was written
`
	if p.String() != want {
		t.Errorf("got\n%s", p.String())
	}
}

func TestBreakingALineLosesNoWordAndCountsNoColour(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text, width := rapid.StringMatching(`[ abé:]{0,40}x`).Draw(t, "text"), rapid.IntRange(1, 30).Draw(t, "width")
		plain, coloured := Page{Width: width}, Page{Width: width, Colour: true}
		plain.Line("a %s", good(text))
		coloured.Line("a %s", good(text))
		if !slices.Equal(strings.Fields(plain.String()), strings.Fields("a "+text)) {
			t.Fatalf("%q became %q", text, plain.String())
		}
		if bare := strings.NewReplacer("\x1b[32m", "", "\x1b[0m", "").Replace(coloured.String()); text[0] != ' ' && bare != plain.String() {
			t.Fatalf("%q is broken otherwise in colour: %q", plain.String(), bare)
		}
	})
}

func TestAHistoryFitsANarrowTerminal(t *testing.T) {
	h := &history.History{Scopes: []string{"s"}, Runs: []history.Run{{Scope: "s", RunID: "20270101-120000-abcd", HaltReason: halt.MaxIterations, Score: new(8.1)}}}
	p := Page{Width: 80}
	p.History(view.HistoryOf(h))
	for line := range strings.Lines(p.String()) {
		if len(line) > p.Width+1 {
			t.Errorf("too wide: %s", line)
		}
	}
	if text := p.String(); !strings.Contains(text, "abcd  max_iterations_reached") || !strings.Contains(text, "score 8.1") {
		t.Errorf("got\n%s", text)
	}
}
