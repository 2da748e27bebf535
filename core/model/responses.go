package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"noob/proto"
)

var responsesFormat = format{
	route:   func(base string) string { return join(base, "responses") },
	listKey: "input",
	options: responsesOptions,
	tools:   responsesTools,
	system:  func(string) []any { return nil },
	message: responsesItems,
	event:   responsesEvent,
}

// responsesOptions asks the server to keep nothing, so each request carries the whole conversation.
func responsesOptions(p Profile, prefix Prefix) any {
	options := object{"model": p.Model, "stream": true, "store": false, "instructions": prefix.System}
	if p.textOnly && !p.dialect.textTools {
		options["tool_choice"] = "none"
	}
	if p.outputLimit > 0 {
		options["max_output_tokens"] = p.outputLimit
	}
	if p.schema != nil {
		options["text"] = object{"format": object{"type": "json_schema", "name": "answer", "schema": p.schema, "strict": false}}
	}
	if p.bare {
		return options
	}
	options["include"] = []string{"reasoning.encrypted_content"}
	if p.reasoning != nil && !*p.reasoning && !p.noEffort {
		options["reasoning"] = object{"effort": "none"}
	}
	return options
}

func responsesTools(chatTools json.RawMessage) []byte {
	type definition struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Strict      bool            `json:"strict"` // or OpenAI makes every parameter required
	}
	var nested []struct{ Function definition }
	_ = json.Unmarshal(chatTools, &nested) // they are our own
	flat := make([]definition, len(nested))
	for i, tool := range nested {
		flat[i], flat[i].Type = tool.Function, "function"
	}
	var out bytes.Buffer
	encode(&out, flat)
	return out.Bytes()
}

type outputItem struct {
	Type, Name, Arguments string
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Content, Summary      []struct{ Text, Refusal string }
}

func parseOutput(raw json.RawMessage) (item outputItem, text string) {
	_ = json.Unmarshal(raw, &item) // what is mistyped stays empty
	for _, part := range slices.Concat(item.Summary, item.Content) {
		text += part.Text + part.Refusal
	}
	return item, text
}

func responsesItems(it Item, _ *page) []any {
	switch it.Role {
	case Tool:
		return []any{object{"type": "function_call_output", "call_id": it.CallID, "output": it.Text}}
	case User:
		parts := []object{{"type": "input_text", "text": it.Text}}
		for _, image := range it.Images {
			parts = append(parts, object{"type": "input_image", "image_url": image.url()})
		}
		return []any{object{"type": "message", "role": User, "content": parts}}
	}
	// The server's own items go back, unless mending has changed what they say.
	var whole, rebuilt []any
	var said string
	var called []Call
	for _, raw := range it.Raw {
		switch item, text := parseOutput(raw); item.Type {
		case "reasoning":
			if item.Encrypted == "" && len(item.Content) == 0 {
				continue // a bare id names something that was not stored
			}
			rebuilt = append(rebuilt, raw)
		case "function_call":
			called = append(called, Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
		case "message":
			said += text
		}
		whole = append(whole, raw)
	}
	if said == it.Text && slices.Equal(called, it.Calls) {
		return whole
	}
	if it.Text != "" {
		rebuilt = append(rebuilt, object{"type": "message", "role": Assistant, "content": []object{{"type": "output_text", "text": it.Text}}})
	}
	for _, call := range it.Calls {
		rebuilt = append(rebuilt, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	return rebuilt
}

type response struct {
	Object, Status string
	Output         []json.RawMessage
	Error          json.RawMessage
	Usage          *struct {
		Input   int          `json:"input_tokens"`
		Output  int          `json:"output_tokens"`
		Details cacheDetails `json:"input_tokens_details"`
	}
}

func responsesEvent(a *assembler, data []byte) *Error {
	var e struct {
		Type, Delta string
		Item        json.RawMessage
		Response    response
		response    // from a server that does not stream
	}
	if failure := decode(data, &e); failure != nil {
		return failure
	}
	switch {
	case e.Type == "error" || present(e.Error):
		return reported(data)
	case e.Type == "response.failed":
		return reported(e.Response.Error)
	case e.Object == "response":
		a.endResponse(e.response)
	case e.Type == "response.completed", e.Type == "response.incomplete":
		a.endResponse(e.Response)
	case e.Type == "response.output_text.delta", e.Type == "response.refusal.delta":
		a.addText(e.Delta)
	case e.Type == "response.reasoning_text.delta", e.Type == "response.reasoning_summary_text.delta":
		a.addReasoning(e.Delta)
	case e.Type == "response.function_call_arguments.delta":
		a.grow(len(e.Delta))
	case e.Type == "response.output_item.done" && IsObject(string(e.Item)):
		a.item.Raw, a.size = append(a.item.Raw, e.Item), a.size+len(e.Item)
	}
	return nil
}

// endResponse takes the calls from the finished items, and any text that was not streamed.
func (a *assembler) endResponse(r response) {
	if len(r.Output) > 0 {
		a.item.Raw = r.Output
	}
	hadText, hadReasoning := a.text.Len() > 0, a.reasoning.Len() > 0
	for _, raw := range a.item.Raw {
		switch item, text := parseOutput(raw); {
		case item.Type == "function_call":
			a.addWholeCall(item.CallID, item.Name, item.Arguments)
		case item.Type == "message" && !hadText:
			a.addText(text)
		case item.Type == "reasoning" && !hadReasoning:
			a.addReasoning(text)
		}
	}
	if u := r.Usage; u != nil {
		a.usage, a.cached = &proto.Tokens{Prompt: u.Input, Completion: u.Output}, u.Details.Cached
	}
	a.finish, a.over = cmp.Or(map[string]string{"incomplete": finishCutOff}[r.Status], "stop"), true
}
