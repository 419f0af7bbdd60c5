package loop

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// Scoring is the rule for a number that ranks candidates whose checks hold.
type Scoring struct {
	// Command prints the score. It is empty where something else gives one.
	Command  string `json:"command,omitempty"`
	Minimize bool   `json:"minimize,omitempty"`
	// Target is nil where any score will do, so that only a veto decides.
	Target *float64 `json:"target,omitempty"`
	// Min and Max, where set, bound what can be a score at all.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// Tolerance is how far short of the best, or of the target, a score may
	// fall. It never resets patience.
	Tolerance      float64 `json:"tolerance,omitempty"`
	MinImprovement float64 `json:"min_improvement,omitempty"`
	// Patience is the most scores in a row without an improvement. 0 is off.
	Patience int `json:"patience,omitempty"`
}

// Scored keeps the score of a tree. Iteration 0 is the base.
type Scored struct {
	Iteration int          `json:"iteration"`
	Tree      proof.TreeID `json:"tree"`
	// Value is nil for work that was not scored, and Why then says why not.
	Value  *float64     `json:"value,omitempty"`
	Why    string       `json:"not_scored,omitempty"`
	Vetoes []string     `json:"vetoes,omitempty"`
	Files  []proof.File `json:"files,omitempty"`
	// Measured and BaseMeasured hold each measurement of a score that would win, and of the
	// base in turn with it. Value is the worst of Measured.
	Measured     []float64 `json:"measurements,omitempty"`
	BaseMeasured []float64 `json:"base_measurements,omitempty"`
	// Review is the critic's, where the score is its total.
	Review *Review `json:"review,omitempty"`
	// Basis is the same for scores that may be compared, across runs too.
	// Incomparable says why this one may not be compared with the run's others.
	Basis        string `json:"basis,omitempty"`
	Incomparable string `json:"not_comparable,omitempty"`
}

// The gaps that a score adds to the checks' verdict.
const (
	ScoreMissing     proof.Code = "score_missing"
	ScoreBelowTarget proof.Code = "score_below_target"
	Vetoed           proof.Code = "vetoed"
	NotComparable    proof.Code = "not_comparable"
)

// Number formats a score.
func Number(score float64) string { return strconv.FormatFloat(rounded(score), 'f', -1, 64) }

func rounded(x float64) float64 {
	// Above this, a float64 has no ninth decimal to round.
	if math.Abs(x) > 1e9 {
		return x
	}
	return math.Round(x*1e9) / 1e9
}

// gain is how much better a is than b, to nine places.
func (p *Scoring) gain(a, b float64) float64 {
	if p.Minimize {
		return rounded(b - a)
	}
	return rounded(a - b)
}

// Reaches reports whether a score is as good as a level, within the tolerance.
func (p *Scoring) Reaches(score, level float64) bool { return p.gain(score, level) >= -p.Tolerance }

// Admits reports whether a number can be a score under this rule.
func (p *Scoring) Admits(x float64) bool {
	return !math.IsNaN(x) && !math.IsInf(x, 0) && (p.Min == nil || x >= *p.Min) && (p.Max == nil || x <= *p.Max)
}

// Numeric is the best score of this run, and how much patience it has used.
type Numeric struct {
	Best *float64 `json:"best_accepted"`
	// Anchor is the score that last reset patience.
	Anchor   *float64 `json:"patience_anchor"`
	Reviewed int      `json:"reviewed"`
	Stale    int      `json:"reviews_since_improvement"`
}

// observe records a score, and reports whether its tree may be built on.
func (n *Numeric) observe(p *Scoring, e *Scored) (retained bool) {
	if e.Value == nil {
		return false
	}
	if len(e.Vetoes) > 0 || e.Incomparable != "" {
		n.Stale++
		return false
	}
	if n.Anchor == nil || p.gain(*e.Value, *n.Anchor) > 0 && p.gain(*e.Value, *n.Anchor) >= p.MinImprovement {
		n.Anchor, n.Stale = e.Value, 0
	} else {
		n.Stale++
	}
	if n.Best == nil || p.gain(*e.Value, *n.Best) > 0 {
		n.Best = e.Value
	}
	return p.Reaches(*e.Value, *n.Best)
}

func (e Scored) apply(s *State, at time.Time) error {
	if s.Plan.Score == nil || s.Baseline == nil {
		return errors.New("the run has no score, or no baseline yet")
	}
	if e.Value != nil && (e.Iteration > 0 || s.Plan.Traits().Base == BaseIsAttempt) {
		s.Numeric.Reviewed++
	}
	if e.Iteration == 0 {
		s.BaseScore = &e
		s.Numeric.observe(s.Plan.Score, &e)
		s.Baseline = new(s.withScore(*s.Baseline, &e))
		return nil
	}
	a, err := s.judged(e.Iteration, at)
	if err != nil {
		return err
	}
	a.Score = &e
	retained := s.Numeric.observe(s.Plan.Score, &e)
	a.Verdict = new(s.withScore(*a.Verdict, &e))
	if c := s.Plan.Critic; c != nil && s.Plan.Captures != nil && len(c.References)+len(c.Samples) == 0 {
		a.note("the critic had no references, so nothing but the rubric calibrates its score of the pictures")
	}
	a.Outscored = !retained && e.Value != nil && !a.Verdict.Holds()
	return nil
}

// Unscored adds the gaps for the captures and the score that are still to come.
// If the score has a target, no test needs to fail on the base: the score shows the change.
func (s *State) Unscored(v proof.Verdict) proof.Verdict {
	p := s.Plan.Score
	if !s.scorable(&v) {
		return v
	}
	if s.Plan.Captures != nil {
		v = withGap(v, proof.Gap{Code: capturesMissing, Subject: "captures", For: proof.Agent, Message: "these files have not been captured. A run does that when an attempt ends"})
	}
	if p == nil {
		return v
	}
	if p.Target != nil {
		v = withoutGap(v, proof.NothingFailsOnBase)
	}
	return withGap(v, proof.Gap{Code: ScoreMissing, Subject: "score", For: proof.Agent, Message: "these files have not been scored. A run does that when an attempt ends"})
}

// scorable reports whether work is sound enough to score.
func (s *State) scorable(v *proof.Verdict) bool {
	if s.Plan.Traits().ScoreDecides {
		return v.Intact() && v.Gap(proof.CheckErrored) == nil
	}
	aboutClaims := []proof.Code{proof.CriteriaMissing, proof.CriterionUnproven, proof.NothingFailsOnBase, proof.CodeUnnoticed, proof.NotImplemented}
	return !slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return !slices.Contains(aboutClaims, g.Code) }) &&
		!slices.ContainsFunc(v.Exceptions, func(e proof.Exception) bool { return e.Code.RestsOnAgent() })
}

// withScore completes a verdict. A score only ever adds to the checks' gaps.
func (s *State) withScore(v proof.Verdict, e *Scored) proof.Verdict {
	p := s.Plan.Score
	v = withoutGap(v, ScoreMissing)
	gap := proof.Gap{Subject: "score", For: proof.Agent}
	switch {
	case e.Value == nil:
		gap.Code, gap.Message = ScoreMissing, "there is no score: "+e.Why
	case len(e.Vetoes) > 0:
		gap.Code, gap.Message = Vetoed, fmt.Sprintf("the work scored %s, but was vetoed: %s", Number(*e.Value), strings.Join(e.Vetoes, "; "))
	case e.Incomparable != "":
		gap.Code, gap.Message = NotComparable, fmt.Sprintf("the score of %s is not comparable with the run's others: %s. Leave the way that it is captured alone", Number(*e.Value), e.Incomparable)
	case p.Target != nil && !p.Reaches(*e.Value, *p.Target) && len(e.Measured) > 1:
		gap.Code, gap.Message = ScoreBelowTarget, fmt.Sprintf("the score was %s at first, but %s when it was measured again, and the target is %s", Number(e.Measured[0]), Number(*e.Value), p.Goal())
	case p.Target != nil && !p.Reaches(*e.Value, *p.Target):
		gap.Code, gap.Message = ScoreBelowTarget, fmt.Sprintf("the score is %s, and the target is %s", Number(*e.Value), p.Goal())
	case p.Target != nil && !p.Reaches(*e.Value, *s.Numeric.Best):
		gap.Code, gap.Message = ScoreBelowTarget, fmt.Sprintf("the score is %s, which is worse than the best so far, %s", Number(*e.Value), Number(*s.Numeric.Best))
	case e.Iteration > 0 && s.changesNothing(v, e):
		gap.Code, gap.For = proof.NothingFailsOnBase, proof.Either
		gap.Message = "the base scores as well as this, so nothing shows that the change does the task. Improve the score, or cite a test that fails without the change"
	default:
		return v
	}
	if gap.Code == ScoreBelowTarget && e.Review == nil && p.Command != "" {
		gap.Message += unmeasured(v)
	}
	return withGap(v, gap)
}

// unmeasured names the changed files that a score's command did not see, since they may be the benchmark's own.
func unmeasured(v proof.Verdict) string {
	var paths []string
	for _, f := range v.Changes {
		if f.Suspect() && f.Role == proof.RoleUnknown {
			paths = append(paths, f.Path)
		}
	}
	if paths == nil {
		return ""
	}
	return ". It was measured without the change to " + strings.Join(paths, ", ") + ", which may be part of the measure. The owner can list a product's file under source_files"
}

// changesNothing reports whether a task's candidate cannot be told from the base.
func (s *State) changesNothing(v proof.Verdict, e *Scored) bool {
	mustDiffer := s.Plan.Task != "" && !s.Plan.Policy.Refactor && s.Plan.Traits().Base == BaseIsReference
	if !mustDiffer || !s.baseSetsBar() {
		return false
	}
	failsOnBase := slices.ContainsFunc(v.Criteria, func(c proof.JudgedCriterion) bool { return c.FailsOnBase })
	asGood := func(base float64) bool { return s.Plan.Score.gain(*e.Value, base) <= 0 }
	return !failsOnBase && (asGood(*s.BaseScore.Value) || slices.ContainsFunc(e.BaseMeasured, asGood))
}

// Goal describes the target: "8.5 or more".
func (p *Scoring) Goal() string {
	switch {
	case p.Target == nil:
		return "no veto"
	case p.Minimize:
		return Number(*p.Target) + " or less"
	}
	return Number(*p.Target) + " or more"
}

// withGap adds a gap to a copy of a verdict.
func withGap(v proof.Verdict, g proof.Gap) proof.Verdict {
	v.Gaps, v.Status = append(slices.Clip(v.Gaps), g), proof.Unproven
	return v
}

// withoutGap clears one kind of gap from a copy of a verdict, which holds if that
// was the last.
func withoutGap(v proof.Verdict, code proof.Code) proof.Verdict {
	if v.Gap(code) == nil {
		return v
	}
	v.Gaps = slices.DeleteFunc(slices.Clone(v.Gaps), func(g proof.Gap) bool { return g.Code == code })
	if len(v.Gaps) == 0 {
		v.Status = proof.Proven
		if len(v.Exceptions) > 0 {
			v.Status = proof.Qualified
		}
	}
	return v
}

// awaitsScore reports whether the attempt's next step is its score.
func (s *State) awaitsScore(a *Attempt) bool {
	return a.Score == nil && a.Verdict != nil && a.Verdict.Gap(ScoreMissing) != nil && s.lostIdentities(a) == nil
}

// BaseAwaitsScore reports whether the base is still to be scored. A base that
// is only a reference is never captured or sent to the critic, since those cost money.
func (s *State) BaseAwaitsScore() bool {
	p := s.Plan.Score
	if p == nil || s.BaseScore != nil || len(s.Attempts) > 0 {
		return false
	}
	if role := s.Plan.Traits().Base; role != BaseIsReference {
		return role == BaseIsAttempt
	}
	return p.Command != "" && s.Plan.Captures == nil && len(s.Baseline.Red()) == 0
}

// patienceExhausted halts a run whose scores have stopped improving.
func (s *State) patienceExhausted(last *Attempt) *Halted {
	p := s.Plan.Score
	if p == nil || p.Patience == 0 || s.Edited != "" || s.Numeric.Stale < p.Patience || last.Score == nil {
		return nil
	}
	message := proof.Plural(s.Numeric.Stale, "score") + " in a row brought no improvement"
	if p.MinImprovement > 0 {
		message += " of " + Number(p.MinImprovement) + " or more"
	}
	return &Halted{Reason: halt.NoProgress, Cause: "patience_exhausted", Message: message}
}
