package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"noob/core/model"
	"noob/core/session"
	"noob/core/textfile"
)

func sizeOf(items []model.Item) (size int) {
	for _, it := range items {
		size += len(it.Text) + len(it.Reasoning) + len(it.Images)*tokensPerImage*bytesPerToken
		for _, call := range it.Calls {
			size += len(call.Name) + len(call.Args)
		}
	}
	return size
}

// fairShare returns the largest limit on each size that keeps their sum within room.
func fairShare(sizes []int, room int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := room / (len(sizes) - i); size > share {
			return share
		}
		room -= size
	}
	return slices.Max(append(sizes, 0))
}

// shorten cuts the longest items until all of them fit. The user's newest message stays whole.
func shorten(items []model.Item, room int) []model.Item {
	newestPrompt := session.PromptAt(items, max(len(session.Prompts(items))-1, 0))
	var sizes []int
	for i, it := range items {
		if i != newestPrompt {
			sizes = append(sizes, len(it.Text))
		}
	}
	limit := fairShare(sizes, room)
	items = slices.Clone(items)
	images := max(room/(tokensPerImage*bytesPerToken), 1)
	for i, it := range items {
		if i == newestPrompt {
			continue
		}
		items[i].Text = clip(it.Text, limit)
		if images -= len(it.Images); images < 0 && it.Images != nil {
			items[i].Text, items[i].Images = items[i].Text+"\n[image left out to fit the context; read fewer at once]", nil
		}
	}
	return items
}

const gist = 400

// slim leaves of items their text, up to textRoom each, and short arguments.
func slim(items []model.Item, textRoom int) []model.Item {
	items = slices.Clone(items)
	for i := range items {
		it := &items[i]
		it.Reasoning, it.Images, it.Calls = "", nil, slices.Clone(it.Calls)
		for j, call := range it.Calls {
			if len(call.Args) > gist {
				path, _ := json.Marshal(pathOf(call))
				it.Calls[j].Args, it.Raw = `{"path":`+string(path)+`}`, nil
			}
		}
		if it.Calls != nil {
			it.Text = clip(it.Text, gist)
		} else if len(it.Text) > textRoom {
			it.Text, it.Raw = clip(it.Text, textRoom), nil
		}
	}
	return items
}

// fit makes a conversation small enough to be summarized when it no longer fits the window at all.
func fit(items []model.Item, room int) []model.Item {
	items = slim(items, room)
	var sizes []int
	for _, it := range items {
		sizes = append(sizes, len(it.Text))
	}
	limit, size := max(fairShare(sizes, room/2), gist), 0
	for i := len(items) - 1; i > 0; i-- {
		items[i].Text = clip(items[i].Text, limit)
		if size += sizeOf(items[i : i+1]); size > room && items[i].Role == model.Assistant {
			items = append(items[:1], items[i:]...)
			break
		}
	}
	items[0].Text = clip(items[0].Text, max(limit, room/4)) // the first prompt, or the last summary
	return items
}

// clip cuts the middle out of a text that is longer than size.
func clip(text string, size int) string {
	const mark = "\n[… cut to fit the context …]\n"
	if len(text) <= max(size, len(mark)) {
		return text
	}
	half := max(size-len(mark), 0) / 2
	return textfile.Head(text, half) + mark + strings.ToValidUTF8(text[len(text)-half:], "")
}
