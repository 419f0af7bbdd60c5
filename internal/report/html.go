package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// A tone is how something stands. The pages show it by a sign and a word too,
// never by colour alone.
type tone string

const (
	toneGood  tone = "good"
	toneBad   tone = "bad"
	toneWary  tone = "wary"
	tonePlain tone = "plain"
)

// Sign is the tone's character.
func (t tone) Sign() string {
	return map[tone]string{toneGood: "✓", toneBad: "✕", toneWary: "!", tonePlain: "–"}[t]
}

func toneOf(standing any) tone {
	switch fmt.Sprint(standing) {
	case string(proof.Passed), string(proof.Proven):
		return toneGood
	case string(proof.Failed), string(proof.Unproven), string(proof.Errored):
		return toneBad
	case string(loop.Skipped):
		return tonePlain
	}
	return toneWary
}

// A masthead is the top of a page: the answer, before any detail.
type masthead struct {
	// Kind is "Run", "Turn" or "History".
	Kind, Name, Context string
	Tone                tone
	Title, Summary      string
	Task                string
	// States keep apart what is retained, converged, accepted and promoted.
	States   []badge
	Figures  []figure
	Warnings []string
}

// A badge is a few words with a tone.
type badge struct {
	Tone         tone
	Text, Detail string
}

func either(is bool, yes badge, no string) badge {
	if is {
		return yes
	}
	return badge{Tone: tonePlain, Text: no}
}

type figure struct{ Label, Value, Note string }

// A sheet is the page of a run or a turn.
type sheet struct {
	masthead
	Verdict          proof.Verdict
	Notes            []string
	ByAttempt, ByRun *chart
	Review           *reviewSheet
	Gallery          []viewSheet
	// References are those that belong to no view.
	References []picture
	Tests      []testGroup
	Steps      []stepSheet
	Diff       []fileSheet
	// Unshown counts the changed files that Diff has no room for.
	Unshown  int
	Spending *spendSheet
	Sequel   []string
	Facts    []figure
	Standing []string
}

// A stepSheet is an attempt of a run, or a stop of a turn.
type stepSheet struct {
	Name, Facts string
	Outcome     badge
	Phases      []badge
	Picture     *picture
	// Shown marks the one that the page is about.
	Shown bool
}

// figureOfScore is short enough for a page, and never rounds up to a target
// that the score did not reach.
func figureOfScore(score float64, target *float64) string {
	short := strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", score), "0"), ".")
	if exact := loop.Number(score); score > -1 && score < 1 || target != nil && short == loop.Number(*target) || len(exact) <= len(short)+1 {
		return exact
	}
	return short
}

//go:embed html
var pageFiles embed.FS

// pageTemplates are parsed on first use, since every hook pays for start-up.
var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"tone": toneOf, "backing": backing, "result": checkResult, "sentence": sentence, "plural": proof.Plural, "number": loop.Number, "few": Few,
	}).ParseFS(pageFiles, "html/*"))
})

// render writes one page that needs nothing else. html/template keeps text from
// becoming markup, and CleanLines keeps it from reordering what is around it.
func render(w io.Writer, name string, data any) error {
	var page strings.Builder
	err := pageTemplates().ExecuteTemplate(&page, name, data)
	if err == nil {
		_, err = io.WriteString(w, CleanLines(page.String()))
	}
	return err
}
