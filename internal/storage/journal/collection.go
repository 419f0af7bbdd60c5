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

// A Discard records that the owner let gc remove a run's files. The run's record
// stays, and its missing blobs are then not reported as damage.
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
	// ExpiredBefore is the time before which the events of turns and checkouts may have
	// lost their blobs. Later ones may have lost their trees.
	ExpiredBefore time.Time `json:"expired_before"`
}

const (
	discardType    = "discard"
	collectionType = "collection"
)

// ErrRunInUse means that a decision or a promotion refers to a run, so its files
// must stay.
var ErrRunInUse = errors.New("a decision or a promotion rests on it")

// RecordCollection keeps a pass of gc on the record.
func RecordCollection(ctx context.Context, events *eventlog.Store, c Collection) error {
	return events.Put(ctx, eventlog.Stream{Name: "gc", Kind: "gc"}, collectionType, collectionType, c)
}

// Discard records that a run's files may go, or fails with ErrRunInUse. From then on
// Decide and Record refuse the run, so that neither refers to files that are being
// removed.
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

// RunsInUse lists the runs that a decision or a promotion refers to.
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

// CheckNotDiscarded fails, with an error that holds a *DiscardedError, if the run
// was discarded.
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
