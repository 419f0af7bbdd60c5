package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loopproof/internal/fault"
	"loopproof/internal/gate"
	"loopproof/internal/journal"
	"loopproof/internal/proof"
	"loopproof/internal/report"
)

type acceptReply struct {
	envelope
	Decision *journal.Decision `json:"decision,omitempty"`
	Approved []string          `json:"approved,omitempty"`
}

func (a *app) acceptCommand() command {
	var reason, base string
	cmd := &cobra.Command{
		Use:   "accept --reason TEXT",
		Short: "As the owner, take a candidate as it is, or approve changed tests",
		Long: "Record your decision on whichever was judged last: a run's candidate, which can then be promoted,\n" +
			"or the changes to check files and settings in this checkout. A run's own record does not change.",
		Example: "  loopproof accept --reason \"the rounding rule did change\"",
		Args:    cobra.NoArgs,
	}
	ref := candidateFlag(cmd)
	cmd.Flags().StringVar(&reason, "reason", "", "why (required)")
	cmd.Flags().StringVar(&base, "base", "", "approve this checkout's changes since a git `revision`")
	cmd.MarkFlagsMutuallyExclusive("base", "candidate")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		switch {
		case strings.TrimSpace(reason) == "":
			return nil, usagef("accept needs --reason, which goes on the record")
		case base != "" && a.runID != "":
			return nil, usagef("--base is for this checkout, and --run-id for a run: give one")
		}
		if err := ownerOnly("acceptance"); err != nil {
			return nil, err
		}
		project, err := a.open(ctx)
		if err != nil {
			return nil, err
		}
		forRun := a.runID != "" || *ref != ""
		if !forRun && base == "" {
			if forRun, err = journal.RunIsLatest(ctx, a.home, project); err != nil {
				return nil, err
			}
		}
		if forRun {
			return a.acceptCandidate(ctx, *ref, reason)
		}
		return a.approve(ctx, gate.Options{Project: project, Base: base}, reason)
	}}
}

func (a *app) acceptCandidate(ctx context.Context, ref, reason string) (reply, error) {
	run, _, err := a.openRun(ctx)
	if err != nil {
		return nil, err
	}
	candidate, err := run.Candidate(ref)
	if err != nil {
		return nil, err
	}
	if candidate == run.Plan.Base {
		return nil, fault.Invalid("nothing_to_accept", "that candidate of run %s does not differ from the base\nPick an attempt with --candidate; `loopproof report` lists them.", run.Plan.RunID)
	}
	d := journal.Decision{RunID: run.Plan.RunID, Candidate: candidate, By: owner(), Reason: reason, At: time.Now(), Gaps: run.VerdictOn(candidate).Gaps}
	if err := (journal.Scope{Events: a.home.Events, Name: run.Plan.Scope}).Decide(ctx, d); err != nil {
		return nil, err
	}
	out := &acceptReply{Decision: &d}
	out.RunID, out.text = d.RunID, func(p *report.Page) {
		p.Line("Accepted candidate %s of run %s, with %s remaining.", candidate.Short(), d.RunID, proof.Plural(len(d.Gaps), "gap"))
		p.Line("To apply it: loopproof promote --run-id %s --candidate %s", d.RunID, candidate.Short())
	}
	return out, nil
}

func (a *app) approve(ctx context.Context, o gate.Options, reason string) (reply, error) {
	paths, err := gate.Approve(ctx, a.home, o, owner(), reason)
	if err != nil {
		return nil, err
	}
	out := &acceptReply{Approved: paths}
	out.text = func(p *report.Page) { p.Line("Approved, as they are now: %s", strings.Join(paths, ", ")) }
	return out, nil
}
