package eventlog

import (
	"errors"
	"sync"
	"testing"
	"time"

	"loopproof/internal/testkit/pgtest"
)

func TestACommitInDoubtIsNotRepeated(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		once := new(retrier).idempotent(reserve)
		wantErr(f, s.Update(f.Context(), func(tx *Tx) error { return errors.Join(once(tx), ErrUnreachable) }), ErrUnreachable)
		for range 2 {
			must(f, s.Update(f.Context(), once))
			equal(f, reservations(f, s), 1)
		}
	})
}

func TestARetryingStoreWaitsOutACrash(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	f := fixture{t, backends["postgres"], "postgres", server.Address()}
	s, crash := f.store(), sync.OnceFunc(server.Stop)
	must(f, s.WithRetry(time.Hour, func(error) { must(f, server.Start()) }).Update(f.Context(), func(tx *Tx) error {
		defer crash()
		return reserve(tx)
	}))
	equal(f, reservations(f, s), 1)
	server.Stop()
	wantErr(f, s.WithRetry(0, func(error) {}).Update(f.Context(), reserve), ErrUnreachable)
}
