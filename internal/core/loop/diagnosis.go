package loop

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"loopproof/internal/sys/halt"
)

// A top issue is stubborn once it has led this many reviews and the score has
// stopped rising, or the larger number whatever the score does.
const (
	stubborn     = 3
	veryStubborn = 5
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

// diagnose asks the owner for a measurement in place of more reviews.
func diagnose(cause, finding string) *Halted {
	return &Halted{Reason: halt.HumanRequired, Cause: cause, Message: finding +
		"\nThis needs a measured diagnosis: find the cause with a measurement, and make that a check. Another run or another model would only give another opinion."}
}

// pointless halts where more opinions would not help. Exhausted patience stays the
// reason, but does not hide that the same criticism keeps returning.
func (s *State) pointless(last *Attempt) *Halted {
	impatient, reviewed := s.impatient(last), s.reviewed(last)
	if reviewed == nil {
		return impatient
	}
	diagnosis := cmp.Or(s.seesaw(reviewed), s.repetition(reviewed))
	if impatient != nil && diagnosis != nil {
		impatient.Message += ", and " + diagnosis.Message
	}
	return cmp.Or(impatient, diagnosis)
}

func topIssue(a *Attempt) string {
	if issues := a.Review().Issues; len(issues) > 0 {
		return issues[0].ID
	}
	return ""
}

// repetition finds a top issue that the builder keeps failing to mend.
func (s *State) repetition(reviewed []*Attempt) *Halted {
	top, n := topIssue(reviewed[len(reviewed)-1]), 0
	for _, a := range reviewed {
		if topIssue(a) == top {
			n++
		}
	}
	if top != "" && (n >= veryStubborn || n >= stubborn && s.Numeric.Stale > 0) {
		return diagnose("repeated_issue", fmt.Sprintf("%q has been the top issue in %d reviews", top, n))
	}
	return nil
}

// seesaw finds two demands, each of which comes back once the other is met.
func (s *State) seesaw(reviewed []*Attempt) *Halted {
	n := len(reviewed)
	if n < 4 || s.Numeric.Stale == 0 || !alternate(reviewed[n-4:]) {
		return nil
	}
	return diagnose("contradictory_reviews", fmt.Sprintf(
		"the reviews contradict each other: mending %q brings back %q, and the other way round", topIssue(reviewed[n-2]), topIssue(reviewed[n-1])))
}

// fickle finds a model's two different scores for the very same pictures, the
// higher of which may be mere luck. A command may be measuring more than those.
func (s *State) fickle(last *Attempt) *Halted {
	for _, a := range s.reviewed(last) {
		apart := math.Abs(*a.Score.Value - *last.Score.Value)
		if s.Plan.Critic.Agent != "" && samePictures(a.Captured, last.Captured) && apart > 1+doubt(a)+doubt(last) {
			return diagnose("contradictory_reviews", fmt.Sprintf("the reviews contradict each other: the same pictures scored %s in attempt %d and %s in attempt %d",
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

func doubt(a *Attempt) float64 {
	if u := a.Review().Uncertainty; u != nil {
		return *u
	}
	return 0
}
