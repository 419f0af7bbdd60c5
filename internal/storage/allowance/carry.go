package allowance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/storage/eventlog"
)

// Carry counts the calls of an account in another store here too, even beyond
// the limits, and says how many were new. Its limits come along unless some are
// pinned here already. Carrying it again counts only the calls made since.
func (a Account) Carry(ctx context.Context, from Account, by string) (added int, standing budget.Standing, err error) {
	var terms []Terms
	var events []eventlog.Event
	if err := from.transact(ctx, from.Home.Events.View, func(b *book) (err error) {
		if err := b.findHolder(); err != nil {
			return err
		}
		if events, err = b.tx.Read(b.stream().Name, 0); err != nil && !errors.Is(err, eventlog.ErrNotFound) {
			return err
		}
		terms, err = readTerms(b.tx, b.holder)
		return err
	}); err != nil {
		return 0, standing, err
	}
	err = a.transact(ctx, a.Home.Events.Update, func(b *book) error {
		if err := b.adopt(terms); err != nil {
			return err
		}
		if added, err = b.carry(events, by); err != nil {
			return err
		}
		standing, err = b.standing()
		return err
	})
	return added, standing, err
}

func (b *book) adopt(terms []Terms) error {
	if err := b.findHolder(); err != nil {
		return err
	}
	if b.limits = b.terms.allowance(); b.terms != nil {
		return b.mark()
	}
	for _, t := range terms {
		if err := b.setTerms(t); err != nil {
			return err
		}
	}
	return nil
}

// carry goes by the calls' places in their stream, and not by their ids: two
// people may each have had a run of one name.
func (b *book) carry(events []eventlog.Event, by string) (int, error) {
	if len(events) == 0 {
		return 0, nil
	}
	origin := events[0].Hash[:12]
	calls, err := eventlog.DecodeAll[budget.Call](slices.DeleteFunc(slices.Clone(events), func(e eventlog.Event) bool { return e.Type != callType }), nil)
	if err != nil {
		return 0, err
	}
	done := Imported{From: "the local scope " + origin, Calls: len(calls), By: by, At: time.Now().UTC()}
	earlier, err := eventlog.DecodeAll[Imported](b.tx.Find(b.stream().Name, importType))
	if err != nil {
		return 0, err
	}
	carried := 0
	for _, e := range earlier {
		if e.From == done.From {
			carried = min(e.Calls, len(calls))
		}
	}
	if done.New = len(calls) - carried; done.New == 0 {
		return 0, nil
	}
	for _, call := range calls[carried:] {
		if known, err := b.find(call.ID); err != nil {
			return 0, err
		} else if known != nil {
			call = budget.Call{ID: fmt.Sprint(origin, "/", call.ID), Phase: call.Phase}
		}
		if _, err := b.grant(call); err != nil {
			return 0, err
		}
	}
	return done.New, b.tx.Put(b.stream(), importType, importType, done)
}
