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

// A holder beats, and a Vigil looks, this many times in a term.
const (
	beatsPerTerm = 5
	PollsPerTerm = 10
)

// A Lease is one holder's sole right to a name. It lapses once its holder has
// been watched for a Term without a beat. No clocks are compared, and the time
// that a server is down does not count.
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

// A LeaseWatcher watches one name for signs of life.
type LeaseWatcher struct {
	Name  string
	seen  Lease
	quiet time.Duration
}

// Poll is to be called LooksPerTerm times in each term. It reports whether the
// name has been silent for that long, and for its holder's own term, and then
// frees it.
func (v *LeaseWatcher) Poll(ctx context.Context, s *Store, term time.Duration) (silent bool, err error) {
	now, err := view(ctx, s, func(tx *Tx) (Lease, error) { return tx.Lease(v.Name) })
	if err != nil || now != v.seen {
		v.seen, v.quiet = now, 0
		return false, err
	}
	if v.quiet += term / PollsPerTerm; v.quiet < max(term, now.Term) {
		return false, nil
	}
	err = s.Update(ctx, func(tx *Tx) error {
		last, err := tx.Lease(v.Name)
		if silent = last == now; err != nil || !silent {
			return err
		}
		return tx.exec(`DELETE FROM leases WHERE name = $1`, v.Name)
	})
	return silent && err == nil, err
}

// Acquire takes a lease that is free, or whose holder has the token dead, which
// the caller knows to have ended. Of any other holder it tells waiting, and then
// outlasts it, or fails with ErrHeld at its next beat.
func (s *Store) Acquire(ctx context.Context, l Lease, dead string, waiting func(Lease)) error {
	for {
		var other Lease
		err := s.Update(ctx, func(tx *Tx) (err error) {
			if other, err = tx.Lease(l.Name); err != nil || other.Token != "" && other.Token != dead {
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
	for v := (LeaseWatcher{Name: l.Name, seen: l}); ; {
		if err := pause(ctx, l.Term/PollsPerTerm); err != nil {
			return err
		}
		switch silent, err := v.Poll(ctx, s, l.Term); {
		case err != nil || silent || v.seen.Token == "":
			return err
		case v.seen != l:
			return fmt.Errorf("%s %w by %s", l.Name, ErrHeld, v.seen.Holder)
		}
	}
}

// WithLease returns the store as one whose every write fails with ErrFenced unless
// the lease still stands.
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

// KeepAlive beats until ctx ends, and then gives the lease up. It returns early, with
// ErrFenced, only if the lease is lost. A beat that fails is just a missed one,
// and a lease that could not be given up lapses.
func (s *Store) KeepAlive(ctx context.Context, l Lease) error {
	hasty := s.WithLease(l)
	hasty.retrier = nil
	write := func(ctx context.Context, query string) error {
		return hasty.Update(ctx, func(tx *Tx) error { return tx.exec(query, l.Name) })
	}
	for pause(ctx, l.Term/beatsPerTerm) == nil {
		if err := write(ctx, `UPDATE leases SET beat = beat + 1 WHERE name = $1`); errors.Is(err, ErrFenced) {
			return err
		}
	}
	_ = write(context.WithoutCancel(ctx), `DELETE FROM leases WHERE name = $1`)
	return nil
}
