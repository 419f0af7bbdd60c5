package ecosystem

import (
	"loopproof/internal/sys/shell"
)

// A Source is shell text that a trace read: the command, a task's, or a script file.
type Source struct {
	Text, Dir string
	// Script is the In of its own steps.
	Script *shell.Script
	// First and End bound, among the trace's Steps, its own and all that they stand for.
	First, End int
	// Caller is the index of the step that runs it, or -1 for the command itself.
	Caller int
	// Optional means that the caller goes on if it fails.
	Optional bool
}

// Part is a trace with only the steps whose indexes keep accepts. It shares the
// rest with tr, and must not be changed.
func (tr *Trace) Part(keep func(index int) bool) *Trace {
	part := &Trace{Tree: tr.Tree, Getenv: tr.Getenv, Functions: tr.Functions}
	part.AddText(tr.Text())
	for i, s := range tr.Steps {
		if keep(i) {
			part.Steps = append(part.Steps, s)
		}
	}
	return part
}

// ToolBehind is ToolOf for a call that may still have launchers in front, as on disk.
func (r *Registry) ToolBehind(c shell.Call) (Tool, bool) {
	return r.ToolOf(c.Unwrap(r.joined().launchers, false))
}
