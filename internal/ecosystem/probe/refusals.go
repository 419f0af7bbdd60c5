package probe

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

var (
	shellSyntaxError  = match.Regexp(`^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?(?:[Ss]yntax error|unexpected EOF)`)
	scriptSyntaxError = match.Regexp(`^(\S+): (?:line )?\d+: [Ss]yntax error`)
	undefinedFlag     = match.Regexp(`^flag (?:provided but not defined|needs an argument): (\S+)`)
	unknownOption     = match.Regexp(`^(?i:\w*error:?|\S+: error:) ` + ecosystem.UnknownOption)
)

// refusals lists the ways in which tools refuse to run, in the order in which
// they are tried. Those that find something missing come first, since a tool may
// call a missing plug-in an unknown command.
func (p *Probe) refusals() []ecosystem.Refusal {
	var missing, others []ecosystem.Refusal
	for _, d := range p.known.Members {
		for _, r := range d.Trouble.Refusals {
			if r.Missing != "" {
				missing = append(missing, r)
			} else {
				others = append(others, r)
			}
		}
	}
	taskRunners := p.known.Words(func(d *ecosystem.Descriptor) match.Words { return d.Commands.TaskRunners })
	tools := p.known.Words(func(d *ecosystem.Descriptor) match.Words { return d.Trouble.OptionTools })
	return slices.Concat(missing, []ecosystem.Refusal{
		{Form: shellSyntaxError, Exit: 2},
		{Form: shellSyntaxError, Tools: taskRunners},
		{Form: scriptSyntaxError, Exit: 2},
		{Form: undefinedFlag, Tools: tools},
		{Form: unknownOption, Tools: tools},
	}, others)
}

// refused gives the trouble that a line shows, if it is that refusal.
func (p *Probe) refused(r ecosystem.Refusal, line string, exit int, report *proof.Report) *proof.Trouble {
	m := r.Form.Groups(line)
	if m == nil || r.Exit != 0 && exit != r.Exit {
		return nil
	}
	hasArgument := len(m) > 1
	switch {
	case hasArgument && !p.passes(m[1], r.Tools):
		return nil
	case !hasArgument && r.Tools != "" && !p.launch.Uses(r.Tools) && !slices.ContainsFunc(r.Tools.List(), p.mayStart):
		return nil
	case !hasArgument && report != nil && len(report.Broken) > 0:
		return nil
	case r.Missing != "":
		return &proof.Trouble{Cause: proof.MissingTool, Remedy: p.remedy(strings.ReplaceAll(r.Missing, "$1", m[len(m)-1]))}
	}
	t := &proof.Trouble{Cause: proof.BadArguments, Remedy: "Correct the check's command, or the script that it runs."}
	if hasArgument && r.Exit == 0 {
		t.Undefined = p.undefined(m[1])
	}
	return t
}

// passes reports whether one of programs is given the word, as an operand or as
// an option's name. With no programs, any that is not echo or printf will do.
func (p *Probe) passes(word string, programs match.Words) bool {
	plain := func(s string) string {
		name, _, _ := strings.Cut(s, "=")
		return strings.ToLower(strings.ReplaceAll(name, "-", ""))
	}
	return p.launch.Any(func(s ecosystem.Step) bool {
		// A complaint of the project's own program about its options is a result.
		own := s.Args
		if end := p.handsOn(own); end >= 0 {
			own = own[:end+1]
		}
		wanted := s.Is(programs) || programs == "" && !s.Is("echo printf")
		return wanted && slices.ContainsFunc(own, func(arg string) bool { return plain(arg) == plain(word) })
	})
}

// handsOn asks every ecosystem's HandsOn.
func (p *Probe) handsOn(c shell.Command) int {
	end := -1
	for _, d := range p.known.Members {
		if d.Trouble.HandsOn != nil {
			end = max(end, d.Trouble.HandsOn(c))
		}
	}
	return end
}
