package gc

import (
	"cmp"
	"context"
	"slices"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

const (
	// pastTurnBytes bounds what the snapshots of all past turns add to the store.
	pastTurnBytes = 64 << 20
	// trimEvery is how much the store grows between two passes of Trim.
	trimEvery = 16 << 20
	// longestTrim is how long a person's prompt may wait for a pass.
	longestTrim = 15 * time.Second
	// longestPause is how long a turn that has not ended may be silent, and still be under way.
	longestPause = 24 * time.Hour
)

// Trim holds the snapshots of past turns to their bound. Unless the store has grown
// since the last time, it costs one stat. It removes no folder and discards nothing. Call
// it before h has saved anything, or all that is recent will stay.
func Trim(ctx context.Context, h *home.Home, now time.Time) error {
	if !h.Blobs.GrownBy(trimEvery) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestTrim)
	defer cancel()
	c := newCollector(h, Options{By: "loopproof", Now: now})
	return c.alone(ctx, 0, func() error { return c.collect(ctx, c.findDiscards) })
}

// findDiscards notes the runs that were discarded, without looking at any run.
func (c *collector) findDiscards(ctx context.Context, streams []eventlog.Stream) error {
	scopes := map[string]bool{}
	for _, s := range streams {
		if s.Kind != "run" || scopes[s.Scope] {
			continue
		}
		scopes[s.Scope] = true
		discards, err := journal.Scope{Events: c.home.Events, Name: s.Scope}.Discards(ctx)
		if err != nil {
			return errDamagedRecord(err)
		}
		for _, d := range discards {
			c.discarded[journal.RunStream(d.RunID)] = true
		}
	}
	return nil
}

// turnWorths decides how much of each turn is kept, by the name of its stream. A turn
// that is under way is needed to judge it, and a project's latest by `verify`.
func (c *collector) turnWorths(ctx context.Context, streams []eventlog.Stream) map[string]worth {
	turns := slices.DeleteFunc(slices.Clone(streams), func(s eventlog.Stream) bool { return s.Kind != "turn" })
	slices.SortStableFunc(turns, func(a, b eventlog.Stream) int { return cmp.Compare(b.Tick, a.Tick) })
	worths, projects, conversations := map[string]worth{}, map[string]bool{}, map[[2]string]bool{}
	for _, s := range turns {
		id, conversation := journal.TurnOf(s), [2]string{s.Scope, s.Project}
		named, unwanted := c.Discard && id == c.RunID, c.givenUp(s.Project, s.Updated)
		switch {
		case !named && !conversations[conversation] && c.underWay(ctx, s):
			if unwanted {
				c.Kept = append(c.Kept, Kept{id, "that turn has not ended. To discard it even so: loopproof gc --discard --run-id " + id})
			}
		case named || unwanted:
			worths[s.Name] = nothing
			c.Turns++
		case !projects[s.Project]:
		case c.expired(s.Updated):
			worths[s.Name] = nothing
		default:
			worths[s.Name] = spareTrees
		}
		projects[s.Project], conversations[conversation] = true, true
	}
	return worths
}

// underWay takes a recent turn that it cannot read for one that has not ended.
func (c *collector) underWay(ctx context.Context, s eventlog.Stream) bool {
	if s.Updated.Before(c.Now.Add(-longestPause)) {
		return false
	}
	turn, err := journal.ReadTurn(ctx, c.home.Events, journal.TurnOf(s))
	if err != nil {
		return true
	}
	history, err := turn.History(ctx)
	return err != nil || !history.Ended
}

// resultWorth is the worth of a check's result outside a run. It can be used again
// without the files that it ran on.
func (c *collector) resultWorth(project string, at time.Time) worth {
	if c.givenUp(project, at) {
		return noTrees
	}
	return spareTrees
}

// givenUp reports whether a project's snapshots of that time are to be discarded.
func (c *collector) givenUp(project string, at time.Time) bool {
	return c.Discard && c.RunID == "" && cmp.Or(c.Project, project) == project && !at.After(c.Now.Add(-c.OlderThan))
}
