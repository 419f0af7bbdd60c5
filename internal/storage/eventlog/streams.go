package eventlog

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// A Stream is the index entry of a list of events.
type Stream struct {
	Name, Kind, Project, Scope string
	// Updated is when it was created or last appended to.
	Created, Updated time.Time
	// Seq, Head and Tick are the Seq, Hash and Tick of its last event.
	Seq  int64
	Head string
	Tick Tick
}

// A Filter selects streams. A zero field does not narrow the selection.
type Filter struct {
	Kind, Project, Scope string
	Limit                int
}

// An entry is a Stream as stored.
type entry struct {
	Stream
	// ordinal is the order of creation, which a clock cannot be trusted for.
	ordinal int64
	// counters is how many it has, so that a lost one does not read as zero.
	counters int64
}

const entryColumns = `name, ordinal, kind, project, scope, created, updated, seq, head, tick, counters, hash`

func (e entry) sum() string {
	return digest("loopproof stream 1", e.Name, decimal(e.ordinal), e.Kind, e.Project, e.Scope,
		decimal(e.Created.UnixNano()), decimal(e.Updated.UnixNano()), decimal(e.Seq), e.Head, decimal(int64(e.Tick)), decimal(e.counters))
}

// Create adds an empty stream, or fails with ErrExists. It takes the Name,
// Kind, Project and Scope from s, and Created unless that is zero.
func (tx *Tx) Create(s Stream) error {
	if s.Name == "" {
		return errors.New("a stream needs a name")
	}
	if s.Created.IsZero() {
		s.Created = time.Now()
	}
	if err := validateTime(s.Created); err != nil {
		return fmt.Errorf("cannot create %q: %w", s.Name, err)
	}
	if _, err := tx.entry(s.Name); !errors.Is(err, ErrNotFound) {
		return cmp.Or(err, fmt.Errorf("%q %w", s.Name, ErrExists))
	}
	last, err := tx.queryInt(`SELECT COALESCE(MAX(ordinal), 0) FROM streams`)
	if err != nil {
		return err
	}
	s.Updated, s.Seq, s.Head, s.Tick = s.Created, 0, "", 0
	e := entry{Stream: s, ordinal: last + 1}
	return tx.exec(`INSERT INTO streams (`+entryColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $6, 0, '', 0, 0, $7)`,
		e.Name, e.ordinal, e.Kind, e.Project, e.Scope, e.Created.UnixNano(), e.sum())
}

// Ensure is Create for a stream that may exist.
func (tx *Tx) Ensure(s Stream) error {
	if err := tx.Create(s); !errors.Is(err, ErrExists) {
		return err
	}
	return nil
}

func (tx *Tx) saveEntry(e entry) error {
	return tx.exec(`UPDATE streams SET updated = $1, seq = $2, head = $3, tick = $4, counters = $5, hash = $6 WHERE name = $7`,
		e.Updated.UnixNano(), e.Seq, e.Head, int64(e.Tick), e.counters, e.sum(), e.Name)
}

// Stream returns a stream's index entry.
func (tx *Tx) Stream(name string) (Stream, error) {
	e, err := tx.entry(name)
	return e.Stream, err
}

func (tx *Tx) entry(name string) (e entry, err error) {
	err = tx.each(func(rows *sql.Rows) (err error) {
		e, err = scanEntry(rows)
		return err
	}, `SELECT `+entryColumns+` FROM streams WHERE name = $1`, name)
	if err != nil || e.Name != "" {
		return e, err
	}
	last, err := tx.queryInt(`SELECT COALESCE(MAX(seq), 0) FROM events WHERE stream = $1`, name)
	if err == nil && last != 0 {
		err = damaged(name, 0, "it has events, but no index entry")
	}
	return entry{}, cmp.Or(err, fmt.Errorf("%q: %w", name, ErrNotFound))
}

// Streams returns the selected streams, the last created first. If any entry
// is damaged, it returns the others together with a *DamageError.
func (tx *Tx) Streams(f Filter) (streams []Stream, err error) {
	query := `SELECT ` + entryColumns + ` FROM streams WHERE 1 = 1`
	var args []any
	for _, by := range [][2]string{{"kind", f.Kind}, {"project", f.Project}, {"scope", f.Scope}} {
		if by[1] != "" {
			args = append(args, by[1])
			query += fmt.Sprintf(` AND %s = $%d`, by[0], len(args))
		}
	}
	query += ` ORDER BY ordinal DESC`
	if f.Limit > 0 {
		query += fmt.Sprintf(` LIMIT %d`, f.Limit)
	}
	var damage error
	err = tx.each(func(rows *sql.Rows) error {
		e, err := scanEntry(rows)
		if damage = cmp.Or(damage, err); err == nil {
			streams = append(streams, e.Stream)
		}
		return nil
	}, query, args...)
	return streams, cmp.Or(err, damage)
}

func scanEntry(rows *sql.Rows) (entry, error) {
	var e entry
	var created, updated int64
	var hash string
	err := rows.Scan(&e.Name, &e.ordinal, &e.Kind, &e.Project, &e.Scope, &created, &updated, &e.Seq, &e.Head, &e.Tick, &e.counters, &hash)
	e.Created, e.Updated = fromNanos(created), fromNanos(updated)
	if err != nil || hash != e.sum() {
		return entry{}, damaged(e.Name, 0, "its index entry does not match its hash")
	}
	return e, nil
}
