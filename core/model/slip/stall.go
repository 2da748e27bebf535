package slip

import (
	"strings"

	"noob/core/textfile"
)

// Reminder is what a model is told when it has stalled.
const Reminder = "You made no call, so nothing ran. If you meant to use a tool, call it now. Otherwise give your whole answer."

// A longer reply is an answer, whatever its last sentence.
const longestStall = 600

var (
	announcement = textfile.Pattern(`(?i)(^|[.!:]\s+|\n|, )((now|first|next),? )?(let me|let['’]s|I['’]ll|I will|I need to|I['’]m going to) ((now|first|need to) )?` +
		`(use|call|read|check|look|search|list|open|run|find|grep|inspect|examine|edit|fix|update|write|create|start by)\b([^.!?\n]|\.\S)*[.:…]*$`)
	condition = textfile.Pattern(`(?i)\b(if you|once|when|after|unless|until|as soon as)\b|\?`)
)

// announces reports whether a text ends by saying what its author is about to do.
func announces(text string) bool {
	text = strings.TrimSpace(text)
	return len(text) <= longestStall && announcement().MatchString(text) && !condition().MatchString(text)
}

// plainCalls finds the first calls that are written as plain JSON on lines of their own. They may be meant, or be an example.
func (t Tools) plainCalls(text string) (found leak, fenced, ends bool) {
	const fence = "```"
	start := 0
	for range maxAttempts {
		if calls, rest, ok := jsonCalls(text[start:], true); ok && t.knowsAll(calls) {
			found = leak{start: start, calls: calls, blocks: []string{text[start : len(text)-len(rest)]}}
			if fenced = strings.Count(text[:start], fence)%2 == 1; fenced {
				found.start, rest = strings.LastIndex(text[:start], fence), strings.TrimPrefix(rest, fence)
			}
			return found, fenced, strings.TrimSpace(rest) == ""
		}
		skipped := strings.Index(text[start:], "\n{")
		if start += skipped + 1; skipped < 0 {
			break
		}
	}
	return leak{}, false, false
}
