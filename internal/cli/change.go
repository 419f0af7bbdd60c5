package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/loop"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/storage/home"
	"loopproof/internal/verify/channel"
)

// changeFlags say which change in the checkout to judge.
type changeFlags struct {
	cmd    *cobra.Command
	base   string
	policy policyFlags
}

func newChangeFlags(cmd *cobra.Command) *changeFlags {
	c := &changeFlags{cmd: cmd}
	cmd.Flags().StringVar(&c.base, "base", "", "the git `revision` that the change starts from, whose policy governs (default: the latest turn's start, else HEAD)")
	c.policy.register(cmd)
	return c
}

// timed adds the time limit, for a command that runs the checks.
func (c *changeFlags) timed() *changeFlags {
	c.cmd.Flags().Duration("command-timeout", loop.DefaultLimits().CommandTimeout, "the time limit for each check; 0 is off")
	return c
}

func (c *changeFlags) options() (gate.Options, error) {
	g := given{cmd: c.cmd}
	timeout := g.duration("command-timeout")
	if err := c.policy.parse(&g); err != nil {
		return gate.Options{}, err
	}
	o := gate.Options{Base: c.base, Flags: c.policy.Flags, Holdout: c.policy.holdout, Timeout: timeout}
	for _, name := range []string{"base", "check", "protect", "allow-test-changes", "tolerate", "tolerate-old", "holdout", "sandbox", "command-timeout"} {
		if err := channel.MayOverride("--" + name); err != nil && c.cmd.Flags().Changed(name) {
			return o, usageError{err}
		}
	}
	return o, g.err
}

// locate opens the state, and says where the request comes from.
func (a *app) locate(ctx context.Context, o *gate.Options) (err error) {
	o.Session = cmp.Or(o.Session, agents.Session(os.Environ()))
	o.Project, err = a.open(ctx)
	return err
}

// ask puts a request to the run that started us or, outside one, to the turn
// or the checkout.
func (a *app) ask(ctx context.Context, o gate.Options, r channel.Request) (channel.Reply, error) {
	if channel.Inside() {
		return channel.Call(ctx, r)
	}
	if err := a.locate(ctx, &o); err != nil {
		return channel.Reply{}, err
	}
	change, err := gate.Open(ctx, a.home, o)
	if err != nil {
		return channel.Reply{}, err
	}
	return change.Answer(ctx, r)
}

// stateOutOfReach reports whether the state cannot be written, as in a host's sandbox.
func stateOutOfReach() bool {
	if channel.Inside() {
		return false
	}
	dir, err := home.Locate()
	return err != nil || !home.Writable(dir)
}

func inSandboxedAgent() bool {
	_, inside := agents.Inside(os.Environ())
	return inside && stateOutOfReach()
}

// post leaves a request for the host's next hook to answer.
func (a *app) post(out *envelope, l gate.InboxRequest) error {
	project, err := home.FindProject(a.workdir)
	if err != nil {
		return err
	}
	l.Session = agents.Session(os.Environ())
	if err := gate.Post(project, l); err != nil {
		return err
	}
	out.Status, out.text = "posted", func(p *text.Page) {
		p.Line("The state cannot be written from here, so this is left for loopproof's hook, which answers after this command.")
	}
	return nil
}
