// Package host runs one conversation at a time: commands go in, events come
// out. Every surface is a client of a Host, and has no other way in.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"noob/core/config"
	"noob/core/emitlog"
	"noob/core/endpoint"
	"noob/core/host/browse"
	"noob/core/sandbox"
	"noob/core/session"
	"noob/proto"
)

// Options say how a host starts.
type Options struct {
	Config    *config.Config
	Environ   []string
	Workspace string // empty for no project
	Resume    string // a session's id, or session.Latest
	NoSave    bool
	Plan      bool   // start in plan mode
	EmitLog   string // a file that gets a copy of every event
	ReadOnly  bool   // the model can change nothing, for as long as the host lives
	TrustAs   string // the folder whose trust record applies, when not the project
	Harness   HarnessOptions

	// AnswerSchema, when set, is the JSON Schema that the answer should fit.
	AnswerSchema json.RawMessage
	// MCPServers holds more servers, in the form of an mcp.json's "servers".
	MCPServers json.RawMessage
	// Finder, when set, is shared with other hosts of the same Config.
	Finder *endpoint.Finder
	// Shelf, when set, is shared with the hosts that will have the session next.
	Shelf *session.Shelf
	// DefaultHarness gives NOOB_HARNESS to a new session for which no agent is named.
	DefaultHarness bool

	// Interactive is for a client that draws the whole session: it gets the
	// history replayed, and the sandbox and the endpoint are looked at up front.
	Interactive bool
	// NoReplay spares an interactive client the history, when it has its own copy.
	NoReplay bool
	// ReplayBytes, if not 0, is about how much of a session's end is replayed.
	ReplayBytes int64
	// Detach has sub-agents work beside the conversation. Without it, the call that starts one waits for its report.
	Detach bool
	// OnFailure, when set, is told why a turn failed.
	OnFailure func(error)
	// Unattended answers every ask with no.
	Unattended bool

	// Servers and Features, when set, replace model.LocalServers and sandbox.Probe.
	Servers  []string
	Features func() sandbox.Features
}

// A Host takes commands from one goroutine at a time.
type Host struct {
	opts    Options
	store   session.Store
	finder  *endpoint.Finder
	asks    asks
	work    worker
	watcher browse.Watcher
	paths   browse.Finder

	conv      atomic.Pointer[conversation]
	offer     atomic.Pointer[proto.ModelOffer]
	requested atomic.Bool
	looked    atomic.Bool

	emitMu sync.Mutex
	sink   func(proto.Event)
	log    *emitlog.Log

	life    context.Context
	end     context.CancelFunc
	queries sync.WaitGroup
	looking sync.WaitGroup // for the endpoint, which only the end of life cuts short
	quit    chan struct{}
	quitted sync.Once
}

// New opens a session and sends its first events. Events reach sink one at a
// time and in order; sink must not call the host.
func New(opts Options, sink func(proto.Event)) (*Host, error) {
	if opts.Features == nil {
		opts.Features = sandbox.Probe
	}
	h := &Host{opts: opts, sink: sink, store: session.NewStore(opts.Config.Dir), quit: make(chan struct{})}
	h.life, h.end = context.WithCancel(context.Background())
	if h.finder = opts.Finder; h.finder == nil {
		h.finder = endpoint.NewFinder(opts.Config, opts.Environ)
		h.finder.Progress = func(progress *proto.ModelProgress) { h.emitNow(progress) }
		if opts.Servers != nil {
			h.finder.Candidates = opts.Servers
		}
	}
	h.asks.init(h.emit, opts.Unattended)
	h.work.init(h)
	if opts.Interactive && !opts.Config.Settings().Unconfined {
		go opts.Features() // while the session loads
	}
	c, err := h.open(opts.Resume, opts.Workspace, opts.Harness)
	if err == nil && c.guest == nil {
		if err = opts.Harness.SuitNoob(); err != nil {
			c.close()
		}
	}
	if err != nil {
		h.end()
		return nil, err
	}
	if opts.Plan {
		c.agent.SetPlanning(true)
	}
	var logErr error
	if opts.EmitLog != "" {
		h.log, logErr = emitlog.Open(opts.EmitLog)
	}
	h.start(c)
	if logErr != nil {
		h.emitNow(&proto.Note{Line: logErr.Error()})
	}
	h.lookOnce(c)
	return h, nil
}

// lookOnce looks for the endpoint when noob's own agent first has a session.
func (h *Host) lookOnce(c *conversation) {
	if h.opts.Interactive && c.guest == nil && !h.looked.Swap(true) {
		h.looking.Go(h.lookAround)
	}
}

// emit sends an event that belongs to the conversation, and keeps it for replays.
func (h *Host) emit(event proto.Event) {
	h.emitMu.Lock()
	defer h.emitMu.Unlock()
	stamp(event)
	h.conv.Load().session.Record(event)
	h.deliver(event)
}

// emitNow sends an event that a replay should not repeat.
func (h *Host) emitNow(event proto.Event) {
	h.emitMu.Lock()
	defer h.emitMu.Unlock()
	stamp(event)
	h.deliver(event)
}

func (h *Host) deliver(event proto.Event) {
	h.log.Write(event)
	h.sink(event)
}

func stamp(event proto.Event) {
	switch event.(type) {
	case *proto.TextDelta, *proto.ReasoningDelta:
	default:
		if event.Head().TS == 0 {
			event.Head().TS = time.Now().UnixMilli()
		}
	}
}

// reply settles a command. One without a req hears only of failure.
func (h *Host) reply(cmd proto.Command, result any, err error) {
	req := cmd.Head().Req
	if req == "" {
		if err != nil {
			h.emitNow(&proto.Error{Line: err.Error()})
		}
		return
	}
	r := &proto.Reply{Req: req}
	if err == nil && result != nil {
		r.Result, err = json.Marshal(result)
	}
	if err != nil && !errors.As(err, &r.Error) {
		r.Error = &proto.Failure{Kind: proto.KindError, Message: err.Error()}
	}
	h.emitNow(r)
}

// Wait returns once nothing is running or queued.
func (h *Host) Wait() {
	h.work.wait()
	h.queries.Wait()
}

// Quit is closed when the user asks to leave with /quit.
func (h *Host) Quit() <-chan struct{} { return h.quit }

// Abort cancels the running turn and drops the queue. It may be called from any goroutine.
func (h *Host) Abort() { h.work.abort() }

// Close lets queued prompts run, with no as the answer to their asks, and ends the session.
func (h *Host) Close() {
	h.asks.close()
	h.Wait()
	h.work.close()
	h.end()
	h.looking.Wait()
	h.finish(h.conv.Load())
	h.log.Close()
}
