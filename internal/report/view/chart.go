package view

import (
	"fmt"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/journal"
)

// A Chart is a series of values against their target.
type Chart struct {
	Title, Axis string
	Points      []Point
}

// A Point is one attempt or run of a chart.
type Point struct {
	Value, Target     *float64
	Name, Words, Goal string // Words is the value, or says why there is none
	Excluded          string // why the value is not part of the trend, as "vetoed"
	Current           bool   // it is the one that the page is about
}

func attemptChart(run *journal.Run) *Chart {
	current := run.AttemptOf(run.Outcome())
	c := &Chart{Title: "Score by attempt", Axis: "attempt"}
	plot := func(name string, a *loop.Attempt) Point {
		p := Point{Name: name, Current: a == current, Target: run.Target(), Words: "not scored"}
		if scoreOf(a.Score) != nil {
			p.Value, p.Words, p.Excluded = a.Score.Value, shortScore(*a.Score.Value, p.Target), whyExcluded(a.Score.Vetoes, a.Score.Incomparable)
		}
		return p
	}
	if run.Plan.Score == nil {
		c.Title, plot = "Tests passing by attempt", func(name string, a *loop.Attempt) Point { return testPoint(name, a, a == current) }
	}
	if base := plot("base", &loop.Attempt{Verdict: run.Baseline, Score: run.BaseScore}); base.Value != nil {
		c.Points = append(c.Points, base)
	}
	for i := range run.Attempts {
		c.Points = append(c.Points, plot(fmt.Sprint(i+1), &run.Attempts[i]))
	}
	return c.latest()
}

func testPoint(name string, a *loop.Attempt, current bool) Point {
	p := Point{Name: name, Current: current, Words: "no test ran"}
	if a.Verdict != nil && a.Verdict.Tally.Tests.Executed() > 0 {
		n := a.Verdict.Tally.Tests
		p.Value, p.Target, p.Words = new(float64(n.Passed)), new(float64(n.Executed())), fmt.Sprint(n.Passed)
		if !a.Verdict.Intact() {
			p.Excluded = "rejected"
		}
	}
	return p
}

func whyExcluded(vetoes []string, notComparable string) string {
	switch {
	case len(vetoes) > 0:
		return "vetoed"
	case notComparable != "":
		return "not comparable"
	}
	return ""
}

// runChart is nil unless two runs or more have a score.
func runChart(runs []history.Run, current string) *Chart {
	c, scored := &Chart{Title: "Score by run", Axis: "run"}, 0
	for i, run := range runs {
		p := Point{Name: fmt.Sprint(i + 1), Value: run.Score, Target: run.Target, Words: "not scored", Current: run.RunID == current}
		if run.Score != nil {
			p.Words, p.Excluded = shortScore(*run.Score, run.Target), whyExcluded(run.Vetoes, run.NotComparable)
			scored++
		}
		c.Points = append(c.Points, p)
	}
	if scored < 2 {
		return nil
	}
	return c.latest()
}

// latest keeps the last points, and labels their targets. It is nil if none has a value.
func (c *Chart) latest() *Chart {
	c.Points = c.Points[max(0, len(c.Points)-60):]
	for i, p := range c.Points {
		if p.Target != nil {
			c.Points[i].Goal = "target " + loop.Number(*p.Target)
		}
	}
	if !slices.ContainsFunc(c.Points, func(p Point) bool { return p.Value != nil }) {
		return nil
	}
	return c
}
