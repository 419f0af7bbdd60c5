package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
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
	choices := agents.Hosts().Names()
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Install the hooks that make your agent prove each turn",
		Long: "Write LOOPPROOF.md, and install hooks for the agents that are named, or else found. Your own entries and " +
			"formatting stay, and doing it again changes nothing. Each agent will ask you to trust the hooks.\n\n" +
			"With --visual, add the settings and a starter rubric with which a critic scores a web page in each run, and capture " +
			"the page once. --agent then names the critic. No model is called.",
		Example:     "  loopproof init\n  loopproof init --agent " + choices[0] + " --agent " + choices[1] + "\n  loopproof init --remove\n  loopproof init --visual --page /pricing",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&names, "agent", nil, "the agent's `name`: "+strings.Join(choices, ", ")+"; repeatable (default: those found)")
	completeWith(cmd, "agent", choices)
	cmd.Flags().BoolVar(&remove, "remove", false, "take the hooks out again")
	visual := newVisualFlags(cmd)
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := visual.validate(names, remove); err != nil {
			return nil, err
		}
		if visual.on {
			visual.Critic = strings.Join(names, "")
			return a.initVisual(ctx, visual.VisualOptions)
		}
		for _, name := range names {
			if !slices.Contains(choices, name) {
				return nil, usagef("there is no agent %q; use one of %s", name, strings.Join(choices, ", "))
			}
		}
		project, err := home.FindProject(a.workdir)
		if err != nil {
			return nil, err
		}
		hosts := slices.DeleteFunc(agents.Hosts(), func(h *agent.Descriptor) bool {
			if len(names) > 0 {
				return !slices.Contains(names, h.Name)
			}
			return !h.InUse(project)
		})
		out := &initReply{}
		if remove {
			out.Files, err = gate.Uninstall(project, hosts)
			out.text = out.showRemoved
		} else if _, err = a.open(ctx); err == nil {
			out.Files, out.Checks, err = gate.Install(ctx, a.home, project, hosts, version)
			out.text = func(p *text.Page) { out.showInstalled(p, hosts) }
		}
		if err != nil {
			return nil, err
		}
		return out, nil
	}}
}

func showEdits(p *text.Page, edits []gate.Edit) {
	for _, e := range edits {
		p.Line("%-9s %s", e.Action, e.Path)
	}
}

func (r *initReply) showRemoved(p *text.Page) {
	changed := slices.DeleteFunc(slices.Clone(r.Files), func(e gate.Edit) bool { return e.Action == gate.Unchanged })
	showEdits(p, changed)
	if len(changed) == 0 {
		p.Line("No hook of loopproof's is installed here.")
	}
}

func (r *initReply) showInstalled(p *text.Page, hosts []*agent.Descriptor) {
	showEdits(p, r.Files)
	p.Line("")
	for _, c := range r.Checks {
		p.Line("check %s: %s", c.Name, c.Command)
	}
	if len(r.Checks) == 0 {
		p.Line("No check was found, so no turn can be proven yet. Set proof.test in %s.", proof.PolicyFile)
	}
	if len(hosts) == 0 {
		p.Line("\nNo agent was found, so no hook was installed. Name one with --agent: %s.", strings.Join(agents.Hosts().Names(), ", "))
		return
	}
	p.Line("\nThe hooks fire once you trust them, which loopproof leaves to you:")
	for _, h := range hosts {
		p.Line("  - %s", h.Hooks.TrustAdvice)
		if h.Hooks.Untested {
			p.Line("    The hooks for %s follow its documentation, and are untested.", h.Title)
		}
	}
	if program := gate.HookProgram(); gate.UsesKeptCopy() {
		p.Line("\nThe hooks start a copy of this program, %s, which is quick and outlasts the package. "+
			"After you upgrade, the next loopproof command that you run renews it.", program)
	} else if program != "loopproof" {
		p.Line("\nloopproof is not on PATH, so the hooks name %s, which suits only this machine.", program)
	}
	p.Line("\nThen `loopproof doctor` says whether they will fire.")
}

// renewHooks passes an upgrade on to the copy that hooks start. No command fails for that.
func renewHooks() {
	if renewed, err := gate.RenewKeptCopy(version); err != nil {
		fmt.Fprintln(stderr, "loopproof: your hooks still start an older version:", err)
	} else if renewed {
		fmt.Fprintf(stderr, "loopproof: your hooks now start version %s too.\n", version)
	}
}
