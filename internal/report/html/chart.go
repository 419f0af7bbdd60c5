package html

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"loopproof/internal/report/view"
)

// A chart is a view.Chart that has been laid out. Its x is in percent and
// its y in pixels, so that it fits any width and its words keep their size.
type chart struct {
	Title, Axis string
	Points      []point
	Lines       []segment
	Ticks       []tick
	// Goal labels the last of the target's segments.
	Goal tick
	// Legend explains the marks that are used.
	Legend []view.Badge
}

type point struct {
	view.Point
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
	offScale    = 188.0
	chartLabels = 8
)

// Description is the chart in words, for those who cannot see it.
func (c *chart) Description() string {
	var parts []string
	for _, p := range c.Points {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", c.Axis, p.Name, p.Words, p.Excluded)))
	}
	return c.Title + ". " + strings.Join(parts, "; ") + ". " + view.Sentence(c.Goal.Text)
}

// layOut places a chart's points. At least one must have a value.
func layOut(values *view.Chart) *chart {
	c := &chart{Title: values.Title, Axis: values.Axis}
	for _, p := range values.Points {
		c.Points = append(c.Points, point{Point: p})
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
			c.Goal = tick{y(*p.Target), p.Goal}
		}
		if p.Value == nil {
			c.explain(view.Neutral, p.Words)
			continue
		}
		if p.Y = y(*p.Value); p.Excluded != "" {
			c.explain(view.Bad, p.Excluded)
			continue
		}
		if last != nil {
			c.Lines = append(c.Lines, segment{"trend", last.X, last.Y, p.X, p.Y})
		}
		last = p
	}
	return c
}

func (c *chart) explain(level view.Level, text string) {
	if b := (view.Badge{Level: level, Text: text}); !slices.Contains(c.Legend, b) {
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
	// Each is halved before the subtraction, which could otherwise overflow.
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
