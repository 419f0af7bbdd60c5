package loop

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
)

// Lists are a user's own commands that each print a set, one member a line.
type Lists struct {
	// Failures prints the open failures.
	Failures string `json:"failures_cmd,omitempty"`
	// Integrity prints identities, none of which may be lost.
	Integrity string `json:"integrity_cmd,omitempty"`
}

// Listed keeps those sets, sorted. Iteration 0 is the base, which has only
// identities.
type Listed struct {
	Iteration  int      `json:"iteration"`
	Failures   []string `json:"failures,omitempty"`
	Identities []string `json:"identities,omitempty"`
}

// The gaps that the lists add to the checks' verdict.
const (
	listsMissing proof.Code = "lists_missing"
	identityLost proof.Code = "identity_lost"
)

func (e Listed) apply(s *State, at time.Time) error {
	if e.Iteration == 0 {
		s.BaseListed = &e
		return nil
	}
	a, err := s.judged(e.Iteration, at)
	if err != nil {
		return err
	}
	a.Listed = &e
	a.Verdict = new(withoutGap(*a.Verdict, listsMissing))
	if lost := s.lostIdentities(a); lost != nil {
		a.Verdict = new(withGap(*a.Verdict, proof.Gap{Code: identityLost, Subject: lost[0], For: proof.Agent, Message: "--integrity-cmd no longer prints " + firstFew(lost)}))
	}
	return nil
}

// beforeLists is a verdict as it stands before the lists have been read.
func (s *State) beforeLists(v proof.Verdict) proof.Verdict {
	if s.Plan.Lists == (Lists{}) {
		return v
	}
	return withGap(v, proof.Gap{Code: listsMissing, Subject: "lists", For: proof.Agent, Message: "--failures-cmd and --integrity-cmd have not run on these files"})
}

func (s *State) awaitsLists(a *Attempt) bool {
	return s.Plan.Lists != Lists{} && a.Verdict != nil && a.Listed == nil
}

func (s *State) lostIdentities(a *Attempt) []string {
	if s.BaseListed == nil || a.Listed == nil {
		return nil
	}
	return difference(s.BaseListed.Identities, a.Listed.Identities)
}

// difference lists the members of a that the sorted set b lacks, or nil.
func difference(a, b []string) (rest []string) {
	for _, member := range a {
		if _, found := slices.BinarySearch(b, member); !found {
			rest = append(rest, member)
		}
	}
	return rest
}

// repeatedFailures halts on open failures that have been seen before. Under a score,
// the same failure stays open until the target is met, so patience rules.
func (s *State) repeatedFailures(last *Attempt) *Halted {
	if s.Plan.Score != nil || s.Edited != "" || last.Listed == nil || len(last.Listed.Failures) == 0 {
		return nil
	}
	now := last.Listed.Failures
	var ever, previous []string
	for _, a := range s.Attempts[:last.N-1] {
		if a.Listed == nil {
			continue
		}
		if previous = a.Listed.Failures; slices.Equal(previous, now) {
			return &Halted{Reason: halt.Oscillation, Cause: "failures_repeated", Message: fmt.Sprintf("the open failures are those of attempt %d: %s", a.N, firstFew(now))}
		}
		ever = append(ever, previous...)
	}
	slices.Sort(ever)
	fresh := difference(now, previous)
	if back := difference(fresh, difference(fresh, ever)); back != nil {
		return &Halted{Reason: halt.SameTestRegressed, Cause: "failure_returned", Message: "a failure that had been fixed is back: " + firstFew(back)}
	}
	return nil
}

// fewerListed reports whether the attempt has fewer open failures than each
// one before it.
func (s *State) fewerListed(a *Attempt) bool {
	return a.Listed != nil && s.Plan.Lists.Failures != "" && !slices.ContainsFunc(s.Attempts[:a.N-1], func(earlier Attempt) bool {
		return earlier.Listed != nil && len(earlier.Listed.Failures) <= len(a.Listed.Failures)
	})
}

// firstFew joins the first few members of a set.
func firstFew(members []string) string {
	const shown = 5
	text := strings.Join(members[:min(len(members), shown)], ", ")
	if more := len(members) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
