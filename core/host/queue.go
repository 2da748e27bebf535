package host

import (
	"fmt"
	"slices"
	"time"

	"noob/proto"
)

const (
	maxQueued      = 1000
	maxQueuedBytes = 4 * MaxPrompt // so that the whole queue fits in a frame

	// Each announcement holds every prompt, so those of a queue longer than anyone types are spaced out.
	longQueue    = 32
	longQueueGap = 250 * time.Millisecond
)

// A queue holds the prompts that wait for a turn. The worker's lock guards it.
type queue struct {
	emit  func(proto.Event)
	later func(delay time.Duration, do func()) // runs do under that lock

	prompts  []proto.Queued
	lastID   int
	resting  bool // an announcement went out a moment ago
	outdated bool // and there has been a change since
}

func (q *queue) add(prompt proto.Queued) error {
	size := len(prompt.Text)
	for _, waiting := range q.prompts {
		size += len(waiting.Text)
	}
	if len(q.prompts) >= maxQueued || size > maxQueuedBytes {
		return proto.Fail(proto.KindDenied, fmt.Sprintf("the queue is full: it takes %d prompts, or %d MiB", maxQueued, maxQueuedBytes>>20), "send this one when some have run")
	}
	q.lastID++
	prompt.ID = q.lastID
	q.set(append(q.prompts, prompt))
	return nil
}

func (q *queue) take(at int) proto.Queued {
	prompt := q.prompts[at]
	q.set(slices.Delete(q.prompts, at, at+1))
	return prompt
}

func (q *queue) retract(id int) (proto.Queued, error) {
	at := slices.IndexFunc(q.prompts, func(prompt proto.Queued) bool { return prompt.ID == id })
	if at < 0 {
		return proto.Queued{}, proto.Fail(proto.KindNotFound, "that prompt is no longer queued", "cancel the turn if it has started")
	}
	return q.take(at), nil
}

func (q *queue) set(prompts []proto.Queued) {
	long := len(prompts) > longQueue
	if q.prompts, q.outdated = prompts, long && q.resting; q.outdated {
		return
	}
	q.emit(&proto.QueueState{Prompts: append([]proto.Queued{}, prompts...)})
	if long {
		q.resting = true
		q.later(longQueueGap, func() {
			if q.resting = false; q.outdated {
				q.set(q.prompts)
			}
		})
	}
}
