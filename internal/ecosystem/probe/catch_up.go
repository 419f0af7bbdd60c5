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

// A script with "set -e", like a task runner whose shell we cannot stand in for, ends at its
// first failing step, so one old finding would hide all that the later steps find. When such a
// link fails, its linters are run by themselves. Any other step must be known to have run.

const splitLinters = "Mend the findings or, if they are to stay, give each linter a check of its own"

var endsAtFailure = match.Regexp(`\b(?:set|sh|bash) +(?:-\w*e|-o +errexit)|(?m)^#!.* -\w*e`)

// decisiveSteps lists those of some steps that may check something, and whose failure may end the command.
func (p *Probe) decisiveSteps(first, end int) (decisive []int) {
	for i := first; i < end; i++ {
		s := p.launch.Trace.Steps[i]
		inLoop := s.EndsLoop && (s.Tested || p.launch.Mentions(endsAtFailure))
		if (!s.Optional || s.Fatal || inLoop) && (p.isLinter(s) || mayCheck(s) && !s.Is("test [") && !s.Observed) {
			decisive = append(decisive, i)
		}
	}
	return decisive
}

func (p *Probe) isLinter(s ecosystem.Step) bool {
	tool, known := p.known.ToolBehind(s.Call)
	return known && tool.Kind.Static() && !s.IsPlumbing()
}

// catchUps gives a link for each decisive step of k. Only a linter that can run by itself has a
// Command. The first has run anyway, so it runs again only to tell whether another step started.
func (p *Probe) catchUps(k link) (after []link) {
	for _, i := range p.decisiveSteps(k.first, k.end) {
		s := p.launch.Trace.Steps[i]
		after = append(after, link{Record: fmt.Sprint(k.Record, "-", i), Command: p.standalone(s), text: strings.Join(s.Args, " "), first: i, end: i + 1})
	}
	if len(after) > 0 && every(after[1:], func(later link) bool { return later.Command != "" }) {
		after[0].Command = ""
	}
	return after
}

var plainGlob = match.Regexp(`^[\w./-]*\*[\w./*-]*$`)

// standalone is shell source that runs a linter outside its script, or "". The script
// might not have reached it, so it must change nothing.
func (p *Probe) standalone(s ecosystem.Step) string {
	words := slices.Concat(s.Launcher, s.Args)
	if !p.known.LeavesSource(s.Call) || s.Fed || s.Stdin != "" || s.EndsLoop || !every(words, shell.Known) {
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

// catchUp adds what its linters found by themselves to the result of a link that failed with findings.
func (p *Probe) catchUp(k link, r *proof.Result) {
	if k.status() == 0 || r.Trouble != nil {
		return
	}
	// The steps up to begun are known to have started in the link.
	own, begun, unseen := keysOf(r.Findings), 0, -1
	steps := slices.DeleteFunc(slices.Clone(k.After), func(later link) bool {
		return slices.ContainsFunc(p.ranApart(), func(inner link) bool { return inner.first > k.first && inner.holds(later.first) })
	})
	for n, later := range steps {
		part := p.resultOf(later)
		if later.Command == "" || part.Trouble != nil {
			unseen = n
			continue
		}
		fresh := match.Filter(part.Findings, func(f proof.Finding) bool { return !own[f.Key] })
		switch {
		case part.Exit == 0 && n == begun:
			begun++
		case part.Exit != 0 && !namesFiles(fresh) && slices.ContainsFunc(part.Findings, func(f proof.Finding) bool { return f.File != "" && own[f.Key] }):
			begun = n
		case n > begun && len(fresh) > 0:
			r.Findings, r.Tail = append(r.Findings, fresh...), r.Tail+"\n"+part.Tail
		}
		r.Overflow, r.Stopped = r.Overflow || part.Overflow, cmp.Or(r.Stopped, part.Stopped)
	}
	switch {
	case unseen < 0 || !namesFiles(r.Findings):
	case unseen > begun:
		r.Stopped = p.mayNotHaveRun(quoted(p.launch.Trace.Steps[steps[unseen].first]))
	case unseen == begun:
		r.Stopped = cmp.Or(r.Stopped, p.restOfLoop(steps[unseen].first))
	}
}

func keysOf(findings []proof.Finding) match.Set {
	keys := match.Set{}
	for _, f := range findings {
		keys[f.Key] = true
	}
	return keys
}

func namesFiles(findings []proof.Finding) bool {
	return slices.ContainsFunc(findings, func(f proof.Finding) bool { return f.File != "" })
}

// hiddenLinter explains a failure with findings, in a script that could not be run apart, or gives "".
func (p *Probe) hiddenLinter(r *proof.Result) string {
	steps := p.launch.Trace.Steps
	if !namesFiles(r.Findings) || r.Exit == 0 {
		return ""
	}
	linters := match.Filter(p.decisiveSteps(0, len(steps)), func(i int) bool { return p.isLinter(steps[i]) })
	switch {
	case len(linters) == 0:
		return ""
	case len(linters) > 1 && (steps[linters[0]].Fatal || p.launch.Mentions(endsAtFailure)):
		return p.mayNotHaveRun(quoted(steps[linters[len(linters)-1]]))
	}
	return p.restOfLoop(linters[0])
}

func (p *Probe) restOfLoop(step int) string {
	if s := p.launch.Trace.Steps[step]; s.EndsLoop {
		return p.mayNotHaveRun("the rest of the loop around " + s.Name())
	}
	return ""
}

func (p *Probe) mayNotHaveRun(what string) string {
	return fmt.Sprintf("a linter failed, so %s may not have run. %s", p.launch.Folders.Scrub(what), splitLinters)
}
