package journal

import (
	"context"
	"slices"

	"loopproof/internal/store"
)

// Discards lists the scope's discarded runs. It reads the scope's whole chain,
// and so also fails if a decision or a promotion has been dropped from it.
func (s Scope) Discards(ctx context.Context) ([]Discard, error) {
	events, err := s.Events.Read(ctx, s.stream().Name, 0)
	return decodeAll[Discard](slices.DeleteFunc(events, func(e store.Event) bool { return e.Type != discardType }), err)
}
