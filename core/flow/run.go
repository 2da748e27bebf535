package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/flow/schema"
	"noob/core/flow/worktree"
	"noob/core/host"
	"noob/core/surface/oneway"
	"noob/proto"
)

const (
	// DefaultTimeout bounds a run from when it gets its slot.
	DefaultTimeout = 30 * time.Minute
	// NoTimeout lets a run take any time.
	NoTimeout time.Duration = -1
)

// RunOptions are those of one run. Only Access must be given.
type RunOptions struct {
	Access   Access
	Approval Approval // Deny when empty
	Harness  Harness
	Name     string
	Cwd      string // from the workspace, and inside it
	Env      Env
	Timeout  time.Duration
	Output   *schema.Schema
	Skills   []string // for the model to load before it starts
	Isolate  bool     // work in a git worktree of its own
	Where    string   // the file and line of the call, for errors
}

// A Result is what a run came to.
type Result struct {
	Text   string          // the last message
	Output json.RawMessage // the value that fits RunOptions.Output; without one, Text as JSON
	Usage  Usage
	Work   *Work // of an isolated run
}

// A Run is one prompt at work.
type Run struct {
	c       *Context
	ctx     context.Context
	cancel  context.CancelCauseFunc
	prompt  string
	opts    RunOptions
	session *Session
	head    Event // what each of its events says
	dir     string
	repo    *worktree.Repo
	base    string   // the commit that an isolated run starts from
	held    []func() // each releases something

	mu      sync.Mutex // for result.Usage
	result  Result
	failure *Error
	done    chan struct{}
}

// Start begins a run in a session of its own. Whether it is admitted is settled before Start returns.
func (c *Context) Start(prompt string, opts RunOptions) *Run {
	s := c.Session(SessionOptions{Harness: opts.Harness, Cwd: opts.Cwd})
	return c.start(s, prompt, opts)
}

// Wait returns once the run has ended and let go of the workspace. The error is an *Error.
func (r *Run) Wait() (Result, error) {
	if <-r.done; r.failure != nil {
		return r.result, r.failure
	}
	return r.result, nil
}

// Cancel stops this run alone.
func (r *Run) Cancel() { r.cancel(nil) }

// Output waits for a run and decodes its output.
func Output[T any](r *Run) (value T, err error) {
	result, err := r.Wait()
	if err == nil {
		err = json.Unmarshal(result.Output, &value)
	}
	return value, err
}

func (c *Context) start(s *Session, prompt string, opts RunOptions) *Run {
	opts.Approval = cmp.Or(opts.Approval, Deny)
	r := &Run{c: c, prompt: prompt, opts: opts, session: s, done: make(chan struct{})}
	r.head = Event{RunID: newID("run"), SessionID: s.ID, Name: cmp.Or(opts.Name, s.opts.Name), Harness: s.opts.Harness.Name()}
	c.mu.Lock()
	r.ctx, r.cancel = context.WithCancelCause(c.runs)
	over := r.ctx.Err() != nil
	if !over {
		c.active.Add(1)
		c.started++
	}
	r.head.Label = fmt.Sprintf("%s#%d", cmp.Or(r.head.Name, "run"), c.started)
	c.mu.Unlock()
	if over { // no events: the last one may have gone out
		r.fail(Stopped(r.ctx))
		close(r.done)
		return r
	}
	c.events.journal.learn(opts.Env.Over(s.opts.Env.Over(nil)))
	queued := r.event(RunQueued)
	queued.Prompt, queued.Access, queued.Approval = prompt, opts.Access, opts.Approval
	c.events.emit(queued)
	if failure := r.admit(); failure != nil {
		r.release()
		go r.end(failure, time.Now(), nil)
	} else {
		go r.work(c.slots.enter())
	}
	return r
}

func (r *Run) event(kind EventType) Event {
	event := r.head
	event.Type = kind
	return event
}

func (r *Run) admit() (failure *Error) {
	if failure = r.checkOptions(); failure != nil {
		return failure
	}
	if failure = r.hold(r.session.take()); failure != nil {
		return failure
	}
	if err := r.session.opts.Harness.Check(r.opts.Access, r.opts.Approval); err != nil {
		return classify(err, Unsupported, r.head.Harness+" cannot do that")
	}
	if r.dir, failure = workingDir(r.c.Root, r.session.opts.Cwd); failure != nil {
		return failure
	}
	if r.opts.Isolate {
		return r.snapshot()
	}
	return r.hold(r.c.claim(r.opts.Access != Read, r.head.Label))
}

func (r *Run) checkOptions() *Error {
	switch o := r.opts; {
	case strings.TrimSpace(r.prompt) == "":
		return fail(OptionsInvalid, "the prompt is empty")
	case len(r.prompt) > host.MaxPrompt:
		return fail(OptionsInvalid, "the prompt is over 8 MiB; save the text in a file and name that")
	case o.Access != Read && o.Access != WriteWorkspace && o.Access != Full:
		return fail(OptionsInvalid, `a run needs access: "read", "write-workspace" or "full", not %.40q`, o.Access)
	case o.Approval != Deny && o.Approval != Auto:
		return fail(OptionsInvalid, `approval is "deny" or "auto", not %.40q`, o.Approval)
	case o.Output != nil:
		if err := o.Output.Check(); err != nil {
			return because(OptionsInvalid, "the schema of the output is faulty", err)
		}
	}
	return cmp.Or(r.session.opts.Env.Check(), r.opts.Env.Check())
}

func (r *Run) hold(release func(), failure *Error) *Error {
	if failure == nil {
		r.held = append(r.held, release)
	}
	return failure
}

func (r *Run) release() {
	for _, release := range r.held {
		release()
	}
	r.held = nil
}

func (r *Run) work(ticket chan struct{}) {
	r.await(ticket)
	began := time.Now()
	if r.ctx.Err() == nil {
		r.await(r.c.events.emit(r.event(RunStarted)))
	}
	failure := r.attempt()
	r.release()
	r.end(failure, began, ticket)
}

func (r *Run) attempt() *Error {
	if r.ctx.Err() != nil {
		return Stopped(r.ctx)
	}
	if timeout := cmp.Or(r.opts.Timeout, DefaultTimeout); timeout > 0 {
		expired := fail(RunTimedOut, "the run took more than %v and was stopped; raise its timeout, or give it less to do", timeout)
		defer time.AfterFunc(timeout, func() { r.cancel(expired) }).Stop()
	}
	if r.opts.Isolate {
		return r.turnInWorktree()
	}
	return r.turn(r.c.Root, r.dir)
}

func (r *Run) await(signal <-chan struct{}) {
	select {
	case <-signal:
	case <-r.ctx.Done():
	}
}

func (r *Run) turn(root, dir string) *Error {
	s := r.session
	reply, err := s.opts.Harness.Run(r.ctx, Turn{
		Prompt: r.prompt + "\n\n" + headless, Output: r.opts.Output, Skills: r.opts.Skills, Access: r.opts.Access, Approval: r.opts.Approval,
		Root: root, Dir: dir, Origin: r.dir, Environ: r.opts.Env.Over(s.opts.Env.Over(Env{"NOOB_EMIT": nil}.Over(r.c.environ))),
		Pass:   slices.AppendSeq(slices.Collect(maps.Keys(s.opts.Env)), maps.Keys(r.opts.Env)),
		Resume: s.native, OnFrame: r.onFrame, OnNative: r.nativeSink(),
	})
	if err != nil {
		failure := classify(err, ProcessFailed, r.head.Harness+" could not run")
		if r.ctx.Err() != nil {
			failure = Stopped(r.ctx)
		}
		s.note(reply.Session, failure)
		return failure
	}
	s.note(reply.Session, nil)
	if r.result.Text = reply.Text; r.opts.Output == nil {
		r.result.Output, _ = json.Marshal(reply.Text)
	} else if r.result.Output, err = r.opts.Output.ParseAnswer(reply.Answer); err != nil {
		return because(OutputInvalid, "the answer does not fit the output schema", err)
	}
	return nil
}

func (r *Run) onFrame(frame proto.Event) {
	if used, ok := oneway.Unwrap(frame).(*proto.Usage); ok {
		r.mu.Lock()
		r.result.Usage.add(usageOf(used.Usage))
		r.mu.Unlock()
	}
	event := r.event(RunFrame)
	event.Frame = frame
	r.c.events.show(event)
}

func (r *Run) nativeSink() func(json.RawMessage) {
	if !r.c.events.wantsNative {
		return nil
	}
	return func(native json.RawMessage) {
		event := r.event(RunNative)
		event.Native = &Native{Event: native}
		r.await(r.c.events.emit(event))
	}
}

func (r *Run) fail(failure *Error) {
	failure.WorkflowID, failure.RunID, failure.SessionID = r.c.ID, r.head.RunID, r.head.SessionID
	failure.Harness, failure.Where, failure.Work = r.head.Harness, r.opts.Where, r.result.Work
	r.failure = failure
}

func (r *Run) end(failure *Error, began time.Time, ticket chan struct{}) {
	defer r.c.active.Done()
	r.c.mu.Lock()
	r.c.usage.add(r.result.Usage)
	r.c.mu.Unlock()
	last := r.event(RunCompleted)
	last.DurationMS, last.Usage, last.Output, last.Work = since(began), new(r.result.Usage), r.result.Output, r.result.Work
	if failure != nil {
		r.fail(failure)
		last.Type, last.Error = RunFailed, failure
	}
	if r.c.announce(last); ticket != nil {
		r.c.slots.leave(ticket)
	}
	r.cancel(nil)
	close(r.done)
}
