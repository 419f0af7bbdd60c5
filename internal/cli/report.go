package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"loopproof/internal/fault"
	"loopproof/internal/journal"
	"loopproof/internal/proof"
	"loopproof/internal/report"
)

type reportReply struct {
	envelope
	Workspace string         `json:"workspace,omitempty"`
	Proof     *proof.Verdict `json:"proof,omitempty"`
	Report    report.Report  `json:"report"`
}

func (a *app) recordCommands() []command {
	return []command{
		a.reportCommand(), a.diffCommand(), a.acceptCommand(), a.promoteCommand(),
		a.replayCommand(), a.attestCommand(), a.exportCommand(), a.keyCommand(),
	}
}

func (a *app) reportCommand() command {
	var markdown bool
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Show what a run did and proved, from its record",
		Example: "  loopproof report\n  loopproof report --run-id nightly-7 --json",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown, for a pull request")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if markdown && a.json {
			return nil, usagef("choose --markdown or --json")
		}
		run, err := a.readRun(ctx, journal.ReadRun)
		if err != nil {
			out := &reportReply{Report: report.Missing()}
			if f, ok := errors.AsType[*fault.Error](err); !ok || f.Cause != "run_not_found" {
				out.Report.ReceiptStatus = "unreadable"
			}
			return out, err
		}
		record := report.Gather(ctx, a.home, run)
		out := &reportReply{Workspace: run.Plan.Workspace, Proof: new(record.Verdict()), Report: record.Report()}
		out.RunID, out.Iteration = run.Plan.RunID, new(len(run.Attempts))
		if run.Halt != nil {
			out.HaltReason, out.FailureCause = run.Halt.Reason, run.Halt.Cause
		}
		if markdown {
			out.raw = record.Markdown()
		} else {
			out.text = func(p *report.Page) { p.Account(record) }
		}
		return out, nil
	}}
}
