package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"time"

	"noob/proto"
)

// An Endpoint is where a request goes, as the user has set it up.
type Endpoint struct {
	BaseURL     string
	Model       string // empty leaves it to the server
	Key         string
	KeyWithheld bool   // a saved key exists, but for another server
	Style       string // empty picks the wire format by the server
	Window      int    // 0 takes the server's
	Reasoning   *bool  // nil leaves it to the server
	Verbatim    bool   // mend nothing
	TextOnly    bool   // the model may call no tool

	// Schema, when set, is the JSON Schema of the answer, which then calls no tool. Not every server holds the model to it.
	Schema json.RawMessage
	// Budget, when set, admits and counts every attempt.
	Budget Budget
	// Cache, when set, may answer in the model's place.
	Cache Cache
	// OnCall, when set, is told of each short call as soon as its arguments are complete, perhaps more than once.
	OnCall func(index int, call Call)
	// Revive, when set, is called before a retry to start the server again if it has died.
	Revive func(context.Context) error
}

// A Client sends requests, retries those that may succeed later, and remembers
// what it learns about each endpoint. It is safe for concurrent use.
type Client struct {
	// Backoff holds the wait before each retry.
	Backoff []time.Duration
	// LoopGrace is how long a reply may repeat itself. One that is over so soon was not stuck.
	LoopGrace time.Duration

	http    *http.Client
	mu      sync.Mutex
	lessons map[[2]string]*lessons
}

// NewClient returns a client with no time limit on an answer: a local server
// can prefill for many minutes before its first byte.
func NewClient() *Client {
	return &Client{
		Backoff:   []time.Duration{time.Second / 2, time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second, 15 * time.Second, 30 * time.Second},
		LoopGrace: 3 * time.Second,
		lessons:   map[[2]string]*lessons{},
		http: &http.Client{
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
				TLSHandshakeTimeout: 10 * time.Second,
				IdleConnTimeout:     90 * time.Second,
				DisableCompression:  true,
			},
			// A redirect would take the project's code to a host that the user did not choose.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Complete asks for the next message, and passes deltas and retries to emit.
// The error is ctx's, Revive's, the Budget's or an *Error.
func (c *Client) Complete(ctx context.Context, to Endpoint, t *Transcript, emit func(proto.Event)) (Reply, error) {
	if to.Style == Ollama || onUsualPort(to.BaseURL) {
		c.Study(ctx, to) // a misworded request costs a whole prefill, or has Ollama load the model twice
	}
	if to.Cache == nil {
		return c.ask(ctx, to, t, emit)
	}
	if c.Profile(to).Kind == KindLlamaCpp { // it answers to any name, and may have been started again with another model
		_, _ = c.Survey(ctx, to) // while it is away, the last model's answers stand
	}
	reply, err := to.Cache.Answer(ctx, Question{to, c.Profile(to), t.prefix, t.items}, emit, func() (Reply, error) { return c.ask(ctx, to, t, emit) })
	if reply.Cached {
		(&screen{emit: emit}).settle(reply.Item.Reasoning, reply.Item.Text)
	}
	return reply, err
}

func (c *Client) ask(ctx context.Context, to Endpoint, t *Transcript, emit func(proto.Event)) (Reply, error) {
	seen, reasoningKey := &screen{emit: emit}, ""
	var misaddressed *Error
	for attempt := 1; ; {
		p, a := c.Profile(to), newAssembler(seen, !to.Verbatim, c.LoopGrace)
		if p.dialect.textCalls {
			c.announceTextCalls(to, emit)
			a.hasCalls = func() bool {
				sofar := a.reply()
				sofar.mend(t, p.dialect)
				return sofar.Item.Calls != nil
			}
		}
		failure, err := c.metered(ctx, to, p, t, a)
		if err != nil {
			partial := seen.partial(cmp.Or(a.item.ReasoningKey, reasoningKey))
			partial.Usage = a.usage
			return partial, err
		}
		if failure == nil {
			c.update(to, func(l *lessons) { l.noteAnswer(p.Style == Ollama) })
			return a.finished(t, p.dialect), nil
		}
		if reasoningKey = cmp.Or(a.item.ReasoningKey, reasoningKey); ctx.Err() != nil {
			return seen.partial(reasoningKey), ctx.Err()
		}
		if failure.hide(to.Key); failure.noRoute {
			// The first complaint is the one about the address that the user gave.
			failure = cmp.Or(misaddressed, failure)
			misaddressed = failure
		}
		if c.adapt(ctx, to, t, failure, emit) {
			continue
		}
		if err := c.await(ctx, to, failure, attempt, emit); err != nil {
			return seen.partial(reasoningKey), err
		}
		attempt++
	}
}

// await returns once another attempt is due, or with the reason why there will be none.
func (c *Client) await(ctx context.Context, to Endpoint, failure *Error, attempt int, emit func(proto.Event)) error {
	retries := failure.retries
	c.update(to, func(l *lessons) {
		if failure.lost {
			l.studied = false // it may come back with another model or window
		}
		if failure.lost && l.answered {
			retries = everyRetry
		}
	})
	if attempt > min(retries, len(c.Backoff)) {
		return failure
	}
	wait := max(c.Backoff[attempt-1], failure.retryAfter)
	emit(&proto.RequestRetry{Attempt: attempt, WaitMS: wait.Milliseconds(), Reason: failure.Cause})
	if err := pause(ctx, wait); err != nil {
		return err
	}
	if failure.lost && to.Revive != nil {
		return to.Revive(ctx)
	}
	// Loading takes as long as the disk does, so it uses up no retries.
	for failure.loading && c.Loading(ctx, to) {
		if err := pause(ctx, c.Backoff[0]); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// How long to wait for the end of a finished response, so that its connection can be used again.
const drainPatience = 10 * time.Millisecond

func (c *Client) attempt(ctx context.Context, to Endpoint, p Profile, t *Transcript, a *assembler) *Error {
	a.onCall, a.wary = to.OnCall, p.maybeOllama
	body := [][]byte{formats[p.Style].head(p, t.prefix), t.messages(p.dialect), []byte("]}")}
	if !p.Reached && strings.HasPrefix(p.BaseURL, "http:") {
		return c.exchangeWithStranger(ctx, to, p, body, a)
	}
	return c.exchange(ctx, to, p, body, a)
}

func (c *Client) exchange(ctx context.Context, to Endpoint, p Profile, body [][]byte, a *assembler) *Error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := formats[p.Style]
	to.BaseURL, to.Model = p.BaseURL, p.Model
	resp, failure := c.send(ctx, to, f.route(p.BaseURL), body...)
	if failure != nil {
		return failure
	}
	defer resp.Body.Close()
	if failure = f.read(a, resp.Body); failure == nil && !a.looped && !a.leftEarly && !a.overLimit() {
		defer time.AfterFunc(drainPatience, cancel).Stop()
		_, _ = io.Copy(io.Discard, resp.Body)
	}
	return failure
}

// send posts the parts of a body, or with none gets the address. Only status 200 is a success.
func (c *Client) send(ctx context.Context, to Endpoint, address string, body ...[]byte) (*http.Response, *Error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, unreachable(to, err)
	}
	req.Header.Set("User-Agent", "noob")
	if to.Key != "" {
		req.Header.Set("Authorization", "Bearer "+to.Key)
	}
	if body != nil {
		req.GetBody = func() (io.ReadCloser, error) {
			parts := append(net.Buffers{}, body...)
			return io.NopCloser(&parts), nil
		}
		req.Method = http.MethodPost
		req.Body, _ = req.GetBody()
		for _, part := range body {
			req.ContentLength += int64(len(part))
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "text/event-stream, application/json")
	}
	reused := false
	resp, err := c.http.Do(req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { reused = conn.Reused }})))
	if err != nil && reused && body != nil { // llama-server closes kept connections without notice, which is no fault to wait out
		c.http.CloseIdleConnections()
		req.Body, _ = req.GetBody()
		resp, err = c.http.Do(req)
	}
	if err != nil {
		return nil, unreachable(to, err)
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		return nil, refused(to, resp)
	}
	return resp, nil
}

// query decodes the answer to a small request: a POST of question, or a GET if that is nil.
func (c *Client) query(ctx context.Context, to Endpoint, address string, question, answer any) *Error {
	var body [][]byte
	if question != nil {
		var text bytes.Buffer
		encode(&text, question)
		body = append(body, text.Bytes())
	}
	resp, failure := c.send(ctx, to, address, body...)
	if failure != nil {
		failure.hide(to.Key)
		return failure
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, 8*maxReply))
	if err != nil {
		return cutShort(err)
	}
	return decode(bytes.TrimSpace(data), answer)
}
