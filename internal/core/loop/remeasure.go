package loop

import "slices"

// mostMeasurements bounds how often a winning score is measured.
const mostMeasurements = 3

// NeedsMeasuring reports whether a score from a command would win, and so must be measured
// once more. Twice is enough if no result has varied.
func (s *State) NeedsMeasuring(e *Scored) bool {
	p := s.Plan.Score
	if p.Target == nil || e.Value == nil || len(e.Vetoes) > 0 || !p.Reaches(*e.Value, *p.Target) {
		return false
	}
	varied := len(slices.Compact(slices.Clone(e.Measured))) > 1 ||
		slices.ContainsFunc(e.BaseMeasured, func(x float64) bool { return x != *s.BaseScore.Value })
	return len(e.Measured) < 2 || varied && len(e.Measured) < mostMeasurements
}

// MeasuresBaseToo reports whether the base is measured in turn with a winning score.
func (s *State) MeasuresBaseToo(iteration int) bool { return iteration > 0 && s.baseSetsBar() }

// Remeasured adds a measurement. The worst one stands, with any veto.
func (p *Scoring) Remeasured(e, again Scored) Scored {
	if e.Measured == nil {
		e.Measured = []float64{*e.Value}
	}
	if again.Value == nil {
		return again
	}
	e.Measured, e.Vetoes = append(e.Measured, *again.Value), again.Vetoes
	if p.gain(*again.Value, *e.Value) < 0 {
		e.Value = again.Value
	}
	return e
}
