package model

import (
	"cmp"
	"encoding/json"
	"maps"

	"noob/proto"
)

var chatFormat = format{
	route:   func(base string) string { return join(base, "chat/completions") },
	listKey: "messages",
	options: chatOptions,
	tools:   asTheyAre,
	system:  func(text string) []any { return []any{chatMessage{Role: "system", Content: text}} },
	message: chatMessages,
	event:   chatEvent,
}

// chatOptions sets no limit on an answer but a budget's: servers disagree on its name, and some count it against the window.
func chatOptions(p Profile, _ Prefix) any {
	options := struct {
		Model         string          `json:"model"`
		Stream        bool            `json:"stream"`
		StreamOptions map[string]bool `json:"stream_options,omitempty"`
		TemplateArgs  map[string]bool `json:"chat_template_kwargs,omitempty"`
		Effort        string          `json:"reasoning_effort,omitempty"`
		ToolChoice    string          `json:"tool_choice,omitempty"`
		Format        object          `json:"response_format,omitempty"`
		Progress      bool            `json:"return_progress,omitempty"`
		MaxTokens     int             `json:"max_tokens,omitempty"`
		NewerLimit    int             `json:"max_completion_tokens,omitempty"`
		Opening       *bool           `json:"add_generation_prompt,omitempty"`
		IgnoreEnd     bool            `json:"ignore_eos,omitempty"`
		sampling
	}{Model: p.Model, Stream: true, TemplateArgs: map[string]bool{}, sampling: p.sampling}
	if p.textOnly && !p.dialect.textTools { // the tools stay, or the prompt would change from its start
		options.ToolChoice = "none"
	}
	if options.MaxTokens = p.outputLimit; p.newerLimit {
		options.MaxTokens, options.NewerLimit = 0, p.outputLimit
	}
	if p.schema != nil {
		options.Format = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": p.schema}}
	}
	if options.Progress = p.Kind == KindLlamaCpp; p.warming {
		if options.MaxTokens = warmUpTokens; p.Kind == KindLlamaCpp || p.Kind == KindVLLM {
			options.Opening, options.IgnoreEnd = new(false), true
		}
	}
	if p.bare {
		return options
	}
	options.StreamOptions = map[string]bool{"include_usage": true}
	if p.keepsThinking {
		options.TemplateArgs["preserve_thinking"] = true
	}
	if p.reasoning != nil {
		if options.TemplateArgs["enable_thinking"] = *p.reasoning; !*p.reasoning && !p.noEffort {
			options.Effort = "none"
		}
	}
	return options
}

type chatMessage struct {
	Role             string            `json:"role"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	Content          any               `json:"content"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	Details          []json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	Extra            json.RawMessage   `json:"extra_content,omitempty"`
}

type chatCall struct {
	ID       string           `json:"id"`
	Type     string           `json:"type"`
	Function function[string] `json:"function"`
	Extra    json.RawMessage  `json:"extra_content,omitempty"`
}

type function[Args any] struct {
	Name      string `json:"name"`
	Arguments Args   `json:"arguments"`
}

type object = map[string]any

func chatMessages(it Item, p *page) []any {
	m := chatMessage{Role: it.Role, Content: it.Text, ToolCallID: it.CallID, Details: it.Opaque.Details, Extra: it.Opaque.Extra}
	if it.ReasoningKey == "reasoning" && !p.alwaysReason {
		m.Reasoning = it.Reasoning
	} else if it.Reasoning != "" || (p.alwaysReason && it.Role == Assistant) {
		m.ReasoningContent = &it.Reasoning
	}
	for _, call := range it.Calls {
		m.ToolCalls = append(m.ToolCalls, chatCall{call.ID, "function", function[string]{call.Name, call.Args}, json.RawMessage(call.Extra)})
	}
	if it.Images != nil {
		parts := []object{{"type": "text", "text": it.Text}}
		for _, image := range it.Images {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": image.url()}})
		}
		m.Content = parts
	}
	return []any{m}
}

type chunk struct {
	Choices []struct {
		Delta        *delta `json:"delta"`
		Message      *delta `json:"message"` // from a server that does not stream
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int           `json:"prompt_tokens"`
		Completion int           `json:"completion_tokens"`
		Total      int           `json:"total_tokens"`
		CacheHit   *int          `json:"prompt_cache_hit_tokens"`
		Cost       *proto.Number `json:"cost"`
		Details    cacheDetails  `json:"prompt_tokens_details"`
	} `json:"usage"`
	Timings *struct {
		Cached      *int         `json:"cache_n"`
		PromptMS    proto.Number `json:"prompt_ms"`
		PredictedMS proto.Number `json:"predicted_ms"`
	} `json:"timings"`
	Progress *struct {
		Total, Cache, Processed int
		MS                      proto.Number `json:"time_ms"`
	} `json:"prompt_progress"`
	Object      string          `json:"object"`
	Fingerprint string          `json:"system_fingerprint"`
	Error       json.RawMessage `json:"error"`
}

type cacheDetails struct {
	Cached *int `json:"cached_tokens"`
}

type delta struct {
	Content          string            `json:"content"`
	ReasoningContent string            `json:"reasoning_content"`
	Reasoning        string            `json:"reasoning"`
	Details          []json.RawMessage `json:"reasoning_details"`
	ToolCalls        []callDelta       `json:"tool_calls"`
	Extra            json.RawMessage   `json:"extra_content"`
}

func chatEvent(a *assembler, data []byte) *Error {
	var c chunk
	if failure := decode(data, &c); failure != nil {
		return failure
	}
	if present(c.Error) || c.Object == "error" {
		return reported(data)
	}
	if failure := a.recognise(c.Fingerprint); failure != nil {
		return failure
	}
	if u := c.Usage; u != nil {
		if u.Prompt > 0 { // some providers bill reasoning, and count it only in the total
			u.Completion = max(u.Completion, u.Total-u.Prompt)
		}
		a.usage, a.cached = &proto.Tokens{Prompt: u.Prompt, Completion: u.Completion, Cost: u.Cost}, cmp.Or(u.Details.Cached, u.CacheHit, a.cached)
	}
	if t := c.Timings; t != nil {
		a.cached, a.prefillMS, a.decodeMS = cmp.Or(a.cached, t.Cached), t.PromptMS, t.PredictedMS
	}
	if p := c.Progress; p != nil {
		a.prefill = &proto.Prefill{Total: p.Total, Cached: p.Cache, Done: p.Processed, MS: p.MS}
		a.screen.emit(new(*a.prefill))
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	if choice.FinishReason == "error" || choice.FinishReason == "abort" {
		return cutShort(nil)
	}
	if a.finish = cmp.Or(choice.FinishReason, a.finish); choice.Delta == nil && choice.Message != nil {
		a.finish = cmp.Or(a.finish, "stop")
	}
	if d := cmp.Or(choice.Delta, choice.Message); d != nil {
		a.addDelta(d)
	}
	return nil
}

func (a *assembler) addDelta(d *delta) {
	if d.ReasoningContent == "" && d.Reasoning != "" {
		a.item.ReasoningKey = "reasoning"
	}
	a.addReasoning(cmp.Or(d.ReasoningContent, d.Reasoning))
	a.addText(d.Content)
	for _, piece := range d.ToolCalls {
		a.addCall(piece)
	}
	if present(d.Extra) {
		a.item.Opaque.Extra = d.Extra
	}
	for _, detail := range d.Details {
		a.addDetail(detail)
	}
}

// A detail is one block of OpenRouter's reasoning_details, whose text arrives in pieces.
type detail struct {
	fields map[string]json.RawMessage
	text   []byte
}

var detailText = map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}

func (a *assembler) addDetail(piece json.RawMessage) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(piece, &fields) != nil || fields == nil {
		return
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return !present(value) || string(value) == `""` })
	same := func(key string) bool { return string(a.details[len(a.details)-1].fields[key]) == string(fields[key]) }
	textKey := detailText[string(fields["type"])]
	if a.details == nil || textKey == "" || !same("type") || !same("index") {
		a.details = append(a.details, &detail{fields: fields})
	}
	var text string
	_ = json.Unmarshal(fields[textKey], &text) // a piece may hold only the signature
	last := a.details[len(a.details)-1]
	maps.Copy(last.fields, fields)
	last.text, a.size = append(last.text, text...), a.size+len(piece)
}

func (d *detail) whole() json.RawMessage {
	if key := detailText[string(d.fields["type"])]; key != "" {
		d.fields[key], _ = json.Marshal(string(d.text))
	}
	data, _ := json.Marshal(d.fields) // each value has been parsed
	return data
}
