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

// fencedCalls reads the calls in the code fence that ends a text. They may be meant, or be an example.
func (t Tools) fencedCalls(text string) leak {
	body, closed := strings.CutSuffix(strings.TrimRight(text, blanks), "\n```")
	start := strings.LastIndex("\n"+body, "\n```")
	if !closed || start < 0 {
		return leak{}
	}
	_, body, _ = strings.Cut(body[start:], "\n")
	found := t.leakIn(body, true, false)
	if found.calls == nil || found.start > 0 {
		return leak{}
	}
	found.start = start
	return found
}

// bareCalls reads the calls that end a text as plain JSON, on lines of their own.
func (t Tools) bareCalls(text string) leak {
	start := 0
	for range maxAttempts {
		skipped := strings.Index(text[start:], "\n{")
		if start += skipped + 1; skipped < 0 {
			break
		}
		if found := t.leakIn(text[start:], true, false); found.calls != nil && found.start == 0 && strings.Count(text[:start], "```")%2 == 0 {
			found.start = start
			return found
		}
	}
	return leak{}
}
