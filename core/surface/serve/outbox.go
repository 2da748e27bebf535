package serve

import (
	"context"
	"io"
	"sync"
	"time"

	"noob/proto"
)

const (
	// A client can fall this far behind before the work waits for it.
	maxBacklog = 4 << 20
	// How long a client that is told to leave gets to take its last frames.
	lastCall = time.Second
)

// An outbox writes frames in the background, as many at once as have gathered.
// It loses none, unless serving has been stopped and the client does not read.
type outbox struct {
	serving context.Context
	written chan struct{} // closed when the writer has ended

	mu      sync.Mutex
	changed sync.Cond
	backlog []byte
	sealed  bool // it takes no more
}

func newOutbox(serving context.Context, out io.Writer, hangUp func()) *outbox {
	o := &outbox{serving: serving, written: make(chan struct{})}
	o.changed.L = &o.mu
	context.AfterFunc(serving, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.changed.Broadcast()
	})
	go func() {
		defer close(o.written)
		for batch := o.take(nil); len(batch) > 0; batch = o.take(batch) {
			if _, err := out.Write(batch); err != nil {
				o.seal()
				hangUp()
				return
			}
		}
	}()
	return o
}

func (o *outbox) put(event proto.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.backlog) > maxBacklog && o.serving.Err() == nil {
		o.changed.Wait()
	}
	if !o.sealed {
		o.backlog, _ = proto.Append(o.backlog, event) // every event of ours can be encoded
		o.changed.Broadcast()
	}
}

// take swaps the backlog for a spent buffer. It returns nothing once all is written and no more will come.
func (o *outbox) take(spent []byte) (batch []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.backlog) == 0 && !o.sealed {
		o.changed.Wait()
	}
	batch, o.backlog = o.backlog, spent[:0]
	o.changed.Broadcast()
	return batch
}

func (o *outbox) seal() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sealed = true
	o.changed.Broadcast()
}

func (o *outbox) close() {
	o.seal()
	select {
	case <-o.written:
	case <-o.serving.Done():
		select {
		case <-o.written:
		case <-time.After(lastCall):
		}
	}
}
