package view

import (
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
)

// Replayed is what a replay found.
type Replayed struct {
	Run              *journal.Run
	Candidate        proof.TreeID
	DryRun, Verified bool
	Steps            []ReplayedStep
	Notes            []string
}

// A ReplayedStep is one recorded result, and how it came out again. Now is empty in a dry run.
type ReplayedStep struct {
	Name, Command, Dir string
	Purpose            proof.Purpose
	Then, Now, Output  string
	Differences        []string
}

// A Replay is the view of a replay. Intro may be empty.
type Replay struct {
	Intro, Conclusion string
	Steps             []Comparison
	Notes             []string
}

// A Comparison is Good if its step came out the same, Bad if not, and Neutral if it was not run.
type Comparison struct {
	Level                         Level
	Name, Command, Result, Output string
	Differences                   []string
}

// ReplayOf derives the view of a replay.
func ReplayOf(r Replayed) Replay {
	out, subject := Replay{Notes: r.Notes}, "candidate "+r.Candidate.Short()+" of run "+r.Run.Plan.RunID
	for _, step := range r.Steps {
		out.Steps = append(out.Steps, comparisonOf(step))
	}
	switch {
	case r.DryRun:
		out.Intro = "A replay would do this, in a copy of " + subject + ":"
		out.Conclusion = "Nothing was executed. If the candidate changed its dependencies, a replay also installs them from its lockfile."
	case !r.Verified:
		out.Conclusion = "Not verified: " + subject + " does not come out as recorded."
	case r.Run.Converged(r.Candidate):
		out.Conclusion = "Verified: " + subject + " comes out as recorded. It converged."
	default:
		out.Conclusion = "Verified: " + subject + " comes out as recorded. It did not converge, and a replay does not change that."
	}
	return out
}

func comparisonOf(s ReplayedStep) Comparison {
	c := Comparison{Level: Good, Name: s.Name, Command: s.Command, Result: s.Now, Output: s.Output, Differences: s.Differences}
	switch s.Purpose {
	case proof.OnOriginal:
		c.Name += ", under the original check files"
	case proof.OnBlanked:
		c.Name += ", with a function blanked"
	case proof.OnControl:
		c.Name += ", confined"
	case proof.OnHoldout:
		c.Name += ", with the held-out tests"
	}
	if s.Dir != "" {
		c.Command += "  (in " + s.Dir + ")"
	} else if s.Command == "" {
		c.Command = "total the stored review, with no command"
	}
	c.Command = strings.TrimSpace(c.Command)
	switch {
	case s.Now == "":
		c.Level, c.Result = Neutral, "recorded: "+s.Then
	case len(s.Differences) > 0:
		c.Level = Bad
	case s.Now != s.Then:
		c.Result += "; recorded: " + s.Then
	}
	return c
}
