package model

import (
	"encoding/json"
	"strings"

	"noob/proto"
)

// Many chat templates leave out the tools, or the model's earlier calls, and some servers refuse both.
// There the conversation is plain turns, in the Hermes markup that most open models have been trained on.

const (
	textToolsIntro = "\n\n# Tools\n<tools>\n"
	textToolsUsage = "</tools>\nTo use a tool, end your reply with a call in this form, and wait for its result:\n" +
		"<tool_call>\n{\"name\": \"TOOL\", \"arguments\": {\"NAME\": \"VALUE\"}}\n</tool_call>"
)

// withToolsAsText returns the system prompt, followed by a line for each tool.
func withToolsAsText(prefix Prefix) string {
	var tools []struct{ Function json.RawMessage }
	if json.Unmarshal(prefix.Tools, &tools) != nil || len(tools) == 0 {
		return prefix.System
	}
	var text strings.Builder
	text.WriteString(prefix.System + textToolsIntro)
	for _, tool := range tools {
		text.WriteString(string(tool.Function) + "\n")
	}
	return text.String() + textToolsUsage
}

// withCallsAsText spells a reply's calls as the model was told to, so that the server finds them in its cache.
func withCallsAsText(reply Item) Item {
	for _, call := range reply.Calls {
		if reply.Text != "" && !strings.HasSuffix(reply.Text, "\n") {
			reply.Text += "\n"
		}
		name, _ := json.Marshal(call.Name) // a string cannot fail
		reply.Text += "<tool_call>\n{\"name\": " + string(name) + `, "arguments": ` + call.Args + "}\n</tool_call>"
	}
	reply.Calls, reply.Raw = nil, nil
	return reply
}

// resultAsText marks a result, which travels in a user's turn. One that holds the closing tag must not pass for the user's words.
func resultAsText(result string) string {
	return "<tool_response>\n" + strings.ReplaceAll(result, "</tool_response>", `<\/tool_response>`) + "\n</tool_response>"
}

// announceTextCalls says once why calls are written as text.
func (c *Client) announceTextCalls(to Endpoint, emit func(proto.Event)) {
	var known bool
	c.update(to, func(l *lessons) { known, l.toldOfTextCalls = l.toldOfTextCalls || l.textCalls, true })
	if !known {
		emit(&proto.Mend{Kind: proto.MendRequest, Detail: "the model's chat template has no place for tool calls, so they are written as text"})
	}
}
