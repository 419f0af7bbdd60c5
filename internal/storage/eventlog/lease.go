package eventlog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Errors about a lease.
var (
	ErrHeld   = errors.New("is held")
	ErrFenced = errors.New("has passed to another owner")
)

// How often in each term a holder sends a heartbeat, and a LeaseWatcher polls.
const (
	beatsPerTerm = 5
	PollsPerTerm = 10
)

// A Lease is one holder's sole right to a name. The holder shows that it is alive
// with heartbeats. The lease expires once another process has watched it for a Term
// and seen none. No clocks are compared, and the time that a server is down does not
// count.
type Lease struct {
	Name string
	// Token tells holders apart, and Holder describes one to a person. Both are
	// empty where nobody holds the name.
	Token, Holder string
	Term          time.Duration
	beat          int64
}

// Lease returns the lease on a name.
func (tx *Tx) Lease(name string) (Lease, error) {
	l := Lease{Name: name}
	err := tx.each(func(rows *sql.Rows) error { return tx.check(rows.Scan(&l.Token, &l.Holder, &l.Term, &l.beat)) },
		`SELECT token, holder, term, beat FROM leases WHERE name = $1`, name)
	return l, err
}

// A LeaseWatcher tells when the holder of the lease on Name has stopped sending
// heartbeats.
type LeaseWatcher struct {
	Name  string
	seen  Lease
	quiet time.Duration
}

// Poll must be called PollsPerTerm times in each term. Once it has seen no heartbeat
// for term, or for the holder's own Term if that is longer, it deletes the lease and
// reports true.
func (w *LeaseWatcher) Poll(ctx context.Context, s *Store, term time.Duration) (silent bool, err error) {
	now, err := view(ctx, s, func(tx *Tx) (Lease, error) { return tx.Lease(w.Name) })
	if err != nil || now != w.seen {
		w.seen, w.quiet = now, 0
		return false, err
	}
	if w.quiet += term / PollsPerTerm; w.quiet < max(term, now.Term) {
		return false, nil
	}
	err = s.Update(ctx, func(tx *Tx) error {
		last, err := tx.Lease(w.Name)
		if silent = last == now; err != nil || !silent {
			return err
		}
		return tx.exec(`DELETE FROM leases WHERE name = $1`, w.Name)
	})
	return silent && err == nil, err
}

// Acquire takes a lease. It does so at once if the lease is free, or if the holder's
// token is deadToken, which the caller knows to belong to a process that has ended.
// Otherwise it calls waiting with the holder, and waits for the lease to expire. If
// the holder sends a heartbeat first, it fails with ErrHeld.
func (s *Store) Acquire(ctx context.Context, l Lease, deadToken string, waiting func(Lease)) error {
	for {
		var other Lease
		err := s.Update(ctx, func(tx *Tx) (err error) {
			if other, err = tx.Lease(l.Name); err != nil || other.Token != "" && other.Token != deadToken {
				return err
			}
			other = Lease{}
			return tx.exec(`INSERT INTO leases (name, token, holder, term, beat) VALUES ($1, $2, $3, $4, 0)
				ON CONFLICT (name) DO UPDATE SET token = excluded.token, holder = excluded.holder, term = excluded.term`,
				l.Name, l.Token, l.Holder, int64(l.Term))
		})
		if err != nil || other.Token == "" {
			return err
		}
		waiting(other)
		if err := s.awaitExpiry(ctx, other); err != nil {
			return err
		}
	}
}

func (s *Store) awaitExpiry(ctx context.Context, l Lease) error {
	for w := (LeaseWatcher{Name: l.Name, seen: l}); ; {
		if err := pause(ctx, l.Term/PollsPerTerm); err != nil {
			return err
		}
		switch silent, err := w.Poll(ctx, s, l.Term); {
		case err != nil || silent || w.seen.Token == "":
			return err
		case w.seen != l:
			return fmt.Errorf("%s %w by %s", l.Name, ErrHeld, w.seen.Holder)
		}
	}
}

// WithLease returns a view of the store whose writes fail with ErrFenced once l has
// expired or passed to another holder.
func (s *Store) WithLease(l Lease) *Store {
	fenced := *s
	fenced.lease = &l
	return &fenced
}

func (tx *Tx) checkLease(l *Lease) error {
	if l == nil {
		return nil
	}
	now, err := tx.Lease(l.Name)
	if err == nil && now.Token != l.Token {
		err = fmt.Errorf("%s %w", l.Name, ErrFenced)
	}
	return err
}

// KeepAlive sends heartbeats until ctx ends, and then releases the lease. It returns
// early, with ErrFenced, only if the lease is lost. Other failures are ignored: a
// failed heartbeat is just a missed one, and a lease that could not be released
// expires.
func (s *Store) KeepAlive(ctx context.Context, l Lease) error {
	noRetry := s.WithLease(l)
	noRetry.retrier = nil
	write := func(ctx context.Context, query string) error {
		return noRetry.Update(ctx, func(tx *Tx) error { return tx.exec(query, l.Name) })
	}
	for pause(ctx, l.Term/beatsPerTerm) == nil {
		if err := write(ctx, `UPDATE leases SET beat = beat + 1 WHERE name = $1`); errors.Is(err, ErrFenced) {
			return err
		}
	}
	_ = write(context.WithoutCancel(ctx), `DELETE FROM leases WHERE name = $1`)
	return nil
}
