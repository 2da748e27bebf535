// Package slip mends the mistakes that small models and their servers make in
// a reply. It only reads what the model wrote: it never guesses at a missing
// part, and a call that it recovers is checked and permitted like any other.
package slip

import (
	"slices"
	"strings"
	"unicode/utf8"

	"noob/proto"
)

// A Call is a tool's name and its arguments as JSON.
type Call struct{ Name, Args string }

// A Mend says what was put right.
type Mend struct {
	Kind   string // one of proto's Mend kinds
	Detail string
}

// A Reply is what a model wrote, sorted by what it meant.
type Reply struct {
	Reasoning, Text string
	Calls           []Call // recovered from the text or the reasoning
	Garbled         bool   // it ends in an attempt at a call that cannot be used
	Stalled         bool   // it ends by announcing a call, or with one that may be an example
	Mends           []Mend
}

// thinkTags are the pairs that models put around their reasoning.
var thinkTags = [][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"[THINK]", "[/THINK]"}, {"<|channel>thought", "<channel|>"}}

// SplitThoughts moves reasoning that came as text to where it belongs.
func (r *Reply) SplitThoughts() {
	thought, text, found := leadingThought(r.Text)
	if !found {
		thought, text, found = unopenedThought(r.Text)
	}
	if !found {
		thought, text, found = channels(r.Text)
	}
	if !found {
		return
	}
	if r.Text = strings.TrimLeft(text, blanks); strings.TrimSpace(thought) != "" {
		r.Reasoning += thought
		r.Mends = append(r.Mends, Mend{proto.MendThinking, "moved reasoning out of the answer; the server can do that itself (vLLM and SGLang: --reasoning-parser)"})
	}
}

func leadingThought(text string) (thought, rest string, found bool) {
	for _, tags := range thinkTags {
		if inner, ok := strings.CutPrefix(strings.TrimLeft(text, blanks), tags[0]); ok {
			thought, rest, _ = strings.Cut(inner, tags[1])
			return thought, rest, true
		}
	}
	return "", "", false
}

// unopenedThought serves templates that put the opening tag in the prompt.
func unopenedThought(text string) (thought, rest string, found bool) {
	var s scanner
	if s.next(text, true) != thinkCloser {
		return "", "", false
	}
	thought, rest = text[:s.at], text[s.at+len(thinkCloser):]
	// A tag in the middle of a sentence, or after its opener, is being talked about.
	last, _ := utf8.DecodeLastRuneInString(thought)
	alone := thought == "" || strings.ContainsRune("\n.!?。", last) || strings.HasPrefix(rest, "\n")
	return thought, rest, alone && !strings.Contains(thought, "<think>")
}

// channels sorts gpt-oss's Harmony messages. Calls stay in the text, for FindCalls.
func channels(text string) (thought, rest string, found bool) {
	for remaining := strings.TrimLeft(text, blanks); remaining != ""; found = true {
		if !strings.HasPrefix(remaining, "<|start|>") && !strings.HasPrefix(remaining, "<|channel|>") {
			return thought, rest + remaining, found
		}
		header, body, whole := strings.Cut(remaining, "<|message|>")
		if !whole || strings.Contains(header, "to=") {
			return thought, rest + remaining, found
		}
		body, remaining, _ = strings.Cut(body, "<|end|>")
		if remaining = strings.TrimLeft(remaining, blanks); strings.Contains(header, "analysis") {
			thought += body
		} else {
			rest += strings.TrimSuffix(strings.TrimRight(body, blanks), "<|return|>")
		}
	}
	return thought, rest, found
}

// A Situation is what decides whether something that looks like a call is one.
type Situation struct {
	Tools    Tools
	AsText   bool // the model was told to write its calls, so prose after one does not make it an example
	Reminded bool // it has just had the Reminder, so a call that may be an example is meant
	// Showed reports whether some text was given to the model as data, which makes a call a quotation.
	Showed func(text string) bool
}

// FindCalls recovers calls that end the text, or the reasoning when there is no text. It is for a reply with no calls of its own.
func (r *Reply) FindCalls(in Situation) {
	source, where := &r.Text, "text"
	if strings.TrimSpace(r.Text) == "" {
		source, where = &r.Reasoning, "reasoning"
	}
	found := in.Tools.leakIn(*source, where == "text", in.AsText && where == "text")
	doubtful := false
	if r.Garbled = found.garbled; found.calls == nil && !r.Garbled {
		plain, fenced, ends := in.Tools.plainCalls(r.Text)
		if plain.calls != nil && offersExample(strings.TrimSuffix(strings.TrimSpace(r.Text[:plain.start]), "<tool_call>")) {
			r.Stalled = in.AsText && !in.Reminded // a small model may still have meant it
			return
		}
		if ends || in.AsText {
			found, doubtful = plain, fenced || !in.AsText
		}
	}
	if found.calls == nil {
		r.Stalled = !r.Garbled && announces(r.Text)
		return
	}
	if slices.ContainsFunc(found.blocks, in.Showed) {
		return
	}
	if r.Stalled = doubtful && !in.Reminded; r.Stalled {
		return
	}
	if *source, r.Calls = (*source)[:found.start], found.calls; strings.TrimSpace(*source) == "" {
		*source = ""
	}
	for _, call := range r.Calls {
		r.Mends = append(r.Mends, Mend{proto.MendLeakedCall, "took a call of " + call.Name + " from the " + where})
	}
}
