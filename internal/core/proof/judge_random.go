package proof

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A namePattern is what stays the same in the ID of a test whose name holds a
// random part, such as a seed or a temporary path. It is learnt from two runs
// of the base, never from the look of a name, so a change cannot make one up.
type namePattern struct{ suite, start, end string }

func patternOf(a, b Test) namePattern {
	x, y := unnumbered(a.ID), unnumbered(b.ID)
	if x == y {
		return namePattern{suite: a.Suite, start: x}
	}
	head, tail, most := 0, 0, min(len(x), len(y))
	for head < most && x[head] == y[head] {
		head++
	}
	for head+tail < most && x[len(x)-1-tail] == y[len(y)-1-tail] {
		tail++
	}
	// Two random words may begin or end alike by chance.
	inWord := func(r rune) bool { return r == '-' || unicode.IsLetter(r) }
	return namePattern{a.Suite, strings.TrimRightFunc(x[:head], inWord), strings.TrimLeftFunc(x[len(x)-tail:], inWord)}
}

func (s namePattern) fits(test Test) bool {
	id := unnumbered(test.ID)
	return test.Suite == s.suite && strings.HasPrefix(id, s.start) && strings.HasSuffix(id, s.end)
}

// onlyIn lists e's tests that other does not mention.
func onlyIn(e, other *Evidence) []Test {
	known := index(other)
	return slices.DeleteFunc(leaves(e), func(test Test) bool {
		_, there := known[test.ID]
		return there
	})
}

// randomNames pairs each failed test that only a has with the likest that only b has.
func randomNames(a, b *Evidence) []namePattern {
	var found []namePattern
	others := onlyIn(b, a)
	for _, test := range onlyIn(a, b) {
		if !test.failed() || slices.ContainsFunc(found, func(s namePattern) bool { return s.fits(test) }) {
			continue
		}
		var best namePattern
		for _, other := range others {
			if s := patternOf(test, other); other.Suite == test.Suite && len(s.start+s.end) > len(best.start+best.end) {
				best = s
			}
		}
		if best != (namePattern{}) {
			found = append(found, best)
		}
	}
	return found
}

// suspectRandomNames asks for a second run of the base when one of its failures
// has given way to another name in e, which ran the same tests.
func (j *judge) suspectRandomNames(t *trial, e *Evidence) {
	if !t.base.conclusive() || len(j.results(t.Check, j.Trees.Base)) > 1 {
		return
	}
	arrived := map[string]bool{}
	for _, test := range onlyIn(e, t.base) {
		arrived[test.Suite] = true
	}
	if slices.ContainsFunc(onlyIn(t.base, e), func(test Test) bool { return test.failed() && arrived[test.Suite] }) {
		j.need(Need{Check: t.Check, Tree: j.Trees.Base, Purpose: OnBase})
	}
}

// steadyIDs gives randomly named tests the same IDs in all of a check's results,
// by their order. The caller's evidence stays as it is.
func (j *judge) steadyIDs(t *trial) {
	runs := slices.DeleteFunc(j.results(t.Check, j.Trees.Base), func(e *Evidence) bool { return !e.conclusive() })
	if len(runs) < 2 {
		return
	}
	random := randomNames(runs[0], runs[1])
	if len(random) == 0 {
		return
	}
	first, second := index(runs[0]), index(runs[1])
	j.Evidence = slices.Clone(j.Evidence)
	for i := range j.Evidence {
		e := &j.Evidence[i]
		if e.Check != t.Name || e.report() == nil {
			continue
		}
		result, report, count := *e.Result, *e.report(), map[int]int{}
		report.Tests = slices.Clone(report.Tests)
		for k, test := range report.Tests {
			steady := test.Parent || first[test.ID].ID != "" && second[test.ID].ID != ""
			if n := slices.IndexFunc(random, func(s namePattern) bool { return s.fits(test) }); n >= 0 && !steady {
				count[n]++
				report.Tests[k].ID = fmt.Sprintf("%s*%s #%d", random[n].start, random[n].end, count[n])
			}
		}
		result.Report, e.Result = &report, &result
	}
}
