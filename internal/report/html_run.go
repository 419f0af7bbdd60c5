package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/halt"
)

// HTML writes the run's page. The scope's history, which may be empty, puts the
// run among the others.
func (r *Record) HTML(w io.Writer, h *home.Home, scope *history.History) error {
	run, album := r.Run, newAlbum(h)
	s := &sheet{masthead: r.masthead(), Steps: r.steps(), Review: r.review(), Sequel: r.sequel(), Facts: r.facts(), Standing: r.standing()}
	s.judged(h, r.Verdict(), r.Changes)
	s.ByAttempt, s.ByRun = attemptChart(run), runChart(scope.Runs, run.Plan.RunID)
	s.Gallery, s.References = album.gallery(run, scope.Runs)
	for i, a := range run.Attempts {
		if a.Captured != nil && len(a.Captured.Views) > 0 {
			s.Steps[i].Picture = album.thumbnail(a.Captured.Views[0], fmt.Sprint("attempt ", a.N))
		}
	}
	s.Spending = spendingOf(run)
	return render(w, "run.html", s)
}

// headline never calls a run converged unless its whole record says so.
func (r *Record) headline() (t tone, title, summary string) {
	halted := r.Run.Halt
	switch {
	case r.Run.Damage != nil:
		return toneBad, "Record damaged", "Nothing in it is proven. What comes before the damage is shown."
	case halted == nil:
		return toneWary, "Not finished", "The run is still going, or was cut off."
	}
	summary = sentence(halted.Message)
	switch status := r.Verdict().Status; {
	case halted.Reason == halt.Success && status == proof.Proven:
		return toneGood, "Converged, proven", summary
	case halted.Reason == halt.Success:
		return toneWary, "Converged, " + string(status), summary
	case r.accepted():
		return toneWary, "Not converged, accepted by the owner", summary
	case halted.Reason == halt.HumanRequired:
		return toneWary, "Not converged: needs the owner's decision", summary
	}
	return toneBad, "Not converged", summary
}

func (r *Record) masthead() masthead {
	run, outcome := r.Run, r.Run.Outcome()
	m := masthead{Kind: "Run", Name: run.Plan.RunID, Warnings: r.Warnings}
	if m.Tone, m.Title, m.Summary = r.headline(); len(run.Entries) == 0 {
		return m
	}
	m.Context, m.Task = run.Plan.Scope+" · "+When(run.Began), cmp.Or(run.Plan.Task, sentence(taskWords(run.Plan)))
	retained := "Retained: " + outcome.Short()
	if a := run.AttemptOf(outcome); a != nil {
		retained = fmt.Sprint("Retained: attempt ", a.N)
	}
	m.States = []badge{
		either(outcome != run.Plan.Base, badge{Tone: toneGood, Text: retained}, "No change retained"),
		either(run.Converged(outcome) && run.Damage == nil, badge{Tone: toneGood, Text: "Converged"}, "Not converged"),
		either(r.accepted(), badge{Tone: toneGood, Text: "Accepted by the owner"}, "No owner's decision"),
		r.promotionBadge(),
	}
	if run.Plan.Score != nil {
		score := figure{"Score", "none", "the target is " + run.Plan.Score.Goal()}
		if value := run.ScoreOf(outcome); value != nil {
			score.Value = figureOfScore(*value, run.Target())
		}
		m.Figures = append(m.Figures, score)
	}
	spent := run.Spent()
	if run.Damage != nil {
		spent.UnknownMoney++
	}
	m.Figures = append(m.Figures, checksFigure(r.Verdict()),
		figure{"Attempts", fmt.Sprint(len(run.Attempts)), fmt.Sprintf("of %d allowed, in %s", run.Plan.Limits.MaxIterations, span(r.elapsed()))},
		figure{"Cost", spent.Cost(), proof.Plural(spent.Calls, "call")})
	return m
}

func (r *Record) promotionBadge() badge {
	for _, p := range slices.Backward(r.Placed) {
		if p.Candidate == r.Run.Outcome() && p.State != journal.Undone {
			return promotionBadge(p)
		}
	}
	return badge{Tone: tonePlain, Text: "Not promoted"}
}

func promotionBadge(p history.Promotion) badge {
	switch {
	case p.State == journal.Undone:
		return badge{Tone: tonePlain, Text: "Promotion undone"}
	case p.Unfinished():
		return badge{Tone: toneWary, Text: "Promotion cut short"}
	case p.Branch != "":
		return badge{Tone: toneGood, Text: "Promoted to a branch"}
	case p.Matches == nil:
		return badge{Tone: toneWary, Text: "Promoted; files not compared"}
	case !*p.Matches:
		return badge{Tone: toneWary, Text: "Promoted; files changed since"}
	}
	return badge{Tone: toneGood, Text: "Promoted"}
}

func checksFigure(v proof.Verdict) figure {
	if n := v.Tally.Tests; n.Executed() > 0 {
		return figure{"Tests passing", fmt.Sprintf("%d of %d", n.Passed, n.Executed()), fmt.Sprintf("%d fixed, %d broken", v.Tally.Fixed, v.Tally.Regressions)}
	}
	passed := slices.DeleteFunc(slices.Clone(v.Checks), func(c proof.JudgedCheck) bool { return c.Outcome != proof.Passed })
	return figure{"Checks passing", fmt.Sprintf("%d of %d", len(passed), len(v.Checks)), "no test was counted"}
}

func (r *Record) steps() (steps []stepSheet) {
	run, took := r.Run, phaseTimes(r.Run)
	for i := range run.Attempts {
		a := &run.Attempts[i]
		step := stepSheet{Name: fmt.Sprint("Attempt ", a.N), Outcome: attemptBadge(a), Shown: a == run.AttemptOf(run.Outcome())}
		var facts []string
		if a.Score != nil && a.Score.Value != nil {
			facts = append(facts, "score "+figureOfScore(*a.Score.Value, run.Target()))
		}
		if a.Verdict != nil && a.Verdict.Tally.Tests.Executed() > 0 {
			facts = append(facts, fmt.Sprintf("tests %d/%d", a.Verdict.Tally.Tests.Passed, a.Verdict.Tally.Tests.Executed()))
		}
		step.Facts = strings.Join(append(facts, span(a.Ended.Sub(a.Began)), costWords(run.SpentOn(a.N).Cost())), " · ")
		for _, p := range phasesOf(&run.State, a) {
			b := badge{Tone: toneOf(p.Outcome), Text: p.Name, Detail: string(p.Outcome)}
			if d := took[attemptPhase{a.N, p.Name}]; p.Outcome == proof.Passed && d >= 50*time.Millisecond && p.Name != "verdict" {
				b.Detail = span(d)
			}
			if a.Built != nil && configured(run.Plan, p.Name) {
				step.Phases = append(step.Phases, b)
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func configured(plan loop.Plan, phase string) bool {
	return !map[string]bool{"readiness": plan.Readiness == nil, "captures": plan.Captures == nil, "critic": plan.Critic == nil}[phase]
}

func attemptBadge(a *loop.Attempt) badge {
	switch v := a.Verdict; {
	case a.Built == nil:
		return badge{Tone: toneWary, Text: "Under way, or cut off"}
	case v == nil:
		return badge{Tone: toneBad, Text: "Not judged", Detail: a.Built.Message}
	case v.Holds() || len(v.Gaps) == 0:
		return badge{Tone: toneOf(v.Status), Text: sentence(string(v.Status))}
	case !v.Intact():
		return badge{toneBad, "Rejected", whyRejected(v)}
	case v.Gap(loop.Vetoed) != nil:
		return badge{toneBad, "Vetoed", strings.Join(a.Score.Vetoes, "; ")}
	case a.Outscored && a.Score.Incomparable == "":
		return badge{Tone: toneBad, Text: "Worse than the best, and set aside"}
	case v.Gaps[0].Code == loop.ScoreBelowTarget:
		return badge{Tone: toneWary, Text: "Short of the target"}
	}
	return badge{toneBad, "Unproven", firstSentence(a.Verdict.Gaps[0].Message)}
}

type attemptPhase struct {
	iteration int
	phase     string
}

// phaseTimes gives each phase the time that led up to its events.
func phaseTimes(run *journal.Run) map[attemptPhase]time.Duration {
	took, before := map[attemptPhase]time.Duration{}, run.Began
	for _, m := range timelineOf(run) {
		took[attemptPhase{m.Iteration, m.Phase}] += m.Time.Sub(before)
		before = m.Time
	}
	return took
}

// facts are what a reader needs to find the same record again.
func (r *Record) facts() []figure {
	run := r.Run
	if len(run.Entries) == 0 {
		return nil
	}
	facts := []figure{{Label: "Candidate", Value: string(run.Outcome())}, {Label: "Base", Value: string(run.Plan.Base)}, {Label: "Commit at the start", Value: run.Plan.Commit}}
	if run.Halt != nil {
		facts = append(facts, figure{Label: "Halt reason", Value: strings.TrimSuffix(string(run.Halt.Reason)+" ("+run.Halt.Cause+")", " ()")})
	}
	if critic := run.Plan.Critic; critic != nil {
		facts = append(facts, figure{Label: "Rubric", Value: critic.Rubric.SHA256})
	}
	if a := run.AttemptOf(run.Outcome()); a != nil && a.Captured != nil {
		facts = append(facts, figure{Label: "Engine", Value: strings.Trim(string(a.Captured.Engine), `"`)})
	}
	facts = append(facts, figure{Label: "Limits", Value: limitWords(run.Plan) + "; " + spendingWords(run.Plan)}, figure{Label: "Sandbox", Value: sandboxWords(run.Plan.Policy)})
	return slices.DeleteFunc(facts, func(f figure) bool { return f.Value == "" })
}
