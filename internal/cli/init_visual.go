package cli

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
)

// visualFlags are those of `init --visual`.
type visualFlags struct {
	on bool
	gate.VisualOptions
}

func newVisualFlags(cmd *cobra.Command) *visualFlags {
	v, f := &visualFlags{}, cmd.Flags()
	f.BoolVar(&v.on, "visual", false, "set a web page up for a critic's review, in place of installing hooks")
	f.StringVar(&v.Page, "page", "", "with --visual, the page's `path` (default: /)")
	f.StringVar(&v.Serve, "serve", "", "with --visual, a shell `command` that serves it on $PORT (default: the one found)")
	f.StringVar(&v.Static, "static", "", "with --visual, a `folder` to serve as it is, from the project's root")
	return v
}

func (v *visualFlags) validate(named []string, remove bool) error {
	critics := agents.Launchable().Names()
	switch {
	case !v.on && v.Page+v.Serve+v.Static != "":
		return usagef("--page, --serve and --static need --visual")
	case !v.on:
		return nil
	case remove:
		return usagef("--remove takes only hooks out. To undo --visual, delete captures, critic and score from your settings")
	case v.Serve != "" && v.Static != "":
		return usagef("give --serve or --static, not both")
	case !config.ValidPage(cmp.Or(v.Page, "/")):
		return usagef("%q is no page; %s", v.Page, config.PageForm)
	case len(named) > 1, len(named) == 1 && !slices.Contains(critics, named[0]):
		return usagef("with --visual, --agent names the critic; use one of %s", strings.Join(critics, ", "))
	}
	return nil
}

type visualReply struct {
	envelope
	gate.VisualSetup
}

func (a *app) initVisual(ctx context.Context, o gate.VisualOptions) (reply, error) {
	project, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	if stderr.isTerminal() {
		fmt.Fprintln(stderr, "Capturing the page, in a copy of the project...")
	}
	out := &visualReply{}
	if out.VisualSetup, err = gate.SetUpVisual(ctx, a.home, project, o); err != nil {
		return nil, err
	}
	out.text = out.show
	return out, nil
}

func (r *visualReply) show(p *text.Page) {
	showEdits(p, r.Files)
	for _, picture := range r.Pictures {
		p.Line("%-9s %s", "captured", picture)
	}
	critic := r.Settings.Critic
	p.Line("\nOpen the picture: it is what the critic will see. A run converges once %s scores it %v of 10.",
		cmp.Or(critic.Agent, "your critic"), r.Settings.Score.Target)
	p.Line("Say in %s what good looks like for this page.", critic.Rubric)
	if d, found := agents.Launchable().Lookup(critic.Agent); found {
		if _, err := exec.LookPath(d.Program); err != nil {
			p.Line("\n%s is not on PATH. %s", d.Title, d.Launcher.InstallHint)
		}
	}
	p.Line("\nThen start a run:\n  loopproof run \"make the page easier to read\"")
}
