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
	// Home's writes fail once the run has another owner, so no more money can be
	// reserved.
	Home *Home
	// Context is cancelled then too, with eventlog.ErrFenced as its cause.
	Context context.Context
	// Release lets the next owner in at once.
	Release func()
}

// Own makes this process the owner of a run on a shared store. If the run has an
// owner, Own calls waiting with its lease, and takes over when that expires. If the
// owner turns out to be alive, Own fails with eventlog.ErrHeld. On a local state it
// does nothing, since the lock on the run's folder is enough.
func (h *Home) Own(ctx context.Context, id string, term time.Duration, waiting func(eventlog.Lease)) (Owner, error) {
	if !h.Shared() || h.owned == id {
		return Owner{h, ctx, func() {}}, nil
	}
	path := filepath.Join(h.RunDir(id), "owner")
	tokenFile, err := Lock(ctx, path, 0)
	if errors.Is(err, ErrBusy) {
		return Owner{}, fmt.Errorf("%s %w by another process on this machine", RunLease(id), eventlog.ErrHeld)
	} else if err != nil {
		return Owner{}, err
	}
	// We hold the file's lock, so a token in it is that of an owner that died on this
	// machine. Its lease can be taken without waiting for it to expire.
	deadToken, _ := io.ReadAll(tokenFile)
	cleanUp := func() { _, _, _ = tokenFile.Close(), os.Remove(path), os.Remove(h.RunDir(id)) }
	host, _ := os.Hostname()
	lease := eventlog.Lease{Name: RunLease(id), Token: rand.Text(), Holder: fmt.Sprintf("process %d on %s", os.Getpid(), host), Term: term}
	if err := h.Events.Acquire(ctx, lease, string(deadToken), waiting); err != nil {
		cleanUp()
		return Owner{}, err
	}
	_, _ = tokenFile.WriteAt([]byte(lease.Token), 0)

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
		cleanUp()
	}}, nil
}
