package search

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Pool spreads a recursive walk over the processors. The zero value is ready.
type Pool struct {
	working sync.WaitGroup
	busy    atomic.Int32
}

var poolSize = int32(min(runtime.NumCPU(), 16))

// Run runs work, and waits for all that it gives to Do.
func (p *Pool) Run(work func()) {
	work()
	p.working.Wait()
}

// Do runs work on a goroutine of its own if a processor is free, and otherwise at once.
func (p *Pool) Do(work func()) {
	if p.busy.Load() >= poolSize {
		work()
		return
	}
	p.busy.Add(1)
	p.working.Go(func() {
		defer p.busy.Add(-1)
		work()
	})
}

var walks atomic.Int32 // for which someone is waiting

type spareTimeKey struct{}

// InSpareTime marks work that nobody waits for yet.
func InSpareTime(ctx context.Context) context.Context {
	return context.WithValue(ctx, spareTimeKey{}, true)
}

// GiveWay holds such work up while a search needs the processors.
func GiveWay(ctx context.Context) {
	for walks.Load() > 0 && ctx.Value(spareTimeKey{}) != nil && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}
