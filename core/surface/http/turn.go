package http

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"noob/core/host"
	"noob/core/session"
	"noob/core/surface/oneway"
	"noob/proto"
)

type request struct {
	Prompt  string   `json:"prompt"`
	Session string   `json:"session"`
	Files   []string `json:"files"`
	Plan    *bool    `json:"plan"`
}

// A result is where a turn stands.
type result struct {
	ID      string         `json:"id,omitempty"` // of a task
	Status  proto.JobState `json:"status"`
	Session string         `json:"session,omitempty"`
	Answer  string         `json:"answer"`
	Error   *proto.Failure `json:"error,omitempty"`
	Denied  []string       `json:"denied,omitempty"` // the questions that were answered no
	Notes   []string       `json:"notes,omitempty"`  // what noob told, such as a file that it could not attach
	Usage   oneway.Usage   `json:"usage"`

	code int // for a failure
}

// A tally works out a turn's result from its events.
type tally struct {
	mu          sync.Mutex
	result      result
	outcome     oneway.Outcome
	interrupted bool
}

func newTally() *tally { return &tally{result: result{Status: proto.JobQueued}} }

func (t *tally) see(event proto.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &t.result
	t.outcome.See(event)
	switch e := event.(type) {
	case *proto.SessionStart:
		r.Status, r.Session = proto.JobRunning, e.ID
	case *proto.TurnEnd:
		t.interrupted = e.Interrupted
	case *proto.Note:
		r.Notes = append(r.Notes, e.Line)
	case *proto.Ask:
		r.Denied = append(r.Denied, e.Question)
	case *proto.Error:
		r.Error, r.code = &proto.Failure{Kind: proto.KindError, Message: e.Line}, http.StatusInternalServerError
	}
}

func (t *tally) end(err error) proto.JobState {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &t.result
	switch {
	case t.interrupted || errors.Is(err, context.Canceled):
		r.Status, r.Error, r.code = proto.JobCanceled, &proto.Failure{Kind: proto.KindCanceled, Message: "the turn was canceled"}, http.StatusServiceUnavailable
	case err != nil:
		known := statusOf(err)
		r.Status, r.Error, r.code = proto.JobFailed, &proto.Failure{Kind: known.Kind, Message: known.Error()}, known.code
	case r.Error != nil:
		r.Status = proto.JobFailed
	default:
		r.Status, r.code = proto.JobDone, http.StatusOK
	}
	return r.Status
}

func (t *tally) now() result {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.result
	r.Answer, r.Usage = t.outcome.Answer(), t.outcome.Usage
	return r
}

// accept admits a request and checks it. client ends when the work is no longer wanted.
func (s *service) accept(client context.Context, w http.ResponseWriter, r *http.Request) (*ticket, request, error) {
	var req request
	t, err := s.gate.admit(client)
	if err != nil {
		return nil, req, err
	}
	if err = readBody(t.ctx, w, r, host.MaxPrompt, &req, true); err == nil {
		err = req.check()
	}
	if err == nil {
		err = t.claim(req.Session)
	}
	if err != nil {
		t.leave()
	}
	return t, req, err
}

func (req *request) check() error {
	if strings.TrimSpace(req.Prompt) == "" {
		return invalid("there is no prompt", `send {"prompt":"TEXT"}`)
	}
	if req.Session = strings.TrimSpace(req.Session); req.Session != "" {
		if err := session.CheckID(req.Session); err != nil {
			return invalid(err.Error(), "")
		}
	}
	return nil
}

// work waits for a slot and runs the turn.
func (s *service) work(t *ticket, req request, outcome *tally, show func(proto.Event)) {
	started, count := time.Now(), s.metrics.watcher()
	err := context.Canceled
	if t.wait() {
		err = s.turn(t.ctx, req, func(event proto.Event) {
			outcome.see(event)
			count(event)
			show(event)
		})
	}
	t.leave()
	s.metrics.countTurn(outcome.end(err), time.Since(started))
}

// turn's error is that of a failed start.
func (s *service) turn(ctx context.Context, req request, sink func(proto.Event)) error {
	opts := s.opts.Host
	if opts.Resume = req.Session; req.Session != "" {
		opts.Shelf = &s.shelf
	}
	h, err := host.New(opts, sink)
	if err != nil {
		return whyNotOpen(err)
	}
	if req.Plan != nil {
		h.Send(&proto.CommandRun{Line: map[bool]string{true: "/plan", false: "/plan off"}[*req.Plan]})
		h.Wait()
	}
	h.Send(&proto.PromptSubmit{Text: req.Prompt, Files: req.Files})
	defer context.AfterFunc(ctx, h.Abort)()
	h.Close()
	return nil
}

func whyNotOpen(err error) error {
	if errors.As(err, new(*session.HeldError)) {
		return refusal(http.StatusConflict, proto.KindDenied, err.Error(), "")
	}
	return err
}

func (s *service) run(w http.ResponseWriter, r *http.Request) error {
	t, req, err := s.accept(r.Context(), w, r)
	if err != nil {
		return err
	}
	outcome := newTally()
	s.work(t, req, outcome, func(proto.Event) {})
	result := outcome.now()
	reply(w, result.code, result)
	return nil
}

func (s *service) chat(w http.ResponseWriter, r *http.Request) error {
	t, req, err := s.accept(r.Context(), w, r)
	if err != nil {
		return err
	}
	stream := openStream(w, t)
	defer stream.close()
	var line []byte
	show := func(event proto.Event) {
		line, _ = proto.Append(line[:0], event) // the host's frames can be encoded
		stream.send(line)
	}
	outcome := newTally()
	var last proto.Event
	s.work(t, req, outcome, func(event proto.Event) {
		if _, isLast := event.(*proto.SessionEnd); isLast {
			last = event // held until the session is free for the client's next request
		} else {
			show(event)
		}
	})
	if last == nil {
		last = &proto.Error{Line: outcome.now().Error.Message}
	}
	show(last)
	return nil
}
