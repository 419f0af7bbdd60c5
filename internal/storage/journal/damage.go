package journal

import (
	"context"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/redact"
)

// ReadPastDamage returns the events after the damage in a run's record that can
// still be read, and a description of each damage. Those events are not applied to
// the run's state.
func (r *Run) ReadPastDamage(ctx context.Context) (later []Entry, damage []string) {
	if r.Damage == nil {
		return nil, nil
	}
	events, damage := salvage(ctx, r.events, RunStream(r.Plan.RunID), r.Damage)
	for _, stored := range events {
		if e, err := loop.Decode(stored.Type, stored.Version, redact.Public(stored.Body)); err == nil && stored.Seq > int64(len(r.Entries)) {
			later = append(later, Entry{Seq: stored.Seq, Time: stored.Time, Event: e, Sum: digest(stored.Body)})
		}
	}
	return later, damage
}

// ListDamage describes each damage in a turn's record. first is the error at which
// Entries stopped.
func (t *Turn) ListDamage(ctx context.Context, first error) []string {
	_, damage := salvage(ctx, t.events, t.stream().Name, first)
	return damage
}

// salvage returns a stream's readable events, and describes its damage. If the hash
// chain is sound, the fault lay in an event's body, and first describes it.
func salvage(ctx context.Context, events *eventlog.Store, stream string, first error) ([]eventlog.Event, []string) {
	salvaged, err := events.Salvage(ctx, stream)
	if err != nil || len(salvaged.Damage) == 0 {
		return salvaged.Events, []string{first.Error()}
	}
	return salvaged.Events, salvaged.Messages()
}

// ListDamage describes each damage in the record of the scope's decisions,
// promotions and discards.
func (s Scope) ListDamage(ctx context.Context) ([]string, error) {
	salvaged, err := s.Events.Salvage(ctx, s.stream().Name)
	return salvaged.Messages(), err
}
