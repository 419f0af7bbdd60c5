package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// A row is one line of the table.
type row struct {
	work, ours, baseline string
	ratio                float64
	// target bounds the ratio from above, or from below if it is negative. Zero is none.
	target float64
	// growth is what ten times the size costs, or zero.
	growth float64
	// cpuRatio is the ratio of processor time, or zero. The target does not bound it.
	cpuRatio float64
}

var table []row

func TestMain(m *testing.M) {
	code := m.Run()
	if len(table) > 0 {
		fmt.Print("\n", render(table))
	}
	if built != "" {
		_ = os.RemoveAll(built)
	}
	os.Exit(code)
}

// record fails the benchmark on a missed target.
func record(b *testing.B, r row) {
	b.Helper()
	table = append(table, r)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.ratio, "ratio")
	if r.missed() {
		b.Errorf("%s: %.2f misses the target", r.work, r.ratio)
	}
}

func (r row) missed() bool {
	return r.target > 0 && !(r.ratio <= r.target) || r.target < 0 && !(r.ratio >= -r.target)
}

func render(rows []row) string {
	var text strings.Builder
	text.WriteString("| Work | Ours | Baseline | Ratio | Target | Growth at 10× |\n|---|---|---|---|---|---|\n")
	for _, r := range rows {
		var target, growth string
		if r.target > 0 {
			target = fmt.Sprint("≤ ", r.target)
		} else if r.target < 0 {
			target = fmt.Sprintf("≥ %.2f", -r.target)
		}
		if r.missed() {
			target += ", **missed**"
		}
		if r.growth > 0 {
			growth = fmt.Sprintf("%.1f", r.growth)
		}
		ratio := fmt.Sprintf("%.2f", r.ratio)
		if r.cpuRatio > 0 {
			ratio += fmt.Sprintf(" (CPU %.2f)", r.cpuRatio)
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s | %s |\n", r.work, r.ours, r.baseline, ratio, target, growth)
	}
	return text.String()
}

func TestTheTableMarksAMiss(t *testing.T) {
	got := render([]row{
		{"met", "1 ms", "2 ms", 0.5, 0.8, 9, 0}, {"slow", "2 ms", "2 ms", 1, 0.8, 0, 1.5}, {"few", "1", "4", 0.25, -1.0 / 3, 0, 0},
	})
	for _, want := range []string{"| met | 1 ms | 2 ms | 0.50 | ≤ 0.8 | 9.0 |", "| 1.00 (CPU 1.50) | ≤ 0.8, **missed** |  |", "| 0.25 | ≥ 0.33, **missed** |"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

// A race is the times of our work and of its baseline, taken by turns.
type race struct{ ours, theirs time.Duration }

// compete gives the medians of so many rounds. Each function returns the time
// of the part of it that counts.
func compete(b *testing.B, rounds int, ours, theirs func() time.Duration) race {
	var us, them []time.Duration
	for b.Loop() {
		for range roundsOf(rounds) {
			them, us = append(them, theirs()), append(us, ours())
		}
	}
	return race{median(us), median(them)}
}

// roundsOf is a third of the rounds under -short.
func roundsOf(rounds int) int {
	if testing.Short() {
		return max(rounds/3, 1)
	}
	return rounds
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func (r race) row(work, baseline string, target float64) row {
	return row{work: work, ours: brief(r.ours), baseline: baseline + ", " + brief(r.theirs), ratio: over(r.ours, r.theirs), target: target}
}

func over(a, b time.Duration) float64 { return float64(a) / float64(b) }

func brief(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
}

// A trial is measured at a size, and at a tenth of it.
type trial struct {
	work, baseline string
	target         float64
	size           int
	measure        func(b *testing.B, size int) race
}

func (t trial) run(b *testing.B) {
	var tenth race
	b.Run(fmt.Sprint(t.size/10), func(b *testing.B) {
		tenth = t.measure(b, t.size/10)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(over(tenth.ours, tenth.theirs), "ratio")
	})
	b.Run(fmt.Sprint(t.size), func(b *testing.B) {
		full := t.measure(b, t.size)
		r := full.row(t.work, t.baseline, t.target)
		if tenth.ours > 0 {
			r.growth = over(full.ours, tenth.ours)
		}
		record(b, r)
	})
}
