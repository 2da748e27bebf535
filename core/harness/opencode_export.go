package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"noob/proto"
)

// An opencodeExport is a saved session, of either version.
type opencodeExport struct {
	Info     struct{ ID, Outcome string }
	Messages []struct {
		opencodeMessage                 // version 2
		Info            opencodeMessage // version 1
		Content, Parts  []struct{ Type, Text string }
	}
}

type opencodeMessage struct {
	ID, Type, Role string
	Error          *opencodeError
	Cost           float64
	Tokens         struct {
		Input, Output, Reasoning int
		Cache                    struct{ Read, Write int }
	}
}

func (o opencode) exportArgs(id string) []string {
	if o.v2 {
		return []string{"session", "export", "--standalone", id}
	}
	return []string{"export", id}
}

func (o opencode) export(ctx context.Context, id string) (opencodeExport, bool) {
	text, end, err := o.query(ctx, o.exportArgs(id)...)
	if err != nil || end.code != 0 {
		return opencodeExport{}, false
	}
	return parseExport(text)
}

func parseExport(text []byte) (export opencodeExport, ok bool) {
	if text = text[max(bytes.IndexByte(text, '{'), 0):]; !json.Valid(text) {
		return export, false
	}
	export = decode[opencodeExport](text)
	for i, m := range export.Messages {
		if m.Info.Role != "" {
			m.Info.Type = m.Info.Role
			export.Messages[i].opencodeMessage, export.Messages[i].Content = m.Info, m.Parts
		}
	}
	return export, export.Messages != nil || export.Info.Outcome != ""
}

// turnStart finds the first message of the newest turn, which the export of a resumed session does not set apart.
func (s *opencodeStream) turnStart(export opencodeExport) (start int) {
	if s.Resume.ID == "" {
		return 0
	}
	for i, m := range export.Messages {
		if m.ID == s.firstMessage && m.ID != "" {
			return i
		} else if m.Type == "user" {
			start = i
		}
	}
	return start
}

// settle takes the outcome, the final message and the usage from the export, which is whole where the stream may not be.
func (s *opencodeStream) settle(export opencodeExport) {
	var usage proto.Tokens
	var cost float64
	var final string
	var failure *opencodeError
	for _, m := range export.Messages[s.turnStart(export):] {
		if m.Type != "assistant" {
			continue
		}
		t := m.Tokens
		usage.Prompt, usage.CachedPrompt, usage.Completion = usage.Prompt+t.Input+t.Cache.Read+t.Cache.Write, usage.CachedPrompt+t.Cache.Read, usage.Completion+t.Output+t.Reasoning
		cost, failure, final, s.result.Usage = cost+m.Cost, m.Error, "", &usage
		for _, part := range slices.Backward(m.Content) {
			if part.Type == "text" {
				final = part.Text
				break
			}
		}
	}
	usage.Cost = dollars(cost)
	if final != "" && final != s.result.Text {
		s.begin(answer, final)
	}
	if s.result.Usage != nil {
		s.result.Text = final
	}
	switch export.Info.Outcome {
	case "failed":
		s.failure = cmp.Or(s.failure, failure, &opencodeError{Message: "its export gives the session's outcome as failed"})
	case "succeeded":
		s.finished = true
	default:
		s.failure, s.finished = cmp.Or(s.failure, failure), s.finished || final != ""
	}
}
