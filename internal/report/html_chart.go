package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/journal"
)

// A chart is a line of values against their target. Its x is in percent and
// its y in pixels, so that it fits any width and its words keep their size.
type chart struct {
	Title, Axis string
	Points      []point
	Lines       []segment
	Ticks       []tick
	// Goal labels the last of the target's segments.
	Goal tick
	// Legend explains the marks that are used.
	Legend []badge
}

type point struct {
	Name string
	// Value is nil where there is none. Words then says why.
	Value, Target *float64
	Words         string
	// Aside names a value that takes no part in the line, as a vetoed one.
	Aside string
	// Shown marks what the page is about.
	Shown bool

	X, Y     float64
	Labelled bool
}

// LabelY is where a point's value is written.
func (p point) LabelY() float64 { return p.Y - 13 }

// A segment's Kind is "trend" or "goal".
type segment struct {
	Kind           string
	X1, Y1, X2, Y2 float64
}

type tick struct {
	Y    float64
	Text string
}

const (
	chartTop, chartBottom = 26.0, 172.0
	// offScale is where a point with no value lies, so that it is not read as one.
	offScale      = 188.0
	chartLabels   = 8
	roomForPoints = 60
)

// Description is the chart in words, for those who cannot see it.
func (c *chart) Description() string {
	var parts []string
	for _, p := range c.Points {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", c.Axis, p.Name, p.Words, p.Aside)))
	}
	return c.Title + ". " + strings.Join(parts, "; ") + ". " + sentence(c.Goal.Text)
}

func attemptChart(run *journal.Run) *chart {
	shown := run.AttemptOf(run.Outcome())
	c := &chart{Title: "Score by attempt", Axis: "attempt"}
	plot := func(name string, a *loop.Attempt) point {
		p := point{Name: name, Shown: a == shown, Target: run.Target(), Words: "not scored"}
		if a.Score != nil && a.Score.Value != nil {
			p.Value, p.Words, p.Aside = a.Score.Value, figureOfScore(*a.Score.Value, p.Target), asideOf(a.Score.Vetoes, a.Score.Incomparable)
		}
		return p
	}
	if run.Plan.Score == nil {
		c.Title, plot = "Tests passing by attempt", func(name string, a *loop.Attempt) point { return testPoint(name, a, a == shown) }
	}
	if base := plot("base", &loop.Attempt{Verdict: run.Baseline, Score: run.BaseScore}); base.Value != nil {
		c.Points = append(c.Points, base)
	}
	for i := range run.Attempts {
		c.Points = append(c.Points, plot(fmt.Sprint(i+1), &run.Attempts[i]))
	}
	return c.laidOut()
}

func testPoint(name string, a *loop.Attempt, shown bool) point {
	p := point{Name: name, Shown: shown, Words: "no test ran"}
	if a.Verdict != nil && a.Verdict.Tally.Tests.Executed() > 0 {
		n := a.Verdict.Tally.Tests
		p.Value, p.Target, p.Words = new(float64(n.Passed)), new(float64(n.Executed())), fmt.Sprint(n.Passed)
		if !a.Verdict.Intact() {
			p.Aside = "rejected"
		}
	}
	return p
}

func asideOf(vetoes []string, notComparable string) string {
	switch {
	case len(vetoes) > 0:
		return "vetoed"
	case notComparable != "":
		return "not comparable"
	}
	return ""
}

// runChart is nil unless two runs or more have a score.
func runChart(runs []history.Run, shown string) *chart {
	c, scored := &chart{Title: "Score by run", Axis: "run"}, 0
	for i, run := range runs {
		p := point{Name: fmt.Sprint(i + 1), Value: run.Score, Target: run.Target, Words: "not scored", Shown: run.RunID == shown}
		if run.Score != nil {
			p.Words, p.Aside = figureOfScore(*run.Score, run.Target), asideOf(run.Vetoes, run.NotComparable)
			scored++
		}
		c.Points = append(c.Points, p)
	}
	if scored < 2 {
		return nil
	}
	return c.laidOut()
}

// laidOut places the latest points. It returns nil where none has a value.
func (c *chart) laidOut() *chart {
	c.Points = c.Points[max(0, len(c.Points)-roomForPoints):]
	if !slices.ContainsFunc(c.Points, func(p point) bool { return p.Value != nil }) {
		return nil
	}
	y := c.scale()
	slot := 100 / float64(len(c.Points))
	every := (len(c.Points) + chartLabels - 1) / chartLabels
	var last *point
	for i := range c.Points {
		p := &c.Points[i]
		p.X, p.Y, p.Labelled = hundredths(slot*(float64(i)+0.5)), offScale, (len(c.Points)-1-i)%every == 0
		if p.Target != nil {
			c.extendGoal(hundredths(slot*float64(i)), hundredths(slot*float64(i+1)), y(*p.Target))
			c.Goal = tick{y(*p.Target), "target " + loop.Number(*p.Target)}
		}
		if p.Value == nil {
			c.explain(tonePlain, p.Words)
			continue
		}
		if p.Y = y(*p.Value); p.Aside != "" {
			c.explain(toneBad, p.Aside)
			continue
		}
		if last != nil {
			c.Lines = append(c.Lines, segment{"trend", last.X, last.Y, p.X, p.Y})
		}
		last = p
	}
	return c
}

func (c *chart) explain(t tone, text string) {
	if b := (badge{Tone: t, Text: text}); !slices.Contains(c.Legend, b) {
		c.Legend = append(c.Legend, b)
	}
}

// extendGoal draws each run's own target, so that a changed one shows as a step.
func (c *chart) extendGoal(from, to, y float64) {
	for i, line := range slices.Backward(c.Lines) {
		if line.Kind == "goal" && line.X2 == from && line.Y1 == y {
			c.Lines[i].X2 = to
			return
		}
	}
	c.Lines = append(c.Lines, segment{"goal", from, y, to, y})
}

// scale picks round ticks that span the values and the targets.
func (c *chart) scale() (y func(float64) float64) {
	low, high, whole := math.Inf(1), math.Inf(-1), true
	for _, p := range c.Points {
		for _, v := range []*float64{p.Value, p.Target} {
			if v != nil {
				low, high, whole = min(low, *v), max(high, *v), whole && *v == math.Trunc(*v)
			}
		}
	}
	// Halves keep the span of the very largest scores finite.
	rough := (high/2 - low/2) / 2
	if rough <= max(1e-9, math.Abs(high)*1e-9) {
		rough = max(0.5, math.Abs(high)/20)
	}
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	if whole {
		step = max(step, 1)
	}
	last := math.Ceil(high / step)
	first := min(math.Floor(low/step), last-1)
	y = func(v float64) float64 {
		return hundredths(chartBottom - (v/step-first)/(last-first)*(chartBottom-chartTop))
	}
	for n := 0.0; n <= min(last-first, 6); n++ {
		c.Ticks = append(c.Ticks, tick{y((first + n) * step), fmt.Sprintf("%.6g", (first+n)*step)})
	}
	return y
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
