package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"noob/proto"
)

type claudeStream struct {
	*run
	stdin    io.WriteCloser // while it may ask
	started  bool
	streamed bool // the message under way came as deltas too
	fresh    bool // no delta of this block has come yet
	used     int  // tokens in its context
	mayWake  bool // it may have work in the background
	refusal  string
	final    *claudeEvent
}

type claudeEvent struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Parent        string `json:"parent_tool_use_id"`
	Error         string
	Content       string
	Message       struct {
		Content []claudeBlock
		Usage   claudeUsage
	}
	Event struct {
		Type  string
		Delta struct{ Text, Thinking string }
	}

	Attempt int
	WaitMS  float64 `json:"retry_delay_ms"`
	Status  int     `json:"error_status"`

	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Tool    string `json:"tool_name"`
		Input   json.RawMessage
	}

	Result    string
	IsError   bool `json:"is_error"`
	Errors    []string
	APIStatus int             `json:"api_error_status"`
	Output    json.RawMessage `json:"structured_output"`
	Usage     claudeUsage
	Cost      float64 `json:"total_cost_usd"`
	Denials   []struct {
		Tool  string   `json:"tool_name"`
		Input toolArgs `json:"tool_input"`
	} `json:"permission_denials"`
	Models map[string]struct{ ContextWindow int } `json:"modelUsage"`
}

type claudeBlock struct {
	Type, Text, Thinking, ID, Name string
	Input, Content                 json.RawMessage
	CallID                         string `json:"tool_use_id"`
	IsError                        bool   `json:"is_error"`
}

type claudeUsage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

func (u claudeUsage) prompt() int { return u.Input + u.Written + u.Read }

func (s *claudeStream) handle(ctx context.Context, record []byte) error {
	switch e := decode[claudeEvent](record); {
	case e.Parent != "": // a sub-agent's
		for _, block := range e.Message.Content {
			if block.Type == "tool_use" {
				s.emit(&proto.ToolProgress{CallID: e.Parent, Line: block.Name + " " + s.describe(decode[toolArgs](block.Input), "")})
			}
		}
	case e.Type == "system":
		return s.system(&e)
	case e.Type == "stream_event":
		s.delta(&e)
	case e.Type == "assistant" && e.Error != "": // its text is the failure, which the result repeats
		s.refusal = e.Error
	case e.Type == "assistant" || e.Type == "user":
		s.used = cmp.Or(e.Message.Usage.prompt(), s.used)
		for _, block := range e.Message.Content {
			s.block(block, e.Type == "assistant" && !s.streamed)
		}
	case e.Type == "control_request" && s.stdin != nil:
		s.answer(ctx, &e)
	case e.Type == "result":
		if s.finish(&e); !s.mayWake {
			return errOver
		}
	}
	return nil
}

func (s *claudeStream) system(e *claudeEvent) error {
	switch e.Subtype {
	case "init":
		s.started = true
		return s.noteSession(e.SessionID)
	case "api_retry":
		if e.Status == 401 && e.Attempt > 1 { // once may renew a token, but it would go on for minutes
			return s.signedOut("its provider answered 401")
		}
		s.emit(&proto.RequestRetry{Attempt: e.Attempt, WaitMS: int64(e.WaitMS), Reason: e.Error})
	case "task_started":
		s.mayWake = true
	case "model_fallback":
		s.note("Claude Code: %s", cmp.Or(e.Content, "it fell back to another model"))
	}
	return nil
}

func (s *claudeStream) delta(e *claudeEvent) {
	switch e.Event.Type {
	case "message_stop":
		s.streamed = false
	case "content_block_start":
		s.fresh = true
	case "content_block_delta":
		kind, piece, send := answer, e.Event.Delta.Text, s.add
		if piece == "" {
			kind, piece = reasoning, e.Event.Delta.Thinking
		}
		if s.fresh {
			send = s.begin
		}
		if send(kind, piece); piece != "" {
			s.fresh, s.streamed = false, true
		}
	}
}

func (s *claudeStream) block(b claudeBlock, unseen bool) {
	switch {
	case b.Type == "text" && unseen:
		s.begin(answer, b.Text)
	case b.Type == "thinking" && unseen:
		s.begin(reasoning, b.Thinking)
	case b.Type == "tool_use":
		c := s.startCall(b.ID, b.Name, "", b.Input)
		s.mayWake = s.mayWake || decode[bool](c.args["run_in_background"]) || !slices.Contains(strings.Fields("bash read edit write grep glob todowrite structuredoutput"), c.name)
	case b.Type == "tool_result":
		text := decode[string](b.Content)
		for _, part := range decode[[]claudeBlock](b.Content) {
			text += part.Text
		}
		var failure *proto.Failure
		if code := 0; b.IsError {
			_, _ = fmt.Sscanf(text, "Exit code %d", &code)
			failure = cmp.Or(exitFailure(code), toolFailure(proto.KindError, text))
		}
		s.endCall(b.CallID, text, failure)
	}
}

func (s *claudeStream) send(message object) {
	_ = json.NewEncoder(s.stdin).Encode(message) // if it has gone, its stream ends too
}

func (s *claudeStream) answer(ctx context.Context, e *claudeEvent) {
	response := object{"request_id": e.RequestID, "subtype": "success"}
	switch args := decode[toolArgs](e.Request.Input); {
	case e.Request.Subtype != "can_use_tool":
		response["subtype"], response["error"] = "error", "not supported"
	case s.permit(ctx, e.Request.Tool+" "+cmp.Or(args.text("command"), args.path(), string(e.Request.Input))):
		response["response"] = object{"behavior": "allow", "updatedInput": e.Request.Input}
	default:
		response["response"] = object{"behavior": "deny", "message": "The user did not allow this."}
	}
	s.send(object{"type": "control_response", "response": response})
}

// finish may come more than once, when work in the background wakes the model again.
func (s *claudeStream) finish(e *claudeEvent) {
	if s.final = e; s.stdin != nil {
		s.stdin.Close()
	}
	if s.Approval != Ask {
		for _, denial := range e.Denials {
			s.noteRefusal(denial.Tool + " " + s.describe(denial.Input, ""))
		}
	}
	window := 0
	for _, model := range e.Models {
		window = max(window, model.ContextWindow)
	}
	if s.showContext(s.used, window); e.Usage.prompt() == 0 {
		return
	}
	usage := cmp.Or(s.result.Usage, &proto.Tokens{})
	usage.Prompt, usage.CachedPrompt, usage.Completion = usage.Prompt+e.Usage.prompt(), usage.CachedPrompt+e.Usage.Read, usage.Completion+e.Usage.Output
	if before := s.Resume.Total.Cost; before != nil && float64(*before) <= e.Cost { // the cost alone is the whole session's
		usage.Cost = dollars(e.Cost - float64(*before))
	} else {
		usage.Cost = dollars(e.Cost)
	}
	usage.ContextTotal, s.result.Usage, s.result.Session.Total.Cost = window, usage, dollars(e.Cost)
}

func (s *claudeStream) outcome(end ending) error {
	e := s.final
	switch {
	case e == nil && strings.Contains(end.stderr, "root/sudo"):
		return s.fail(Unsupported, "refuses full access to root", "run it as another user, or with access write-workspace")
	case e == nil:
		return s.died(end)
	case !e.IsError:
		if s.result.Text = e.Result; string(e.Output) != "null" {
			s.result.Output = e.Output
		}
		return nil
	}
	switch reason := cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype); {
	case s.refusal == "authentication_failed" || e.APIStatus == 401:
		return s.signedOut(reason)
	case refusesModel(strings.ToLower(s.refusal + " " + reason)):
		return s.fail(Unsupported, "cannot use that model or effort: "+reason, "")
	case !s.started && s.Resume.ID != "":
		return s.lost(s.Resume.ID)
	default:
		return s.fail(TurnFailed, "failed: "+reason, "")
	}
}
