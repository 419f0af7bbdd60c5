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

// CopyFrom counts the calls of an account in another store here too, even beyond
// the limits, and says how many were new. Its limits come along unless some are
// pinned here already. Copying again counts only the calls made since.
func (a Account) CopyFrom(ctx context.Context, from Account, by string) (added int, standing budget.Standing, err error) {
	var terms []Limits
	var events []eventlog.Event
	if err := from.transact(ctx, from.Home.Events.View, func(x *accountTx) (err error) {
		if err := x.resolveScope(); err != nil {
			return err
		}
		if events, err = x.tx.Read(x.stream().Name, 0); err != nil && !errors.Is(err, eventlog.ErrNotFound) {
			return err
		}
		terms, err = readLimits(x.tx, x.charged)
		return err
	}); err != nil {
		return 0, standing, err
	}
	err = a.transact(ctx, a.Home.Events.Update, func(x *accountTx) error {
		if err := x.copyLimits(terms); err != nil {
			return err
		}
		if added, err = x.copyCalls(events, by); err != nil {
			return err
		}
		standing, err = x.standing()
		return err
	})
	return added, standing, err
}

func (x *accountTx) copyLimits(terms []Limits) error {
	if err := x.resolveScope(); err != nil {
		return err
	}
	if x.limits = x.recorded.allowance(); x.recorded != nil {
		return x.addLocations()
	}
	for _, t := range terms {
		if err := x.setLimits(t); err != nil {
			return err
		}
	}
	return nil
}

// copyCalls recognises calls that were copied before by their position, and not
// by their ids: two people may each have had a run with the same name.
func (x *accountTx) copyCalls(events []eventlog.Event, by string) (int, error) {
	if len(events) == 0 {
		return 0, nil
	}
	origin := events[0].Hash[:12]
	calls, err := eventlog.DecodeAll[budget.Call](slices.DeleteFunc(slices.Clone(events), func(e eventlog.Event) bool { return e.Type != callType }), nil)
	if err != nil {
		return 0, err
	}
	done := Imported{From: "the local scope " + origin, Calls: len(calls), By: by, At: time.Now().UTC()}
	earlier, err := eventlog.DecodeAll[Imported](x.tx.Find(x.stream().Name, importType))
	if err != nil {
		return 0, err
	}
	copied := 0
	for _, e := range earlier {
		if e.From == done.From {
			copied = min(e.Calls, len(calls))
		}
	}
	if done.New = len(calls) - copied; done.New == 0 {
		return 0, nil
	}
	for _, call := range calls[copied:] {
		if known, err := x.find(call.ID); err != nil {
			return 0, err
		} else if known != nil {
			call = budget.Call{ID: fmt.Sprint(origin, "/", call.ID), Phase: call.Phase}
		}
		if _, err := x.grant(call); err != nil {
			return 0, err
		}
	}
	return done.New, x.tx.Put(x.stream(), importType, importType, done)
}
