package cli

import (
	"context"

	"loopproof/internal/fleet"
	"loopproof/internal/proof"
	"loopproof/internal/report"
)

// unstarted returns the job that --run-id names, where err says that it has no run.
func (a *app) unstarted(ctx context.Context, err error) *fleet.Job {
	if causeOf(err) != "run_not_found" || a.runID == "" || a.home == nil || !a.home.Shared() {
		return nil
	}
	jobs, err := fleet.Read(ctx, a.home.Events, a.runID)
	if err != nil {
		return nil
	}
	return &jobs[0]
}

// reportJob reports a job that halted before its run started, in place of the
// error that there is no such run. It has nothing to make a page of.
func (a *app) reportJob(ctx context.Context, out *reportReply, page pageFlags, err error) error {
	job := a.unstarted(ctx, err)
	if job == nil || job.Halt == nil || page != (pageFlags{}) {
		return err
	}
	const why = "the job halted before its run started"
	out.RunID, out.Iteration, out.HaltReason, out.FailureCause = job.RunID, new(0), job.Halt.Reason, job.Halt.Cause
	out.Proof = new(proof.Unjudged("", nil, why))
	out.Report.Task, out.Report.Warnings = job.Options.Task, []string{why + ": " + job.Halt.Message}
	out.text = func(p *report.Page) {
		tellJobs(p, []fleet.Job{*job})
		p.Line("It halted before its run started, so nothing was spent or changed.")
	}
	return nil
}
