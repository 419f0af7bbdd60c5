// Package all is the registry of agents, and answers the questions that concern
// all of them. Import it as agents.
package all

import (
	"slices"

	"loopproof/internal/agent"
	"loopproof/internal/agent/acp"
	"loopproof/internal/agent/claude"
	"loopproof/internal/agent/codex"
	"loopproof/internal/agent/copilot"
	"loopproof/internal/agent/cursor"
	"loopproof/internal/agent/gemini"
)

// registry lists the agents, most preferred first.
var registry = List{
	&claude.Descriptor,
	&codex.Descriptor,
	&gemini.Descriptor,
	&cursor.Descriptor,
	&copilot.Descriptor,
	&acp.Descriptor,
}

// A List is some of the agents, in the registry's order.
type List []*agent.Descriptor

// Known lists every agent.
func Known() List { return slices.Clone(registry) }

// Launchable lists the agents that a run can start by name alone, as its builder or its critic.
func Launchable() List {
	return slices.DeleteFunc(Known(), func(d *agent.Descriptor) bool { return d.Launcher == nil })
}

// Hosts lists the agents whose turns can be gated.
func Hosts() List {
	return slices.DeleteFunc(Known(), func(d *agent.Descriptor) bool { return d.Hooks == nil })
}

// Names lists the agents' names.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i, d := range l {
		names[i] = d.Name
	}
	return names
}

// Lookup finds an agent by its exact name.
func (l List) Lookup(name string) (*agent.Descriptor, bool) {
	for _, d := range l {
		if d.Name == name {
			return d, true
		}
	}
	return nil, false
}
