package all

import (
	"fmt"
	"path"
	"strings"

	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// Builder finds the agent that --agent names: a launchable one, or PROTOCOL:COMMAND. The
// error is written to follow the name of the setting or flag.
func Builder(name string) (*agent.Descriptor, error) {
	if d, known := Launchable().Lookup(name); known {
		return d, nil
	}
	protocol, command, _ := strings.Cut(name, ":")
	adapter, known := Known().Lookup(protocol)
	if !known || adapter.Adapt == nil || strings.TrimSpace(command) == "" {
		return nil, fmt.Errorf("cannot be %q; use one of %s", name, Choices())
	}
	d := adapter.Adapt(strings.TrimSpace(command))
	// A CLI that we know has the same login and state, however it is spoken to.
	for _, cli := range Launchable() {
		if cli.Program == shell.Name(d.Program) {
			d.Launcher.Billing, d.Launcher.State = cli.Launcher.Billing, cli.Launcher.State
		}
	}
	return d, nil
}

// Choices lists for a person what Builder takes.
func Choices() string { return strings.Join(builders(":COMMAND"), ", ") }

// Pattern is a regular expression for what Builder takes.
func Pattern() string { return "^(" + strings.Join(builders(`:.*\S.*`), "|") + ")$" }

func builders(command string) []string {
	names := Launchable().Names()
	for _, d := range registry {
		if d.Adapt != nil {
			names = append(names, d.Name+command)
		}
	}
	return names
}

// Command says what to start for one session of a launchable agent. The session
// inherits the logins in Launch.Env, but nothing of any agent that started us.
func Command(d *agent.Descriptor, l agent.Launch) (agent.Command, error) {
	if err := l.Validate(); err != nil {
		return agent.Command{}, err
	}
	inherited := variables(func(v agent.Variables) match.Words { return v.Markers + " " + v.PerSession })
	return d.Launcher.Command(l, l.Env.Without(inherited...))
}

// IsInstructions reports whether some agent takes orders from a file, which is
// given as a slash path under the project.
func IsInstructions(file string) bool {
	top, _, nested := strings.Cut(file, "/")
	for _, d := range registry {
		if d.Instructions.Files.Has(path.Base(file)) || nested && d.Instructions.Folders.Has(top) {
			return true
		}
	}
	return false
}
