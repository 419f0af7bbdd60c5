package journal

import (
	"context"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/eventlog"
)

// Reviews remembers every review by what was reviewed, and how. It belongs to no run
// or scope, so starting a new run or renaming the scope does not get the same
// candidate reviewed again.
type Reviews struct{ Events *eventlog.Store }

const reviewType = "review"

var reviewStream = eventlog.Stream{Name: "reviews", Kind: "reviews"}

// Find returns the first review with a key, or nil.
func (r Reviews) Find(ctx context.Context, key string) (*loop.Review, error) {
	found, err := eventlog.DecodeAll[loop.Review](r.Events.Find(ctx, reviewStream.Name, key))
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Keep records a review. It has been paid for, so this is not cancellable.
func (r Reviews) Keep(ctx context.Context, key string, review loop.Review) error {
	return r.Events.Put(context.WithoutCancel(ctx), reviewStream, reviewType, key, review)
}
