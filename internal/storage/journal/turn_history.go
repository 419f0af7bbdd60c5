package journal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/match"
)

// A History is what has happened in a turn so far.
type History struct {
	Claims proof.Claims
	// Evidence is that of the agent's own commands.
	Evidence []proof.Evidence
	// Log is the turn's part of the worktree's log.
	Log []Logged
	// Wrote holds the files that changed during its calls, and Edited those that its edit tools named.
	Wrote, Edited match.Set
	// Committed lists the commits that its calls are known to have made.
	Committed []string
	// Called is set once the host has told of any call.
	Called bool
	Stops  turn.Stops
	// Ended is set if a stop was let through, and no work has followed.
	Ended bool
	// Seen is the last tree that the turn recorded.
	Seen proof.TreeID
}

// A Logged boundary has its place in the store's order, and the tree that was seen there, if any.
type Logged struct {
	turn.Boundary
	Tick eventlog.Tick
	Tree proof.TreeID
}

// History folds the turn's events.
func (t *Turn) History(ctx context.Context) (History, error) {
	h := History{Wrote: match.Set{}, Edited: match.Set{}, Seen: t.Base}
	events, err := t.events.Read(ctx, t.stream().Name, 0)
	for _, e := range events {
		logged, errFold := h.fold(t.Opening, e)
		if err = errors.Join(err, errFold); logged != nil {
			logged.Conversation, logged.Call, logged.Tick = t.Session, e.Key, e.Tick
			h.Log, h.Seen = append(h.Log, *logged), cmp.Or(logged.Tree, h.Seen)
		}
	}
	return h, err
}

func (h *History) fold(o Opening, e eventlog.Event) (*Logged, error) {
	switch e.Type {
	case openedType:
		opened := &Logged{Boundary: turn.Boundary{Kind: turn.Prompted, Background: &o.Background}}
		if !o.Late {
			opened.Tree = o.Base
		}
		return opened, nil
	case beganType:
		b, err := eventlog.Decode[Beginning](e)
		h.Called, h.Ended = true, false
		return &Logged{Boundary: turn.Boundary{Kind: turn.CallBegan, Names: b.Names}, Tree: b.Tree}, err
	case calledType:
		c, err := eventlog.Decode[Call](e)
		return h.foldCall(c), err
	case statementType:
		s, err := eventlog.Decode[proof.Statement](e)
		h.Claims = h.Claims.With(s)
		return nil, err
	case stoppedType:
		s, err := eventlog.Decode[turn.Stop](e)
		h.Stops, h.Ended = append(h.Stops, s), s.Ending != turn.SentBack
		return &Logged{Boundary: turn.Boundary{Kind: turn.Stopped, Background: s.Background}, Tree: s.Tree}, err
	}
	return nil, nil
}

func (h *History) foldCall(c Call) *Logged {
	ended := &Logged{Boundary: turn.Boundary{Kind: turn.CallEnded, ReadOnly: c.ReadOnly}, Tree: c.Left}
	if c.Left == "" {
		// With no tree to compare, the call is taken to have written what it names, and no more.
		ended.Names, ended.ReadOnly = c.Wrote, len(c.Wrote) == 0
	}
	if c.Lingers {
		ended.Background = new(true)
	}
	for _, path := range c.Wrote {
		h.Wrote[path], h.Edited[path] = true, h.Edited[path] || c.Left == ""
	}
	h.Called, h.Ended = true, h.Ended && !c.MayHaveWritten()
	h.Committed = append(h.Committed, c.Committed...)
	if c.Evidence != nil {
		h.Evidence = append(h.Evidence, *c.Evidence)
	}
	return ended
}

// MayHaveWritten reports whether files changed during the call, or may have.
func (c Call) MayHaveWritten() bool { return len(c.Wrote) > 0 || c.Unwatched }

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
