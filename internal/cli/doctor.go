package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
)

type doctorReply struct {
	envelope
	Checks []gate.Health `json:"checks"`
	Hooks  []gate.Hooks  `json:"hooks"`
}

func (a *app) doctorCommand() command {
	var runs int
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "See whether the checks are steady, and the hooks will fire",
		Long: "Run each check on a clean copy of the present files; a red check is no fault here. Then read the agents' " +
			"settings and ask for their versions, to see what would keep installed hooks from firing.\n\n" +
			"Exits 30 if a check cannot run, and 14 if one both passed and failed.",
		Example:     "  loopproof doctor\n  loopproof doctor --runs 10",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	cmd.Flags().IntVar(&runs, "runs", 1, "run each check `n` times")
	flags := newChangeFlags(cmd).timed()
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if runs < 1 {
			return nil, usagef("--runs must be at least 1")
		}
		o, err := flags.options()
		if err != nil {
			return nil, err
		}
		watch := newProgress()
		defer watch.close()
		o.Starting = watch.starting
		if err := a.locate(ctx, &o); err != nil {
			return nil, err
		}
		change, err := gate.OpenChange(ctx, a.home, o)
		if err != nil {
			return nil, err
		}
		out := &doctorReply{}
		if out.Checks, err = change.Measure(ctx, runs); err != nil {
			return nil, err
		}
		if out.Hooks, err = gate.InstalledHooks(ctx, a.home, o.Project); err != nil {
			return nil, err
		}
		if reason, cause, troubles := gate.Diagnose(out.Checks); reason != "" {
			out.halt(reason, cause)
			out.Errors = append(out.Errors, troubles...)
		}
		out.text = out.show
		return out, nil
	}}
}

func (r *doctorReply) show(p *text.Page) {
	for _, h := range r.Checks {
		p.Line("%s: %s", h.Name, h.Command)
		if h.Trouble != nil {
			p.Line("  cannot run: %s. %s", strings.TrimRight(h.Trouble.Message, "."), h.Trouble.Remedy)
			continue
		}
		p.Line("  passed %d of %s, in %.1fs each", h.Passed, proof.Plural(h.Runs, "run"), float64(h.Millis)/1000)
		if h.Tests != nil {
			p.Line("  %s reported %s, and %d skipped", h.Runner, proof.Plural(h.Tests.Executed(), "test"), h.Tests.Skipped)
		} else if h.Kind.RunsTests() {
			p.Line("  it gives no per-test results, so its exit code decides")
		}
		for _, flake := range h.Flaky {
			p.Line("  flaky: %s failed %d of %d", flake.Name, flake.Failed, h.Runs)
		}
	}
	r.showHooks(p)
	if r.Checks[0].Runs == 1 {
		p.Line("\nOne run cannot show flakiness. Try --runs 10.")
	}
}

func (r *doctorReply) showHooks(p *text.Page) {
	p.Line("")
	if len(r.Hooks) == 0 {
		p.Line("No hooks are installed. `loopproof init` does that.")
	}
	for _, h := range r.Hooks {
		switch {
		case !h.WillFire:
			p.Line("%s: the hooks in %s will not all fire", h.Agent, h.File)
		case h.Untested:
			p.Line("%s: the hooks in %s are in order by its documentation; its trust cannot be seen from here", h.Agent, h.File)
		default:
			p.Line("%s: the hooks in %s will fire", h.Agent, h.File)
		}
		for _, o := range h.Obstacles {
			p.Line("  %s. %s", o.Problem, o.Remedy)
		}
		if !h.LastFired.IsZero() {
			p.Line("  they last fired on %s", view.When(h.LastFired))
		}
	}
}
