package checkpoint

import (
	"context"
	"sync"
	"sync/atomic"

	"noob/core/search"
)

// A disk does many of these in the time of one.
const (
	readsAtOnce = 8
	syncsAtOnce = 32
)

// inParallel stops at the first error.
func inParallel[T any](ctx context.Context, workers int, items []T, work func(T) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var next atomic.Int64
	var working sync.WaitGroup
	for range min(workers, len(items)) {
		working.Go(func() {
			for i := int(next.Add(1)); i <= len(items) && ctx.Err() == nil; i = int(next.Add(1)) {
				search.GiveWay(ctx)
				if err := work(items[i-1]); err != nil {
					fail(err)
				}
			}
		})
	}
	working.Wait()
	return context.Cause(ctx)
}
