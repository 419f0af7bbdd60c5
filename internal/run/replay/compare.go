package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
)

// CheckStep starts the step for a recorded check.
func CheckStep(n proof.Need, recorded proof.Evidence) Step {
	return Step{Name: n.Check.Name, Command: n.Check.Command, Dir: n.Check.Dir, Purpose: n.Purpose, Evidence: recorded.ID, Recorded: describeOutcome(recorded)}
}

// ScoreStep starts the step for a recorded score.
func ScoreStep(recorded loop.Scored) Step {
	return Step{Name: "score", Recorded: describeScore(recorded)}
}

func describeOutcome(e proof.Evidence) string {
	if e.Tests == nil {
		return string(e.Outcome)
	}
	return fmt.Sprintf("%s, %d of %s passing", e.Outcome, e.Tests.Passed, proof.Plural(e.Tests.Executed(), "test"))
}

// Compare holds a check to its outcome, its exit code and how each test ended.
// What it printed, and how long it took, may differ.
func (s *Step) Compare(then, now proof.Evidence) {
	s.Replayed = describeOutcome(now)
	before, after := cmp.Or(then.Result, &proof.Result{}), cmp.Or(now.Result, &proof.Result{})
	switch {
	case then.Outcome != now.Outcome:
		why := now.Reason
		if after.Trouble != nil {
			why = after.Trouble.Message
		}
		if why != "" {
			why = ": " + why
		}
		s.Differences = append(s.Differences, fmt.Sprintf("the outcome was %q, and is now %q%s", then.Outcome, now.Outcome, why))
	case before.Exit != after.Exit && s.Purpose != proof.OnBlanked:
		s.Differences = append(s.Differences, fmt.Sprintf("the exit code was %d, and is now %d", before.Exit, after.Exit))
	}
	tests := changedTests(before.Report, after.Report)
	switch {
	case s.Purpose == proof.OnBlanked:
		// Blanked code may crash its runner, and which tests had ended by then is chance.
		s.Output = after.Tail
	case s.Purpose != proof.OnHoldout:
		s.Differences, s.Output = append(s.Differences, tests...), after.Tail
	case len(tests) > 0:
		// A builder may read this, and must not learn the held-out tests' names.
		s.Differences = append(s.Differences, proof.Plural(len(tests), "test")+" ended differently")
	}
}

func changedTests(before, after *proof.Report) []string {
	then, now := statuses(before), statuses(after)
	all := maps.Clone(then)
	maps.Copy(all, now)
	var changed []string
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if then[id] != now[id] {
			changed = append(changed, fmt.Sprintf("%s: was %s, now %s", id, cmp.Or(then[id], "absent"), cmp.Or(now[id], "absent")))
		}
	}
	return changed
}

func statuses(r *proof.Report) map[string]proof.TestStatus {
	byID := map[string]proof.TestStatus{}
	if r == nil {
		return byID
	}
	for _, t := range r.Tests {
		byID[t.ID] = t.Status
	}
	for _, b := range r.Broken {
		byID[b.Suite] = "broken"
	}
	return byID
}

func describeScore(e loop.Scored) string {
	switch {
	case e.Value == nil:
		return "no score"
	case len(e.Vetoes) > 0:
		return loop.Number(*e.Value) + ", vetoed"
	}
	return loop.Number(*e.Value)
}

// CompareScore holds a score to the recorded one under a rule. A measurement
// varies, so it may move within the tolerance, or anywhere that still meets the target.
func (s *Step) CompareScore(rule loop.Scoring, then, now loop.Scored) {
	s.Replayed = describeScore(now)
	meets := func(score float64) bool { return rule.Target != nil && rule.Reaches(score, *rule.Target) }
	same := (then.Value == nil) == (now.Value == nil) && len(then.Vetoes) == len(now.Vetoes)
	if same && then.Value != nil {
		a, b := *then.Value, *now.Value
		same = meets(a) == meets(b) && (meets(a) || rule.Reaches(a, b) && rule.Reaches(b, a))
	}
	if !same {
		s.Differences = append(s.Differences, fmt.Sprintf("it was %s, and is now %s", s.Recorded, s.Replayed))
	}
}
