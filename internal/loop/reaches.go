package loop

// Reaches reports whether a score is as good as a level, within the tolerance.
func (p *Scoring) Reaches(score, level float64) bool { return p.gain(score, level) >= -p.Tolerance }
