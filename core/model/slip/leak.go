package slip

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"noob/core/textfile"
)

// A leak is the calls that end a text.
type leak struct {
	start    int
	calls    []Call
	blocks   []string // the calls as they were written
	garbled  bool
	narrated bool // an invented result follows, and then prose: a story about a call, or a model that has run ahead
}

// maxAttempts keeps a text full of markers from taking quadratic time.
const maxAttempts = 32

func (t Tools) leakIn(text string, bareToo, anywhere bool) (found leak) {
	if body := unfence(text); bareToo && bareCall().MatchString(body) {
		if calls, rest, ok := jsonCalls(body, true); ok && strings.TrimSpace(rest) == "" && t.knowsAll(calls) {
			return leak{calls: calls, blocks: []string{body}}
		}
	}
	var s scanner
	for range maxAttempts {
		marker := s.next(text, true)
		if marker == "" {
			break
		}
		run, ends := t.callsAt(text[s.at:])
		meant := (ends && !run.narrated) || (anywhere && run.calls != nil && !offersExample(text[:s.at]))
		if meant && t.knowsAll(run.calls) && !insideSentence(text[:s.at]) {
			run.start = s.at
			return run
		}
		// A block that prose follows is an example, and so is a marker inside a sentence.
		unreadable := run.calls == nil && !s.midLine && marker != thinkCloser && marker != "<tools>" && !prose().MatchString(text[s.at+len(marker):])
		if ends || run.garbled || unreadable {
			return leak{garbled: true}
		}
		s.at, s.midLine = s.at+max(len(marker), run.start), true
	}
	return leak{}
}

// RunsAhead is a cheap sign that a text may just have gone on from a call to something else.
func RunsAhead(text string) bool {
	const opener, lookBack = "<tool_call>", 64
	tail := text[max(len(text)-lookBack, 0):]
	_, rest, _ := strings.Cut(tail, "</tool_call>")
	rest = skipClosers(rest)
	return (len(rest) >= len(opener) && !strings.HasPrefix(rest, opener)) || wordAfterJSON().MatchString(tail)
}

var wordAfterJSON = textfile.Pattern(`\} *\n\s*\pL+$`)

var prose = textfile.Pattern(`^ +\pL+ +\pL+ `)

// insideSentence reports whether what follows text would go on with its last sentence, as a call that is only spoken of does.
func insideSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, " \t"))
	return unicode.IsLetter(last) || unicode.IsDigit(last) || strings.ContainsRune(`,;"'(“`, last)
}

// callsAt reads neighbouring blocks, and reports whether they end the reply.
// The leak's start is how far they reach.
func (t Tools) callsAt(text string) (run leak, ends bool) {
	for rest := text; ; {
		calls, after, ok := t.block(rest)
		if !ok {
			var s scanner
			run.garbled = run.calls != nil && s.next(rest, true) != "" && s.at == 0
			return run, false
		}
		run.calls, run.blocks = append(run.calls, calls...), append(run.blocks, strings.TrimSpace(rest[:len(rest)-len(after)]))
		rest = skipClosers(after)
		// Some models go on to invent the result.
		if run.start = len(text) - len(rest); rest == "" || strings.HasPrefix(rest, "<tool_response>") {
			_, beyond, _ := strings.Cut(rest, "</tool_response>")
			run.narrated = strings.TrimSpace(skipClosers(beyond)) != ""
			return run, true
		}
	}
}

var closers = textfile.Pattern(`^(\s|</(tool_call|function_call|function|tools|arg_value)>|<tool_call\|>|<\|(call|end|im_end|eom_id|eot_id)\|>|</s>|<tool_call>\s*$)*`)

func skipClosers(text string) string { return text[len(closers().FindString(text)):] }

var (
	wrapper       = textfile.Pattern(`^(<tool_call>|<function_call>|<tools>|<\|python_tag\|>|\[TOOL_CALLS\])\s*`)
	functionTag   = textfile.Pattern(`^(?:<tool_call>\s*)?<function=([^>\s]+)>\s*`)
	glmName       = textfile.Pattern(`^<tool_call>\s*([\w.-]+)\s*`)
	mistralHeader = textfile.Pattern(`^\[TOOL_CALLS\]\s*([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?`)
	gemmaHeader   = textfile.Pattern(`^<\|tool_call>\s*call:([\w.-]+)`)
	harmonyHeader = textfile.Pattern(`^<\|(?:start|channel)\|>[^{}\n]{0,80}?to=([\w.-]+)[^{}\n]{0,80}?<\|message\|>`)
)

// block reads one block, in the syntax of any model family.
func (t Tools) block(text string) (calls []Call, rest string, ok bool) {
	if m := functionTag().FindStringSubmatch(text); m != nil {
		if rest = text[len(m[0]):]; strings.HasPrefix(rest, "{") {
			return namedCall(m[1], rest)
		}
		return t.taggedCall(m[1], rest, qwenTags)
	}
	if m := glmName().FindStringSubmatch(text); m != nil {
		return t.taggedCall(m[1], text[len(m[0]):], glmTags)
	}
	for _, header := range []*regexp.Regexp{mistralHeader(), gemmaHeader(), harmonyHeader()} {
		if m := header.FindStringSubmatch(text); m != nil {
			return namedCall(m[1], text[len(m[0]):])
		}
	}
	opener := wrapper().FindString(text)
	if opener == "" {
		return nil, "", false
	}
	if calls, rest, ok = jsonCalls(text[len(opener):], false); ok {
		return calls, rest, true
	}
	// The closing tag shows that a missing last brace was forgotten, not cut off.
	body, rest, closed := strings.Cut(text[len(opener):], "</tool_call>")
	calls, extra, ok := jsonCalls(unfence(body)+"}", false)
	return calls, rest, closed && ok && strings.Trim(extra, blanks+"}") == ""
}

func namedCall(name, text string) ([]Call, string, bool) {
	args, rest, ok := ReadValue(text)
	return []Call{{name, args}}, rest, ok && args[0] == '{'
}

// jsonCalls reads objects of a name and arguments, in a row or in an array.
// Without a marker ahead of them, an object that only has a name is just data.
func jsonCalls(text string, needArgs bool) (calls []Call, rest string, ok bool) {
	for rest = text; strings.HasPrefix(rest, "{") || (calls == nil && strings.HasPrefix(rest, "[")); rest = strings.TrimLeft(rest, blanks+",") {
		var value string
		if value, rest, ok = ReadValue(rest); !ok {
			return nil, "", false
		}
		var list []json.RawMessage
		if json.Unmarshal([]byte(value), &list) != nil {
			list = []json.RawMessage{json.RawMessage(value)}
		}
		for _, element := range list {
			o, _ := parseObject(string(element))
			if inner, nested := parseObject(o.get("function")); nested {
				o = inner
			}
			name, named := unquote(o.get("name", "tool", "function"))
			args := o.get(argumentKeys...)
			if !named || (args == "" && (needArgs || len(o) > 1)) {
				return nil, "", false
			}
			calls = append(calls, Call{name, args})
		}
	}
	return calls, rest, calls != nil
}

// tags are a syntax that spells each argument as markup.
type tags struct{ key, afterKey, value, afterValue, end string }

var (
	qwenTags = tags{"<parameter=", ">", "", "</parameter>", "</function>"}
	glmTags  = tags{"<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", "</tool_call>"}
)

func (t Tools) taggedCall(name, text string, syntax tags) ([]Call, string, bool) {
	var args object
	known, _ := t.resolve(name)
	for {
		text = strings.TrimLeft(text, blanks)
		if rest, ended := strings.CutPrefix(text, syntax.end); ended {
			return []Call{{name, args.String()}}, rest, true
		}
		rest, isKey := strings.CutPrefix(text, syntax.key)
		key, rest, _ := strings.Cut(rest, syntax.afterKey)
		if syntax.value != "" {
			rest = strings.TrimPrefix(strings.TrimLeft(rest, blanks), syntax.value)
		}
		value, rest, closed := strings.Cut(rest, syntax.afterValue)
		if !isKey || !closed {
			return nil, "", false
		}
		if key = strings.TrimSpace(key); syntax.value == "" { // the template frames each value with newlines
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		args, text = append(args, field{key, typed(value, t[known][key])}), rest
	}
}

// typed gives text the type that its parameter has, where it can be read as that.
func typed(text, kind string) string {
	if kind != "" && kind != "string" {
		if value, rest, ok := ReadValue(text); ok && strings.TrimSpace(rest) == "" {
			return value
		}
	}
	return quote(text)
}

var fenced = textfile.Pattern("(?s)^```\\w*\\s*(.*?)\\s*```$")

// unfence returns what is inside a text that is one fenced block, or else the text.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "```") {
		return text
	}
	return fenced().ReplaceAllString(text, "$1")
}
