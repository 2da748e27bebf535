package session

import (
	"cmp"
	"encoding/json"
	"strings"

	"noob/core/model"
	"noob/core/textfile"
	"noob/proto"
)

// convert makes the events of a turn that the record lacks.
func convert(turn []model.Item, number int) []proto.Event {
	events := []proto.Event{&proto.TurnStart{Turn: number}}
	finished := false
	for _, it := range turn {
		switch text, typed := Prompt(it); {
		case typed:
			events = append(events, &proto.UserEcho{Text: text})
		case it.Role == model.Assistant:
			finished = len(it.Calls) == 0
			events = append(events, convertReply(it)...)
		case it.Role == model.Tool:
			first, _, _ := strings.Cut(it.Text, "\n")
			end := &proto.ToolEnd{CallID: it.CallID, Summary: textfile.Shorten(first, 160), Output: it.Text}
			if it.Failed != "" {
				end.Error = &proto.Failure{Kind: it.Failed, Message: end.Summary, Detail: it.Text}
			}
			events = append(events, end)
		case strings.HasPrefix(it.Text, Interrupted):
			finished = false
		}
	}
	return append(events, &proto.TurnEnd{Turn: number, Interrupted: !finished})
}

// splitTurns cuts before each prompt but the first.
func splitTurns(items []model.Item) (turns [][]model.Item) {
	for len(items) > 0 {
		next := PromptAt(items, 1)
		turns, items = append(turns, items[:next]), items[next:]
	}
	return turns
}

func convertReply(it model.Item) (events []proto.Event) {
	if it.Reasoning != "" {
		events = append(events, &proto.ReasoningDelta{D: it.Reasoning})
	}
	if it.Text != "" {
		events = append(events, &proto.TextDelta{D: it.Text + "\n"})
	}
	for _, call := range it.Calls {
		var args struct{ Cmd, Pattern, Path string }
		if !model.IsObject(call.Args) {
			call.Args = "{}"
		}
		_ = json.Unmarshal([]byte(call.Args), &args)
		brief := textfile.OneLine(cmp.Or(args.Cmd, args.Pattern, args.Path), 120)
		events = append(events, &proto.ToolStart{CallID: call.ID, Name: call.Name, Brief: brief, Args: json.RawMessage(call.Args)})
	}
	return events
}
