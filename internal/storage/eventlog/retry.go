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
	// commitRowLife is far more events than pass while a writer waits to ask about its commit.
	commitRowLife = Tick(200_000)
	pruneEvery    = 256
)

type retrier struct {
	limit    time.Duration
	onOutage func(error)
	writes   atomic.Int64
	// outageStart is when the present outage was first met.
	outageStart atomic.Pointer[time.Time]
}

// WithRetry returns the store as one that waits out a server's absence, for up to
// limit in each outage, and tells waiting when that begins. A transaction's function
// may then run more than once, but is committed once at most.
func (s *Store) WithRetry(limit time.Duration, waiting func(error)) *Store {
	patient := *s
	patient.retrier = &retrier{limit: limit, onOutage: waiting}
	return &patient
}

// retry makes just one try where p is nil.
func (p *retrier) retry(ctx context.Context, try func() error) error {
	if p == nil {
		return try()
	}
	for {
		err := try()
		if !errors.Is(err, ErrUnreachable) {
			if ctx.Err() == nil {
				p.outageStart.Store(nil)
			}
			return err
		}
		now := time.Now()
		if p.outageStart.CompareAndSwap(nil, &now) {
			p.onOutage(err)
		}
		if since := p.outageStart.Load(); since != nil && now.Sub(*since) > p.limit {
			return err
		}
		if err := pause(ctx, retryInterval); err != nil {
			return err
		}
	}
}

// idempotent makes fn safe to retry. A commit whose answer was lost may have happened,
// so each leaves a mark that the next try looks for.
func (p *retrier) idempotent(fn func(*Tx) error) func(*Tx) error {
	if p == nil {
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
		if p.writes.Add(1)%pruneEvery == 1 {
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
