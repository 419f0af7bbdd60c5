package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/storage/home"
)

type initReply struct {
	envelope
	Files  []gate.Edit   `json:"files"`
	Checks []proof.Check `json:"checks"`
}

func (a *app) initCommand() command {
	var names []string
	var remove bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Install the hooks that make your agent prove each turn",
		Long: "Write LOOPPROOF.md, and install hooks for the agents that are named, or else found. Your own entries and " +
			"formatting stay, and doing it again changes nothing. Each agent will ask you to trust the hooks.",
		Example:     "  loopproof init\n  loopproof init --agent claude --agent codex\n  loopproof init --remove",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&names, "agent", nil, "the agent's `name`: "+strings.Join(agent.HostNames(), ", ")+"; repeatable (default: those found)")
	completeWith(cmd, "agent", agent.HostNames())
	cmd.Flags().BoolVar(&remove, "remove", false, "take the hooks out again")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		for _, name := range names {
			if _, known := agent.LookupHost(name); !known {
				return nil, usagef("there is no agent %q; use one of %s", name, strings.Join(agent.HostNames(), ", "))
			}
		}
		project, err := home.FindProject(a.workdir)
		if err != nil {
			return nil, err
		}
		hosts := slices.DeleteFunc(agent.Hosts(), func(h *agent.Host) bool {
			return !slices.Contains(names, h.Name) && (len(names) > 0 || !h.Found(project))
		})
		out := &initReply{}
		if remove {
			out.Files, err = gate.Uninstall(project, hosts)
			out.text = out.showRemoved
		} else if _, err = a.open(ctx); err == nil {
			out.Files, out.Checks, err = gate.Install(ctx, a.home, project, hosts)
			out.text = func(p *text.Page) { out.showInstalled(p, hosts) }
		}
		if err != nil {
			return nil, err
		}
		return out, nil
	}}
}

func (r *initReply) showRemoved(p *text.Page) {
	changed := slices.DeleteFunc(slices.Clone(r.Files), func(e gate.Edit) bool { return e.Action == gate.Unchanged })
	for _, e := range changed {
		p.Line("%-9s %s", e.Action, e.Path)
	}
	if len(changed) == 0 {
		p.Line("No hook of loopproof's is installed here.")
	}
}

func (r *initReply) showInstalled(p *text.Page, hosts []*agent.Host) {
	for _, e := range r.Files {
		p.Line("%-9s %s", e.Action, e.Path)
	}
	p.Line("")
	for _, c := range r.Checks {
		p.Line("check %s: %s", c.Name, c.Command)
	}
	if len(r.Checks) == 0 {
		p.Line("No check was found, so no turn can be proven yet. Set proof.test in %s.", proof.PolicyFile)
	}
	if len(hosts) == 0 {
		p.Line("\nNo agent was found, so no hook was installed. Name one with --agent: %s.", strings.Join(agent.HostNames(), ", "))
		return
	}
	p.Line("\nThe hooks fire once you trust them, which loopproof leaves to you:")
	for _, h := range hosts {
		p.Line("  - %s", h.Prompts)
		if h.Untested {
			p.Line("    The hooks for %s follow its documentation, and are untested.", h.Title)
		}
	}
	if program := gate.Program(); program != "loopproof" {
		p.Line("\nloopproof is not on PATH, so the hooks name %s, which suits only this machine.", program)
	}
	p.Line("\nThen `loopproof doctor` says whether they will fire.")
}
