package host

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"noob/core/checkpoint"
	"noob/core/host/browse"
	"noob/core/policy"
	"noob/core/search"
	"noob/core/tool"
	"noob/proto"
)

// A recorder orders the work on a session's checkpoints, which sub-agents share with their parent.
type recorder struct {
	mu   sync.Mutex
	done chan struct{} // closed when the queued work is

	// Set from the first turn on.
	inSpareTime      func(work func(context.Context))
	stopLookingAhead func()

	// Only queued work touches these.
	prompt   int  // that changes are put down to
	open     bool // a checkpoint has begun
	turn     bool // a turn is running
	commands int  // running, all under one watch
	tree     checkpoint.Finish
	held     []func() // what can be recorded only after that watch
}

// later queues work on the checkpoints, so that looking over a large project
// overlaps the next request and never holds up a cancel.
func (c *conversation) later(work func()) (done chan struct{}) {
	c.recorder.mu.Lock()
	defer c.recorder.mu.Unlock()
	before, done := c.recorder.done, make(chan struct{})
	c.recorder.done = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		work()
	}()
	return done
}

// checkpoints returns the history once the queued work is done. Nothing may be changing the project.
func (c *conversation) checkpoints() *checkpoint.History {
	<-c.later(c.closeCheckpoint)
	return c.history
}

// beginCheckpoint starts the checkpoint of a new prompt. A turn without one carries on with the last.
func (c *conversation) beginCheckpoint(prompted bool) {
	prompts := len(c.session.Prompts())
	c.later(func() {
		r := &c.recorder
		if r.turn, r.prompt = true, max(prompts-1, 0); prompted {
			c.closeCheckpoint()
			r.prompt = prompts
		}
	})
}

func (c *conversation) openCheckpoint() {
	if r := &c.recorder; !r.open {
		r.open = true
		c.history.BeginTurn(r.prompt)
	}
}

func (c *conversation) closeCheckpoint() {
	if !c.recorder.open {
		return
	}
	c.recorder.open = false
	if skipped := c.history.EndTurn(); len(skipped) > 0 {
		c.Emit(&proto.Note{Line: notCovered(skipped)})
	}
}

func (c *conversation) endCheckpoint(interrupted bool) {
	_, childrenGoOn := c.fleet.Busy()
	done := c.later(func() {
		if c.recorder.turn = false; !childrenGoOn {
			c.closeCheckpoint()
		}
		c.announceUndo()
	})
	var patience <-chan time.Time
	if interrupted {
		patience = time.After(20 * time.Millisecond)
	}
	select {
	case <-done:
	case <-patience:
	}
}

// Change runs a call between two looks at the project, for undo.
func (c *conversation) Change(ctx context.Context, call *tool.Call, run func()) {
	if call.Target == "" {
		c.setNetworkRules()
	}
	c.watch(ctx, c.tools, call, run)
}

func (c *conversation) watch(ctx context.Context, tools *tool.Set, call *tool.Call, run func()) {
	r, p := &c.recorder, tools.Policy
	switch {
	case !tools.Settings.Checkpoints || c.host.opts.NoSave:
	case call.Target == "":
		<-c.later(func() {
			if r.commands++; r.tree == nil { // also when the one that began the watch was canceled
				r.tree = c.watchTree(ctx, p)
			}
		})
		defer c.later(func() {
			if r.commands--; r.commands > 0 {
				return
			}
			c.record(r.tree, call)
			for _, record := range r.held {
				record()
			}
			r.tree, r.held = nil, nil
		})
	case filepath.IsLocal(p.Rel(call.Target)):
		var finish checkpoint.Finish
		<-c.later(func() { finish = c.history.WatchFile(p.Rel(call.Target)) })
		defer c.later(func() {
			if r.commands == 0 {
				c.record(finish, call)
			} else { // that watch has the older state of the file
				r.held = append(r.held, func() { c.record(finish, call) })
			}
		})
	}
	run()
}

// outOfSight lists what checkpoints must not copy.
func (c *conversation) outOfSight(p *policy.Policy) []string {
	skip := append(slices.Clip(p.Hidden), p.Cache, "/proc")
	if log := c.host.opts.EmitLog; log != "" {
		skip = append(skip, policy.Real(browse.Abs(log)))
	}
	return skip
}

// The request goes out first, and a turn that is over by then needs no look.
const headStart = 10 * time.Millisecond

// lookAhead has the long looks at a large project made while the model thinks: the first, and a recheck in each later turn.
func (c *conversation) lookAhead() {
	r, p := &c.recorder, c.tools.Policy
	if c.tools.ReadOnly || p.Broad() {
		return
	}
	copies := c.tools.Settings.Checkpoints && !c.host.opts.NoSave
	if r.inSpareTime != nil {
		if copies {
			r.inSpareTime(c.history.Recheck)
		}
		return
	}
	ctx, stop := context.WithCancel(search.InSpareTime(context.Background()))
	var looking sync.WaitGroup
	r.stopLookingAhead = func() { stop(); looking.Wait() }
	r.inSpareTime = func(work func(context.Context)) {
		looking.Go(func() {
			select {
			case <-ctx.Done():
			case <-time.After(headStart):
				work(ctx)
			}
		})
	}
	r.inSpareTime(func(ctx context.Context) { c.tools.Sandbox.Prepare(ctx, p) })
	if copies {
		r.inSpareTime(func(ctx context.Context) { c.history.Prepare(ctx, c.outOfSight(p)) })
	}
}

func (c *conversation) endLookAhead() {
	if stop := c.recorder.stopLookingAhead; stop != nil {
		stop()
	}
}

func (c *conversation) watchTree(ctx context.Context, p *policy.Policy) checkpoint.Finish {
	defer time.AfterFunc(3*time.Second, func() {
		c.Emit(&proto.Note{Line: "the command waits for a look over this large project, so that /undo can cover it; NOOB_CHECKPOINTS=off does without"})
	}).Stop()
	finish, err := c.history.WatchTree(ctx, c.outOfSight(p))
	if err != nil && ctx.Err() == nil {
		c.Emit(&proto.Note{Line: fmt.Sprintf("/undo does not cover what commands change: %v", err)})
	}
	return finish
}

const maxAnnouncedChanges = 200

func (c *conversation) record(finish checkpoint.Finish, call *tool.Call) {
	if c.openCheckpoint(); finish == nil {
		return
	}
	changed, err := finish()
	if err != nil {
		c.Emit(&proto.Note{Line: fmt.Sprintf("/undo does not cover the last change: %v", err)})
	}
	if !c.recorder.turn {
		defer c.announceUndo()
	}
	if call.Target != "" {
		return // its tool has said so
	}
	for _, file := range changed[:min(len(changed), maxAnnouncedChanges)] {
		c.Emit(&proto.FileChanged{Path: file.Path, Removed: file.Removed, CallID: call.ID})
	}
}
