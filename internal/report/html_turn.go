package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
)

// HTML writes the turn's page.
func (r *TurnRecord) HTML(w io.Writer, h *home.Home) error {
	s := &sheet{masthead: r.masthead(), Steps: r.steps()}
	s.judged(h, r.Verdict(), r.Changes)
	s.Facts = []figure{{Label: "Tree", Value: cmp.Or(string(s.Verdict.Tree), "not judged")}, {Label: "Base", Value: string(r.Turn.Base)}}
	return render(w, "run.html", s)
}

func (r *TurnRecord) masthead() masthead {
	v := r.Verdict()
	_, summary, _ := strings.Cut(r.headline(), " ")
	return masthead{
		Kind: "Turn", Name: r.Turn.ID, Context: r.Turn.Host + " · " + When(r.Turn.At), Task: r.Turn.Request, Warnings: r.Warnings,
		Tone: toneOf(v.Status), Title: sentence(string(v.Status)), Summary: sentence(summary),
		Figures: []figure{checksFigure(v), {"Sent back", fmt.Sprint(r.blocks()), "of " + proof.Plural(len(r.Stops), "stop")}, {"Cost", "unknown", "the host keeps that count"}},
	}
}

func (r *TurnRecord) steps() (steps []stepSheet) {
	for i, stop := range r.Stops {
		ending, detail, _ := strings.Cut(stopWords(stop), ": ")
		step := stepSheet{Name: fmt.Sprint("Stop ", i+1), Outcome: badge{tonePlain, sentence(ending), detail}}
		if stop.Verdict != nil {
			step.Outcome.Tone = toneOf(stop.Verdict.Status)
			for _, c := range stop.Verdict.Checks {
				step.Phases = append(step.Phases, badge{toneOf(c.Outcome), c.Name, string(c.Outcome)})
			}
		}
		steps = append(steps, step)
	}
	return steps
}
