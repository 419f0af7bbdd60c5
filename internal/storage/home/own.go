package home

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"loopproof/internal/storage/eventlog"
)

// LeaseTerm is how long a run's owner may be silent before another takes over.
const LeaseTerm = 30 * time.Second

// RunLease names the lease on a run.
func RunLease(id string) string { return "the run " + id }

// An Owner is the one process, on any machine, that may take a run further.
type Owner struct {
	// Home writes nothing, and so reserves nothing, once the run has another owner.
	Home *Home
	// Context ends then too, with eventlog.ErrFenced as its cause.
	Context context.Context
	// Release lets the next owner in at once.
	Release func()
}

// Own makes this process a run's owner. If it has one, waiting hears who, and
// Own takes over after their silence or fails with eventlog.ErrHeld. A local state
// needs no more than the lock on the run's folder.
func (h *Home) Own(ctx context.Context, id string, term time.Duration, waiting func(eventlog.Lease)) (Owner, error) {
	if !h.Shared() || h.owned == id {
		return Owner{h, ctx, func() {}}, nil
	}
	path := filepath.Join(h.RunDir(id), "owner")
	note, err := Lock(ctx, path, 0)
	if errors.Is(err, ErrBusy) {
		return Owner{}, fmt.Errorf("%s %w by another process on this machine", RunLease(id), eventlog.ErrHeld)
	} else if err != nil {
		return Owner{}, err
	}
	// The note of a holder that was killed here saves waiting out its term.
	dead, _ := io.ReadAll(note)
	leave := func() { _, _, _ = note.Close(), os.Remove(path), os.Remove(h.RunDir(id)) }
	host, _ := os.Hostname()
	lease := eventlog.Lease{Name: RunLease(id), Token: rand.Text(), Holder: fmt.Sprintf("process %d on %s", os.Getpid(), host), Term: term}
	if err := h.Events.Acquire(ctx, lease, string(dead), waiting); err != nil {
		leave()
		return Owner{}, err
	}
	_, _ = note.WriteAt([]byte(lease.Token), 0)

	own := *h
	own.Events, own.owned = h.Events.WithLease(lease), id
	// The lease outlasts ctx, since an interrupted run has yet to record its halt.
	keeping, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, lose := context.WithCancelCause(ctx)
	kept := make(chan struct{})
	go func() {
		lose(h.Events.KeepAlive(keeping, lease))
		close(kept)
	}()
	return Owner{&own, ctx, func() {
		stop()
		<-kept
		leave()
	}}, nil
}
