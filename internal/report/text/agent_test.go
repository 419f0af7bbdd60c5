package text

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"loopproof/internal/report/view"
)

func TestABriefingFitsAndSaysWhereTheRestIs(t *testing.T) {
	for _, advice := range []string{strings.Repeat("- Keep it small.\n", 900), strings.Repeat("é", 9000)} {
		got := Briefing("loopproof", advice, "/p/LOOPPROOF.md")
		if len(got) > maxAnswer || !utf8.ValidString(got) || !strings.Contains(got, "blocked REASON") || !strings.Contains(got, "Read them in /p/LOOPPROOF.md") {
			t.Errorf("%d bytes: %s", len(got), got)
		}
	}
	if got := Briefing("loopproof", "Keep it small.", "/p/LOOPPROOF.md"); !strings.HasSuffix(got, "\n\nKeep it small.") {
		t.Errorf("short advice became %s", got)
	}
}

func TestALongSendBackKeepsEveryGap(t *testing.T) {
	c := view.Closing{Program: "loopproof"}
	for i := range 8 {
		c.SentBackFor = append(c.SentBackFor, view.Gap{Code: "test_failed", Message: fmt.Sprint("gap ", i), Output: strings.Repeat(strings.Repeat("word ", 50)+"\n", 30)})
	}
	got := SendBack(c)
	if len(got) > maxAnswer || strings.Count(got, "- gap ") != 8 || !strings.Contains(got, "word") || !strings.Contains(got, "blocked REASON") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}
