package probe

import (
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// ownRuns drops a run outside the tree, unless the command names its runner. Such
// a run was started by a test, on a temporary project of its own.
func (p *Probe) ownRuns(runs []*results.Run) []*results.Run {
	var own []*results.Run
	for _, r := range runs {
		_, inside := p.launch.Folders.Rel(r.Dir)
		if !inside && p.launch.Folders.InOtherCheckout(r.Dir) {
			r.Doubt(r.Runner + " ran in another checkout of the project, not in the one being checked; make the command's paths relative")
		} else if !inside && r.Dir != "" && !p.mayStart(r.Runner) {
			continue
		}
		r.NothingToRun = p.nothingToRun(r)
		own = append(own, r)
	}
	return own
}

func (p *Probe) mayStart(runner string) bool {
	return p.launch.Any(func(s ecosystem.Step) bool { return p.launch.Starts(s, runner) })
}

func (p *Probe) runners() (all []ecosystem.Runner) {
	for _, d := range p.known.Members {
		all = append(all, d.Results.Runners...)
	}
	return all
}

func (p *Probe) nothingToRun(r *results.Run) bool {
	return slices.ContainsFunc(p.runners(), func(runner ecosystem.Runner) bool { return runner.Name == r.Runner && runner.NoTestsExit == r.Exit })
}

// missingRuns stands in for each runner that the command plainly starts and
// that left no record.
func (p *Probe) missingRuns(runs []*results.Run, exit int) []*results.Run {
	seen := map[string]bool{}
	for _, r := range runs {
		seen[r.Runner] = true
	}
	var missing []*results.Run
	for _, runner := range p.expected() {
		if seen[runner] {
			continue
		}
		seen[runner] = true
		why := "the command runs " + runner + ", but no report came from it: it was replaced or never started"
		if exit != 0 {
			why = "the command failed before " + runner + " reported"
		}
		missing = append(missing, &results.Run{Runner: runner, Ended: true, Doubts: []string{why}})
	}
	return missing
}

// asksOnly matches the arguments with which a runner runs no test.
var asksOnly = match.Regexp(`^(?:--version|--help|-h|-V|--clearCache|--showConfig|bench)$`)

// expected lists the runners that a successful command must have started, and
// that nothing in it keeps us from reaching.
func (p *Probe) expected() (names []string) {
	for _, s := range p.launch.Trace.Steps {
		if s.Certain && !slices.ContainsFunc(s.Args, asksOnly.Matches) && p.launch.Reaches(s.Call) {
			names = append(names, p.known.RunnerOf(s.Args).Name)
		}
	}
	return names
}

// textRuns reads from the output what runners showed when the command took them
// out of our reach.
func (p *Probe) textRuns(recorded []*results.Run) (runs []*results.Run) {
	for _, runner := range p.runners() {
		reported := slices.ContainsFunc(recorded, func(r *results.Run) bool { return r.Runner == runner.Name })
		unseen := runner.MayRunUnseen != nil && runner.MayRunUnseen(p.launch)
		if runner.ReadOutput == nil || reported || !unseen && !p.launch.MayMiss(runner.Name) {
			continue
		}
		r := &results.Run{Runner: runner.Name, Ended: true}
		if runner.ReadOutput(p.launch, p.lines, r); !p.output.lost && len(r.Tests)+len(r.Broken)+len(r.Doubts) > 0 {
			runs = append(runs, r)
		}
	}
	return runs
}

// collectedRuns reads the reports of the runners that write no record. One that the command
// may not have started, and that showed nothing, is left out.
func (p *Probe) collectedRuns() (runs []*results.Run) {
	for _, runner := range p.runners() {
		if runner.Collect == nil || !p.mayStart(runner.Name) || p.launch.MayMiss(runner.Name) {
			continue
		}
		r := &results.Run{Runner: runner.Name, Ended: true}
		if runner.Collect(p.launch, p.lines, r); len(r.Tests)+len(r.Broken) > 0 || slices.Contains(p.expected(), runner.Name) {
			runs = append(runs, r)
		}
	}
	return runs
}
