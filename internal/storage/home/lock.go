package home

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// ErrBusy means that another process holds a lock.
var ErrBusy = errors.New("in use by another loopproof")

// Lock takes an exclusive lock on the file at path, waiting that long for it.
// The lock lasts until every copy of the descriptor is closed, so it dies with
// its holder.
func Lock(ctx context.Context, path string, wait time.Duration) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return acquire(ctx, f, wait)
}

// LockProject is Lock for writing to a project. Where it can, it locks the
// folder itself, which leaves no file there and holds across state folders.
func (h *Home) LockProject(ctx context.Context, project string, wait time.Duration) (*os.File, error) {
	if f, err := os.Open(project); err == nil {
		if f, err = acquire(ctx, f, wait); err == nil || errors.Is(err, ErrBusy) {
			return f, err
		}
	}
	return Lock(ctx, filepath.Join(h.Dir, "locks", ProjectKey(project)), wait)
}

func acquire(ctx context.Context, f *os.File, wait time.Duration) (*os.File, error) {
	deadline := time.Now().Add(wait)
	for {
		err := tryLock(f)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) || ctx.Err() != nil {
			return nil, errors.Join(err, f.Close())
		}
		time.Sleep(20 * time.Millisecond)
	}
}
