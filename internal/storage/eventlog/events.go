package eventlog

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Any tells Append that the stream may have any length.
const Any int64 = -1

const (
	eventColumns = `seq, type, version, key, time, body, prev, hash, tick`
	selectEvents = `SELECT ` + eventColumns + ` FROM events WHERE stream = $1 AND `
	// byKey repeats the condition of its partial index, or that goes unused.
	byKey      = `key = $2 AND key <> '' ORDER BY seq`
	lastOfType = `type = $2 ORDER BY seq DESC LIMIT 1`
)

// Append adds events to a stream, and returns them as stored: with Stream, Seq,
// Prev, Hash and Tick filled in, and Time if it was zero. Each needs a Type, and
// a Body that is JSON or empty. It fails with ErrConflict unless the stream's Seq
// is after, and with a *DamageError if the stream's end is not as written.
//
// No secret is stored: the body loses them, and Plain gives back those that it needs.
// Only an event that already has a Hash, as a copy from another store does, stays as it is.
func (tx *Tx) Append(stream string, after int64, events ...Event) ([]Event, error) {
	entry, err := tx.entry(stream)
	if err != nil {
		return nil, err
	}
	if after != Any && after != entry.Seq {
		return nil, fmt.Errorf("%q %w: it is at event %d, not %d", stream, ErrConflict, entry.Seq, after)
	}
	if _, err := tx.readChain(entry.Stream, entry.Seq); err != nil || len(events) == 0 {
		return nil, err
	}

	if entry.Tick, err = tx.lastTick(); err != nil {
		return nil, err
	}
	entry.Updated = time.Now().UTC()
	stored := make([]Event, len(events))
	for i, e := range events {
		e.Stream, e.Seq, e.Prev, e.Tick = stream, entry.Seq+1, entry.Head, entry.Tick+1
		if e.Time = e.Time.UTC(); e.Time.IsZero() {
			e.Time = entry.Updated
		}
		if err := e.validate(); err != nil {
			return nil, fmt.Errorf("cannot append %q to %q: %w", e.Type, stream, err)
		}
		if e.vault = tx.vault; e.Hash == "" {
			if e.Body, err = e.vaultOrNone().Conceal(e.Body); err != nil {
				return nil, err
			}
		}
		e.Hash = e.sum()
		stored[i], entry.Seq, entry.Head, entry.Tick = e, e.Seq, e.Hash, e.Tick
	}
	for _, e := range stored {
		err := tx.exec(`INSERT INTO events (stream, `+eventColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			e.Stream, e.Seq, e.Type, e.Version, e.Key, e.Time.UnixNano(), []byte(e.Body), e.Prev, e.Hash, int64(e.Tick))
		if err != nil {
			return nil, err
		}
	}
	if err := tx.saveEntry(entry); err != nil {
		return nil, err
	}
	tx.added, tx.reached = tx.added+Tick(len(stored)), entry.Tick
	return stored, nil
}

func (tx *Tx) lastTick() (Tick, error) {
	n, err := tx.queryInt(`SELECT COALESCE(MAX(tick), 0) FROM streams`)
	return Tick(n), err
}

func (e Event) validate() error {
	if e.Type == "" {
		return errors.New("an event needs a type")
	}
	if len(e.Body) > 0 && !json.Valid(e.Body) {
		return errors.New("its body is not JSON")
	}
	return validateTime(e.Time)
}

func validateTime(t time.Time) error {
	if !fromNanos(t.UnixNano()).Equal(t) {
		return fmt.Errorf("its time, %s, is outside the years 1678 to 2261", t.Format(time.RFC3339))
	}
	return nil
}

func fromNanos(n int64) time.Time { return time.Unix(0, n).UTC() }

// Read returns the events with a Seq above after, having verified that they
// form a chain up to the stream's head. If they do not, it returns a
// *DamageError together with the sound events that come before the damage.
func (tx *Tx) Read(stream string, after int64) ([]Event, error) {
	entry, err := tx.entry(stream)
	if err != nil {
		return nil, err
	}
	return tx.readChain(entry.Stream, min(max(after, 0), entry.Seq))
}

// readChain returns the events after number after. It also reads that event, to
// verify that the next one follows from it.
func (tx *Tx) readChain(s Stream, after int64) (events []Event, err error) {
	prev := Event{Stream: s.Name, Seq: max(after-1, 0)}
	err = tx.each(func(rows *sql.Rows) error {
		e, err := tx.scanEvent(rows, s.Name)
		if err != nil {
			return err
		}
		if e.Seq == after && after > 1 {
			prev.Hash = e.Prev
		}
		if err := cmp.Or(e.checkFollows(prev), s.checkEvent(e)); err != nil {
			return err
		}
		if prev = e; e.Seq > after {
			events = append(events, e)
		}
		return nil
	}, selectEvents+`seq >= $2 ORDER BY seq`, s.Name, after)
	if err == nil && prev.Seq < s.Seq {
		err = damaged(s.Name, prev.Seq+1, fmt.Sprintf("it is missing, though the stream has %d events", s.Seq))
	}
	return events, err
}

// checkEvent tests an event against the stream's index entry.
func (s Stream) checkEvent(e Event) error {
	switch {
	case e.Seq > s.Seq:
		return damaged(s.Name, e.Seq, "it lies beyond the stream's head")
	case e.Seq == s.Seq && e.Hash != s.Head:
		return damaged(s.Name, e.Seq, "it is not the stream's head")
	}
	return nil
}

// Find returns a stream's events that have the key, in order; the empty key
// matches none. Each event's own hash is verified. Only Read can tell that one
// is missing.
func (tx *Tx) Find(stream, key string) ([]Event, error) {
	return tx.queryEvents(stream, byKey, key)
}

// Last returns a stream's latest event of a type, or ErrNotFound. It verifies
// what Find does.
func (tx *Tx) Last(stream, typ string) (Event, error) {
	events, err := tx.queryEvents(stream, lastOfType, typ)
	if err != nil {
		return Event{}, err
	}
	if len(events) == 0 {
		return Event{}, fmt.Errorf("a %q event in %q: %w", typ, stream, ErrNotFound)
	}
	return events[0], nil
}

func (tx *Tx) queryEvents(stream, clause, arg string) (events []Event, err error) {
	entry, err := tx.entry(stream)
	if err != nil {
		return nil, err
	}
	err = tx.each(func(rows *sql.Rows) error {
		e, err := tx.scanEvent(rows, stream)
		if err := cmp.Or(err, e.checkHash(), entry.checkEvent(e)); err != nil {
			return err
		}
		events = append(events, e)
		return nil
	}, selectEvents+clause, stream, arg)
	return events, err
}

func (tx *Tx) scanEvent(rows *sql.Rows, stream string) (Event, error) {
	e := Event{Stream: stream, vault: tx.vault}
	var nanos int64
	if err := rows.Scan(&e.Seq, &e.Type, &e.Version, &e.Key, &nanos, (*[]byte)(&e.Body), &e.Prev, &e.Hash, &e.Tick); err != nil {
		return Event{}, damaged(stream, e.Seq, "it holds a value of the wrong type")
	}
	e.Time = fromNanos(nanos)
	return e, nil
}
