package session

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"noob/core/budget"
	"noob/core/model"
)

const formatVersion = 1

// A line is one record of a transcript. What noob adds to the format goes in
// extra fields, which older readers pass over, never in new kinds of line.
type line struct {
	T string `json:"t"`

	V         int    `json:"v,omitempty"` // meta
	ID        string `json:"id,omitempty"`
	CreatedMS int64  `json:"created_ms,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Parent    string `json:"parent,omitempty"`

	Item   *storedItem   `json:"item,omitempty"`
	Prefix *model.Prefix `json:"prefix,omitempty"` // with the first item that was sent behind it

	Items []storedItem `json:"items,omitempty"` // reset

	Prefilled *int `json:"prefilled,omitempty"` // usage
	Generated *int `json:"generated,omitempty"`
	Context   int  `json:"context,omitempty"`

	Budget  *budget.State   `json:"budget,omitempty"`  // on any line; the last one counts
	Harness json.RawMessage `json:"harness,omitempty"` // the same
}

func parseLine(text []byte) (l line, ok bool) {
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &l)
	return l, err == nil
}

// promptIn returns what the user typed, if that is what the line holds. Most other lines are not even decoded.
func promptIn(text []byte) (prompt string, ok bool) {
	if !bytes.Contains(text, []byte(`"user"`)) || bytes.HasPrefix(text, []byte(`{"t":"reset"`)) {
		return "", false
	}
	l, ok := parseLine(text)
	if !ok || l.T != "item" || l.Item == nil {
		return "", false
	}
	it, _ := l.Item.item()
	return Prompt(it)
}

func metaLine(id, workspace, parent string) line {
	return line{T: "meta", V: formatVersion, ID: id, CreatedMS: time.Now().UnixMilli(), Workspace: workspace, Parent: parent}
}

// carrier is a line for extra fields alone: to an older reader, a request that cost nothing.
func carrier() line { return line{T: "usage", Prefilled: new(0), Generated: new(0)} }

type storedItem struct {
	Role         string            `json:"role"`
	Text         *string           `json:"text,omitempty"`
	Typed        string            `json:"typed,omitempty"`
	Calls        []model.Call      `json:"calls,omitzero"`
	Raw          []json.RawMessage `json:"raw,omitzero"`
	Reasoning    string            `json:"reasoning,omitempty"`
	ReasoningKey string            `json:"reasoning_key,omitempty"`
	Opaque       model.Opaque      `json:"opaque,omitzero"`
	Images       []model.Image     `json:"images,omitempty"`
	ID           string            `json:"id,omitempty"`
	Content      *string           `json:"content,omitempty"`
	Failed       string            `json:"failed,omitempty"`
}

func store(it model.Item) *storedItem {
	s := &storedItem{Role: it.Role, Typed: it.Typed, Reasoning: it.Reasoning, ReasoningKey: it.ReasoningKey, ID: it.CallID, Failed: it.Failed}
	s.Opaque, s.Images = it.Opaque, it.Images
	if it.Role == model.Tool {
		s.Content = &it.Text
	} else {
		s.Text = &it.Text
	}
	if it.Role == model.Assistant {
		s.Calls, s.Raw = append([]model.Call{}, it.Calls...), append([]json.RawMessage{}, it.Raw...)
	}
	return s
}

func (s *storedItem) item() (model.Item, bool) {
	it := model.Item{Role: s.Role, Typed: s.Typed, Reasoning: s.Reasoning, ReasoningKey: s.ReasoningKey, CallID: s.ID, Failed: s.Failed}
	it.Opaque, it.Images = s.Opaque, s.Images
	it.Calls, it.Raw = append(it.Calls, s.Calls...), append(it.Raw, s.Raw...)
	if s.Text != nil {
		it.Text = *s.Text
	} else if s.Content != nil {
		it.Text = *s.Content
	}
	return it, s.Role == model.User || s.Role == model.Assistant || s.Role == model.Tool
}

// Markers that start the user items which the program writes.
const (
	Interrupted = "[interrupted]"
	Note        = "[note]"
	Report      = "[background sub-agent result " // a sub-agent's id follows
)

var markers = []string{
	Interrupted, Note, "[plan mode]", "[conversation summary]", "[earlier conversation dropped: ",
	"[skills updated]", "[mcp updated]", "[budget]", Report + "agent-",
}

// Prompt returns what the user typed, if the item is such a message.
func Prompt(it model.Item) (text string, ok bool) {
	if it.Typed != "" {
		return it.Typed, true
	}
	return it.Text, it.Role == model.User && !slices.ContainsFunc(markers, func(m string) bool { return strings.HasPrefix(it.Text, m) })
}

// PromptItem is the item for a typed message, with whatever was attached to it.
func PromptItem(typed, attached string) model.Item {
	it := model.Item{Role: model.User, Text: typed + attached}
	if text, ok := Prompt(it); !ok || text != typed {
		it.Typed = typed
	}
	return it
}

// PromptAt returns the index of a prompt, counted from 0, or the number of items if there are fewer.
func PromptAt(items []model.Item, prompt int) int {
	for i := range items {
		if _, ok := Prompt(items[i]); ok {
			if prompt--; prompt < 0 {
				return i
			}
		}
	}
	return len(items)
}

// Prompts returns what the user typed among these items.
func Prompts(items []model.Item) (prompts []string) {
	for i := range items {
		if text, ok := Prompt(items[i]); ok {
			prompts = append(prompts, text)
		}
	}
	return prompts
}
