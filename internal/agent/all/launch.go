package all

import (
	"path"
	"strings"

	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
)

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
