package view

import (
	"fmt"
	"strings"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// A Step is an attempt of a run or a stop of a turn, as a page's timeline shows it.
type Step struct {
	Name, Facts string
	Outcome     Badge
	Phases      []Badge
	Picture     *Picture
	Retained    bool
}

func (r *record) steps(timeline []Event) (steps []Step) {
	took, retained := phaseTimes(r.Began, timeline), r.AttemptOf(r.outcome)
	for i := range r.Attempts {
		a := &r.Attempts[i]
		step := Step{Name: fmt.Sprint("Attempt ", a.N), Outcome: attemptBadge(a), Retained: a == retained}
		if a.Captured != nil {
			step.Picture = thumbnail(a.Captured.Views, fmt.Sprint("attempt ", a.N))
		}
		var score, tests string
		if value := scoreOf(a.Score); value != nil {
			score = "score " + shortScore(*value, r.Target())
		}
		if a.Verdict != nil {
			tests = testsWords(a.Verdict.Tally.Tests)
		}
		step.Facts = JoinPresent(" · ", score, tests, duration(a.Ended.Sub(a.Began)), costWords(r.SpentOn(a.N).Cost()))
		for _, p := range phasesOf(&r.State, a) {
			b := Badge{levelOf(p.Outcome), p.Name, string(p.Outcome)}
			if d := took[attemptPhase{a.N, p.Name}]; p.Outcome == proof.Passed && d >= 50*time.Millisecond && p.Name != "verdict" {
				b.Detail = duration(d)
			}
			if a.Built != nil && configured(r.Plan, p.Name) {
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

// phasesOf gives the phases that were signed or, for an attempt still open, works them out.
func phasesOf(s *loop.State, a *loop.Attempt) []loop.Phase {
	if a.Sealed != nil {
		return a.Sealed.Phases
	}
	return s.Phases(a)
}

func attemptBadge(a *loop.Attempt) Badge {
	switch v := a.Verdict; {
	case a.Built == nil:
		return Badge{Level: Warning, Text: "Under way, or cut off"}
	case v == nil:
		return Badge{Level: Bad, Text: "Not judged", Detail: a.Built.Message}
	case v.Holds() || len(v.Gaps) == 0:
		return Badge{Level: levelOf(v.Status), Text: Sentence(string(v.Status))}
	case !v.Intact():
		return Badge{Bad, "Rejected", whyRejected(v)}
	case v.Gap(loop.Vetoed) != nil:
		return Badge{Bad, "Vetoed", strings.Join(a.Score.Vetoes, "; ")}
	case a.Outscored && a.Score.Incomparable == "":
		return Badge{Level: Bad, Text: "Worse than the best, and set aside"}
	case v.Gaps[0].Code == loop.ScoreBelowTarget:
		return Badge{Level: Warning, Text: "Short of the target"}
	}
	return Badge{Bad, "Unproven", firstProblem(*a.Verdict)}
}

type attemptPhase struct {
	iteration int
	phase     string
}

// phaseTimes counts the time before each event towards that event's phase.
func phaseTimes(before time.Time, timeline []Event) map[attemptPhase]time.Duration {
	took := map[attemptPhase]time.Duration{}
	for _, e := range timeline {
		took[attemptPhase{e.Iteration, e.Phase}] += e.Time.Sub(before)
		before = e.Time
	}
	return took
}
