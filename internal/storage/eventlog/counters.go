package eventlog

import (
	"database/sql"
	"fmt"
)

// Counter returns one of a stream's counters. One that was never added to is 0.
func (tx *Tx) Counter(stream, name string) (int64, error) {
	e, err := tx.entry(stream)
	if err != nil {
		return 0, err
	}
	value, _, err := tx.counter(e, name)
	return value, err
}

// Add adds to a counter, and returns its new value. It refuses to overflow.
func (tx *Tx) Add(stream, name string, delta int64) (int64, error) {
	e, err := tx.entry(stream)
	if err != nil {
		return 0, err
	}
	old, found, err := tx.counter(e, name)
	if err != nil {
		return 0, err
	}
	value := old + delta
	if (value > old) != (delta > 0) {
		return 0, fmt.Errorf("adding %d to %d would overflow the counter %q of %q", delta, old, name, stream)
	}
	err = tx.exec(`INSERT INTO counters (stream, name, value, hash) VALUES ($1, $2, $3, $4)
		ON CONFLICT (stream, name) DO UPDATE SET value = excluded.value, hash = excluded.hash`,
		stream, name, value, counterSum(stream, name, value))
	if err == nil && !found {
		e.counters++
		err = tx.saveEntry(e)
	}
	if err != nil {
		return 0, err
	}
	return value, nil
}

func (tx *Tx) counter(e entry, name string) (value int64, found bool, err error) {
	err = tx.each(func(rows *sql.Rows) error {
		var hash string
		if err := rows.Scan(&value, &hash); err != nil || hash != counterSum(e.Name, name, value) {
			return damaged(e.Name, 0, fmt.Sprintf("its counter %q does not match its hash", name))
		}
		found = true
		return nil
	}, `SELECT value, hash FROM counters WHERE stream = $1 AND name = $2`, e.Name, name)
	if err != nil {
		return 0, false, err
	}
	if found {
		return value, true, nil
	}
	n, err := tx.queryInt(`SELECT COUNT(*) FROM counters WHERE stream = $1`, e.Name)
	if err == nil && n != e.counters {
		err = damaged(e.Name, 0, fmt.Sprintf("it has %d counters instead of %d", n, e.counters))
	}
	return 0, false, err
}

func counterSum(stream, name string, value int64) string {
	return digest("loopproof counter 1", stream, name, decimal(value))
}
