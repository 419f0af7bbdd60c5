package probe

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A script with "set -e", like a task runner whose shell we cannot stand in for, ends at
// its first failing linter, so one old finding would hide all that the later ones find.
// When such a link fails, the linters after its first step are run by themselves.

const splitLinters = "Mend the findings or, if they are to stay, give each linter a check of its own"

// laterLinters lists those of some steps that examine, and that the failure of an earlier one may keep from starting.
func (p *Probe) laterLinters(first, end int) (later []int) {
	mayEnd := false
	for i := first; i < end; i++ {
		s := p.launch.Trace.Steps[i]
		if s.Optional || s.IsPlumbing() {
			continue
		}
		if tool, known := p.known.ToolBehind(s.Call); known && tool.Kind.Static() {
			if mayEnd {
				later = append(later, i)
			}
			mayEnd = true
		}
	}
	return later
}

// catchUps gives a link for each later linter of k. One that only its script can spell out has no Command.
func (p *Probe) catchUps(k link) (after []link) {
	for _, i := range p.laterLinters(k.first, k.end) {
		s := p.launch.Trace.Steps[i]
		after = append(after, link{Record: fmt.Sprint(k.Record, "-", i), Command: p.standalone(s), text: strings.Join(s.Args, " "), first: i, end: i + 1})
	}
	return after
}

var plainGlob = match.Regexp(`^[\w./-]*\*[\w./*-]*$`)

// standalone is shell source that runs a step outside its script, or "".
func (p *Probe) standalone(s ecosystem.Step) string {
	words := slices.Concat(s.Launcher, s.Args)
	if s.Fed || s.Stdin != "" || !every(words, shell.Known) {
		return ""
	}
	for i, word := range words {
		if bare := plainGlob.Matches(word) && strings.Contains(p.launch.Trace.Text(), " "+word); !bare {
			words[i] = shell.Quote(word)
		}
	}
	dir, path := filepath.FromSlash(s.Dir), "$PATH"
	if tool, _ := p.known.ToolBehind(s.Call); tool.Ecosystem.Results.TaskPrograms != "" {
		for _, top := range []string{p.launch.Root, dir} {
			path = shell.Quote(filepath.Join(top, tool.Ecosystem.Results.TaskPrograms)) + ":" + path
		}
	}
	return fmt.Sprintf("(cd %s && PATH=%s && %s)", shell.Quote(dir), path, strings.Join(words, " "))
}

// catchUp adds what the later linters found to the result of a link that failed. Any of
// them may have run in the link too, so a finding that it already has is not added again.
func (p *Probe) catchUp(k link, r *proof.Result) {
	if k.status() == 0 || r.Trouble != nil {
		return
	}
	for _, later := range k.After {
		part := p.resultOf(later)
		if later.Command == "" || part.Trouble != nil {
			r.Stopped = p.mayNotHaveRun(later.first)
			continue
		}
		seen := match.Set{}
		for _, f := range r.Findings {
			seen[f.Key] = true
		}
		if fresh := match.Filter(part.Findings, func(f proof.Finding) bool { return !seen[f.Key] }); len(fresh) > 0 {
			r.Findings, r.Tail = append(r.Findings, fresh...), r.Tail+"\n"+part.Tail
		}
		r.Overflow, r.Stopped = r.Overflow || part.Overflow, cmp.Or(r.Stopped, part.Stopped)
	}
}

var endsAtFailure = match.Regexp(`\bset +(?:-\w*e|-o +errexit)|(?m)^#!.* -\w*e`)

// hiddenLinter explains a failure with findings where linters follow each other in a script
// that does more than examine, or gives "".
func (p *Probe) hiddenLinter(r *proof.Result) string {
	later := p.laterLinters(0, len(p.launch.Trace.Steps))
	if len(later) == 0 || len(r.Findings) == 0 || r.Exit == 0 || !p.launch.Mentions(endsAtFailure) {
		return ""
	}
	return p.mayNotHaveRun(later[len(later)-1])
}

func (p *Probe) mayNotHaveRun(step int) string {
	return fmt.Sprintf("a linter failed, so %s may not have run. %s", p.launch.Folders.Scrub(quoted(p.launch.Trace.Steps[step])), splitLinters)
}
