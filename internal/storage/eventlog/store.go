// Package eventlog keeps streams of events in one append-only, hash-chained table.
//
// Writers take turns, across processes, and a write is durable when it
// returns. Readers never wait for a writer.
//
// The hashes have no key. They expose damage and casual edits, but not someone
// who recomputes them, removes a whole stream, or puts back an older copy.
package eventlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"loopproof/internal/sys/redact"
)

// A Store is safe for concurrent use.
type Store struct {
	db       *sql.DB
	dialect  dialect
	readOnly bool
	// Each may be nil. WithRetry, WithLease and OnAppend set them.
	retrier  *retrier
	lease    *Lease
	onAppend func(from, to Tick)
	vault    *redact.Vault
}

// A dialect is all that differs between databases. The SQL outside it is
// common to SQLite and PostgreSQL.
type dialect interface {
	// String names the database in errors, without credentials.
	String() string
	// beginWrite starts a transaction that excludes every other writer. The
	// caller calls release after it ends.
	beginWrite(ctx context.Context, db *sql.DB) (tx *sql.Tx, release func(), err error)
	// schemaVersion is 0 in an empty database.
	schemaVersion(ctx context.Context, tx *sql.Tx) (int, error)
	setSchemaVersion(ctx context.Context, tx *sql.Tx, version int) error
	// bytesType is the column type that keeps bytes as they are.
	bytesType() string
	// explain gives a driver's error its cause and the next step.
	explain(err error) error
}

// Name is the store as errors name it, without its secrets.
func (s *Store) Name() string { return s.dialect.String() }

// Explain gives an error from the store's Pool its cause and the next step.
func (s *Store) Explain(err error) error { return s.dialect.explain(err) }

// Close releases the store. Nothing that was written depends on it.
func (s *Store) Close() error {
	if err := s.db.Close(); err != nil {
		return s.dialect.explain(err)
	}
	return nil
}

// OnAppend has fn called after each write that added events, with the last Tick
// before the write and the last after it. The write is durable by then, and on
// SQLite the next one has not begun. Call OnAppend before other goroutines use s.
func (s *Store) OnAppend(fn func(from, to Tick)) { s.onAppend = fn }

// UseVault has the secrets that events need kept in v. Without one, they are only
// taken out. Call it before other goroutines use s.
func (s *Store) UseVault(v redact.Vault) { s.vault = &v }

// Update runs fn in one serialised, durable transaction. Nothing is written if
// fn fails or panics, or if the database failed under it. Every other writer
// waits meanwhile, so fn should be brief, and must write only through its Tx.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	if s.readOnly {
		return fmt.Errorf("%s %w: it was opened for reading only", s.dialect, ErrReadOnly)
	}
	once := s.retrier.idempotent(func(tx *Tx) error {
		if err := tx.checkLease(s.lease); err != nil {
			return err
		}
		return fn(tx)
	})
	return s.retrier.retry(ctx, func() error { return s.write(ctx, func(tx *Tx) error { return tx.run(once) }) })
}

// View runs fn against one consistent state of the store.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	return s.retrier.retry(ctx, func() error { return s.read(ctx, func(tx *Tx) error { return tx.run(fn) }) })
}

func (s *Store) write(ctx context.Context, fn func(*Tx) error) error {
	raw, release, err := s.dialect.beginWrite(ctx, s.db)
	if err != nil {
		return s.dialect.explain(err)
	}
	defer release()
	defer rollback(raw)
	tx := &Tx{ctx: ctx, sql: raw, dialect: s.dialect, vault: s.vault, writable: true}
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.usable(); err != nil {
		return err
	}
	if err := tx.check(raw.Commit()); err != nil {
		return err
	}
	if s.onAppend != nil && tx.added > 0 {
		s.onAppend(tx.reached-tx.added, tx.reached)
	}
	return nil
}

func (s *Store) read(ctx context.Context, fn func(*Tx) error) error {
	raw, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return s.dialect.explain(err)
	}
	defer rollback(raw)
	return fn(&Tx{ctx: ctx, sql: raw, dialect: s.dialect, vault: s.vault})
}

// rollback has nothing to report: without a commit, nothing was written.
func rollback(tx *sql.Tx) { _ = tx.Rollback() }

// Read is Tx.Read in a transaction of its own.
func (s *Store) Read(ctx context.Context, stream string, after int64) ([]Event, error) {
	return view(ctx, s, func(tx *Tx) ([]Event, error) { return tx.Read(stream, after) })
}

// Find is Tx.Find in a transaction of its own.
func (s *Store) Find(ctx context.Context, stream, key string) ([]Event, error) {
	return view(ctx, s, func(tx *Tx) ([]Event, error) { return tx.Find(stream, key) })
}

// Last is Tx.Last in a transaction of its own.
func (s *Store) Last(ctx context.Context, stream, typ string) (Event, error) {
	return view(ctx, s, func(tx *Tx) (Event, error) { return tx.Last(stream, typ) })
}

// Stream is Tx.Stream in a transaction of its own.
func (s *Store) Stream(ctx context.Context, name string) (Stream, error) {
	return view(ctx, s, func(tx *Tx) (Stream, error) { return tx.Stream(name) })
}

// Streams is Tx.Streams in a transaction of its own.
func (s *Store) Streams(ctx context.Context, filter Filter) ([]Stream, error) {
	return view(ctx, s, func(tx *Tx) ([]Stream, error) { return tx.Streams(filter) })
}

// LastTick is the Tick of the store's latest event, or 0 if it has none.
func (s *Store) LastTick(ctx context.Context) (Tick, error) { return view(ctx, s, (*Tx).lastTick) }

func view[T any](ctx context.Context, s *Store, fn func(*Tx) (T, error)) (result T, err error) {
	err = s.View(ctx, func(tx *Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result, err
}

// A Tx is valid until its Update or View returns, in one goroutine at a time.
//
// Every method that names a stream fails with ErrNotFound if it was never
// created. After that, ErrExists or ErrConflict, the transaction can go on.
type Tx struct {
	ctx      context.Context
	sql      *sql.Tx
	dialect  dialect
	vault    *redact.Vault
	writable bool
	// added counts the events that it has appended, the last of them at reached.
	added, reached Tick
	// failed is the database's first error. The database may have rolled back
	// by itself, so a later statement would be committed alone.
	failed error
}

// run tests the schema each time, since a newer loopproof may have migrated
// the store after we opened it.
func (tx *Tx) run(fn func(*Tx) error) error {
	version, err := tx.schemaVersion()
	if err != nil {
		return err
	}
	if version != len(migrations) {
		return fmt.Errorf("%s has the older schema %d; any loopproof command that writes will upgrade it", tx.dialect, version)
	}
	return fn(tx)
}

func (tx *Tx) usable() error {
	if tx.failed != nil {
		return tx.failed
	}
	return tx.check(tx.ctx.Err())
}

func (tx *Tx) check(err error) error {
	if err == nil {
		return nil
	}
	tx.failed = tx.dialect.explain(err)
	return tx.failed
}

func (tx *Tx) exec(query string, args ...any) error {
	if !tx.writable {
		return fmt.Errorf("%s %w in a View; use Update", tx.dialect, ErrReadOnly)
	}
	if err := tx.usable(); err != nil {
		return err
	}
	_, err := tx.sql.ExecContext(tx.ctx, query, args...)
	return tx.check(err)
}

// each calls visit for every row, until it fails.
func (tx *Tx) each(visit func(*sql.Rows) error, query string, args ...any) error {
	if err := tx.usable(); err != nil {
		return err
	}
	rows, err := tx.sql.QueryContext(tx.ctx, query, args...)
	if err != nil {
		return tx.check(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			// A cancelled Scan says nothing about the row.
			if interrupted := tx.usable(); interrupted != nil {
				return interrupted
			}
			return err
		}
	}
	return tx.check(errors.Join(rows.Err(), rows.Close()))
}

// queryInt returns the result of a query for one integer.
func (tx *Tx) queryInt(query string, args ...any) (n int64, err error) {
	err = tx.each(func(rows *sql.Rows) error { return tx.check(rows.Scan(&n)) }, query, args...)
	return n, err
}
