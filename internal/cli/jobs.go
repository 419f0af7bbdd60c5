package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/loop"
	"loopproof/internal/report/history"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/halt"
	"loopproof/internal/team"
)

type jobsReply struct {
	envelope
	RunIDs []string     `json:"run_ids"`
	Jobs   []jobSummary `json:"jobs"`
}

// A jobSummary leaves out what only a worker needs.
type jobSummary struct {
	history.Job
	State team.State `json:"state"`
	team.Source
	Worker      string `json:"worker,omitempty"`
	CancelledBy string `json:"cancelled_by,omitempty"`
}

func summarise(j team.Job) history.Job {
	halted := cmp.Or(j.Halt, &loop.Halted{})
	return history.Job{RunID: j.RunID, Task: j.Options.Task, By: j.By, At: j.Submitted, HaltReason: halted.Reason, Cause: halted.Cause, Message: halted.Message}
}

func newJobsReply(jobs []team.Job) *jobsReply {
	out := &jobsReply{}
	for _, j := range jobs {
		out.RunIDs, out.Jobs = append(out.RunIDs, j.RunID), append(out.Jobs, jobSummary{summarise(j), j.State, j.Source, j.Worker, j.CancelledBy})
	}
	if len(jobs) == 1 {
		out.RunID = jobs[0].RunID
	}
	out.text = func(p *text.Page) { printJobs(p, jobs) }
	return out
}

func (a *app) jobsCommand() command {
	var halted int
	cmd := &cobra.Command{
		Use:   "jobs [ID...]",
		Short: "List, wait for and cancel submitted runs",
		Long: "List the jobs that are named. With none named, list the shared store's queued and running jobs, and the latest " +
			"that have halted. A job's id is that of its run.",
		Example:     "  loopproof jobs\n  loopproof jobs nightly-7 --json",
		Annotations: refuses("workdir"),
		Args:        cobra.ArbitraryArgs,
	}
	cmd.Flags().IntVar(&halted, "halted", 20, "list the latest `n` of the jobs that have halted")
	list := func(ctx context.Context, args []string) (reply, error) {
		if halted < 0 {
			return nil, usagef("--halted cannot be negative")
		}
		jobs, err := a.findJobs(ctx, args, halted)
		if err != nil {
			return nil, err
		}
		return newJobsReply(jobs), nil
	}
	return command{Command: cmd, run: list, sub: []command{a.waitCommand(), a.cancelCommand()}}
}

func (a *app) jobIDs(args []string) []string {
	if a.runID != "" {
		return append(args, a.runID)
	}
	return args
}

// findJobs reads the jobs that are named, else those that have not halted and
// that many which have.
func (a *app) findJobs(ctx context.Context, args []string, halted int) ([]team.Job, error) {
	ids := a.jobIDs(args)
	switch err := a.openTeam(ctx, len(ids) == 0); {
	case errors.Is(err, eventlog.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case len(ids) > 0:
		return team.Read(ctx, a.home.Events, ids...)
	}
	return team.List(ctx, a.home.Events, halted)
}

func (a *app) waitCommand() command {
	cmd := &cobra.Command{
		Use:   "wait [ID...]",
		Short: "Wait until jobs have halted",
		Long: "Wait for the jobs that are named, or else for all that are queued or running. Ctrl-C leaves them going.\n\n" +
			"Exits 0 if every run converged, and else as the first that did not.",
		Example:     "  loopproof jobs wait\n  loopproof jobs wait nightly-7 nightly-8",
		Annotations: refuses("workdir"),
		Args:        cobra.ArbitraryArgs,
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		jobs, err := a.findJobs(ctx, args, 0)
		if err != nil {
			return nil, err
		} else if len(jobs) == 0 {
			return newJobsReply(nil), nil
		}
		return a.await(ctx, newJobsReply(jobs).RunIDs)
	}}
}

func (a *app) await(ctx context.Context, ids []string) (reply, error) {
	a.bePatient()
	jobs, err := team.Wait(ctx, a.home.Events, ids, func(j team.Job) {
		if len(ids) > 1 {
			fmt.Fprintln(stderr, j.RunID, "has halted:", view.Clean(string(j.Halt.Reason)))
		}
	})
	if err != nil {
		return nil, err
	}
	out := newJobsReply(jobs)
	out.HaltReason = halt.Success
	if failed := team.FirstFailure(jobs); failed != nil {
		out.halt(failed.Reason, failed.Cause)
	}
	return out, nil
}

func (a *app) cancelCommand() command {
	cmd := &cobra.Command{
		Use:   "cancel ID...",
		Short: "Cancel queued or running jobs",
		Long: "Cancel the jobs that are named. A running one stops as on Ctrl-C: its work is kept, and `loopproof run --resume` " +
			"can take it further.",
		Example:     "  loopproof jobs cancel nightly-7",
		Annotations: refuses("workdir"),
		Args:        cobra.ArbitraryArgs,
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		ids := a.jobIDs(args)
		if len(ids) == 0 {
			return nil, usagef("cancel needs the id of a job")
		}
		if err := a.openTeam(ctx, false); err != nil {
			return nil, err
		}
		jobs, err := team.Cancel(ctx, a.home.Events, owner(), ids...)
		if err != nil {
			return nil, err
		}
		return newJobsReply(jobs), nil
	}}
}

func printJobs(p *text.Page, jobs []team.Job) {
	if len(jobs) == 0 {
		p.Line("There are no jobs.")
	}
	width := 0
	for _, j := range jobs {
		width = max(width, len(j.RunID))
	}
	for _, j := range jobs {
		state := string(j.State)
		switch {
		case j.Halt != nil:
			state = string(j.Halt.Reason)
		case j.CancelledBy != "":
			state = "stopping"
		}
		task, _, _ := strings.Cut(cmp.Or(view.Redact(j.Options.Task), "make the checks pass"), "\n")
		p.Line("%-*s  %-22s  %.8s  %.60s", width, j.RunID, state, j.Commit, task)
		if j.Worker != "" {
			p.Line("    with %s", j.Worker)
		} else if j.Halt != nil && j.Halt.Reason != halt.Success {
			for line := range strings.Lines(j.Halt.Message) {
				p.Line("    %s", strings.TrimRight(line, "\n"))
			}
		}
	}
}
