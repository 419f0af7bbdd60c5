package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

const notJudged = "not judged"

// Progress is the work so far, in a line for each step. It is the same for a
// live run as for its record.
type Progress struct {
	Note         string
	Baseline     *Line // without a Label for a run that takes no baseline
	Calibrations []Line
	Attempts     []Line // for a turn, its attempts to stop
}

// A Line is one step of the work.
type Line struct {
	Label   string // "attempt 2 of 5"
	Facts   []string
	Outcome Phrase
	// Judged means that the facts are the checks' results. Otherwise the outcome
	// says why there are none, and matters more than the facts.
	Judged bool
	Notes  []Phrase
	Phases string
}

func progressOf(s *loop.State) (p Progress) {
	if s.Baseline != nil {
		p.Baseline = baselineLine(s)
	}
	for _, c := range s.Calibrations {
		p.Calibrations = append(p.Calibrations, calibrationLine(c))
	}
	for i := range s.Attempts {
		p.Attempts = append(p.Attempts, attemptLine(s, &s.Attempts[i]))
	}
	return p
}

// A Follower turns a live run's events into progress.
type Follower struct {
	shown int // the lines given so far: the baseline's, then each attempt's
}

// Next returns what is new after an event. The baseline and each attempt get their
// line when their last phase has ended, or their builder has failed.
func (f *Follower) Next(s *loop.State, event loop.Event) (p Progress) {
	switch e := event.(type) {
	case loop.Resumed:
		if p.Note = "resuming after " + proof.Plural(len(s.Attempts), "attempt"); s.Items != nil {
			p.Note = "resuming the plan"
		}
	case loop.ItemBegan, loop.ItemEnded:
		p.Note, f.shown = itemProgress(s, e), 0
	case loop.Calibrated:
		p.Calibrations = []Line{calibrationLine(e)}
	case loop.Built:
		if e.Failure != "" {
			p.Attempts = []Line{attemptLine(s, s.Last())}
		}
	case loop.Baselined, loop.Judged, loop.Listed, loop.Captured, loop.Scored, loop.Challenged, loop.PhaseHalted:
		switch last, halting := s.Last(), s.PendingHalt != nil; {
		case f.shown > len(s.Attempts) || s.Baseline == nil:
		case last == nil && (halting || !s.BaseAwaitsScore()):
			p.Baseline, f.shown = baselineLine(s), 1
		case last != nil && last.Verdict != nil && (halting || s.Complete(last)):
			p.Attempts, f.shown = []Line{attemptLine(s, last)}, len(s.Attempts)+1
		}
	}
	return p
}

// baselineLine says what is red before the first attempt.
func baselineLine(s *loop.State) *Line {
	if s.Plan.Traits().Base == loop.BaseIsSkipped {
		return &Line{}
	}
	v := *s.Baseline
	line := &Line{Label: "baseline", Facts: append(checksWords(v, nil), scoreWords(s.BaseScore))}
	red, more := First(v.Red(), 10)
	for _, g := range red {
		line.Notes = append(line.Notes, Phrase{Bad, "red:", " " + proof.FirstSentence(g.Message)})
	}
	if more > 0 {
		line.Notes = append(line.Notes, Phrase{Rest: fmt.Sprintf("and %d more", more)})
	}
	for _, e := range v.Exceptions {
		line.Notes = append(line.Notes, Phrase{Rest: e.Message})
	}
	if line.Notes == nil {
		line.Notes = []Phrase{{Rest: "nothing is red"}}
	}
	return line
}

func calibrationLine(c loop.Calibrated) Line {
	outcome := Phrase{Good, "as expected", ""}
	if !c.Hit() {
		outcome = Phrase{Bad, fmt.Sprintf("expected %s to %s", loop.Number(c.Sample.Min), loop.Number(c.Sample.Max)), ""}
	}
	return Line{Label: "calibration", Facts: []string{c.Sample.File.Name + " scored " + loop.Number(c.Value)}, Outcome: outcome}
}

func attemptLine(s *loop.State, a *loop.Attempt) Line {
	line := Line{Label: fmt.Sprintf("attempt %d of %d", a.N, s.Plan.Limits.MaxIterations)}
	switch v := a.Verdict; {
	case a.Built == nil:
		line.Outcome.Rest = "under way, or cut off"
		return line
	case a.Waiting():
		line.Outcome = Phrase{Warning, firstLine(a.Built.Message), "; it goes on at " + a.Built.RetryAt.Local().Format(time.TimeOnly)}
		return line
	case v == nil:
		line.Outcome = Phrase{Bad, firstLine(cmp.Or(a.Built.Message, notJudged)), ""}
	case !v.Intact() && v.NeedsApproval() && slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Declared }):
		line.Outcome = Phrase{Warning, "for you to approve:", " " + whyRejected(v)}
	case !v.Intact():
		line.Outcome = Phrase{Bad, "rejected:", " " + whyRejected(v) + putBackWords(v)}
	default:
		line.Judged, line.Outcome = true, attemptOutcome(*v)
		line.Facts = slices.Concat([]string{proof.Plural(len(v.Changes), "file")}, checksWords(*v, s.Baseline), []string{scoreWords(a.Score), challengeWords(a)})
	}
	line.Facts = append(line.Facts, duration(a.Ended.Sub(a.Began)), costWords(s.SpentOn(a.N).Cost()))
	// Phases are worth listing only where there are more than the builder and the checks.
	if plan := s.Plan; plan.Readiness != nil || plan.Captures != nil || plan.Critic != nil {
		for _, phase := range phasesOf(s, a) {
			line.Phases = JoinPresent(", ", line.Phases, phase.Name+" "+string(phase.Outcome))
		}
	}
	return line
}

// whyRejected names the first gap that bars the attempt from being the best. The verdict must have one.
func whyRejected(v *proof.Verdict) string {
	return proof.FirstSentence(v.Gaps[slices.IndexFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.Integrity() })].Message)
}

func putBackWords(v *proof.Verdict) string {
	switch len(v.PutBack()) {
	case 0:
		return ""
	case 1:
		return "; that file goes back"
	}
	return "; those files go back"
}

func attemptOutcome(v proof.Verdict) Phrase {
	if v.Status == proof.Proven || v.Holds() {
		return Phrase{levelOf(v.Status), string(v.Status), ""}
	}
	level, words := Bad, "refused: "
	if len(v.Gaps) > 0 && !slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.For != proof.Owner }) {
		level, words = Warning, "for you to look at: "
	}
	words += Shorten(firstProblem(v), 120)
	if more := len(v.Gaps) - 1; more > 0 {
		words += fmt.Sprintf(" (+%d)", more)
	}
	return Phrase{level, words, ""}
}

// checksWords sums up the checks, as "tests 41/42 (+2)" and "lint ok".
func checksWords(v proof.Verdict, base *proof.Verdict) (words []string) {
	if tests := testsWords(v.Tally.Tests); tests != "" {
		if base != nil && v.Tally.Tests.Passed != base.Tally.Tests.Passed {
			tests += fmt.Sprintf(" (%+d)", v.Tally.Tests.Passed-base.Tally.Tests.Passed)
		}
		words = append(words, tests)
	}
	for _, c := range v.Checks {
		switch {
		case c.Tests != nil && (c.Outcome == proof.Passed || c.Tests.Failed > 0):
		case c.Outcome != proof.Passed:
			words = append(words, c.Name+" "+string(c.Outcome))
		case len(v.Checks) <= 4:
			words = append(words, c.Name+" ok")
		}
	}
	if words == nil {
		return []string{"checks ok"}
	}
	return words
}

func testsWords(n proof.Count) string {
	if n.Executed() == 0 {
		return ""
	}
	return fmt.Sprintf("tests %d/%d", n.Passed, n.Executed())
}

// scoreWords gives "score 8.1", or nothing for work that has none.
func scoreWords(e *loop.Scored) string {
	if scoreOf(e) == nil {
		return ""
	}
	return "score " + loop.Number(*e.Value)
}
