package acp

import (
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// The updates that carry the bulk of a conversation are written from these
// plain types. The SDK's encode a text again at each level of nesting.

type object = map[string]any

type chunk struct {
	Update  string    `json:"sessionUpdate"`
	Content textBlock `json:"content"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func newChunk(update, text string) chunk { return chunk{update, textBlock{"text", text}} }

// A card starts a tool call, or changes the fields that it has.
type card struct {
	Update    string                 `json:"sessionUpdate,omitempty"`
	ID        sdk.ToolCallId         `json:"toolCallId"`
	Title     string                 `json:"title,omitempty"`
	Kind      sdk.ToolKind           `json:"kind,omitempty"`
	Status    sdk.ToolCallStatus     `json:"status,omitempty"`
	Content   []object               `json:"content,omitempty"`
	Locations []sdk.ToolCallLocation `json:"locations,omitempty"`
	RawInput  json.RawMessage        `json:"rawInput,omitempty"`
	Meta      object                 `json:"_meta,omitempty"`
}

const (
	cardStart  = "tool_call"
	cardChange = "tool_call_update"
)

func verbatim(text string) []object {
	return []object{{"type": "content", "content": textBlock{"text", fence("", text)}}}
}

func diff(path, before, after string) object {
	return object{"type": "diff", "path": path, "oldText": before, "newText": after}
}

// fence keeps text from being rendered as Markdown.
func fence(language, text string) string {
	longest := 2
	for _, rest, found := strings.Cut(text, "```"); found; _, rest, found = strings.Cut(rest, "```") {
		after := strings.TrimLeft(rest, "`")
		longest, rest = max(longest, 3+len(rest)-len(after)), after
	}
	marks := strings.Repeat("`", longest+1)
	return marks + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + marks
}
