package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/eventlog"
)

// A History is what has happened in a turn so far.
type History struct {
	Claims proof.Claims
	// Evidence is that of the agent's own commands.
	Evidence []proof.Evidence
	// Wrote holds the last call that is known to have changed each file.
	Wrote map[string]eventlog.Tick
	// Committed lists the commits that its calls are known to have made.
	Committed []string
	// Read is set once a tool has only read, and Acted once any other has been
	// used, or a statement made.
	Read, Acted bool
	Stops       turn.Stops
	// Ended is set if a stop was let through, and no work has followed.
	Ended bool
	// Seen is the last tree that the turn recorded, at SeenAt.
	Seen   proof.TreeID
	SeenAt eventlog.Tick

	// unwatched holds the calls of which we saw only the start, or only the end.
	unwatched         map[string]bool
	called, lingering bool
	// times holds the time of each event.
	times []time.Time
}

// Accounted reports whether the agent used tools, and we saw both ends of every
// call, so that Wrote lists all that it changed.
func (h History) Accounted() bool { return h.Acted && len(h.unwatched) == 0 }

// Miss notes that a call went unrecorded. It may have changed anything, so Accounted
// is false from then on.
func (h *History) Miss() { h.Acted, h.unwatched["missed"] = true, true }

// Idle reports whether the agent was surely not at work at a time: all its
// calls are known to have ended, and none began or ended within margin.
func (h History) Idle(at time.Time, margin time.Duration) bool {
	return h.called && len(h.unwatched) == 0 && !h.lingering && at.After(h.times[0]) &&
		!slices.ContainsFunc(h.times, func(t time.Time) bool { return t.Sub(at).Abs() < margin })
}

// History folds the turn's events.
func (t *Turn) History(ctx context.Context) (History, error) {
	h := History{Wrote: map[string]eventlog.Tick{}, Seen: t.Base, SeenAt: t.opened, unwatched: map[string]bool{}}
	events, err := t.events.Read(ctx, t.stream().Name, 0)
	for _, e := range events {
		err = errors.Join(err, h.fold(e))
	}
	return h, err
}

func (h *History) fold(e eventlog.Event) error {
	h.times = append(h.times, e.Time)
	switch e.Type {
	case beganType:
		b, err := eventlog.Decode[Beginning](e)
		h.Acted, h.Ended, h.unwatched[e.Key] = h.Acted || !b.Looks, false, true
		return err
	case calledType:
		c, err := eventlog.Decode[Call](e)
		h.Read, h.Acted, h.Ended = h.Read || c.ReadOnly, h.Acted || !c.ReadOnly, h.Ended && len(c.Wrote) == 0
		if delete(h.unwatched, e.Key); c.Unwatched {
			h.unwatched[e.Hash] = true
		}
		h.see(c.Left, e.Tick)
		h.lingering, h.called = h.lingering || c.Lingers, true
		h.Committed = append(h.Committed, c.Committed...)
		for _, path := range c.Wrote {
			h.Wrote[path] = e.Tick
		}
		if c.Evidence != nil {
			h.Evidence = append(h.Evidence, *c.Evidence)
		}
		return err
	case statementType:
		s, err := eventlog.Decode[proof.Statement](e)
		h.Claims, h.Acted = h.Claims.With(s), true
		return err
	case stoppedType:
		s, err := eventlog.Decode[turn.Stop](e)
		h.Stops, h.Ended = append(h.Stops, s), s.Ending != turn.SentBack
		h.see(s.Tree, e.Tick)
		return err
	}
	return nil
}

func (h *History) see(id proof.TreeID, at eventlog.Tick) {
	if id != "" {
		h.Seen, h.SeenAt = id, at
	}
}

// A TurnEntry is one event of a turn. At most one of its pointers is set.
type TurnEntry struct {
	Type      string
	Time      time.Time
	Call      *Call
	Statement *proof.Statement
	Stop      *turn.Stop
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
			entry.Call, err = eventlog.Decode[*Call](e)
		case statementType:
			entry.Statement, err = eventlog.Decode[*proof.Statement](e)
		case stoppedType:
			entry.Stop, err = eventlog.Decode[*turn.Stop](e)
		}
		if err != nil {
			return entries, cmp.Or(damage, err)
		}
		entries = append(entries, entry)
	}
	return entries, damage
}
