package eventlog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Salvaged is what can still be read of a damaged stream. It is for showing to
// people: to act on a stream, use Read.
type Salvaged struct {
	// Events each match their own hash. Beyond the first damage, nothing ties
	// them to the start of the stream.
	Events []Event
	// Damage names each place that is not as it was written, in order.
	Damage []*DamageError
}

// Messages describes each damage, without saying what to do about it.
func (s Salvaged) Messages() []string {
	messages := make([]string, len(s.Damage))
	for i, d := range s.Damage {
		messages[i] = d.message()
	}
	return messages
}

// Salvage is Read that goes on past damage, and lists it in the result and not as an
// error. A stream that does not exist is empty.
func (s *Store) Salvage(ctx context.Context, stream string) (Salvaged, error) {
	return view(ctx, s, func(tx *Tx) (Salvaged, error) {
		var v salvager
		entry, err := tx.entry(stream)
		if errors.Is(err, ErrNotFound) || v.note(err) {
			return v.Salvaged, nil
		} else if err != nil {
			return Salvaged{}, err
		}
		v.stream = entry.Stream
		err = tx.each(func(rows *sql.Rows) error {
			v.visit(tx.scanEvent(rows, stream))
			return nil
		}, selectEvents+`TRUE ORDER BY seq`, stream)
		v.skipTo(entry.Seq)
		return v.Salvaged, err
	})
}

type salvager struct {
	Salvaged
	stream Stream
	// reached is the highest Seq that is accounted for, as sound or as damaged.
	reached int64
}

func (v *salvager) visit(e Event, err error) {
	if unreadable, ok := errors.AsType[*DamageError](err); ok {
		e.Seq = unreadable.Seq
	}
	v.skipTo(min(e.Seq-1, v.stream.Seq))
	v.reached = max(v.reached, e.Seq)
	err = cmp.Or(err, e.checkHash(), v.stream.checkEvent(e))
	if n := len(v.Events); err == nil && n > 0 && v.Events[n-1].Seq == e.Seq-1 {
		err = e.checkFollows(v.Events[n-1])
	}
	if !v.note(err) {
		v.Events = append(v.Events, e)
	}
}

// skipTo notes that the events up to last are not there.
func (v *salvager) skipTo(last int64) {
	switch first := v.reached + 1; {
	case first == last:
		v.note(damaged(v.stream.Name, first, "it is missing"))
	case first < last:
		v.note(damaged(v.stream.Name, first, fmt.Sprintf("it is missing, with all up to event %d", last)))
	}
	v.reached = max(v.reached, last)
}

// note reports whether err is damage, and keeps it if so.
func (v *salvager) note(err error) bool {
	damage, ok := errors.AsType[*DamageError](err)
	if ok {
		v.Damage = append(v.Damage, damage)
	}
	return ok
}
