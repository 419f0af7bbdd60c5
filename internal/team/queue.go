package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"loopproof/internal/run/engine"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/verify/check"
)

// A ticket is a job's entry in River's queue. It holds only the id.
type ticket struct {
	RunID string `json:"run_id"`
}

// Kind implements river.JobArgs.
func (ticket) Kind() string { return "loopproof_run" }

// A Queue is River's tables, in the schema of a shared store.
type Queue struct {
	home   *home.Home
	pool   *pgxpool.Pool
	schema string
}

// Submit pins the source's commit, and queues a run of it for each of runs.
// It returns the pinned source.
func Submit(ctx context.Context, h *home.Home, source Source, runs []engine.Options, by string) (Source, error) {
	source, err := source.Pin(ctx)
	if err != nil {
		return source, err
	}
	orders := make([]Order, len(runs))
	for i, o := range runs {
		orders[i] = Order{Source: source, Options: o, By: by}
	}
	queue, err := OpenQueue(ctx, h)
	if err != nil {
		return source, err
	}
	defer queue.Close()
	return source, queue.Submit(ctx, orders)
}

// OpenQueue creates or upgrades the tables, if need be.
func OpenQueue(ctx context.Context, h *home.Home) (*Queue, error) {
	pool, schema, err := h.Events.Pool(ctx)
	if err != nil {
		return nil, err
	}
	q := &Queue{h, pool, schema}
	if err := q.migrate(ctx); err != nil {
		q.Close()
		return nil, err
	}
	return q, nil
}

// Close releases the queue's connections.
func (q *Queue) Close() { q.pool.Close() }

func (q *Queue) migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), &rivermigrate.Config{Schema: q.schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	// Where the version cannot be read, as in a new store, migrating makes it or says why not.
	var version int
	_ = q.pool.QueryRow(ctx, `SELECT MAX(version) FROM river_migration WHERE line = 'main'`).Scan(&version)
	if known := len(migrator.AllVersions()); version > known {
		return fmt.Errorf("the queue in %s %w (schema %d; this one knows %d) and was left untouched; upgrade loopproof",
			q.home.Events.Name(), eventlog.ErrNewerSchema, version, known)
	} else if version == known {
		return nil
	}
	// River's migrations take no lock, and need a transaction each.
	return q.explain(pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		for {
			var locked bool
			if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('loopproof queue ' || $1))`, q.schema).Scan(&locked); err != nil {
				return err
			} else if locked {
				_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
				return err
			}
			sleep(ctx, pollInterval/5)
		}
	}))
}

func (q *Queue) explain(err error) error {
	if err == nil {
		return nil
	}
	return q.home.Events.Explain(err)
}

func (q *Queue) client(config *river.Config) (*river.Client[pgx.Tx], error) {
	config.Schema = q.schema
	return river.NewClient(riverpgxv5.New(q.pool), config)
}

// Submit queues a job for each order, under the run id in its options: all of
// them, or none.
func (q *Queue) Submit(ctx context.Context, orders []Order) error {
	client, err := q.client(&river.Config{})
	if err != nil {
		return err
	}
	orders = slices.Clone(orders)
	tickets := make([]river.InsertManyParams, len(orders))
	for i := range orders {
		tickets[i].Args = ticket{orders[i].Options.RunID}
	}
	if err := q.uploadHoldouts(ctx, orders); err != nil {
		return err
	}
	tx, err := q.pool.Begin(ctx)
	if err != nil {
		return q.explain(err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // After the commit there is nothing to roll back.
	if _, err := client.InsertManyTx(ctx, tx, tickets); err != nil {
		return q.explain(err)
	}
	// The jobs go first, so that no worker gets a ticket without one.
	ctx = context.WithoutCancel(ctx)
	if err := q.home.Events.Update(ctx, func(tx *eventlog.Tx) error { return record(tx, orders) }); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return fmt.Errorf("%w\nThe jobs are recorded, but may never start. Cancel those that `loopproof jobs` shows, and submit them again", q.explain(err))
	}
	return nil
}

func record(tx *eventlog.Tx, orders []Order) error {
	for _, o := range orders {
		id := o.Options.RunID
		_, err := tx.Stream(journal.RunStream(id))
		if errors.Is(err, eventlog.ErrNotFound) {
			err = tx.Create(jobStream(id))
		} else if err == nil {
			err = eventlog.ErrExists
		}
		if errors.Is(err, eventlog.ErrExists) {
			return errInUse(id)
		} else if err != nil {
			return err
		}
		if err := tx.Put(jobStream(id), submittedType, "", o); err != nil {
			return err
		}
	}
	return nil
}

// uploadHoldouts shares the folders of held-out tests, which no worker can see.
func (q *Queue) uploadHoldouts(ctx context.Context, orders []Order) error {
	uploader := q.home.NewUploader(q.home)
	for i, o := range orders {
		if o.Options.Holdout == "" {
			continue
		}
		held, err := check.StoreHoldout(ctx, q.home, o.Options.Holdout)
		if err != nil {
			return err
		}
		id, err := tree.ParseID(string(held))
		if err == nil {
			err = uploader.AddTree(nil, id)
		}
		if err != nil {
			return err
		}
		orders[i].Holdout = held
	}
	return uploader.Send(ctx)
}

// fixDueTimes makes tickets due by the server's clock. River uses the clock of
// whoever queued them, which may be wrong. No ticket is ever delayed by a minute
// on purpose, so one that is due later than that is made due now.
func (q *Queue) fixDueTimes(ctx context.Context) {
	// After a failure, the next look tries again.
	_, _ = q.pool.Exec(ctx, `UPDATE river_job SET state = 'available', scheduled_at = now()
		WHERE kind = $1 AND state IN ('available', 'scheduled', 'retryable')
		AND (scheduled_at > now() + interval '1 minute' OR state <> 'available' AND scheduled_at < now())`, ticket{}.Kind())
}
