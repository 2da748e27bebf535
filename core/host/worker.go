package host

import (
	"context"
	"sync"
	"time"

	"noob/core/stack"
	"noob/proto"
)

// A task is a turn or a slow command. It returns what announces its end, which
// runs together with the move to the next task: a client that has heard of the
// end never finds the host still busy with it.
type task func(ctx context.Context) (announce func())

// A worker runs one task at a time, and keeps the prompts that wait.
type worker struct {
	host *Host

	mu     sync.Mutex
	idle   sync.Cond
	cancel context.CancelFunc // nil when idle
	queue  queue
	turns  int

	composing bool        // the user is typing
	draft     *time.Timer // ends that
	paused    bool

	errands     context.Context // of the slow commands, which run beside tasks
	stopErrands context.CancelFunc
}

func (w *worker) init(h *Host) {
	w.host, w.idle.L = h, &w.mu
	w.queue = queue{emit: h.emitNow, later: func(delay time.Duration, do func()) {
		time.AfterFunc(delay, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			do()
		})
	}}
	w.errands, w.stopErrands = context.WithCancel(h.life)
}

// errand returns the context for a slow command, such as one that downloads.
func (w *worker) errand() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.errands.Err() != nil {
		w.errands, w.stopErrands = context.WithCancel(w.host.life)
	}
	return w.errands
}

var errBusy = proto.Fail(proto.KindDenied, "a turn is running", "wait for it or cancel it, then try again")

func (w *worker) submit(prompt proto.Queued) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel == nil {
		w.begin(w.turn(prompt))
		return nil
	}
	return w.queue.add(prompt)
}

// do runs a command that needs the conversation to itself.
func (w *worker) do(t task) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		return errBusy
	}
	w.begin(t)
	return nil
}

func (w *worker) turn(prompt proto.Queued) task {
	w.turns++
	number := w.turns
	return func(ctx context.Context) func() { return w.host.conv.Load().turn(ctx, number, prompt) }
}

func (w *worker) begin(t task) {
	ctx, cancel := context.WithCancel(context.Background())
	w.cancel = cancel
	go func() {
		stack.Reserve()
		announce := t(ctx)
		cancel()
		w.mu.Lock()
		defer w.mu.Unlock()
		announce()
		w.cancel = nil
		w.next()
	}()
}

// next takes up whatever waits: a prompt, or else a sub-agent's report.
func (w *worker) next() {
	if len(w.queue.prompts) > 0 {
		w.begin(w.turn(w.queue.take(0)))
		return
	}
	c := w.host.conv.Load()
	if c.takeReports(); c.reportDue && !c.halted && !w.composing && !w.host.asks.nobodyIsThere() {
		w.begin(w.turn(proto.Queued{}))
		return
	}
	c.reportDue, c.halted = c.reportDue && !c.halted, false
	c.warm()
	w.idle.Broadcast()
}

// wake looks for work, unless some is being done.
func (w *worker) wake() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel == nil && !w.paused {
		w.next()
	}
}

// pause keeps reports from starting a turn while the conversation is replaced.
func (w *worker) pause(do func() error) error {
	w.mu.Lock()
	w.paused = w.cancel == nil
	idle := w.paused
	w.mu.Unlock()
	if !idle {
		return errBusy
	}
	err := do()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paused = false
	w.next()
	return err
}

func (w *worker) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paused = true
}

func (w *worker) retract(id int) (proto.Queued, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queue.retract(id)
}

// A draft empties just before it is sent, and the message should still win.
const draftGrace = 300 * time.Millisecond

func (w *worker) setComposing(composing bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.draft != nil {
		w.draft.Stop()
	}
	if w.draft = nil; composing {
		w.composing = true
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(draftGrace, func() {
		w.mu.Lock()
		w.composing = w.composing && w.draft != timer
		w.mu.Unlock()
		w.wake()
	})
	w.draft = timer
}

// interrupt stops the task or, with none running, the slow commands.
func (w *worker) interrupt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	} else {
		w.stopErrands()
	}
}

func (w *worker) abort() {
	w.mu.Lock()
	if w.stopErrands(); len(w.queue.prompts) > 0 {
		w.queue.set(nil)
	}
	w.mu.Unlock()
	w.interrupt()
}

// whenIdle does something quick unless a task is running.
func (w *worker) whenIdle(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel == nil {
		do()
	}
}

func (w *worker) busy() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cancel != nil
}

func (w *worker) wait() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.cancel != nil {
		w.idle.Wait()
	}
}
