package slip

import (
	"encoding/json"
	"strings"

	"noob/core/textfile"
)

// Reminder is what a model is told when it has stalled. One that was giving an example must learn that repeating it would run it.
const Reminder = "You made no call, so nothing ran. If you meant to use a tool, call it now. " +
	"Otherwise give your whole answer, and indent any example of a call, or it will run."

// A longer reply is an answer, whatever its last sentence.
const longestStall = 600

var (
	announcement = textfile.Pattern(`(?i)(^|[.!:]\s+|\n|, )((now|first|next),? )?(let me|let['’]s|I['’]ll|I will|I need to|I['’]m going to) ((now|first|need to) )?` +
		`(use|call|read|check|look|search|list|open|run|find|grep|inspect|examine|edit|fix|update|write|create|start by)\b([^.!?\n]|\.\S)*[.:…]*$`)
	condition = textfile.Pattern(`(?i)\b(if you|once|when|after|unless|until|as soon as)\b|\?`)
	example   = textfile.Pattern(`(?i)(^|[\s(])(examples?|for instance|such as|e\.g\.|would|looks? like)([\s,:]|\.?$)`)
)

// announces reports whether a text ends by saying what its author is about to do.
func announces(text string) bool {
	text = strings.TrimSpace(text)
	return len(text) <= longestStall && announcement().MatchString(text) && !condition().MatchString(text) && !json.Valid([]byte(unfence(text)))
}

// offersExample reports whether the last line of a text presents what follows as an example.
func offersExample(text string) bool {
	text = strings.TrimSpace(text)
	return example().MatchString(text[strings.LastIndexByte(text, '\n')+1:])
}

// plainCalls finds the first calls that are written as plain JSON on lines of their own. They may be meant, or be an example.
func (t Tools) plainCalls(text string) (found leak, fenced, ends bool) {
	start := 0
	for range maxAttempts {
		if calls, rest, ok := jsonCalls(text[start:], true); ok && t.knowsAll(calls) {
			found = leak{start: start, calls: calls, blocks: []string{text[start : len(text)-len(rest)]}}
			fence := openFence(text[:start])
			if fenced = fence != ""; fenced {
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

// openFence returns the fence that a text has opened and not closed.
func openFence(text string) string {
	var s scanner
	for s.next(text, true) != "" {
		s.at, s.midLine = s.at+1, true
	}
	return s.fence
}
