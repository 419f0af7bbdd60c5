package ecosystem

import (
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A Launch is one start of a check's command, as a descriptor is shown it.
type Launch struct {
	Check proof.Check
	// Root is the absolute folder of the tree being checked, and Dir where the command runs.
	Root, Dir string
	// Project is your own checkout, of which Root may be a copy.
	Project string
	// Cache is a folder that persists between checks. It may be empty.
	Cache string
	// RootCache is like Cache, but serves only this Root, and goes with it.
	RootCache string
	Folders   results.Folders
	// Inherited is the environment that the check was given, and Env the one it runs in.
	Inherited, Env results.Env
	// Trace is the command, followed on disk.
	Trace *Trace
}

// Any reports whether the command has a step of which wanted says so.
func (l *Launch) Any(wanted func(Step) bool) bool { return slices.ContainsFunc(l.Trace.Steps, wanted) }

// Uses reports whether the command may start one of the programs.
func (l *Launch) Uses(programs match.Words) bool {
	return l.Any(func(s Step) bool { return s.Is(programs) })
}

// Mentions reports whether form matches in the command, or in a script or task that it runs.
func (l *Launch) Mentions(form *match.Pattern) bool { return form.Matches(l.Trace.Text()) }

var clearsEnv = match.Regexp(`\benv\s+(?:-i|-\s|--ignore-environment)`)

// Reaches reports whether a call that starts a runner is sure to leave a record.
func (l *Launch) Reaches(c shell.Call) bool {
	runner := l.Trace.Tree.RunnerOf(c.Args)
	return runner != nil && !l.Mentions(clearsEnv) && !l.Trace.Functions[c.Name()] && runner.Reached(l, c)
}

// MayMiss reports whether the command may start the runner out of our reach.
func (l *Launch) MayMiss(runner string) bool {
	return l.Any(func(s Step) bool { return l.Starts(s, runner) && !l.Reaches(s.Call) })
}

// Starts reports whether a step starts the runner of that name.
func (l *Launch) Starts(s Step, runner string) bool {
	started := l.Trace.Tree.RunnerOf(s.Args)
	return started != nil && started.Name == runner
}

var setsPath = match.Regexp(`\bPATH\s*[:+?]?=`)

// MeetsShim reports whether a call is sure to go through a shim.
func (l *Launch) MeetsShim(c shell.Call) bool {
	sourcesUnread := func(s Step) bool { return sources(s.Call) && !s.Followed }
	if l.Mentions(setsPath) || l.Any(sourcesUnread) {
		return false
	}
	path, found := l.Env.LookPath(filepath.FromSlash(c.Dir), c.Args[0])
	return found && results.InProbe(path)
}
