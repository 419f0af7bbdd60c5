package journal

import (
	"cmp"
	"context"
	"time"

	"loopproof/internal/proof"
	"loopproof/internal/store"
)

// A TurnEntry is one event of a turn. At most one of its pointers is set.
type TurnEntry struct {
	Type      string
	Time      time.Time
	Call      *Call
	Statement *proof.Statement
	Stop      *Stop
}

// Entries lists a turn's events, as far as they can be trusted. The error says
// why that is not to their end.
func (t *Turn) Entries(ctx context.Context) ([]TurnEntry, error) {
	events, damage := t.events.Read(ctx, t.stream().Name, 0)
	var entries []TurnEntry
	for _, e := range events {
		entry := TurnEntry{Type: e.Type, Time: e.Time}
		var err error
		switch e.Type {
		case calledType:
			entry.Call, err = store.Decode[*Call](e)
		case statementType:
			entry.Statement, err = store.Decode[*proof.Statement](e)
		case stoppedType:
			entry.Stop, err = store.Decode[*Stop](e)
		}
		if err != nil {
			return entries, cmp.Or(damage, err)
		}
		entries = append(entries, entry)
	}
	return entries, damage
}
