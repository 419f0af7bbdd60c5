package eventlog

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"
)

const (
	retryInterval = 250 * time.Millisecond
	// commitRowLife is how many events a row of the commits table is kept for. It is far
	// more than can pass before a writer retries.
	commitRowLife = Tick(200_000)
	pruneEvery    = 256
)

// A retrier repeats transactions while the server cannot be reached.
type retrier struct {
	limit    time.Duration
	onOutage func(error)
	writes   atomic.Int64
	// outageStart is when the present outage was first met, or nil.
	outageStart atomic.Pointer[time.Time]
}

// WithRetry returns a view of the store that retries while the server cannot be
// reached, for up to limit in each outage. It calls onOutage when one begins. A
// transaction's function may then run more than once, but is committed once at most.
func (s *Store) WithRetry(limit time.Duration, onOutage func(error)) *Store {
	retrying := *s
	retrying.retrier = &retrier{limit: limit, onOutage: onOutage}
	return &retrying
}

// retry calls try until it reaches the server or the limit has passed. A nil retrier
// calls it once.
func (r *retrier) retry(ctx context.Context, try func() error) error {
	if r == nil {
		return try()
	}
	for {
		err := try()
		if !errors.Is(err, ErrUnreachable) {
			if ctx.Err() == nil {
				r.outageStart.Store(nil)
			}
			return err
		}
		now := time.Now()
		if r.outageStart.CompareAndSwap(nil, &now) {
			r.onOutage(err)
		}
		if since := r.outageStart.Load(); since != nil && now.Sub(*since) > r.limit {
			return err
		}
		if err := pause(ctx, retryInterval); err != nil {
			return err
		}
	}
}

// idempotent makes fn safe to retry. If the connection broke during a commit, that
// commit may have happened. So each try adds a row to the commits table, and the
// next try does nothing if it finds that row.
func (r *retrier) idempotent(fn func(*Tx) error) func(*Tx) error {
	if r == nil {
		return fn
	}
	var tick Tick
	token, inDoubt := rand.Text(), false
	return func(tx *Tx) (err error) {
		if inDoubt {
			if n, err := tx.queryInt(`SELECT COUNT(*) FROM commits WHERE tick = $1 AND token = $2`, int64(tick), token); n > 0 || err != nil {
				return err
			}
		}
		if err := fn(tx); err != nil {
			return err
		}
		if tick, err = tx.lastTick(); err != nil {
			return err
		}
		if r.writes.Add(1)%pruneEvery == 1 {
			if err := tx.exec(`DELETE FROM commits WHERE tick < $1`, int64(tick-commitRowLife)); err != nil {
				return err
			}
		}
		inDoubt = true
		return tx.exec(`INSERT INTO commits (tick, token) VALUES ($1, $2)`, int64(tick), token)
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
