package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/fault"
)

// A Discard is the owner's word that a run's files may go. The run's record
// stays, and a blob that it names and the store lacks is then no damage.
type Discard struct {
	RunID string    `json:"run_id"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
}

// A Collection is one pass of gc, recorded before it removes any blob.
type Collection struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
	// Workspaces names the runs whose workspaces it removed.
	Workspaces []string `json:"workspaces"`
	// ExpiredBefore dates the events of turns and checkouts whose blobs may be gone.
	ExpiredBefore time.Time `json:"expired_before"`
}

const (
	discardType    = "discard"
	collectionType = "collection"
)

// ErrRunInUse means that a decision or a promotion rests on a run.
var ErrRunInUse = errors.New("a decision or a promotion rests on it")

// RecordCollection keeps a pass of gc on the record.
func RecordCollection(ctx context.Context, events *eventlog.Store, c Collection) error {
	return events.Put(ctx, eventlog.Stream{Name: "gc", Kind: "gc"}, collectionType, collectionType, c)
}

// Discard gives a run up, or fails with ErrTaken. Decide and Record refuse the
// run from then on, so neither can come to rest on files that are going.
func (s Scope) Discard(ctx context.Context, d Discard) error {
	return s.Events.Update(ctx, func(tx *eventlog.Tx) error {
		taken, err := s.runsInUse(tx)
		if err != nil {
			return err
		} else if slices.Contains(taken, d.RunID) {
			return ErrRunInUse
		}
		return tx.Put(s.stream(), discardType, discardType+" "+d.RunID, d)
	})
}

// Discards lists the scope's discarded runs. It reads the scope's whole chain,
// and so also fails if a decision or a promotion has been dropped from it.
func (s Scope) Discards(ctx context.Context) ([]Discard, error) {
	events, err := s.Events.Read(ctx, s.stream().Name, 0)
	return eventlog.DecodeAll[Discard](slices.DeleteFunc(events, func(e eventlog.Event) bool { return e.Type != discardType }), err)
}

// RunsInUse lists the runs on which a decision or a promotion rests.
func (s Scope) RunsInUse(ctx context.Context) (runs []string, err error) {
	err = s.Events.View(ctx, func(tx *eventlog.Tx) error {
		runs, err = s.runsInUse(tx)
		return err
	})
	return runs, err
}

func (s Scope) runsInUse(tx *eventlog.Tx) (runs []string, err error) {
	decisions, errDecisions := eventlog.DecodeAll[Decision](tx.Find(s.stream().Name, decisionType))
	promotions, errPromotions := eventlog.DecodeAll[Promotion](tx.Find(s.stream().Name, promotionType))
	for _, d := range decisions {
		runs = append(runs, d.RunID)
	}
	for _, p := range promotions {
		runs = append(runs, p.RunID)
	}
	return runs, cmp.Or(errDecisions, errPromotions)
}

// A DiscardedError says that a run's files are gone on purpose.
type DiscardedError struct{ Discard }

func (e *DiscardedError) Error() string {
	return "the files of run " + e.RunID + " were discarded with `loopproof gc`, by " + e.By + " on " + e.At.Format(time.DateOnly)
}

// CheckNotDiscarded returns nil unless a run was discarded. The error then holds a *DiscardedError.
func (s Scope) CheckNotDiscarded(ctx context.Context, runID string) error {
	return s.Events.View(ctx, func(tx *eventlog.Tx) error { return s.checkNotDiscarded(tx, runID) })
}

func (s Scope) checkNotDiscarded(tx *eventlog.Tx, runID string) error {
	discards, err := eventlog.DecodeAll[Discard](tx.Find(s.stream().Name, discardType+" "+runID))
	if len(discards) == 0 {
		return err
	}
	return fault.Invalid("run_discarded", "%w\nIts record stays: loopproof report --run-id %s", &DiscardedError{discards[0]}, runID)
}
