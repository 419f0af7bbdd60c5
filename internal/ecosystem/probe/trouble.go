package probe

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// trouble tells a command that could not run from one that failed. A test may
// print any message, so one counts only if it is about a program or an argument
// that the command is known to use.
func (p *Probe) trouble(exit int, tail string, report *proof.Report) *proof.Trouble {
	if report.Count().Failed > 0 {
		return nil
	}
	lines := p.bothEnds(tail)
	if t := p.missingProgram(exit, lines, report); t != nil || exit == 0 {
		return t
	}
	refusals := p.refusals()
	for i, line := range lines {
		for _, r := range refusals {
			if t := p.refused(r, line, exit, report); t != nil {
				t.Message = quote(lines[i:])
				return t
			}
		}
	}
	return nil
}

// bothEnds gives the first and the last lines, where tools refuse to work.
func (p *Probe) bothEnds(tail string) []string {
	const keep = 200
	last := results.SplitLines(tail)
	lines := results.SplitLines(p.launch.Folders.Scrub(p.output.start()))
	return slices.Concat(lines[:min(len(lines), keep)], []string{""}, last[max(0, len(last)-keep):])
}

// quote gives a complaint with the lines that continue it.
func quote(lines []string) string {
	n := 1
	for n < min(len(lines), 3) && strings.TrimSpace(lines[n]) != "" && !strings.HasPrefix(lines[n], "    at ") {
		n++
	}
	return results.Shorten(strings.TrimSpace(strings.Join(lines[:n], "\n")))
}

var (
	notFound = []*match.Pattern{
		match.Regexp(`^\S+: (?:line )?\d+: (?:exec: )?([^:]+): (?:(?:command )?not found|No such file or directory|Permission denied|[Ii]s a directory|cannot execute.*|.*bad interpreter.*)$`),
		match.Regexp(`^(?:\S*sh|\S*env|loopproof): ` + ecosystem.ProgramNotFound),
		match.Regexp(`^(?:\S*sh:(?:\d+:)? )?command not found: (\S+)$`),
		match.Regexp(`^timeout: failed to run command ['‘](.+)['’]: `),
	}
	cannotOpen = match.Regexp(`^\S*sh: \d+: (?:\.: )?(?:cannot open|Can't open) ([^:]+)`)
	relayed127 = match.Regexp(`(?:\] Error|exit code|exited with code|exited \() ?12[67]\b`)
)

func (p *Probe) missingProgram(exit int, lines []string, report *proof.Report) *proof.Trouble {
	runsTasks := p.launch.Uses(p.known.Words(func(d *ecosystem.Descriptor) match.Words { return d.Commands.TaskRunners }))
	relayed := runsTasks && slices.ContainsFunc(lines, relayed127.Matches)
	forms := slices.Clone(notFound)
	for _, d := range p.known.Members {
		forms = append(forms, d.Trouble.NotFound)
	}
	byStatus := exit == 126 || exit == 127 || exit != 0 && relayed
	for _, line := range slices.Backward(lines) {
		name := ""
		for _, form := range forms {
			if m := form.Groups(line); m != nil {
				name = m[1]
			}
		}
		if m := cannotOpen.Groups(line); m != nil && p.passes(m[1], "sh dash bash .") {
			return p.absence(m[1], line)
		}
		// A pipe or a substitution hides the status, not the absence.
		if name != "" && (byStatus || p.needsAbsent(name) && (exit != 0 || report.Count().Passed == 0)) {
			return p.absence(name, line)
		}
	}
	return nil
}

var isAbsent = match.Regexp(`not found|No such file|(?:Can't|cannot) open`)

// absence is the trouble that a line about a program shows.
func (p *Probe) absence(name, line string) *proof.Trouble {
	t := &proof.Trouble{Cause: proof.MissingTool, Message: line, Remedy: p.remedy(name)}
	if isAbsent.Matches(line) {
		t.Undefined = p.undefined(name)
	}
	return t
}

// undefined returns name if it may be something that the project has yet to write,
// and otherwise "". It must be no tool that we know, and be called only from a
// script file, or by its path in the project from a task.
func (p *Probe) undefined(name string) string {
	program := shell.Name(name)
	local := strings.Contains(name, "/") && filepath.IsLocal(name) && !strings.Contains(p.launch.Check.Command, name)
	direct := p.launch.Any(func(c ecosystem.Step) bool {
		return c.Depth == 0 && (slices.Contains(c.Args, name) || slices.Contains(c.Via, name))
	})
	if direct && !local || p.knownRemedy(program) != "" {
		return ""
	}
	return name
}

func (p *Probe) needsAbsent(name string) bool {
	return p.launch.Any(func(c ecosystem.Step) bool {
		if c.Optional || c.Args[0] != name && !slices.Contains(c.Via, name) {
			return false
		}
		_, found := p.launch.Env.LookPath(c.Dir, name)
		return !found
	})
}

// remedy says how to get the missing program.
func (p *Probe) remedy(name string) string {
	if strings.Contains(name, "/") || strings.HasSuffix(name, ".sh") {
		if !slash.InFolder(name, p.known.DependencyFolders()) {
			return fmt.Sprintf("Make sure that %s exists and is executable, or correct the check's command.", name)
		}
		name = filepath.Base(name)
	}
	remedy := p.knownRemedy(name)
	for _, d := range p.known.Members {
		if remedy == "" && d.Trouble.LikelyRemedy != nil {
			remedy = d.Trouble.LikelyRemedy(p.launch, name)
		}
	}
	return cmp.Or(remedy, fmt.Sprintf("Install %s and put it on PATH, or correct the check's command.", name))
}

// knownRemedy is "" for a name that no ecosystem knows.
func (p *Probe) knownRemedy(name string) (remedy string) {
	for _, d := range p.known.Members {
		if remedy == "" && d.Trouble.Remedy != nil {
			remedy = d.Trouble.Remedy(p.launch, name)
		}
	}
	return remedy
}

// missesModule reports whether the output says that an import is not installed.
// That is no trouble, since it may be one that the change was meant to write.
func (p *Probe) missesModule() (found bool) {
	var phrases []string
	for _, d := range p.known.Members {
		phrases = append(phrases, d.Trouble.MissingModule...)
	}
	p.lines(func(line string) { found = found || match.ContainsAny(line, phrases...) })
	return found
}
