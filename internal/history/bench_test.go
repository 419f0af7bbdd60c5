package history

import (
	"bytes"
	"fmt"
	"testing"

	"loopproof/internal/home"
	"loopproof/internal/journal"
	jt "loopproof/internal/journal/journaltest"
	"loopproof/internal/store"
)

// withRuns fills a scope with copies of one run. Every tenth is accepted and promoted.
func withRuns(b *testing.B, n int) (*home.Home, Query) {
	ctx, h := b.Context(), jt.Home(b, b.TempDir())
	plan := jt.Record(b, h, "first").Plan
	events := jt.Must(h.Events.Read(ctx, journal.RunStream("first"), 0))(b)
	jt.Check(b, h.Events.Update(ctx, func(tx *store.Tx) error {
		for i := 1; i < n; i++ {
			stream := store.Stream{Name: journal.RunStream(fmt.Sprint(i)), Kind: "run", Project: plan.Project, Scope: plan.Scope}
			start := events[0]
			start.Body = bytes.Replace(start.Body, []byte(`"run_id":"first"`), fmt.Appendf(nil, `"run_id":"%d"`, i), 1)
			jt.Check(b, tx.Create(stream))
			jt.Must(tx.Append(stream.Name, 0, append([]store.Event{start}, events[1:]...)...))(b)
		}
		return nil
	}))
	scope, candidate := journal.Scope{Events: h.Events, Name: plan.Scope}, journal.FoldRun(events).Outcome()
	for i := 1; i < n; i += 10 {
		jt.Check(b, scope.Decide(ctx, journal.Decision{RunID: fmt.Sprint(i), Candidate: candidate}))
		jt.Check(b, scope.Record(ctx, &journal.Promotion{RunID: fmt.Sprint(i), State: journal.Applied, Project: plan.Project, Backup: plan.Base, Result: candidate}))
	}
	return h, Query{Project: plan.Project}
}

// BenchmarkHistory should take at most 12 times as long over 10 times the runs.
func BenchmarkHistory(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("runs=", n), func(b *testing.B) {
			h, q := withRuns(b, n)
			for b.Loop() {
				if got := jt.Must(Read(b.Context(), h, q))(b); len(got.Runs) != n || len(got.Promotions) != n/10 || len(got.Warnings) > 0 {
					b.Fatalf("%d runs, %d promotions, warnings %q", len(got.Runs), len(got.Promotions), got.Warnings)
				}
			}
		})
	}
}
