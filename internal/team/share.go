package team

import (
	"context"
	"errors"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/journal"
)

// Shared is what Share copied.
type Shared struct {
	// Calls counts those that the shared store had not counted yet.
	Calls int      `json:"new_calls"`
	Runs  []string `json:"run_ids"`
	// Clashes are runs that stay local, because their ids are taken there.
	Clashes []string `json:"clashing_run_ids"`
	// Withheld are runs that stay local, because their records hold a secret.
	Withheld []string        `json:"withheld_run_ids"`
	Standing budget.Standing `json:"budget_scope"`
}

// Share copies a local scope into a shared store: first its allowance, then its
// runs and what was decided about them. Doing it again copies only what is new.
func Share(ctx context.Context, from, to allowance.Account, by string) (Shared, error) {
	done := Shared{Runs: []string{}, Clashes: []string{}}
	var err error
	if done.Calls, done.Standing, err = to.CopyFrom(ctx, from, by); err != nil {
		return done, err
	}
	streams, err := from.Home.Events.Streams(ctx, eventlog.Filter{Kind: "run", Scope: from.Scope})
	if err != nil {
		return done, err
	}
	copier := journal.Copier{From: from.Home, To: to.Home, Project: to.Project}
	for i := len(streams) - 1; i >= 0; i-- {
		id := strings.TrimPrefix(streams[i].Name, journal.RunStream(""))
		switch err := copier.Run(ctx, id); {
		case errors.Is(err, eventlog.ErrExists):
			done.Clashes = append(done.Clashes, id)
		case errors.Is(err, journal.ErrHoldsSecret):
			done.Withheld = append(done.Withheld, id)
		case err != nil:
			return done, err
		default:
			done.Runs = append(done.Runs, id)
		}
	}
	return done, copier.Scope(ctx, from.Scope, done.Runs)
}
