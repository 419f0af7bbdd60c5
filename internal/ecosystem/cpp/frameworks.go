package cpp

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// googleOutput reads what programs of GoogleTest's print.
type googleOutput struct {
	// running means that a program has started, and has not printed its totals.
	started, running bool
	// failedFast means that it skipped a case after a failure, and no line of the case's own asked for that.
	failedFast bool
	// count is the number of cases by those totals.
	count int
	cases []proof.Test
	// present is the name of the case that is running.
	present string
	output  results.Excerpt
}

var (
	// A case may print something with no line break before the mark.
	googleMark   = match.Regexp(`\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ([^\s,]+)`)
	googleTotals = match.Regexp(`\[={10}\] (Running )?(\d+) tests? from `)
)

const googleFailedFast = "GoogleTest skipped the cases after a failure. Without --gtest_fail_fast, it goes on"

func (g *googleOutput) take(line string) {
	if m := googleTotals.Groups(line); m != nil {
		g.abandon()
		g.started, g.running, g.count = true, m[1] != "", results.Number(m[2])
		return
	}
	m := googleMark.Groups(line)
	if m == nil || !g.running {
		g.output.Add(line + "\n")
		return
	}
	switch name := strings.ReplaceAll(m[2], disabled, ""); {
	case m[1] == "RUN":
		g.abandon()
		g.present, g.output = name, results.Excerpt{}
	case m[1] == "DISABLED":
		g.cases = append(g.cases, proof.Test{Name: name, Status: proof.TestSkipped})
	case name != g.present:
	case m[1] == "OK":
		g.end(proof.TestPassed, "")
	case m[1] == "SKIPPED":
		red := slices.ContainsFunc(g.cases, func(t proof.Test) bool { return t.Status == proof.TestFailed })
		g.failedFast = g.failedFast || red && strings.TrimSpace(g.output.String()) == ""
		g.end(proof.TestSkipped, g.output.String())
	default:
		g.end(proof.TestFailed, g.output.String())
	}
}

func (g *googleOutput) end(status proof.TestStatus, output string) {
	g.cases, g.present = append(g.cases, proof.Test{Name: g.present, Status: status, Output: output}), ""
}

// abandon fails the case that is running, if one is.
func (g *googleOutput) abandon() {
	if g.present != "" {
		g.end(proof.TestFailed, results.NeverEnded+"\n"+g.output.String())
	}
}

func (g *googleOutput) finish() []proof.Test {
	g.abandon()
	return g.cases
}

func (g *googleOutput) ranNothing() bool {
	ran := func(t proof.Test) bool { return t.Status != proof.TestSkipped }
	return g.started && (g.count == 0 || len(g.cases) > 0 && !slices.ContainsFunc(g.cases, ran))
}

// catchOutput reads what a program of Catch2's prints. That names only the cases which fail or are skipped.
type catchOutput struct {
	started, ended     bool
	failed, ranNothing bool
	count              int
	sections           []*catchSection
	inHeading          bool
}

// A catchSection is what is printed about one case.
type catchSection struct {
	// heading begins with the case's name. It has no white space, since long names are wrapped.
	heading string
	status  proof.TestStatus
	output  results.Excerpt
}

var (
	catchStart  = match.Regexp(`^Randomness seeded to: |^Filters: \S| is a Catch2? v.* host application`)
	catchTotals = match.Regexp(`^All tests passed \(.* in (\d+) test cases?\)|^test cases: +(\d+) \|(.*)|^No tests ran`)
	catchFailed = match.Regexp(`\d failed(?: *\||\s*$)`)
)

func (c *catchOutput) take(line string) {
	c.started = c.started || catchStart.Matches(line)
	last := len(c.sections) - 1
	switch m := catchTotals.Groups(line); {
	case m != nil:
		c.started, c.ended, c.count, c.failed = true, true, results.Number(m[1]+m[2]), catchFailed.Matches(m[3])
		c.ranNothing = c.count == 0 || strings.Contains(m[3], "skipped") && !match.ContainsAny(m[3], "passed", "failed")
	case !c.started || c.ended:
	case len(line) == catchWidth && strings.Trim(line, "-") == "":
		if c.inHeading = !c.inHeading; c.inHeading {
			c.sections = append(c.sections, &catchSection{status: proof.TestPassed})
		}
	case c.inHeading:
		c.sections[last].heading += squeezed(line)
	case last >= 0:
		c.sections[last].take(line)
	}
}

// catchWidth is that of its rules, unless it is built otherwise.
const catchWidth = 79

func (s *catchSection) take(line string) {
	if strings.HasSuffix(line, ": FAILED:") {
		s.status = proof.TestFailed
	} else if strings.HasSuffix(line, ": SKIPPED:") && s.status == proof.TestPassed {
		s.status = proof.TestSkipped
	}
	if !chatter.Matches(line) {
		s.output.Add(line + "\n")
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

// cases gives a status to each of the program's cases. It gives none unless they agree with the totals.
func (c *catchOutput) cases(names []string) []proof.Test {
	if len(names) != c.count {
		return nil
	}
	tests := make([]proof.Test, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		tests[i] = proof.Test{Name: name, Status: proof.TestPassed}
	}
	red := false
	for _, s := range c.sections {
		// Of the names that begin a heading, the longest is sorted last.
		for i, t := range slices.Backward(tests) {
			if !strings.HasPrefix(s.heading, squeezed(t.Name)) {
				continue
			}
			if s.status == proof.TestSkipped && t.Status == proof.TestPassed || s.status == proof.TestFailed && c.failed {
				tests[i].Status, tests[i].Output, red = s.status, t.Output+s.output.String(), red || s.status == proof.TestFailed
			}
			break
		}
	}
	if red != c.failed {
		return nil
	}
	return tests
}
