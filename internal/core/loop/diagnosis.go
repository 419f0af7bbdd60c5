package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"loopproof/internal/sys/halt"
)

// The run halts once one issue has come first in this many reviews: the smaller
// number if the score has stopped rising, and the larger whatever the score does.
const (
	repeatsWhenStalled = 3
	repeatsAtMost      = 5
)

// reviewed lists the attempts with a review, if the last one has any. One
// review may stand for several attempts that left the same tree.
func (s *State) reviewed(last *Attempt) (reviewed []*Attempt) {
	if last.Review() == nil || s.Edited != "" {
		return nil
	}
	for i := range s.Attempts {
		a := &s.Attempts[i]
		if a.Review() != nil && !slices.ContainsFunc(reviewed, func(b *Attempt) bool { return b.Tree == a.Tree }) {
			reviewed = append(reviewed, a)
		}
	}
	return reviewed
}

// needsDiagnosis asks the owner for a measurement in place of more reviews.
func needsDiagnosis(cause, finding string) *Halted {
	return &Halted{Reason: halt.HumanRequired, Cause: cause, Message: finding +
		"\nThis needs a measured diagnosis: find the cause with a measurement, and make that a check. Another run or another model would only give another opinion."}
}

// reviewsStalled halts a run whose scores or reviews have stopped improving. If both
// have, exhausted patience is the reason, and the message also names the issue.
func (s *State) reviewsStalled(last *Attempt) *Halted {
	patienceExhausted, reviewed := s.patienceExhausted(last), s.reviewed(last)
	if reviewed == nil {
		return patienceExhausted
	}
	diagnosis := cmp.Or(s.alternatingIssues(reviewed), s.repeatedIssue(reviewed))
	if patienceExhausted != nil && diagnosis != nil {
		patienceExhausted.Message += ", and " + diagnosis.Message
	}
	return cmp.Or(patienceExhausted, diagnosis)
}

func topIssue(a *Attempt) string {
	if issues := a.Review().Issues; len(issues) > 0 {
		return issues[0].ID
	}
	return ""
}

// repeatedIssue finds a top issue that the builder keeps failing to fix.
func (s *State) repeatedIssue(reviewed []*Attempt) *Halted {
	top, n := topIssue(reviewed[len(reviewed)-1]), 0
	for _, a := range reviewed {
		if topIssue(a) == top {
			n++
		}
	}
	if top != "" && (n >= repeatsAtMost || n >= repeatsWhenStalled && s.Numeric.Stale > 0) {
		return needsDiagnosis("repeated_issue", fmt.Sprintf("%q has been the top issue in %d reviews", top, n))
	}
	return nil
}

// alternatingIssues finds two demands, each of which comes back once the other is met.
func (s *State) alternatingIssues(reviewed []*Attempt) *Halted {
	n := len(reviewed)
	if n < 4 || s.Numeric.Stale == 0 || !alternate(reviewed[n-4:]) {
		return nil
	}
	return needsDiagnosis("contradictory_reviews", fmt.Sprintf(
		"the reviews contradict each other: mending %q brings back %q, and the other way round", topIssue(reviewed[n-2]), topIssue(reviewed[n-1])))
}

// inconsistentScores halts when a model scored identical pictures differently, since the
// higher score may be luck. A critic command is exempt: it may measure more than pictures.
func (s *State) inconsistentScores(last *Attempt) *Halted {
	for _, a := range s.reviewed(last) {
		apart := math.Abs(*a.Score.Value - *last.Score.Value)
		if s.Plan.Critic.Agent != "" && samePictures(a.Captured, last.Captured) && apart > 1+uncertainty(a)+uncertainty(last) {
			return needsDiagnosis("contradictory_reviews", fmt.Sprintf("the reviews contradict each other: the same pictures scored %s in attempt %d and %s in attempt %d",
				Number(*a.Score.Value), a.N, Number(*last.Score.Value), last.N))
		}
	}
	return nil
}

// alternate reports whether two top issues take turns, each gone while the other leads.
func alternate(four []*Attempt) bool {
	for i, a := range four {
		other := topIssue(four[1-i%2])
		if topIssue(a) == "" || topIssue(a) != topIssue(four[i%2]) || slices.ContainsFunc(a.Review().Issues, func(issue Issue) bool { return issue.ID == other }) {
			return false
		}
	}
	return true
}

func samePictures(a, b *Captured) bool {
	return a != nil && b != nil && slices.EqualFunc(a.Views, b.Views, func(x, y View) bool { return x.File.SHA256 == y.File.SHA256 })
}

func uncertainty(a *Attempt) float64 {
	if u := a.Review().Uncertainty; u != nil {
		return *u
	}
	return 0
}
