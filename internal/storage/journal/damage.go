package journal

import (
	"context"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/eventlog"
)

// ReadPastDamage reads on past the damage in a run's record. It gives the later events
// that can still be read, which are folded into nothing, and names each gap.
func (r *Run) ReadPastDamage(ctx context.Context) (later []Entry, gaps []string) {
	if r.Damage == nil {
		return nil, nil
	}
	survey, gaps := salvage(ctx, r.events, RunStream(r.Plan.RunID), r.Damage)
	for _, stored := range survey {
		if e, err := loop.Decode(stored.Type, stored.Version, stored.Body); err == nil && stored.Seq > int64(len(r.Entries)) {
			later = append(later, Entry{stored.Seq, stored.Time, e, digest(stored.Body)})
		}
	}
	return later, gaps
}

// ListDamage names each gap in a turn's record, given the error at which Entries stopped.
func (t *Turn) ListDamage(ctx context.Context, first error) []string {
	_, gaps := salvage(ctx, t.events, t.stream().Name, first)
	return gaps
}

// salvage falls back on the first fault, which may lie in a body of a sound chain.
func salvage(ctx context.Context, events *eventlog.Store, stream string, first error) ([]eventlog.Event, []string) {
	survey, err := events.Salvage(ctx, stream)
	if err != nil || len(survey.Damage) == 0 {
		return survey.Events, []string{first.Error()}
	}
	return survey.Events, survey.Messages()
}

// ListDamage names each decision, promotion or discard that is not as it was recorded.
func (s Scope) ListDamage(ctx context.Context) ([]string, error) {
	survey, err := s.Events.Salvage(ctx, s.stream().Name)
	return survey.Messages(), err
}
