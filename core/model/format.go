package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tmaxmax/go-sse"
)

// The wire formats, as NOOB_API_STYLE names them.
const (
	Chat      = "chat"
	Responses = "responses"
	Ollama    = "ollama"
)

// A format is one way to word a request and read its answer.
type format struct {
	route   func(base string) string
	listKey string
	options func(Profile, Prefix) any // the request's fields, but for its tools and messages
	tools   func(json.RawMessage) []byte
	system  func(text string) []any
	message func(Item, *page) []any
	// event takes one JSON value of the answer.
	event func(a *assembler, data []byte) *Error
}

var formats = map[string]format{Chat: chatFormat, Responses: responsesFormat, Ollama: ollamaFormat}

func (f format) head(p Profile, prefix Prefix) []byte {
	var head bytes.Buffer
	encode(&head, f.options(p, prefix))
	head.Truncate(head.Len() - 1)
	if prefix.Tools != nil && !p.dialect.textTools {
		head.WriteString(`,"tools":`)
		head.Write(f.tools(prefix.Tools))
	}
	head.WriteString(`,"` + f.listKey + `":[`)
	return head.Bytes()
}

func asTheyAre(tools json.RawMessage) []byte { return tools }

// maxReply bounds a reply from a server that never stops.
const maxReply = 32 << 20

// read feeds an answer to the assembler. Content types are too often wrong to
// go by: JSON values in a row start with a brace, and all else is events.
func (f format) read(a *assembler, body io.Reader) *Error {
	first := []byte{' '}
	for len(bytes.TrimSpace(first)) == 0 {
		if _, err := io.ReadFull(body, first); err != nil {
			failure := cutShort(err)
			failure.Remedy += " (LM Studio also sends nothing when the conversation no longer fits its window)"
			return failure
		}
	}
	if body = io.MultiReader(bytes.NewReader(first), body); first[0] == '{' {
		return f.readValues(a, body)
	}
	return f.readEvents(a, body)
}

func (f format) readValues(a *assembler, body io.Reader) *Error {
	decoder := json.NewDecoder(io.LimitReader(body, 8*maxReply))
	var data json.RawMessage
	for a.finish == "" {
		err := decoder.Decode(&data)
		if errors.Is(err, io.EOF) && a.size == 0 {
			return notAStream(data)
		} else if err != nil {
			return cutShort(err)
		}
		if failure := a.add(f, data); failure != nil {
			return failure
		}
	}
	return nil
}

func (f format) readEvents(a *assembler, body io.Reader) *Error {
	// go-sse drops lines that are not events, which is where some servers put their error.
	var last lastBytes
	var cause error
	for event, err := range sse.Read(io.TeeReader(body, &last), &sse.ReadConfig{MaxEventSize: maxReply}) {
		if cause = err; err != nil {
			break
		}
		if strings.TrimSpace(event.Data) == "[DONE]" {
			if a.finish == "" && last.errorLine() != nil {
				break
			}
			return nil
		}
		if failure := a.add(f, []byte(event.Data)); failure != nil || a.over {
			return failure
		}
	}
	switch {
	case a.finish != "":
		return nil
	case last.errorLine() != nil:
		return reported(last.errorLine())
	case a.size == 0 && !mayBeEvents(last):
		return notAStream(last)
	}
	return cutShort(cause)
}

func mayBeEvents(text []byte) bool {
	for _, field := range []string{"data:", "event:", ":"} {
		if bytes.HasPrefix([]byte(field), text) || bytes.HasPrefix(text, []byte(field)) || bytes.Contains(text, []byte("\n"+field)) {
			return true
		}
	}
	return false
}

// decode reads an event. Every field is optional, and one of the wrong type counts as absent.
func decode(data []byte, into any) *Error {
	var mistyped *json.UnmarshalTypeError
	err := json.Unmarshal(data, into)
	switch {
	case err == nil || errors.As(err, &mistyped):
		return nil
	case bytes.HasPrefix(data, []byte("{")):
		return cutShort(err)
	}
	return notAStream(data)
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	const keep = 4 << 10
	if *b = append(*b, p[max(len(p)-keep, 0):]...); len(*b) > 2*keep {
		*b = append((*b)[:0], (*b)[len(*b)-keep:]...)
	}
	return len(p), nil
}

func (b lastBytes) errorLine() []byte {
	for line := range bytes.Lines(b) {
		if body, ok := bytes.CutPrefix(line, []byte("error:")); ok {
			return bytes.TrimSpace(body)
		}
	}
	return nil
}
