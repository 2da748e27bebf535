package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"noob/core/host"
	"noob/proto"
)

// An editor is the other end of the connection.
type editor struct {
	conn *sdk.AgentSideConnection
	out  io.Writer // which conn writes to as well, whole lines at a time
}

// An editorSession joins one host to the editor.
type editorSession struct {
	id      sdk.SessionId
	resumed bool
	editor  editor
	host    *host.Host
	outbox  *outbox
	updates translator
	asking  map[int]context.CancelFunc // the open requests for permission

	running sync.Mutex // held for a prompt or a change of mode
	sending sync.Mutex
	closed  bool // under sending

	mu        sync.Mutex
	setup     proto.Setup
	replaying bool     // until then the outbox is idle, and updates is free
	current   *outcome // of what holds running
}

type outcome struct {
	quiet bool
	err   error
}

// A replay is sent as it is read, so that it takes no memory.
const replayBatch = 32

func newEditorSession(to editor, opts host.Options, shows features) (*editorSession, error) {
	s := &editorSession{editor: to, outbox: newOutbox(), asking: map[int]context.CancelFunc{}}
	s.updates = translator{shows: shows, calls: map[string]*call{}}
	h, err := host.New(opts, func(event proto.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch e := event.(type) {
		case *proto.SessionStart:
			if s.setup = e.Setup; s.id == "" {
				s.id, s.resumed, s.replaying = sdk.SessionId(e.ID), e.Resumed, e.Resumed
			}
		case *proto.SessionState:
			s.setup = e.Setup
		}
		if s.replaying {
			s.updates.see(event)
			if s.replaying = s.updates.replaying; len(s.updates.pending) >= replayBatch {
				s.post()
			}
		} else if !s.current.takes(event) {
			s.outbox.put(event)
		}
	})
	s.host = h
	return s, err
}

// takes keeps the events that go into a response, and are not to be shown twice.
func (o *outcome) takes(event proto.Event) bool {
	if o == nil {
		return false
	}
	switch e := event.(type) {
	case *proto.Error:
		o.err = errors.Join(o.err, errors.New(e.Line))
		return true
	case *proto.Note:
		return o.quiet
	case *proto.TurnEnd:
		if e.Interrupted {
			o.err = context.Canceled
		}
	}
	return false
}

func (s *editorSession) mode() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.setup.Mode
}

// begin lets updates flow to the editor.
func (s *editorSession) begin() { go s.outbox.drain(s.deliver) }

func (s *editorSession) offerCommands() {
	s.send(&proto.CommandList{CommandHead: proto.CommandHead{Req: reqCommands}})
}

func (s *editorSession) send(cmd proto.Command) (open bool) {
	s.sending.Lock()
	defer s.sending.Unlock()
	if !s.closed {
		s.host.Send(cmd)
	}
	return !s.closed
}

// run returns when the command, and any turn that it starts, has ended and been shown.
func (s *editorSession) run(ctx context.Context, cmd proto.Command) error {
	s.running.Lock()
	defer s.running.Unlock()
	return s.await(ctx, cmd, &outcome{})
}

func (s *editorSession) runQuietly(line string) error {
	if !s.running.TryLock() {
		return errors.New("a turn is running; wait for it or cancel it, then try again")
	}
	defer s.running.Unlock()
	return s.await(context.Background(), &proto.CommandRun{Line: line}, &outcome{quiet: true})
}

func (s *editorSession) await(ctx context.Context, cmd proto.Command, result *outcome) error {
	collect := func(into *outcome) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.current = into
	}
	collect(result)
	if ctx.Err() != nil || !s.send(cmd) {
		collect(nil)
		return context.Canceled
	}
	aborted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { s.host.Abort(); close(aborted) })
	if s.host.Wait(); !stop() {
		<-aborted // or it could hit the next prompt
	}
	collect(nil)
	s.outbox.flush()
	if ctx.Err() != nil {
		return context.Canceled
	}
	return result.err
}

// post sends the updates so far.
func (s *editorSession) post() {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, update := range s.updates.take() {
		_ = encoder.Encode(object{"jsonrpc": "2.0", "method": sdk.ClientMethodSessionUpdate, "params": object{"sessionId": s.id, "update": update}}) // plain values
	}
	// An editor that has gone closes its end of standard input too, which ends the run.
	_, _ = lines.WriteTo(s.editor.out)
}

func (s *editorSession) deliver(events []proto.Event) {
	for _, event := range events {
		s.updates.see(event)
		switch e := event.(type) {
		case *proto.Ask:
			about := s.updates.subject(e)
			s.post()
			ctx, cancel := context.WithCancel(context.Background())
			s.asking[e.AskID] = cancel
			go s.askPermission(ctx, e.AskID, about)
		case *proto.AskEnd:
			if cancel := s.asking[e.AskID]; cancel != nil {
				cancel()
				delete(s.asking, e.AskID)
			}
		}
	}
	s.post()
}

// askPermission takes anything but the choice to allow as no.
func (s *editorSession) askPermission(ctx context.Context, askID int, about sdk.ToolCallUpdate) {
	answer, err := s.editor.conn.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: about, Options: []sdk.PermissionOption{
		{OptionId: "allow", Name: "Allow", Kind: sdk.PermissionOptionKindAllowOnce},
		{OptionId: "reject", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce},
	}})
	chosen := answer.Outcome.Selected
	s.send(&proto.AskAnswer{AskID: askID, Yes: err == nil && chosen != nil && chosen.OptionId == "allow"})
}

func (s *editorSession) close() {
	s.sending.Lock()
	s.closed = true
	s.sending.Unlock()
	s.host.Abort()
	s.host.Close()
	close(s.outbox.done)
}
