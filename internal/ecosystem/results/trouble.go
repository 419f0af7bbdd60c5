package results

import (
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// trouble tells a command that could not run from one that failed. Words alone
// never do: a test may print any. They must be about a program or an argument
// that the command is known to use.
func (p *Probe) trouble(exit int, tail string, report *proof.Report) *proof.Trouble {
	if report.Count().Failed > 0 {
		return nil
	}
	lines := p.bothEnds(tail)
	if t := p.missingProgram(exit, lines, report); t != nil || exit == 0 {
		return t
	}
	for i, line := range lines {
		for _, r := range refusals {
			if t := r.match(p, line, exit, report); t != nil {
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
	last := splitLines(tail)
	lines := splitLines(p.site.scrub(p.output.start()))
	return slices.Concat(lines[:min(len(lines), keep)], []string{""}, last[max(0, len(last)-keep):])
}

// quote gives a complaint with the lines that continue it.
func quote(lines []string) string {
	n := 1
	for n < min(len(lines), 3) && strings.TrimSpace(lines[n]) != "" && !strings.HasPrefix(lines[n], "    at ") {
		n++
	}
	return shorten(strings.TrimSpace(strings.Join(lines[:n], "\n")))
}

var (
	notFound = []*match.Pattern{
		match.Regexp(`^\S+: (?:line )?\d+: (?:exec: )?([^:]+): (?:(?:command )?not found|No such file or directory|Permission denied|[Ii]s a directory|cannot execute.*|.*bad interpreter.*)$`),
		match.Regexp(`^(?:\S*sh|g?make(?:\[\d+\])?|\S*env|loopproof|pyenv): (?:exec: )?['‘]?([^:'’]+)['’]?: (?:(?:command )?not found|Command not found|No such file or directory|Permission denied|.*bad interpreter.*)$`),
		match.Regexp(`^(?:\S*sh:(?:\d+:)? |bun: )?command not found: (\S+)$`),
		match.Regexp(`^timeout: failed to run command ['‘](.+)['’]: `),
	}
	cannotOpen = match.Regexp(`^\S*sh: \d+: (?:\.: )?(?:cannot open|Can't open) ([^:]+)`)
	relayed127 = match.Regexp(`(?:\] Error|exit code|exited with code|exited \() ?12[67]\b`)
)

func (p *Probe) missingProgram(exit int, lines []string, report *proof.Report) *proof.Trouble {
	byStatus := exit == 126 || exit == 127 || exit != 0 && p.plan.uses("make", "gmake", "just", "npm", "pnpm", "yarn", "bun") && slices.ContainsFunc(lines, relayed127.Matches)
	for _, line := range slices.Backward(lines) {
		name := ""
		for _, form := range notFound {
			if m := form.Groups(line); m != nil {
				name = m[1]
			}
		}
		if m := cannotOpen.Groups(line); m != nil && p.plan.passes(m[1], "sh", "dash", "bash", ".") {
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

// undefined returns name if it may be the project's to supply: it is no tool that
// we know, and only a script calls it, or a task does by a path in the project.
func (p *Probe) undefined(name string) string {
	program := shell.Name(name)
	local := strings.Contains(name, "/") && filepath.IsLocal(name) && !strings.Contains(p.setup.Check.Command, name)
	direct := slices.ContainsFunc(p.plan.calls, func(c call) bool {
		return !c.scripted && (slices.Contains(c.args, name) || slices.Contains(c.via, name))
	})
	if direct && !local || installHint(program) != "" || slices.Contains(nodeTools, program) || slices.Contains(pythonTools, program) {
		return ""
	}
	return name
}

func (p *Probe) needsAbsent(name string) bool {
	return slices.ContainsFunc(p.plan.calls, func(c call) bool {
		if c.optional || c.args[0] != name && !slices.Contains(c.via, name) {
			return false
		}
		_, found := p.env.lookPath(c.dir, name)
		return !found
	})
}

// passes reports whether one of programs is given the word, as an operand or as
// an option's name. With no programs, any that is not echo or printf will do.
func (p *plan) passes(word string, programs ...string) bool {
	plain := func(s string) string {
		name, _, _ := strings.Cut(s, "=")
		return strings.ToLower(strings.ReplaceAll(name, "-", ""))
	}
	return slices.ContainsFunc(p.calls, func(c call) bool {
		return (c.is(programs...) || len(programs) == 0 && !c.is("echo", "printf")) &&
			slices.ContainsFunc(c.ownArgs(), func(arg string) bool { return plain(arg) == plain(word) })
	})
}

// ownArgs leaves out what a tool hands on to the project's program. That one's
// complaints about its options are results.
func (c call) ownArgs() []string {
	end := -1
	switch c.program() {
	case "go", "cargo":
		end = slices.Index(c.args, "run")
	case "node":
		if i := slices.IndexFunc(c.args[1:], isOperand); i >= 0 && c.runner() == "" {
			end = i + 1
		}
	}
	if end < 0 {
		return c.args
	}
	return c.args[:end+1]
}

var absentModule = []string{
	"No module named ", "Cannot find module ", "Cannot find package ", "Failed to resolve import ", "[import-not-found]",
	"module lookup disabled by ", "no matching package named ", "failed to download ",
}

// namesAbsentModule reports whether a line says that an import is not installed.
// That is no trouble, since it may be one that the change was meant to write.
func namesAbsentModule(line string) bool {
	return slices.ContainsFunc(absentModule, func(words string) bool { return strings.Contains(line, words) })
}
