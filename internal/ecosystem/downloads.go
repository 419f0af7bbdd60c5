package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

var ownServer = match.Regexp(`^(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])\b`)

// Installs reports whether the commands download or install something. Nobody expects that of
// a check which they did not name.
func (tr *Trace) Installs() bool {
	installers := Tools{Names: tr.Tree.Words(func(d *Descriptor) match.Words { return d.Commands.Installers })}
	return slices.ContainsFunc(tr.Steps, func(s Step) bool {
		switch {
		case s.Is("curl wget"):
			return !slices.ContainsFunc(s.Args, ownServer.Matches)
		case installers.nameOf(s.Name(), s.Args, "") != "":
			return true
		case s.Kind != UnknownStep && s.Kind != FileStep:
			return false
		}
		verbs := s.Args.Operands("")
		return match.Words("install download clone").Any(verbs[:min(len(verbs), 2)])
	})
}

// Plain is a check's own tools, without the rest of its task. Each follows the prefix. It is false
// if one of them cannot be started that way.
func (t *Tree) Plain(c proof.Check, prefix string) (plain proof.Check, ok bool) {
	var commands []string
	for _, call := range t.TraceOf(c).Calls {
		if tool, known := t.ToolOf(call); !known || tool.Kind != c.Kind {
			continue
		}
		args := slices.Concat(call.Launcher, call.Args)
		if call.Dir != c.Dir || strings.Contains(args[0], "/") || slices.ContainsFunc(args, func(arg string) bool { return !shell.Known(arg) }) {
			return c, false
		}
		commands = append(commands, assignmentsBefore(t.TraceOf(c), args[0])+prefix+shell.Join(args))
	}
	c.Why += passedOver(c)
	c.Command = strings.Join(commands, " && ")
	return c, commands != nil
}

// assignmentsBefore gives the variables that a task sets for a program alone, as in "CGO_ENABLED=0 ".
func assignmentsBefore(tr *Trace, program string) string {
	for _, m := range assignments.Compiled().FindAllStringSubmatch(tr.Text(), -1) {
		if m[2] == program {
			return m[1]
		}
	}
	return ""
}

var assignments = match.Regexp(`((?:\b\w+=[\w./:,-]* +)+)(\S+)`)

// PassedOver names the task that a detected check stands in for, or is "".
func PassedOver(c proof.Check) string {
	_, note, found := strings.Cut(c.Why, "; `")
	if !found {
		return ""
	}
	return "`" + note
}

// passedOver ends the Why of a check that stands in for one that installs things.
func passedOver(task proof.Check) string {
	return "; `" + task.Command + "` installs things, so it runs only if proof." + string(task.Kind) + " names it"
}

// withoutInstalls takes the place of each task that installs things by its plain tools, which keep
// its flags, or else by the ecosystem's own check. Failing both, only tests are worth the surprise.
func withoutInstalls(t *Tree, native, tasks []proof.Check) (kept []proof.Check) {
	for _, c := range tasks {
		if !t.TraceOf(c).Installs() {
			kept = append(kept, c)
			continue
		}
		own := slices.IndexFunc(native, func(n proof.Check) bool { return n.Kind == c.Kind && n.Dir == c.Dir })
		switch plain, ok := t.Plain(c, ""); {
		case ok:
			kept = append(kept, plain)
		case own >= 0:
			native[own].Why += passedOver(c)
		case c.Kind == proof.KindTest:
			kept = append(kept, c)
		}
	}
	return kept
}
