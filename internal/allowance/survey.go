package allowance

import (
	"cmp"
	"context"

	"loopproof/internal/store"
)

// Gaps names each event that is not as it was recorded, among a run's calls
// and in the allowance that they were taken from. It reads all of both.
func Gaps(ctx context.Context, events *store.Store, scope, runID string) ([]string, error) {
	calls, errCalls := events.Survey(ctx, runStream(runID).Name)
	all, errAll := events.Survey(ctx, scopeStream(scope).Name)
	return append(calls.Findings(), all.Findings()...), cmp.Or(errCalls, errAll)
}
