package model

import (
	"cmp"
	"encoding/json"

	"noob/proto"
)

// Ollama's /v1 cannot set the window, and drops old messages without a word when it is full.
var ollamaFormat = format{
	route:   func(base string) string { return join(root(base), "api/chat") },
	listKey: "messages",
	options: ollamaOptions,
	tools:   asTheyAre,
	system:  chatFormat.system,
	message: ollamaMessages,
	event:   ollamaEvent,
}

func ollamaOptions(p Profile, _ Prefix) any {
	options := object{"model": p.Model, "stream": true, "truncate": false, "shift": false, "options": object{"num_ctx": p.Window}}
	if p.schema != nil {
		options["format"] = p.schema
	}
	if p.warming {
		options["options"].(object)["num_predict"] = warmUpTokens
	} else if p.outputLimit > 0 {
		options["options"].(object)["num_predict"] = p.outputLimit
	}
	if p.reasoning != nil && !p.bare {
		options["think"] = *p.reasoning
	}
	return options
}

type ollamaMessage struct {
	Role       string       `json:"role"`
	Content    string       `json:"content"`
	Thinking   string       `json:"thinking,omitempty"`
	Images     []string     `json:"images,omitempty"`
	ToolCalls  []ollamaCall `json:"tool_calls,omitempty"`
	ToolName   string       `json:"tool_name,omitempty"`
	ToolCallID string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string                    `json:"id"`
	Function function[json.RawMessage] `json:"function"`
}

func ollamaMessages(it Item, p *page) []any {
	m := ollamaMessage{Role: it.Role, Content: it.Text, Thinking: it.Reasoning, ToolName: p.names[it.CallID], ToolCallID: it.CallID}
	for _, image := range it.Images {
		m.Images = append(m.Images, image.Base64)
	}
	for _, call := range it.Calls {
		m.ToolCalls = append(m.ToolCalls, ollamaCall{call.ID, function[json.RawMessage]{call.Name, json.RawMessage(call.Args)}})
	}
	return []any{m}
}

func ollamaEvent(a *assembler, data []byte) *Error {
	var line struct {
		Message    ollamaMessage
		Done       bool
		Error      json.RawMessage
		Reason     string       `json:"done_reason"`
		Prompt     int          `json:"prompt_eval_count"`
		Cached     *int         `json:"prompt_eval_cached_count"`
		Completion int          `json:"eval_count"`
		PrefillNS  proto.Number `json:"prompt_eval_duration"`
		DecodeNS   proto.Number `json:"eval_duration"`
	}
	if failure := decode(data, &line); failure != nil {
		return failure
	}
	if present(line.Error) {
		return reported(data)
	}
	a.addReasoning(line.Message.Thinking)
	a.addText(line.Message.Content)
	for _, call := range line.Message.ToolCalls {
		a.addWholeCall(call.ID, call.Function.Name, argumentText(call.Function.Arguments))
	}
	if line.Done {
		a.finish, a.cached = cmp.Or(line.Reason, "stop"), line.Cached
		a.usage = &proto.Tokens{Prompt: line.Prompt, Completion: line.Completion}
		a.prefillMS, a.decodeMS = line.PrefillNS/1e6, line.DecodeNS/1e6
	}
	return nil
}
