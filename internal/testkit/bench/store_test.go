package bench

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	jt "loopproof/internal/testkit/journaltest"
)

// A spender draws on a scope whose limit is far away.
type spender struct {
	*project
	reserved atomic.Int64
}

func newSpender(b *testing.B, earlier int) *spender {
	s := &spender{project: newProject(b)}
	s.write("loopproof.json", `{"scope": "s", "allowance": {"max_calls": 1000000}}`)
	var ledger strings.Builder
	for n := range earlier {
		fmt.Fprintf(&ledger, `{"call_id": "old/%d", "phase": "builder"}`+"\n", n)
	}
	s.write("ledger.jsonl", ledger.String())
	s.loopproof(0, "", "budget", "import", "--from", "ledger.jsonl", "--expect-used", fmt.Sprint(earlier))
	s.reserved.Store(int64(earlier))
	return s
}

func (s *spender) reserve() time.Duration {
	return s.loopproof(0, "", "budget", "reserve", "--phase", "builder", "--call-id", fmt.Sprint("new/", s.reserved.Add(1)))
}

func (s *spender) wantEveryCallCounted() {
	s.loopproof(0, fmt.Sprintf("%d of 1000000 used", s.reserved.Load()), "budget", "status")
}

// BenchmarkRacing has each process make one reservation.
func BenchmarkRacing(b *testing.B) {
	const processes = 64
	s := newSpender(b, 10)
	inLines := func(lines int) func() time.Duration {
		return func() time.Duration {
			start := time.Now()
			var racers sync.WaitGroup
			for range lines {
				racers.Go(func() {
					for range processes / lines {
						s.reserve()
					}
				})
			}
			racers.Wait()
			return time.Since(start)
		}
	}
	r := compete(b, 5, inLines(processes), inLines(1))
	s.wantEveryCallCounted()
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f a second", processes/d.Seconds()) }
	record(b, row{work: "64 processes reserving", ours: rate(r.ours), baseline: "One at a time, " + rate(r.theirs), ratio: over(r.theirs, r.ours), target: -1.0 / 3})
}

func BenchmarkReserve(b *testing.B) {
	trial{"`budget reserve` after 100,000 reservations", "After 10", 1.5, 100_000, func(b *testing.B, n int) race {
		many, few := newSpender(b, n), newSpender(b, 10)
		defer many.wantEveryCallCounted()
		return compete(b, 41, many.reserve, few.reserve)
	}}.run(b)
}

func BenchmarkHistory(b *testing.B) {
	history := func(runs int) func() time.Duration {
		p := newProject(b)
		workdir := withRuns(b, jt.Home(b, p.state), runs)
		return func() time.Duration {
			return p.loopproof(0, fmt.Sprintf(`"copy-%d"`, runs-1), "history", "--json", "--workdir", workdir)
		}
	}
	r := compete(b, 3, history(10_000), history(1000)).row("`history` over 10,000 runs", "Over 1,000", 12)
	r.growth = r.ratio
	record(b, r)
}

// withRuns fills a scope with copies of one run, and returns their project. Every
// tenth is accepted and promoted.
func withRuns(b *testing.B, h *home.Home, n int) string {
	ctx, plan := b.Context(), jt.Record(b, h, "first").Plan
	events := jt.Must(h.Events.Read(ctx, journal.RunStream("first"), 0))(b)
	jt.Check(b, h.Events.Update(ctx, func(tx *eventlog.Tx) error {
		for i := 1; i < n; i++ {
			stream := eventlog.Stream{Name: journal.RunStream(fmt.Sprint("copy-", i)), Kind: "run", Project: plan.Project, Scope: plan.Scope}
			start := events[0]
			start.Body = bytes.Replace(start.Body, []byte(`"run_id":"first"`), fmt.Appendf(nil, `"run_id":"copy-%d"`, i), 1)
			jt.Check(b, tx.Create(stream))
			jt.Must(tx.Append(stream.Name, 0, append([]eventlog.Event{start}, events[1:]...)...))(b)
		}
		return nil
	}))
	scope, candidate := journal.Scope{Events: h.Events, Name: plan.Scope}, journal.FoldRun(events).Outcome()
	for i := 1; i < n; i += 10 {
		id := fmt.Sprint("copy-", i)
		jt.Check(b, scope.Decide(ctx, journal.Decision{RunID: id, Candidate: candidate}))
		jt.Check(b, scope.Record(ctx, &journal.Promotion{RunID: id, State: journal.Applied, Project: plan.Project, Backup: plan.Base, Result: candidate}))
	}
	return plan.Project
}
