package shell

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// Managers are the package managers that run the scripts of a package.json.
const Managers = match.Words("npm pnpm yarn bun")

const (
	managerValued = match.Words("-C --dir --prefix --cwd --filter -F --workspace --loglevel --workspace-concurrency --include --exclude --from -j --jobs")
	managerVerbs  = match.Words("run run-script workspaces foreach recursive")
)

// A ManagerCall is a package manager's command line, taken apart.
type ManagerCall struct {
	// Dirs are the folders that it is told to work in. The last one counts.
	Dirs []string
	// Explicit means that a verb such as "run" stands before the script.
	Explicit bool
	// All and Filters select members of the workspace.
	All     bool
	Filters []string
	// Rest is a script or program with its arguments, or nil.
	Rest Command
}

// ReadManagerCall takes apart a command whose program is one of Managers.
func ReadManagerCall(c Command) ManagerCall {
	var m ManagerCall
	options, npm := c, c.Name() == "npm"
	for i := 1; i < len(c) && m.Rest == nil; i++ {
		switch arg := c[i]; {
		case managerValued.Has(arg) || arg == "-w" && npm:
			i++
		case arg == "workspace" && i+1 < len(c):
			m.Filters, i = append(m.Filters, c[i+1]), i+1
		case managerVerbs.Has(arg):
			m.Explicit = true
		case !strings.HasPrefix(arg, "-"):
			m.Rest, options = slices.Clone(c[i:]), c[:i]
		}
	}
	// npm takes its options from anywhere before the double dash.
	if npm && m.Rest != nil {
		options = c.BeforeDashes()
		m.Rest, m.Filters = append(m.Rest[:1], c[len(options):]...), options.Values("-w")
	}
	if m.Rest != nil && m.Rest[0] == "t" && !m.Explicit {
		m.Rest[0] = "test"
	}
	m.Dirs = options.Values("-C", "--dir", "--prefix", "--cwd")
	m.Filters = append(m.Filters, options.Values("--filter", "-F", "--workspace")...)
	m.All = options.Has("-r", "--recursive", "recursive", "-ws", "--ws", "--workspaces", "workspaces")
	return m
}

// ScriptSteps names the scripts that running one may start, in order.
func ScriptSteps(name string) []string { return []string{"pre" + name, name, "post" + name} }
