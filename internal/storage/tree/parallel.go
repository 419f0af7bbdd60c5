package tree

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// parallel calls do for each index below n, and stops at the first error.
func parallel(ctx context.Context, n int, do func(i int) error) error {
	// Neighbours share folders and pages of memory, so a worker takes several at once.
	stride := min(1+n/256, 64)
	var next atomic.Int64
	work := func(ctx context.Context) error {
		for {
			end := int(next.Add(int64(stride)))
			for i := end - stride; i < min(end, n); i++ {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(i); err != nil {
					return err
				}
			}
			if end >= n {
				return nil
			}
		}
	}
	if n <= 1 {
		return work(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	for range min(n, runtime.GOMAXPROCS(0), 16) {
		group.Go(func() error { return work(ctx) })
	}
	return group.Wait()
}

// both runs two functions at once.
func both(a, b func() error) error {
	var group errgroup.Group
	group.Go(a)
	group.Go(b)
	return group.Wait()
}
