package eventlog

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// A fileLock queues writers in the kernel. SQLite's own locking makes them
// poll, which is slower and lets some starve.
type fileLock struct {
	path    string
	timeout time.Duration
	// queue admits one goroutine at a time, since a wait takes up a thread.
	queue chan struct{}
	// abandoned is set while a wait that timed out is still in the kernel.
	abandoned atomic.Bool
}

func newFileLock(path string, timeout time.Duration) *fileLock {
	return &fileLock{path: path, timeout: timeout, queue: make(chan struct{}, 1)}
}

// acquire fails with ErrLocked once the timeout has passed, and from then on at
// once, until the holder lets go.
func (l *fileLock) acquire(ctx context.Context) (func(), error) {
	if l.abandoned.Load() {
		return nil, ErrLocked
	}
	expired := time.After(l.timeout)
	select {
	case l.queue <- struct{}{}:
	case <-expired:
		return nil, ErrLocked
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	file := flock.New(l.path)
	release := func() {
		_ = file.Unlock() // It fails only on a closed file, which holds no lock.
		<-l.queue
	}
	var err error
	locked := make(chan error, 1)
	go func() { locked <- file.Lock() }()
	select {
	case err = <-locked:
		if err == nil {
			return release, nil
		}
		release()
		return nil, err
	case <-expired:
		err = ErrLocked
		l.abandoned.Store(true)
	case <-ctx.Done():
		err = ctx.Err()
	}
	// The kernel's wait cannot be called off, so give the lock up when it comes.
	go func() {
		<-locked
		l.abandoned.Store(false)
		release()
	}()
	return nil, err
}
