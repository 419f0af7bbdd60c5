package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A script with "set -e", like most task runners, ends at its first failing test
// command. We cannot make it go on, so a red report is whole only if the command is
// known to have got to its end: by its links' records, or by its runners' reports.

const howToGoOn = "Mend the failing tests or, if they are to stay red, give each command a check of its own"

// unreached says what failing tests may have kept from running, or "". exit is
// the command's own status.
func (p *Probe) unreached(runs []*results.Run, exit int) string {
	reported := p.reportedSteps(runs)
	failed := match.Filter(p.links(goesOn), func(k link) bool { return k.status() != 0 })
	if exit != 0 {
		failed = append(failed, link{end: len(p.launch.Trace.Steps)})
	}
	for _, k := range failed {
		if what := cmp.Or(p.leftOut(p.openSteps(k), reported), p.shortOfReports(k, reported)); what != "" {
			return fmt.Sprintf("tests failed, so %s may not have run. %s", what, howToGoOn)
		}
	}
	return ""
}

// reportedSteps gives each run to the first step that starts its runner and has none yet.
func (p *Probe) reportedSteps(runs []*results.Run) map[int]bool {
	// One such as tox may start a step several times, which says nothing of the next step.
	repeats := p.launch.Any(func(s ecosystem.Step) bool { return s.Kind == ecosystem.TaskStep && !s.Followed })
	left := map[string]int{}
	for i, r := range runs {
		same := func(other *results.Run) bool {
			return !other.Part && other.Runner == r.Runner && other.Dir == r.Dir &&
				slices.EqualFunc(other.Tests, r.Tests, func(a, b proof.Test) bool { return a.Suite == b.Suite && a.Name == b.Name })
		}
		if !r.Part && (!r.Aside || r.Unread != "") && (!repeats || !slices.ContainsFunc(runs[:i], same)) {
			left[r.Runner]++
		}
	}
	reported := map[int]bool{}
	for i, s := range p.launch.Trace.Steps {
		if runner := p.known.RunnerOf(s.Args); runner != nil && left[runner.Name] > 0 && !slices.ContainsFunc(s.Args, asksOnly.Matches) {
			left[runner.Name]--
			reported[i] = true
		}
	}
	return reported
}

// openSteps lists the steps of a failed link that may check something, after the last link that the command got past.
func (p *Probe) openSteps(failed link) (open []int) {
	first := failed.first
	for _, k := range slices.Concat(p.ranApart(), p.links(goesOn), p.links(halts)) {
		past := k.Role == apart || k.Role == goesOn && k.status() != 0 || results.Exists(k.Record+passedSuffix)
		if past && k.Record != failed.Record && k.end <= failed.end {
			first = max(first, k.end)
		}
	}
	for i := first; i < failed.end; i++ {
		s := p.launch.Trace.Steps[i]
		// A script or task is read only where it is first called.
		again := s.Followed && !slices.ContainsFunc(p.launch.Trace.Sources, func(source ecosystem.Source) bool { return source.Caller == i })
		if again || mayCheck(s) {
			open = append(open, i)
		}
	}
	return open
}

// mayCheck is false for a step that only starts others, prints, tidies up or steers its script.
func mayCheck(s ecosystem.Step) bool {
	if s.Is("test [") {
		return !s.Optional && every(s.Args, shell.Known)
	}
	passesText := s.OnlyReads() && !shell.Comparers.Has(s.Name())
	return !s.IsPlumbing() && !passesText && !shell.Inert.Has(s.Name()) && !s.Is("kill wait return break continue shift") &&
		!slices.ContainsFunc(s.Args, asksOnly.Matches)
}

// leftOut names the first of the open steps that is not known to have run, or gives "".
func (p *Probe) leftOut(open []int, reported map[int]bool) string {
	steps := p.launch.Trace.Steps
	last := p.lastBegun(open, reported)
	if last < 0 {
		return ""
	}
	for _, i := range open {
		// Task runners choose their own order, so a runner's place does not show that it ran.
		due := !steps[i].Optional && p.launch.Reaches(steps[i].Call)
		if i > last || i < last && due && !reported[i] {
			return quoted(steps[i])
		}
	}
	inLoop := steps[last].EndsLoop || slices.ContainsFunc(p.launch.Trace.Sources, func(s ecosystem.Source) bool {
		return s.First <= last && last < s.End && s.Caller >= 0 && steps[s.Caller].EndsLoop
	})
	if inLoop {
		return "the rest of the loop around " + steps[last].Name()
	}
	return ""
}

// shortOfReports finds that a runner after a failed link has no run. Its run may
// have been given to a step that the link left out.
func (p *Probe) shortOfReports(failed link, reported map[int]bool) string {
	for i, s := range p.launch.Trace.Steps {
		if i >= failed.end && !reported[i] && mayCheck(s) && p.launch.Reaches(s.Call) {
			return "one of the commands that start " + p.known.RunnerOf(s.Args).Name
		}
	}
	return ""
}

// lastBegun is the last open step that reported. Without one, it is the first that may have run the tests, or -1.
func (p *Probe) lastBegun(open []int, reported map[int]bool) int {
	if began := match.Filter(open, func(i int) bool { return reported[i] }); len(began) > 0 {
		return began[len(began)-1]
	}
	runsFile := func(s ecosystem.Step) bool {
		file, _ := p.known.Program(s.Call)
		return file != ""
	}
	for _, likely := range []func(ecosystem.Step) bool{p.runsTests, runsFile} {
		for _, i := range open {
			if s := p.launch.Trace.Steps[i]; s.Kind != ecosystem.TaskStep && likely(s) {
				return i
			}
		}
	}
	return -1
}

func quoted(s ecosystem.Step) string {
	return "`" + strings.ReplaceAll(strings.Join(s.Args, " "), shell.Unknown, "...") + "`"
}
