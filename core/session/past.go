package session

import (
	"encoding/json"
	"slices"
	"strings"

	"noob/core/model"
	"noob/core/textfile"
	"noob/proto"
)

// paired is a list of items in which every call has exactly one result.
type paired struct {
	items []model.Item
	open  []string // the calls that still lack theirs
}

func (p *paired) add(it model.Item) {
	if it.Role == model.Tool {
		if at := slices.Index(p.open, it.CallID); at >= 0 {
			p.items, p.open = append(p.items, it), slices.Delete(p.open, at, at+1)
		}
		return
	}
	p.settle()
	p.items = append(p.items, it)
	for _, call := range it.Calls {
		p.open = append(p.open, call.ID)
	}
}

const abandoned = "canceled: noob stopped before this call finished; it may have run in part, so check before repeating it"

// settle answers the open calls, and returns those answers.
func (p *paired) settle() []model.Item {
	before := len(p.items)
	for _, id := range p.open {
		p.items = append(p.items, model.Item{Role: model.Tool, CallID: id, Failed: proto.KindCanceled, Text: abandoned})
	}
	p.open = nil
	return p.items[before:]
}

// past is the conversation as the user saw it, without the cuts of compaction.
type past struct {
	paired
	prompts  []string
	outlined int // so many items are no longer whole
}

func (p *past) notePrompt(it model.Item) {
	if text, ok := Prompt(it); ok {
		p.prompts = append(p.prompts, text)
	}
}

const outlineBytes = 400

// outline lets go of the bulk of the items so far, which the transcript keeps.
func (p *past) outline() {
	for ; p.outlined < len(p.items); p.outlined++ {
		it := &p.items[p.outlined]
		it.Reasoning, it.Raw, it.Opaque, it.Images, it.Calls = "", nil, model.Opaque{}, nil, slices.Clone(it.Calls)
		if it.Role == model.Tool && len(it.Text) > outlineBytes {
			it.Text = strings.Clone(textfile.Head(it.Text, outlineBytes))
		}
		for i, call := range it.Calls {
			if it.Calls[i].Extra = ""; len(call.Args) > outlineBytes && call.Name != "plan" && call.Name != "todo" {
				it.Calls[i].Args = onlyPath(call.Args)
			}
		}
	}
}

func onlyPath(args string) string {
	var kept struct {
		Path string `json:"path,omitempty"`
	}
	_ = json.Unmarshal([]byte(args), &kept) // most tools take none
	data, _ := json.Marshal(kept)
	return string(data)
}
