package gate

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/proc"
)

// Hooks says whether one host's hooks will fire.
type Hooks struct {
	Agent string `json:"agent"`
	File  string `json:"file"`
	// Version is that of the host's program on PATH, if it says.
	Version   string           `json:"version,omitempty"`
	WillFire  bool             `json:"will_fire"`
	Untested  bool             `json:"untested,omitempty"`
	Obstacles []agent.Obstacle `json:"obstacles"`
	// LastFired is when they last fired here, among the recent turns.
	LastFired time.Time `json:"last_fired_at,omitzero"`
}

// InstalledHooks inspects the hosts that have our hooks for the project, as if each
// were started in the current folder.
func InstalledHooks(ctx context.Context, h *home.Home, project string) ([]Hooks, error) {
	in := agent.Installation{Project: project, Main: git.MainCheckout(project), Env: os.Environ()}
	in.Dir, _ = os.Getwd()
	if resolved, err := filepath.EvalSymlinks(in.Dir); err == nil {
		in.Dir = resolved
	}
	turns, err := journal.WorktreeTurns(ctx, h.Events, project, 0)
	all := []Hooks{}
	for _, host := range agents.Hosts() {
		file, found := host.InspectHooks(in, HookProgram())
		if file == "" {
			continue
		}
		version, outdated := host.InspectVersion(printedVersion(ctx, host))
		hooks := Hooks{Agent: host.Name, File: host.Hooks.File, Version: version, Untested: host.Hooks.Untested}
		hooks.Obstacles = append(append([]agent.Obstacle{}, outdated...), found...)
		if hooks.WillFire = len(hooks.Obstacles) == 0; hooks.WillFire && file != filepath.Join(project, filepath.FromSlash(hooks.File)) {
			hooks.File = file
		}
		for _, t := range turns {
			if t.Host == host.Name && t.Updated().After(hooks.LastFired) {
				hooks.LastFired = t.Updated()
			}
		}
		all = append(all, hooks)
	}
	return all, err
}

// printedVersion is "" for a host that is not on PATH, as one inside an editor may not be.
func printedVersion(ctx context.Context, host *agent.Descriptor) string {
	var printed strings.Builder
	if host.Hooks.LeastVersion != "" {
		_, _ = proc.Run(ctx, proc.Spec{Argv: []string{host.Program, "--version"}, Env: os.Environ(), Stdout: &printed, Timeout: time.Minute})
	}
	return printed.String()
}
