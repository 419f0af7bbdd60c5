package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/report/html"
	"loopproof/internal/report/markdown"
	"loopproof/internal/report/receipt"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/team"
)

type reportReply struct {
	pageReply
	TurnID    string         `json:"turn_id,omitempty"`
	Workspace string         `json:"workspace,omitempty"`
	Proof     *proof.Verdict `json:"proof,omitempty"`
	Report    view.Data      `json:"report"`
	Items     []view.Item    `json:"items,omitempty"`
	Life      journal.Life   `json:"life,omitempty"`
}

func (a *app) reportCommand() command {
	var page pageFlags
	var turn bool
	var turnID, evidence string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show what a run or a turn did and proved",
		Long: "Show the project's latest run or, if it has had none, its latest turn. It only reads the record: no check, model " +
			"or renderer is started, and no signature is verified.",
		Example: "  loopproof report\n  loopproof report --html report.html\n  loopproof report --turn --markdown",
		Args:    cobra.NoArgs,
	}
	page.register(cmd)
	cmd.Flags().BoolVar(&turn, "turn", false, "show the latest turn, and not a run")
	cmd.Flags().StringVar(&turnID, "turn-id", "", "show the turn with this `id`")
	cmd.Flags().StringVar(&evidence, "evidence", "", "also write the run's results, captures, prompts and logs into this new `folder`")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		forRun, forTurn := a.runID != "" || evidence != "", turn || turnID != ""
		if forRun && forTurn {
			return nil, usagef("--turn and --turn-id are for a turn, and --run-id and --evidence for a run: choose one")
		}
		out := &reportReply{Report: view.Missing()}
		var err error
		if !forTurn {
			err = a.reportRun(ctx, out, page, evidence)
		}
		if forTurn || !forRun && causeOf(err) == "run_not_found" {
			if turnErr := a.reportTurn(ctx, out, page, turnID); forTurn || causeOf(turnErr) != "turn_not_found" {
				err = turnErr
			}
		}
		if err = receipt.Damaged(err); err != nil && out.Proof == nil && !slices.Contains([]string{"run_not_found", "turn_not_found"}, causeOf(err)) {
			out.Report.ReceiptStatus, out.Report.Warnings = "unreadable", []string{err.Error()}
		}
		return out, err
	}}
}

// runsOnPage bounds how much of its scope's history a run's page reads.
const runsOnPage = 60

func (a *app) reportRun(ctx context.Context, out *reportReply, page pageFlags, evidence string) error {
	run, err := a.readRun(ctx, journal.ReadRun)
	if err != nil {
		return a.reportJob(ctx, out, page, err)
	}
	r := view.ReadRun(ctx, a.home, run)
	out.RunID, out.Iteration = run.Plan.RunID, new(len(run.Attempts))
	out.Workspace, out.Proof, out.Report = run.Plan.Workspace, &r.Verdict.Proof, r.Data
	out.Items, out.Life = r.Items, r.Life
	if run.Halt != nil && run.Damage == nil {
		out.HaltReason, out.FailureCause = run.Halt.Reason, run.Halt.Cause
	}
	if evidence != "" {
		saved, err := receipt.SaveEvidence(a.home, run, evidence)
		if err != nil {
			return err
		}
		fmt.Fprintln(stderr, "Wrote", proof.Plural(saved, "file"), "into", view.Clean(evidence))
	}
	return out.show(page, func(p *text.Page) { p.Run(r) }, func() string { return markdown.Report(r) }, func(w io.Writer) error {
		scope, err := history.Read(ctx, a.home, history.Query{Scope: run.Plan.Scope, Limit: runsOnPage})
		if err != nil {
			return err
		}
		return html.Report(w, r, r.Details(a.home, scope.Runs), a.home.Get)
	})
}

func (a *app) reportTurn(ctx context.Context, out *reportReply, page pageFlags, id string) error {
	var turn *journal.Turn
	a.goLocal()
	project, err := a.openToRead(ctx)
	switch {
	case errors.Is(err, eventlog.ErrNotFound):
		err = nil
	case err != nil:
	case id != "":
		turn, err = journal.ReadTurn(ctx, a.home.Events, id)
	default:
		turn, err = journal.LatestTurn(ctx, a.home.Events, project)
	}
	if err != nil {
		return err
	} else if turn == nil {
		return fault.Invalid("turn_not_found", "this project has no turn yet\nInstall the hooks with `loopproof init`, then give your agent a prompt.")
	}
	r := view.ReadTurn(ctx, a.home, turn)
	out.TurnID, out.Iteration, out.Proof, out.Report = turn.ID, new(len(r.Steps)), &r.Verdict.Proof, r.Data
	return out.show(page, func(p *text.Page) { p.Turn(r) }, func() string { return markdown.Report(r) },
		func(w io.Writer) error { return html.Report(w, r, r.Details(a.home, nil), a.home.Get) })
}

// reportJob reports a job that halted before its run started, in place of the
// error that there is no such run. It has nothing to make a page of.
func (a *app) reportJob(ctx context.Context, out *reportReply, page pageFlags, err error) error {
	job := a.unstarted(ctx, err)
	if job == nil || job.Halt == nil || page.html != "" || *page.markdown {
		return err
	}
	const why = "the job halted before its run started"
	out.RunID, out.Iteration, out.HaltReason, out.FailureCause = job.RunID, new(0), job.Halt.Reason, job.Halt.Cause
	out.Proof = new(proof.Unjudged("", nil, why))
	out.Report.Task, out.Report.Warnings = job.Options.Task, []string{why + ": " + job.Halt.Message}
	out.text = func(p *text.Page) {
		printJobs(p, []team.Job{*job})
		p.Line("It halted before its run started, so nothing was spent or changed.")
	}
	return nil
}
