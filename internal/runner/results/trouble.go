package results

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/proof"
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
		for _, r := range refusals() {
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
	notFound = []pattern{
		lazy(`^\S+: (?:line )?\d+: (?:exec: )?([^:]+): (?:(?:command )?not found|No such file or directory|Permission denied|[Ii]s a directory|cannot execute.*|.*bad interpreter.*)$`),
		lazy(`^(?:\S*sh|g?make(?:\[\d+\])?|\S*env|loopproof|pyenv): (?:exec: )?['‘]?([^:'’]+)['’]?: (?:(?:command )?not found|Command not found|No such file or directory|Permission denied|.*bad interpreter.*)$`),
		lazy(`^(?:\S*sh:(?:\d+:)? |bun: )?command not found: (\S+)$`),
		lazy(`^timeout: failed to run command ['‘](.+)['’]: `),
	}
	cannotOpen = lazy(`^\S*sh: \d+: (?:\.: )?(?:cannot open|Can't open) ([^:]+)`)
	relayed127 = lazy(`(?:\] Error|exit code|exited with code|exited \() ?12[67]\b`)
)

func (p *Probe) missingProgram(exit int, lines []string, report *proof.Report) *proof.Trouble {
	byStatus := exit == 126 || exit == 127 || exit != 0 && p.plan.uses("make", "gmake", "just", "npm", "pnpm", "yarn", "bun") && slices.ContainsFunc(lines, relayed127.matches)
	for _, line := range slices.Backward(lines) {
		name := ""
		for _, form := range notFound {
			if m := form.groups(line); m != nil {
				name = m[1]
			}
		}
		if m := cannotOpen.groups(line); m != nil && p.plan.passes(m[1], "sh", "dash", "bash", ".") {
			return p.absence(m[1], line)
		}
		// A pipe or a substitution hides the status, not the absence.
		if name != "" && (byStatus || p.needsAbsent(name) && (exit != 0 || report.Count().Passed == 0)) {
			return p.absence(name, line)
		}
	}
	return nil
}

var isAbsent = lazy(`not found|No such file|(?:Can't|cannot) open`)

// absence is the trouble that a line about a program shows.
func (p *Probe) absence(name, line string) *proof.Trouble {
	t := &proof.Trouble{Cause: proof.MissingTool, Message: line, Remedy: p.remedy(name)}
	if isAbsent.matches(line) {
		t.Undefined = p.undefined(name)
	}
	return t
}

// undefined returns name if it may be the project's to supply: it is no tool that
// we know, and only a script calls it, or a task does by a path in the project.
func (p *Probe) undefined(name string) string {
	program := programName(name)
	local := strings.Contains(name, "/") && filepath.IsLocal(name) && !strings.Contains(p.setup.Check.Command, name)
	direct := slices.ContainsFunc(p.plan.calls, func(c call) bool {
		return !c.scripted && (slices.Contains(c.args, name) || slices.Contains(c.via, name))
	})
	if direct && !local || installHints[program] != "" || slices.Contains(nodeTools, program) || slices.Contains(pythonTools, program) {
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

// A refusal is the way in which some tools say that they will not run.
type refusal struct {
	// tools must be in the command; with none, any program will do.
	tools []string
	// The first group of form, if there is one, is an argument that the tool
	// must have been given.
	form pattern
	// exit is the status that goes with it, where the words are not enough.
	exit int
	// missing names what is not installed: "$1" for the argument. It is empty
	// when the arguments are at fault.
	missing string
}

func (r refusal) match(p *Probe, line string, exit int, report *proof.Report) *proof.Trouble {
	m := r.form.groups(line)
	switch {
	case m == nil, r.exit != 0 && exit != r.exit:
		return nil
	case len(m) > 1 && !p.plan.passes(m[1], r.tools...):
		return nil
	case len(m) == 1 && len(r.tools) > 0 && !p.plan.uses(r.tools...) && !p.plan.names(r.tools[0]):
		return nil
	case len(m) == 1 && report != nil && len(report.Broken) > 0:
		return nil
	case r.missing == "":
		t := &proof.Trouble{Cause: proof.BadArguments, Remedy: "Correct the check's command, or the script that it runs."}
		if len(m) > 1 && r.exit == 0 {
			t.Undefined = p.undefined(m[1])
		}
		return t
	}
	return &proof.Trouble{Cause: proof.MissingTool, Remedy: p.remedy(strings.ReplaceAll(r.missing, "$1", m[len(m)-1]))}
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

var (
	nodeTools   = []string{"vitest", "jest", "tsc", "eslint", "prettier", "biome", "oxlint", "mocha", "tsx", "vue-tsc", "next", "turbo", "nx"}
	pythonTools = []string{"pytest", "ruff", "mypy", "pyright", "tox", "nox", "flake8", "black", "pylint", "coverage"}
)

// remedy says how to get the missing program.
func (p *Probe) remedy(name string) string {
	if strings.Contains(name, "/") || strings.HasSuffix(name, ".sh") {
		if !strings.Contains(name, "node_modules/") {
			return fmt.Sprintf("Make sure that %s exists and is executable, or correct the check's command.", name)
		}
		name = filepath.Base(name)
	}
	dir, _ := packageScripts(p.dir())
	if slices.Contains(nodeTools, name) || installHints[name] == "" && p.plan.uses("npm", "pnpm", "yarn", "bun") && !exists(filepath.Join(dir, "node_modules")) {
		manager := "npm"
		for _, other := range []string{"pnpm", "yarn", "bun"} {
			if p.plan.uses(other) {
				manager = other
			}
		}
		return fmt.Sprintf("Install the project's dependencies with `%s install`; they should include %s.", manager, name)
	}
	if slices.Contains(pythonTools, name) {
		return fmt.Sprintf("Install %s in the project's environment with `python3 -m pip install %[1]s` or `uv add --dev %[1]s`, or activate the environment that has it.", name)
	}
	return cmp.Or(installHints[name], fmt.Sprintf("Install %s and put it on PATH, or correct the check's command.", name))
}
