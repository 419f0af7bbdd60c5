package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// A Worker takes jobs from a queue.
type Worker struct {
	Concurrency int
	// Lease is how long it may be silent before others take its runs over.
	Lease time.Duration
	// Drain is how long its runs may go on once it is told to stop. After that
	// they are interrupted and handed back. Zero lets them finish.
	Drain time.Duration
	Log   *slog.Logger
}

// Serve works until ctx ends, and then drains.
func (w Worker) Serve(ctx context.Context, q *Queue) error {
	h, lock, err := q.home.ForWorker(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	jobs := &jobWorker{Worker: w, home: h}
	// A folder that is not there yet has nothing to tidy.
	left, _ := os.ReadDir(h.RunDir(""))
	for _, folder := range left {
		jobs.tidy(ctx, folder.Name())
	}

	workers := river.NewWorkers()
	river.AddWorker(workers, jobs)
	client, err := q.client(&river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: w.Concurrency}},
		// A run has its own limits.
		JobTimeout: -1,
		Logger:     slog.New(onlyErrors{w.Log.Handler()}),
	})
	if err != nil {
		return err
	}
	// To River, the end of this context would be an order to abandon the runs.
	detached := context.WithoutCancel(ctx)
	if err := client.Start(detached); err != nil {
		return q.explain(err)
	}
	w.Log.Info("waiting for jobs", "concurrency", w.Concurrency)
	w.requeueAbandoned(ctx, q)

	w.Log.Info("draining: no new job is taken; a second signal stops at once")
	draining := detached
	if w.Drain > 0 {
		var cancel context.CancelFunc
		draining, cancel = context.WithTimeout(detached, w.Drain)
		defer cancel()
	}
	if err := client.Stop(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return client.StopAndCancel(detached)
}

type onlyErrors struct{ slog.Handler }

func (onlyErrors) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

// A jobWorker is what River calls for each of a Worker's jobs.
type jobWorker struct {
	river.WorkerDefaults[ticket]
	Worker
	home *home.Home
}

// Work implements river.Worker. It keeps the ticket in the queue until the job's
// halt is on record.
func (w *jobWorker) Work(ctx context.Context, row *river.Job[ticket]) error {
	id := row.Args.RunID
	log := w.Log.With("run", id)
	owner, err := w.home.Own(ctx, id, w.Lease, func(eventlog.Lease) {})
	if err == nil {
		defer owner.Release()
		err = (&jobAttempt{home: owner.Home, id: id, try: row.Attempt, log: log}).work(owner.Context)
	}
	switch {
	case err == nil:
		w.tidy(context.WithoutCancel(ctx), id)
		return nil
	case fault.Of(err).Cause == cloneFailed:
		log.Warn("to be tried again", "because", err)
		return err
	case !errors.Is(err, eventlog.ErrHeld):
		log.Warn("handed back", "because", err)
	}
	return river.JobSnooze(w.Lease / eventlog.PollsPerTerm)
}

// tidy removes the folder of a job that has halted, unless its run was cut off
// with work there that is not stored.
func (w *jobWorker) tidy(ctx context.Context, id string) {
	if jobs, err := Read(ctx, w.home.Events, id); err != nil || jobs[0].State != Halted {
		return
	}
	if run, err := journal.OpenRun(ctx, w.home, id); err == nil && !run.WasCutOff() || fault.Of(err).Cause == "run_not_found" {
		if err := disk.RemoveAll(w.home.RunDir(id)); err != nil {
			w.Log.Warn("could not tidy up", "run", id, "because", err)
		}
	}
}

// A delivery is one of the times that River gave a ticket to a worker.
type delivery struct {
	ID      int64
	Attempt int
	RunID   string
}

// requeueAbandoned gives River back the tickets of workers that have gone silent, until
// ctx ends. River's own rescuer goes by a job's age, and a run may take all night.
func (w Worker) requeueAbandoned(ctx context.Context, q *Queue) {
	previous := map[delivery]*eventlog.LeaseWatcher{}
	for sleep(ctx, w.Lease/eventlog.PollsPerTerm) {
		q.fixDueTimes(ctx)
		// After an error, such as a restart, everyone gets a whole term anew.
		watched := map[delivery]*eventlog.LeaseWatcher{}
		rows, _ := q.pool.Query(ctx, `SELECT id, attempt, args->>'run_id' FROM river_job WHERE state = 'running' AND kind = $1`, ticket{}.Kind())
		out, _ := pgx.CollectRows(rows, pgx.RowToStructByPos[delivery])
		for _, t := range out {
			if watched[t] = previous[t]; watched[t] == nil {
				watched[t] = &eventlog.LeaseWatcher{Name: home.RunLease(t.RunID)}
			}
			if silent, _ := watched[t].Poll(ctx, q.home.Events, w.Lease); !silent {
				continue
			}
			done, err := q.pool.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = $1 AND attempt = $2 AND state = 'running'`, t.ID, t.Attempt)
			if err == nil && done.RowsAffected() > 0 {
				w.Log.Warn(fmt.Sprintf("its worker was silent for %s, so it is queued again", w.Lease), "run", t.RunID)
			}
		}
		previous = watched
	}
}
