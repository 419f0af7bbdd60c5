package all

import (
	"loopproof/internal/agent"
	"loopproof/internal/sys/match"
)

// Inside reports whether env is that of a command run by an agent, and which.
// It guards against mistakes only: an agent can unset a variable.
func Inside(env agent.Env) (name string, ok bool) {
	for _, d := range registry {
		if env.FirstSet(d.Variables.Markers.List()...) != "" {
			return d.Name, true
		}
	}
	return "", false
}

// Session names the conversation whose agent started this command, or is "" if
// the agent does not say.
func Session(env agent.Env) string {
	var names []string
	for _, d := range registry {
		if v := d.Variables; v.SessionIDFirst {
			names = append(v.SessionID.List(), names...)
		} else {
			names = append(names, v.SessionID.List()...)
		}
	}
	return env.Get(env.FirstSet(names...))
}

// StartDir is the folder in which a hook's host was started, or "". Any agent's
// variable counts, since hosts set each other's to stay compatible with their hooks.
func StartDir(env agent.Env) string { return env.Get(env.FirstSet(ProjectVariables()...)) }

// ProjectVariables names the variables in which an agent gives the project's path.
func ProjectVariables() []string {
	return variables(func(v agent.Variables) match.Words { return v.ProjectDir })
}

// APIKeyVariables names the variables that hold the providers' well-known keys.
func APIKeyVariables() []string {
	return variables(func(v agent.Variables) match.Words { return v.APIKeys })
}

// StateVariables names the variables that move a launchable agent's state folder.
func StateVariables() (names []string) {
	for _, d := range Launchable() {
		names = append(names, d.Launcher.State.Variable)
	}
	return names
}

func variables(pick func(agent.Variables) match.Words) (names []string) {
	for _, d := range registry {
		names = append(names, pick(d.Variables).List()...)
	}
	return names
}

// Sender is the host that sent an event to one of owner's hooks. That is owner itself,
// unless another host runs its hooks too.
func Sender(owner *agent.Descriptor, event []byte, env agent.Env) *agent.Descriptor {
	for _, d := range Hosts() {
		if d.Hooks.Borrows != nil && d.Hooks.Borrows(owner.Name, event, env) {
			return d
		}
	}
	return owner
}
