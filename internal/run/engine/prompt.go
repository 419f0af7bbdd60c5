package engine

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
)

//go:embed prompt.tmpl
var promptText string

// A prompt shows this many gaps, the first few with their output.
const (
	shownGaps     = 30
	shownOutputs  = 10
	shownFiles    = 15
	shownAttempts = 8
)

type promptData struct {
	loop.Plan
	N        int
	Gaps     []proof.Gap
	MoreGaps int
	// Old are the failures that were there before the task, and OnlyOld is set
	// once nothing else remains. LeaveOld and MendOld are the owner's answer.
	Old                        []proof.Gap
	OnlyOld, LeaveOld, MendOld bool
	PutBack                    []string
	Recaps                     []loop.Recap
	Advice                     []loop.Told
	Criteria                   []proof.JudgedCriterion
	SingleTest                 string
	// Undone lists the files in which the last attempt lost the owner's uncommitted work.
	Undone []string
	// Worktrees are those that earlier attempts made.
	Worktrees []string
	// Challenges are those that the attempt is held to.
	Challenges []proof.Challenge
	// BaseScore and BestScore are empty where there is none.
	BaseScore, BestScore string
	// Restored says where the files come from, if not from the last attempt.
	Restored string
	Failures []string
	// Pictures are those of the first of Reviewed.
	Reviewed []*loop.Attempt
	Pictures []string
}

// HasPages reports whether there is a browser check, and so perhaps a page to visit.
func (d promptData) HasPages() bool {
	return slices.ContainsFunc(d.Policy.Checks, func(c proof.Check) bool { return c.Kind == proof.KindBrowser })
}

// latestVerdict is the verdict on the work that the next attempt continues.
func latestVerdict(s *loop.State) proof.Verdict {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Verdict != nil {
			return *a.Verdict
		}
	}
	if s.Baseline == nil {
		return proof.Verdict{}
	}
	// A first attempt is told what is red, and not that it has yet to change or claim anything.
	v := *s.Baseline
	v.Gaps = v.Red()
	return v
}

// prompt tells a builder with no memory all that it needs for the next attempt.
func (e *engine) prompt(pictures []string) (string, error) {
	v := latestVerdict(&e.run.State)
	d := promptData{Plan: e.run.Plan, N: e.run.Upcoming(), PutBack: v.PutBack(), Criteria: v.Criteria}
	v = d.setOldApart(&e.run.State, v)
	d.Gaps, d.MoreGaps = slices.Clone(v.Gaps[:min(len(v.Gaps), shownGaps)]), max(0, len(v.Gaps)-shownGaps)
	for i := shownOutputs; i < len(d.Gaps); i++ {
		d.Gaps[i].Output = ""
	}
	d.Reviewed, d.Pictures = feedback(&e.run.State), pictures
	d.describeScores(&e.run.State)
	d.Challenges = e.run.Challenges()
	undone, err := e.run.Undone(e.home, e.run.Held)
	if err != nil {
		return "", err
	}
	d.Undone = tree.PathsOf(undone[:min(len(undone), shownFiles)])
	d.SingleTest, d.Worktrees = e.singleTest(), e.strayWorktrees()
	if d.Recaps, err = e.recaps(e.run.Attempts[:d.N-1]); err != nil {
		return "", err
	}
	d.Advice = e.run.Advice
	t, err := template.New("prompt").Funcs(template.FuncMap{"join": strings.Join, "indent": indent, "number": loop.Number}).Parse(promptText)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, d)
	return text.String(), err
}

// singleTest is the command that runs one test of the first check that has tests, or "".
func (e *engine) singleTest() string {
	for _, c := range e.run.Plan.Policy.Checks {
		if c.Kind.RunsTests() {
			return all.Ecosystems.SingleTest(c, e.home.Blobs.Files(e.base))
		}
	}
	return ""
}

// setOldApart returns the verdict without its old failures, unless the owner
// has made them part of the task.
func (d *promptData) setOldApart(s *loop.State, v proof.Verdict) proof.Verdict {
	isOld := func(g proof.Gap) bool { return g.Code == proof.OldFailureWaits }
	d.OnlyOld, d.LeaveOld = len(s.Attempts) > 0 && loop.OnlyOldFailures(&v), s.OldFailures.Tolerated != nil
	d.MendOld, d.Old = s.OldFailures.Mend, match.Filter(v.Gaps, isOld)
	v.Gaps = slices.DeleteFunc(slices.Clone(v.Gaps), isOld)
	return v
}

func (d *promptData) describeScores(s *loop.State) {
	d.BaseScore = scoreOf(s.BaseScore)
	if s.Numeric.Best != nil {
		d.BestScore = loop.Number(*s.Numeric.Best)
	}
	last := s.Last()
	if last == nil {
		return
	}
	if last.Listed != nil {
		d.Failures = last.Listed.Failures[:min(len(last.Listed.Failures), shownGaps)]
	}
	if best := loop.Retain(s); last.Outscored && s.Held != last.Reverted {
		d.Restored = "the start"
		if best != nil {
			d.Restored = fmt.Sprintf("attempt %d", best.N)
		}
	}
}

// feedback lists the reviews that the next builder should see: that of the files
// it starts from, if they have one, and the latest.
func feedback(s *loop.State) (reviewed []*loop.Attempt) {
	for i := range slices.Backward(s.Attempts) {
		switch a := &s.Attempts[i]; {
		case a.Review() == nil:
		case a.Tree == s.Held:
			return append([]*loop.Attempt{a}, reviewed...)
		case reviewed == nil:
			reviewed = append(reviewed, a)
		}
	}
	return reviewed
}

func scoreOf(e *loop.Scored) string {
	if e == nil || e.Value == nil {
		return ""
	}
	return loop.Number(*e.Value)
}

// recaps describes the latest of some attempts.
func (e *engine) recaps(attempts []loop.Attempt) (recaps []loop.Recap, err error) {
	for _, a := range attempts[max(0, len(attempts)-shownAttempts):] {
		if a.Tree == "" {
			continue
		}
		changes, err := e.home.Changes(a.From, a.Tree)
		if err != nil {
			return nil, err
		}
		recaps = append(recaps, summarise(a, changes))
	}
	return recaps, nil
}

func summarise(a loop.Attempt, changes []tree.Change) loop.Recap {
	summary := loop.Recap{N: a.N, Said: a.Built.Said(), Score: scoreOf(a.Score), Files: tree.PathsOf(changes[:min(len(changes), shownFiles)])}
	if a.Built.Failure != "" {
		summary.Problems = []string{a.Built.Failure}
	}
	if a.Verdict != nil {
		for _, g := range a.Verdict.Gaps[:min(len(a.Verdict.Gaps), 5)] {
			summary.Problems = append(summary.Problems, string(g.Code)+" ("+g.Subject+")")
		}
	}
	return summary
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.Trim(text, "\n"), "\n", "\n    ")
}
