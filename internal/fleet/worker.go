package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"loopproof/internal/home"
	"loopproof/internal/store"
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
	hands := &hands{Worker: w, home: h}
	// A folder that is not there yet has nothing to tidy.
	left, _ := os.ReadDir(h.RunDir(""))
	for _, folder := range left {
		hands.tidy(ctx, folder.Name())
	}

	workers := river.NewWorkers()
	river.AddWorker(workers, hands)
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
	lasting := context.WithoutCancel(ctx)
	if err := client.Start(lasting); err != nil {
		return q.explain(err)
	}
	w.Log.Info("waiting for jobs", "concurrency", w.Concurrency)
	w.rescue(ctx, q)

	w.Log.Info("draining: no new job is taken; a second signal stops at once")
	patience := lasting
	if w.Drain > 0 {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(lasting, w.Drain)
		defer cancel()
	}
	if err := client.Stop(patience); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return client.StopAndCancel(lasting)
}

type onlyErrors struct{ slog.Handler }

func (onlyErrors) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

// A handout is one of the times that River gave a ticket to a worker.
type handout struct {
	ID      int64
	Attempt int
	RunID   string
}

// rescue gives River back the tickets of workers that have gone silent, until
// ctx ends. River's own rescuer goes by a job's age, and a run may take all night.
func (w Worker) rescue(ctx context.Context, q *Queue) {
	vigils := map[handout]*store.Vigil{}
	for sleep(ctx, w.Lease/store.LooksPerTerm) {
		q.keepTime(ctx)
		// After an error, such as a restart, everyone gets a whole term anew.
		watched := map[handout]*store.Vigil{}
		rows, _ := q.pool.Query(ctx, `SELECT id, attempt, args->>'run_id' FROM river_job WHERE state = 'running' AND kind = $1`, ticket{}.Kind())
		out, _ := pgx.CollectRows(rows, pgx.RowToStructByPos[handout])
		for _, t := range out {
			if watched[t] = vigils[t]; watched[t] == nil {
				watched[t] = &store.Vigil{Name: home.RunLease(t.RunID)}
			}
			if silent, _ := watched[t].Look(ctx, q.home.Events, w.Lease); !silent {
				continue
			}
			done, err := q.pool.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = $1 AND attempt = $2 AND state = 'running'`, t.ID, t.Attempt)
			if err == nil && done.RowsAffected() > 0 {
				w.Log.Warn(fmt.Sprintf("its worker was silent for %s, so it is queued again", w.Lease), "run", t.RunID)
			}
		}
		vigils = watched
	}
}

// keepTime makes tickets due by the server's clock. River dates them by that of
// whoever submits or hands back, and we never put one off for as long as a minute.
func (q *Queue) keepTime(ctx context.Context) {
	// After a failure, the next look tries again.
	_, _ = q.pool.Exec(ctx, `UPDATE river_job SET state = 'available', scheduled_at = now()
		WHERE kind = $1 AND state IN ('available', 'scheduled', 'retryable')
		AND (scheduled_at > now() + interval '1 minute' OR state <> 'available' AND scheduled_at < now())`, ticket{}.Kind())
}
