package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"loopproof/internal/agent"
	"loopproof/internal/channel"
	"loopproof/internal/check"
	"loopproof/internal/fault"
	"loopproof/internal/gate"
	"loopproof/internal/loop"
	"loopproof/internal/proof"
	"loopproof/internal/report"
)

type verdictReply struct {
	envelope
	Proof proof.Verdict `json:"proof"`
}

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

func (c *changeFlags) bound() *changeFlags {
	c.cmd.Flags().Duration("command-timeout", loop.DefaultLimits().CommandTimeout, "the time limit for each check; 0 is off")
	return c
}

func (c *changeFlags) options() (gate.Options, error) {
	g := given{cmd: c.cmd}
	timeout := g.duration("command-timeout")
	if err := c.policy.validate(); err != nil {
		return gate.Options{}, err
	}
	o := gate.Options{Base: c.base, Flags: c.policy.Flags, Holdout: c.policy.holdout, Timeout: timeout}
	if channel.Inside() {
		for _, name := range []string{"base", "check", "protect", "allow-test-changes", "tolerate", "holdout", "sandbox", "command-timeout"} {
			if c.cmd.Flags().Changed(name) {
				return o, usagef("inside a run the policy is frozen, so --%s cannot be given", name)
			}
		}
	}
	return o, g.err
}

// locate opens the state, and says where the request comes from.
func (a *app) locate(ctx context.Context, o *gate.Options) (err error) {
	o.Session = cmp.Or(o.Session, agent.Session(os.Environ()))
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

func (a *app) statusCommand() command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the checks, evidence and gaps for the present files",
		Long: "Judge the checkout from the evidence that there is. It runs no check: `loopproof verify` does.\n\n" +
			"Exits 0 whatever the verdict, and 30 on bad settings.",
		Example:     "  loopproof status\n  loopproof status --base origin/main --json",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags, markdown := newChangeFlags(cmd), markdownFlag(cmd)
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if inSandboxedAgent() {
			out := &envelope{}
			return out, a.post(out, gate.Letter{Status: true})
		}
		out, err := a.judge(ctx, flags, channel.Request{Status: true}, *markdown)
		if err != nil {
			return nil, err
		}
		return out, nil
	}}
}

func (a *app) verifyCommand() command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Run the checks that lack fresh evidence, then judge the change",
		Long: "Judge the checkout against the start of the latest turn, or a commit. If the change touches tests or their " +
			"configuration, the originals judge the new code too, in a scratch copy.\n\n" +
			"Exits 0 if it is proven or qualified, 11 if it needs the owner's approval, and 13 if it is unproven.",
		Example:     "  loopproof verify\n  loopproof verify --base origin/main --markdown >> \"$GITHUB_STEP_SUMMARY\"",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	flags, markdown := newChangeFlags(cmd).bound(), markdownFlag(cmd)
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if inSandboxedAgent() {
			return nil, fault.Invalid("home_unwritable", "the state cannot be written from inside this sandbox, so no check was run\n"+
				"State your criteria with `loopproof claim`, and finish: the checks are then run for you.")
		}
		out, err := a.judge(ctx, flags, channel.Request{Verify: true}, *markdown)
		if err != nil {
			return nil, err
		}
		switch v := out.Proof; {
		case v.Holds():
		case v.Gap(proof.NoChecks) != nil:
			out.text, out.raw = nil, ""
			return out, check.NoChecks("this project")
		case v.NeedsApproval():
			out.halt(loop.HumanRequired, string(v.Gaps[0].Code))
		default:
			out.halt(loop.ObjectiveUnverified, string(v.Gaps[0].Code))
		}
		return out, nil
	}}
}

func inSandboxedAgent() bool {
	_, inside := agent.Inside(os.Environ())
	return inside && sandboxed()
}

func markdownFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("markdown", false, markdownHelp)
}

func (a *app) judge(ctx context.Context, flags *changeFlags, r channel.Request, markdown bool) (*verdictReply, error) {
	o, err := flags.options()
	if err != nil {
		return nil, err
	}
	watch := newProgress()
	defer watch.close()
	o.Starting = watch.starting
	answer, err := a.ask(ctx, o, r)
	if err != nil {
		return nil, err
	}
	out := &verdictReply{Proof: *answer.Verdict}
	out.RunID = os.Getenv(runIDVar)
	if markdown {
		out.raw = report.Markdown(out.Proof)
		return out, nil
	}
	out.text = func(p *report.Page) {
		p.Headline(out.Proof)
		p.Verdict(out.Proof)
		if out.Proof.NeedsApproval() && !channel.Inside() {
			p.Approval(flags.base)
		}
	}
	return out, nil
}
