package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"loopproof/internal/storage/gc"
	"loopproof/internal/storage/home"
	"loopproof/internal/team"
)

func (a *app) workerCommand() command {
	w := team.Worker{Log: slog.New(slog.NewTextHandler(stderr, nil))}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Carry out submitted runs on this machine",
		Long: "Take jobs from the shared store: clone, run the project's set-up command, and run. On SIGTERM or Ctrl-C it takes " +
			"no more, and exits once its runs have halted.\n\n" +
			"Whoever can submit a job can run any command here, as this user.",
		Example:     "  loopproof worker --concurrency 2",
		Annotations: refuses("run-id", "workdir"),
		Args:        cobra.NoArgs,
	}
	cmd.Flags().IntVar(&w.Concurrency, "concurrency", 1, "carry out `n` runs at once")
	cmd.Flags().DurationVar(&w.Drain, "drain-timeout", 0, "once told to stop, hand back the runs that take longer than this; 0 lets them finish")
	cmd.Flags().DurationVar(&w.Lease, "lease", home.LeaseTerm, "how long this worker may be silent before others take over its runs")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		switch {
		case w.Concurrency < 1 || w.Concurrency > 1000:
			return nil, usagef("--concurrency must be from 1 to 1000")
		case w.Drain < 0:
			return nil, usagef("--drain-timeout cannot be negative; 0 lets the runs finish")
		case w.Lease < time.Second:
			return nil, usagef("--lease must be at least 1s")
		}
		if err := a.openTeam(ctx, false); err != nil {
			return nil, err
		}
		gc.HoldReserve(a.home.Dir)
		queue, err := team.OpenQueue(ctx, a.home)
		if err != nil {
			return nil, err
		}
		defer queue.Close()
		a.home.RetryOutages(func(err error) { w.Log.Warn("waiting for the store", "because", err) })
		return &envelope{}, w.Serve(ctx, queue)
	}}
}
