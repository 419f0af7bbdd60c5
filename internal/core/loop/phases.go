package loop

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// Skipped is the outcome of a phase that did not run.
const Skipped proof.Outcome = "skipped"

// A Phase is how one part of an attempt ended: passed, failed or skipped.
type Phase struct {
	Name    string        `json:"phase"`
	Outcome proof.Outcome `json:"outcome"`
	Detail  string        `json:"detail,omitempty"`
}

// Sealed closes an attempt, with its phases and the signed verdict. An attempt
// that a resume takes further is sealed again.
type Sealed struct {
	Iteration int     `json:"iteration"`
	Phases    []Phase `json:"phases"`
	// Binding is the very bytes that were signed, with Ed25519.
	Binding   json.RawMessage `json:"binding"`
	PublicKey []byte          `json:"public_key"`
	Signature []byte          `json:"signature"`
}

func (e Sealed) apply(s *State, _ time.Time) error {
	a, err := s.attempt(e.Iteration)
	if err == nil {
		a.Sealed = &e
	}
	return err
}

// gapsAfterChecks come from claims, captures and scores, and not from a failing check.
var gapsAfterChecks = []proof.Code{
	proof.CriteriaMissing, proof.CriterionUnproven, proof.NothingFailsOnBase, proof.CodeUnnoticed, proof.NotImplemented, proof.NoChange, proof.Blocked,
	capturesMissing, CapturesRefused, ScoreMissing, ScoreBelowTarget, Vetoed, NotComparable,
}

// Technical is how the attempt's checks ended, whatever came after them.
func (s *State) Technical(a *Attempt) Phase {
	p := Phase{Name: "checks", Outcome: proof.Passed}
	switch {
	case a.Verdict == nil:
		p.Outcome, p.Detail = Skipped, "the attempt ended before them"
	case s.Plan.Traits().ScoreDecides && a.Score != nil && a.Score.Value != nil:
		// Only sound work gets a score, so a red check means only that the score is too low.
	case a.Refutation() != nil && len(a.Verdict.Gaps) == len(a.Refutation().Tests):
		// Only the challenger's tests fail, and they came later.
	default:
		if i := slices.IndexFunc(a.Verdict.Gaps, func(g proof.Gap) bool { return !slices.Contains(gapsAfterChecks, g.Code) }); i >= 0 {
			p.Outcome, p.Detail = proof.Failed, a.Verdict.Gaps[i].Message
		}
	}
	return p
}

// Phases accounts for every phase of an attempt, those that never ran too.
func (s *State) Phases(a *Attempt) []Phase {
	checks := s.Technical(a)
	why := "the attempt ended before it"
	switch {
	case checks.Outcome == proof.Failed:
		why = "the checks failed"
	case a.Captured != nil && a.Captured.Fault != "":
		why = "the captures were refused"
	}
	phase := func(name string, configured, ran bool, fault string) Phase {
		switch {
		case !configured:
			return Phase{name, Skipped, "not configured"}
		case !ran && s.PendingHalt != nil && s.pendingPhase == name && a == s.Last():
			if s.PendingHalt.Reason == halt.BudgetExceeded {
				return Phase{name, Skipped, s.PendingHalt.Summary()}
			}
			return Phase{name, proof.Failed, s.PendingHalt.Summary()}
		case !ran:
			return Phase{name, Skipped, why}
		case fault != "":
			return Phase{name, proof.Failed, firstLine(fault)}
		}
		return Phase{Name: name, Outcome: proof.Passed}
	}
	built, captured, scored := cmp.Or(a.Built, &Built{}), cmp.Or(a.Captured, &Captured{}), cmp.Or(a.Score, &Scored{})
	objection := cmp.Or(scored.Why, strings.Join(scored.Vetoes, "; "))
	phases := []Phase{
		phase("readiness", s.Plan.Readiness != nil, true, ""),
		phase("builder", true, true, cmp.Or(built.Message, built.Failure)),
		checks,
		phase("captures", s.Plan.Captures != nil, a.Captured != nil, captured.Fault),
		phase("critic", s.Plan.Critic != nil, a.Score != nil, objection),
	}
	if s.Plan.Score != nil && s.Plan.Critic == nil {
		phases = append(phases, phase("score", true, a.Score != nil, objection))
	}
	if s.Plan.Challenger != nil {
		phases = append(phases, s.challengePhase(a))
	}
	gap := ""
	if a.Verdict != nil && !a.Verdict.Holds() {
		gap = a.Verdict.Gaps[0].Message
	}
	return append(phases, phase("verdict", true, a.Verdict != nil, gap))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
