package http

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"noob/core/model"
	"noob/core/opencode"
	"noob/core/surface/oneway"
	"noob/proto"
)

// The models of the OpenAI-compatible route. Any name but TitleModel means noob's own model.
const (
	DefaultModel = "default"
	// TitleModel names a session without a request, which would hold up the first answer and take the server's cache.
	TitleModel = "title"
)

// A client sends its whole conversation each time, images included.
const maxConversation = 64 << 20

type object = map[string]any

func (*service) listModels(w http.ResponseWriter, _ *http.Request) error {
	reply(w, http.StatusOK, object{"object": "list", "data": []object{{"id": DefaultModel, "object": "model", "created": 0, "owned_by": "noob"}}})
	return nil
}

func (s *service) complete(w http.ResponseWriter, r *http.Request) error {
	t, err := s.gate.admit(r.Context())
	if err != nil {
		return err
	}
	defer t.leave()
	var req completionRequest
	if err := readBody(t.ctx, w, r, maxConversation, &req, false); err != nil {
		return err
	}
	x, err := req.exchange()
	if err != nil {
		return err
	}
	out := newCompletion(w, t, req)
	if req.Model == TitleModel {
		out.see(&proto.TextDelta{D: titleOf(x.Messages)})
		return out.end(nil, nil)
	}
	id := r.Header.Get("X-Opencode-Session-Id")
	x.Aside = id != "" && len(x.Tools) == 0 // OpenCode wants a title or a summary
	if id != "" {
		x.Planning, x.ReadOnly = opencode.Planning(x.Messages), opencode.OnlyReads(x.ToolNames())
		x.ServerRule = opencode.Setup{Project: s.opts.Host.Workspace, Getenv: os.Getenv}.Rule("mcp_call")
	}
	started, count := time.Now(), s.metrics.watcher()
	calls, err := s.relays.exchange(t, id, r.Header.Get("X-Opencode-Parent-Session-Id"), x, func(event proto.Event) {
		count(event)
		out.see(event)
	})
	status := proto.JobDone
	if err != nil && t.ctx.Err() != nil {
		status, err = proto.JobCanceled, refusal(http.StatusServiceUnavailable, proto.KindCanceled, "noob is shutting down", "send this again once it is back")
	} else if err != nil {
		// noob has retried what is worth it, and a client would take a 5xx as a reason to start over.
		status, err = proto.JobFailed, invalid(err.Error(), "")
	}
	t.leave()
	s.metrics.countTurn(status, time.Since(started))
	return out.end(calls, err)
}

// A completion writes a host's events as one assistant message. What noob
// does along the way shows as reasoning, so that the answer is the model's alone.
type completion struct {
	w        http.ResponseWriter
	ticket   *ticket
	streamed bool
	head     object
	late     *time.Timer

	mu              sync.Mutex
	stream          *stream // opened late, so that an early failure gets a status
	ended           bool
	oneWay          oneway.Stream
	reasoning, text strings.Builder
	newReply        bool
	running         map[string]string // the names of the calls that began in this exchange
	usage           proto.Tokens
}

func newCompletion(w http.ResponseWriter, t *ticket, req completionRequest) *completion {
	c := &completion{w: w, ticket: t, streamed: req.Stream, running: map[string]string{}}
	c.head = object{"id": "chatcmpl-" + rand.Text(), "created": time.Now().Unix(), "model": req.Model}
	c.late = time.AfterFunc(heartbeatInterval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.streamed && !c.ended {
			c.open()
		}
	})
	return c
}

func (c *completion) open() {
	if c.stream == nil {
		c.stream = openStream(c.w, c.ticket)
		c.delta(object{"role": "assistant"})
	}
}

func (c *completion) send(choice object, more object) {
	c.open()
	more["object"], more["choices"], choice["index"] = "chat.completion.chunk", []object{choice}, 0
	line, _ := json.Marshal(c.withHead(more)) // it holds only plain values
	c.stream.send(line)
}

func (c *completion) withHead(fields object) object {
	maps.Copy(fields, c.head)
	return fields
}

func (c *completion) delta(fields object) { c.send(object{"delta": fields}, object{}) }

func (c *completion) add(field string, to *strings.Builder, piece string) {
	if to.WriteString(piece); c.streamed && piece != "" {
		c.delta(object{field: piece})
	}
}

func (c *completion) see(event proto.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reasoning, text := c.oneWay.Next(event)
	aside := func(line string) { reasoning = "\n\nnoob: " + line + "\n\n" }
	switch e := event.(type) {
	case *proto.ToolStart:
		c.running[e.CallID] = e.Name
	case *proto.ToolEnd:
		if name, began := c.running[e.CallID]; began {
			aside(name + ": " + e.Summary)
		}
		c.newReply = true
	case *proto.Mend:
		c.newReply = true
	case *proto.Note:
		aside(e.Line)
	case *proto.RequestRetry:
		aside(e.Reason + "; trying again")
	case *proto.Ask:
		line := "answered no, since it cannot ask through this client: " + e.Question
		if strings.HasPrefix(e.Question, "Allow mcp_call?") {
			line += "\nA rule says to ask. Put \"mcp_call\": \"allow\" last in OpenCode's permission, or change NOOB_TOOL_RULES."
		}
		aside(line)
	case *proto.Usage:
		c.usage = e.Usage // the last request's, which is what fills the context
	}
	if text != "" {
		if c.newReply && c.text.Len() > 0 {
			text = "\n\n" + text
		}
		c.newReply = false
	}
	c.add("reasoning_content", &c.reasoning, reasoning)
	c.add("content", &c.text, text)
}

// end returns the error if nothing has been sent yet.
func (c *completion) end(calls []model.Call, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.late.Stop()
	if err != nil {
		if c.stream == nil {
			return err
		}
		line, _ := json.Marshal(object{"error": object{"message": err.Error(), "type": "invalid_request_error"}})
		c.stream.send(line)
		c.stream.close()
		return nil
	}
	finish, message := "stop", object{}
	if calls != nil {
		list := make([]wireCall, len(calls))
		for i, call := range calls {
			list[i] = wireCall{Index: i, ID: call.ID, Type: "function"}
			list[i].Function.Name, list[i].Function.Arguments = call.Name, call.Args
		}
		finish, message["tool_calls"] = "tool_calls", list
	}
	usage := object{
		"prompt_tokens": c.usage.Prompt, "completion_tokens": c.usage.Completion, "total_tokens": c.usage.Prompt + c.usage.Completion,
		"prompt_tokens_details": object{"cached_tokens": c.usage.CachedPrompt},
	}
	if !c.streamed {
		if message["role"], message["content"] = "assistant", c.text.String(); c.reasoning.Len() > 0 {
			message["reasoning_content"] = c.reasoning.String()
		}
		reply(c.w, http.StatusOK, c.withHead(object{"object": "chat.completion", "usage": usage, "choices": []object{{"index": 0, "message": message, "finish_reason": finish}}}))
		return nil
	}
	if calls != nil {
		c.delta(message)
	}
	c.send(object{"delta": object{}, "finish_reason": finish}, object{"usage": usage})
	c.stream.send([]byte("[DONE]"))
	c.stream.close()
	return nil
}
