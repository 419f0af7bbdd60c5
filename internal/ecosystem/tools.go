package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A Tool is a program that we know to check code.
type Tool struct {
	// Name is as its descriptor lists it.
	Name      string
	Kind      proof.Kind
	Ecosystem *Descriptor
}

// WorksOn is the ecosystem whose languages the tool checks, or nil for no tool.
func (t Tool) WorksOn() *Descriptor {
	if t.Ecosystem != nil && t.Ecosystem.Borrows != nil {
		return t.Ecosystem.Borrows
	}
	return t.Ecosystem
}

// ToolOf gives the tool that a call runs, if a descriptor lists it.
func (r *Registry) ToolOf(c shell.Call) (Tool, bool) {
	program, _, _ := strings.Cut(c.Name(), "@")
	for _, d := range r.Members {
		for _, tools := range d.Commands.Tools {
			if name := tools.nameOf(program, c.Args, d.Commands.Valued); name != "" {
				return Tool{name, tools.Kind, d}, true
			}
		}
	}
	return Tool{}, false
}

// nameOf gives the name under which a command is among the tools, or "".
func (tools Tools) nameOf(program string, c shell.Command, valued match.Words) string {
	if tools.Names.Has(program) {
		return program
	}
	if !strings.Contains(string(tools.Names), program+":") {
		return ""
	}
	verbs := match.Filter(c.Operands(valued), func(arg string) bool { return !strings.HasPrefix(arg, "+") })
	options := match.Filter(c[1:], func(arg string) bool { return !shell.IsOperand(arg) })
	for _, word := range append(options, verbs[:min(len(verbs), 1)]...) {
		if name := program + ":" + word; tools.Names.Has(name) {
			return name
		}
	}
	return ""
}

// RunnerOf gives the test runner that a command starts, or nil if we read none there.
func (r *Registry) RunnerOf(c shell.Command) *Runner {
	for _, d := range r.Members {
		for i := range d.Results.Runners {
			if runner := &d.Results.Runners[i]; runner.Starts(c) {
				return runner
			}
		}
	}
	return nil
}

// Listers names the runners that can list tests without running them.
func (r *Registry) Listers() match.Set {
	names := match.Set{}
	for _, d := range r.Members {
		for _, runner := range d.Results.Runners {
			names[runner.Name] = runner.Lists
		}
	}
	return names
}

// RunsTasks reports whether a call's program runs a project's tasks by name.
func (r *Registry) RunsTasks(c shell.Call) bool {
	return r.Any(func(d *Descriptor) bool { return d.Commands.TaskRunners.Has(c.Name()) })
}

// ReadShell reads shell source that runs in dir, and follows nothing that it
// names. file holds the source, if a file does.
func (r *Registry) ReadShell(source, dir, file string) (*shell.Script, bool) {
	return shell.Read(source, shell.Start{Dir: dir, File: file, Launchers: r.joined().launchers})
}

// KindOf places a user's command. It is lint or typecheck only when the whole
// command plainly is one, since those are judged less strictly than tests.
func (r *Registry) KindOf(command string) proof.Kind {
	s, _ := r.ReadShell(command, "", "")
	return r.KindOfCalls(s.Calls)
}

// KindOfCalls is KindOf for commands that have been read.
func (r *Registry) KindOfCalls(calls []shell.Call) proof.Kind {
	var kinds []proof.Kind
	for i, c := range calls {
		kind, known := r.KindOfCall(c)
		switch {
		case known && kind.Static():
			kinds = append(kinds, kind)
		case shell.Inert.Has(c.Name()) || c.Observed && c.Args.Has("list", "ls-files"):
		case i > 0 && c.Args.Has("-z") && calls[i-1].Observed && len(kinds) > 0: // test -z "$(gofmt -l .)"
		default:
			return proof.KindTest
		}
	}
	switch {
	case len(kinds) == 0:
		return proof.KindTest
	case slices.Contains(kinds, proof.KindLint):
		return proof.KindLint
	}
	return proof.KindTypecheck
}

// KindOfCall gives the kind of check that a tool makes, or that a task is named for.
func (r *Registry) KindOfCall(c shell.Call) (proof.Kind, bool) {
	if tool, known := r.ToolOf(c); known {
		return tool.Kind, true
	}
	for _, d := range r.Members {
		if d.Commands.KindOfTask != nil && d.Commands.TaskRunners.Has(c.Name()) {
			return d.Commands.KindOfTask(r, c)
		}
	}
	return "", false
}

// TypecheckTasks are the usual names of a task that checks types, the likeliest first.
const TypecheckTasks = match.Words("typecheck type-check check-types check:types test:types test:typecheck lint:types types:check")

// KindOfTaskName gives the kind of a task that is plainly named for checking types, or for linting.
func KindOfTaskName(name string) (proof.Kind, bool) {
	switch {
	case TypecheckTasks.Has(name):
		return proof.KindTypecheck, true
	case name == "lint" || strings.HasPrefix(name, "lint:"):
		return proof.KindLint, true
	}
	return "", false
}

// SingleTest is an example of a command that runs one test of the check's, in
// the check's folder. It is empty when the runner is unknown.
func (r *Registry) SingleTest(c proof.Check, files Files) string {
	for _, call := range r.Open(files).Follow(c).Calls {
		tool, known := r.ToolOf(call)
		if !known || tool.Ecosystem.Commands.SingleTest == nil {
			continue
		}
		if example := tool.Ecosystem.Commands.SingleTest(tool.Name, c); example != "" {
			return example
		}
	}
	return ""
}

// mends matches the options with which a linter rewrites files.
var mends = match.Regexp(` --?(?:fix|write|apply|w)\b`)

// OnlyReads reports whether a check starts nothing but Readers.
func (t *Tree) OnlyReads(c proof.Check) bool {
	return t.startsOnly(c, func(tool Tool, call shell.Call) bool {
		return readsOnly(call, tool.Ecosystem.Commands.Readers)
	})
}

// LeavesSource reports whether a call is known to examine files, and to change none of the project's.
func (r *Registry) LeavesSource(c shell.Call) bool {
	call := c.Unwrap(r.joined().launchers, false)
	tool, known := r.ToolOf(call)
	return known && (readsOnly(call, tool.Ecosystem.Commands.Readers) || readsOnly(call, tool.Ecosystem.Commands.Inspectors))
}

func readsOnly(call shell.Call, calls *match.Pattern) bool {
	line := strings.Join(append([]string{call.Name()}, call.Args[1:]...), " ")
	return calls.Matches(line) && !mends.Matches(line)
}

// OnlyTests reports whether a check starts nothing but test runners, and so prepares nothing for another.
func (t *Tree) OnlyTests(c proof.Check) bool {
	return t.startsOnly(c, func(_ Tool, call shell.Call) bool { return t.RunnerOf(call.Args) != nil })
}

func (t *Tree) startsOnly(c proof.Check, wanted func(Tool, shell.Call) bool) bool {
	steps := slices.DeleteFunc(slices.Clone(t.TraceOf(c).Steps), func(s Step) bool { return s.Kind == TaskStep || s.Is("echo set export") })
	return len(steps) > 0 && !slices.ContainsFunc(steps, func(s Step) bool {
		tool, known := t.ToolOf(s.Call)
		return !known || !wanted(tool, s.Call)
	})
}
