package acp

import (
	"sync"
	"time"

	"noob/proto"
)

// An outbox takes a host's events without waiting for the editor, and hands
// them on in batches, so that a fast model costs the editor few redraws.
type outbox struct {
	wake chan struct{}
	rush chan struct{} // cuts the pause after a batch short
	done chan struct{}

	mu      sync.Mutex
	events  []proto.Event
	flushes []chan struct{}
}

const batchInterval = 15 * time.Millisecond

func newOutbox() *outbox {
	return &outbox{wake: make(chan struct{}, 1), rush: make(chan struct{}, 1), done: make(chan struct{})}
}

func (o *outbox) put(event proto.Event) {
	o.mu.Lock()
	o.events = append(o.events, event)
	o.mu.Unlock()
	nudge(o.wake)
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// flush returns once every event so far has been handed on.
func (o *outbox) flush() {
	flushed := make(chan struct{})
	o.mu.Lock()
	o.flushes = append(o.flushes, flushed)
	o.mu.Unlock()
	nudge(o.wake)
	nudge(o.rush)
	select {
	case <-flushed:
	case <-o.done:
	}
}

func (o *outbox) drain(send func([]proto.Event)) {
	for {
		select {
		case <-o.wake:
		case <-o.done:
			return
		}
		o.mu.Lock()
		events, flushes := o.events, o.flushes
		o.events, o.flushes = nil, nil
		o.mu.Unlock()
		send(events)
		for _, flushed := range flushes {
			close(flushed)
		}
		if len(events) > 0 && streams(events[len(events)-1]) {
			select {
			case <-time.After(batchInterval):
			case <-o.rush:
			}
		}
	}
}

func streams(event proto.Event) bool {
	switch event.(type) {
	case *proto.TextDelta, *proto.ReasoningDelta, *proto.ToolProgress:
		return true
	}
	return false
}
