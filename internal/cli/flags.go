package cli

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
)

// policyFlags are the flags that run and the judging commands share.
type policyFlags struct {
	config.Flags
	holdout string
}

func (p *policyFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&p.Checks, "check", nil, "a `command` that must pass; repeatable; replaces all other checks")
	f.StringArrayVar(&p.Protect, "protect", nil, "a `glob` of paths that may not change; repeatable")
	f.StringArrayVar(&p.AllowTestChanges, "allow-test-changes", nil, "a `glob` of check files that may change; repeatable")
	f.StringArrayVar(&p.Tolerate, "tolerate", nil, "the `name` of a check, test or finding that is red on the base and may stay so; repeatable")
	f.Bool("tolerate-old", false, "let every test stay red that fails in the same way on the base")
	f.StringVar(&p.holdout, "holdout", "", "a `folder` of tests that the builder never sees, laid out like the project")
	f.Bool("sandbox", false, "confine the builder, the checks and the critic; needs Linux and bubblewrap")
}

func (p *policyFlags) parse(g *given) (err error) {
	p.TolerateOld, p.Sandbox = g.onOrOff("tolerate-old"), g.onOrOff("sandbox")
	if err := p.Clean(); err != nil {
		return usagef("a glob of --protect or --allow-test-changes %w", err)
	}
	if p.holdout != "" {
		p.holdout, err = filepath.Abs(p.holdout)
	}
	return err
}

// given reads flags that were typed, and leaves the others nil for the settings
// to decide. It keeps the first complaint.
type given struct {
	cmd *cobra.Command
	err error
}

func (g *given) onOrOff(name string) *bool {
	on, err := g.cmd.Flags().GetBool(name)
	if err != nil || !g.cmd.Flags().Changed(name) {
		return nil
	}
	return &on
}

func (g *given) count(name string, least int) *int {
	n, err := g.cmd.Flags().GetInt(name)
	if err != nil || !g.cmd.Flags().Changed(name) {
		return nil
	}
	if n < least && g.err == nil {
		g.err = usagef("--%s must be at least %d", name, least)
	}
	return &n
}

func (g *given) duration(name string) *time.Duration {
	d, err := g.cmd.Flags().GetDuration(name)
	if err != nil || !g.cmd.Flags().Changed(name) {
		return nil
	}
	if d < 0 && g.err == nil {
		g.err = usagef("--%s cannot be negative; 0 turns it off", name)
	}
	return &d
}

func (g *given) dollars(name string) *budget.Money {
	if !g.cmd.Flags().Changed(name) {
		return nil
	}
	amount, err := budget.ParseDollars(g.cmd.Flag(name).Value.String())
	if err != nil && g.err == nil {
		g.err = usagef("--%s %w", name, err)
	}
	return &amount
}

func candidateFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("candidate", "", "the start of the candidate's `id`, or its attempt's number (default: the one that the run halted on)")
}

func markdownFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("markdown", false, "print Markdown, for a pull request or a job summary")
}
