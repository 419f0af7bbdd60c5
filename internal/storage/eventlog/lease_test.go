package eventlog

import (
	"context"
	"testing"
	"time"
)

func TestASilentHolderIsOutlastedAndFenced(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		first, second := Lease{Name: "r", Token: "1", Holder: "one", Term: 10 * time.Millisecond}, Lease{Name: "r", Token: "2", Term: time.Hour}
		must(f, s.Acquire(ctx, first, "", nil))
		must(f, s.WithLease(first).Update(ctx, reserve))
		must(f, s.Acquire(ctx, second, "", func(l Lease) { equal(f, l.Holder, "one") }))
		wantErr(f, s.WithLease(first).Update(ctx, reserve), ErrFenced)
		wantErr(f, s.KeepAlive(ctx, first), ErrFenced)
		must(f, s.WithLease(second).Update(ctx, reserve))
		equal(f, reservations(f, s), 2)

		// Neither a holder that is known to be dead, nor one that has left, is waited for.
		third := Lease{Name: "r", Token: "3", Term: time.Hour}
		must(f, s.Acquire(ctx, third, second.Token, nil))
		ended, end := context.WithCancel(ctx)
		end()
		must(f, s.KeepAlive(ended, third))
		must(f, s.Acquire(ctx, first, "", nil))
	})
}

func TestEachBeatBuysAWholeTerm(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx, watcher := f.store(), f.Context(), LeaseWatcher{Name: "r"}
		must(f, s.Acquire(ctx, Lease{Name: "r", Token: "1", Term: 2 * time.Hour}, "", nil))
		looks := func(most int) (n int) {
			for silent := false; !silent && n < most; n++ {
				var err error
				silent, err = watcher.Poll(ctx, s, time.Hour)
				must(f, err)
			}
			return n
		}
		equal(f, looks(2*PollsPerTerm), 2*PollsPerTerm)
		execute(f, s, `UPDATE leases SET beat = beat + 1`)
		equal(f, looks(100), 1+2*PollsPerTerm)
	})
}
