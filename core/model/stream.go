package model

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"noob/core/model/slip"
	"noob/proto"
)

const finishCutOff = "length"

type callDelta struct {
	Index    *int                      `json:"index"`
	ID       string                    `json:"id"`
	Function function[json.RawMessage] `json:"function"`
	Extra    json.RawMessage           `json:"extra_content"`
}

type partialCall struct {
	Call
	args strings.Builder
}

// An assembler builds a Reply from the events of one attempt.
type assembler struct {
	screen     *screen
	preview    *slip.Preview // nil when nothing is mended
	loopGrace  time.Duration
	onCall     func(index int, call Call)
	wary       bool                  // an answer from Ollama is not to be used
	atLlamaCpp func() (abandon bool) // asked once, if the answer turns out to be llama.cpp's

	hasCalls        func() bool // set where calls are text, and the model may go on to invent their results
	looks, lookedAt int         // how often that was asked, and the text's length the last time

	item            Item
	text, reasoning strings.Builder
	details         []*detail
	calls           []*partialCall
	callAt          map[int]*partialCall
	size, pieces    int
	tokenPieces     int // llama.cpp sends a token in each
	written         int // bytes of text, reasoning and arguments
	limit           int // on those, in tokens
	finish          string
	over            bool // there is no more to read
	looped          bool
	leftEarly       bool

	sent, firstToken    time.Time
	usage               *proto.Tokens
	cached              *int
	prefill             *proto.Prefill // the last word on it
	prefillMS, decodeMS proto.Number
}

func newAssembler(s *screen, mend bool, loopGrace time.Duration) *assembler {
	a := &assembler{screen: s, loopGrace: loopGrace, sent: time.Now(), item: Item{Role: Assistant}, callAt: map[int]*partialCall{}}
	if s.restart(); mend {
		a.preview = &slip.Preview{}
	}
	return a
}

// A model is in a loop once it has repeated one passage for this many bytes.
// Files are given far more room: tables and test data do repeat.
const (
	textLoop      = 4 << 10
	argumentLoop  = 32 << 10
	piecesPerLook = 128
)

func (a *assembler) add(f format, data []byte) *Error {
	if data = bytes.TrimSpace(data); len(data) == 0 {
		return nil
	}
	if failure := f.event(a, data); failure != nil {
		return failure
	}
	if a.size > maxReply {
		return &Error{Cause: "the reply passed 32 MiB and was stopped", Remedy: "the model may be repeating itself: rephrase, or try another"}
	}
	if a.finish == "" && a.overLimit() {
		a.over, a.finish = true, finishCutOff
	}
	// Leaving forgoes the server's own count, so it is done only where the prompt's is known.
	if a.finish == "" && a.hasCalls != nil && a.prefill != nil && a.ranAhead() {
		a.over, a.finish, a.leftEarly = true, "stop", true
		a.usage, a.cached = &proto.Tokens{Prompt: a.prefill.Total, Completion: a.tokenPieces}, &a.prefill.Cached
	}
	if a.pieces++; a.preview != nil && a.finish == "" && a.pieces%piecesPerLook == 0 && time.Since(a.firstToken) >= a.loopGrace && a.loops() {
		a.looped, a.over, a.finish = true, true, finishCutOff
	}
	return nil
}

// Each look for calls reads the whole text, and code is full of false signs. After these, the text must grow by a share between looks.
const freeLooks, lookShare = 16, 8

// ranAhead reports whether the text has gone on past a call.
func (a *assembler) ranAhead() bool {
	size := a.text.Len()
	if size == a.lookedAt || (a.looks >= freeLooks && size < a.lookedAt+a.lookedAt/lookShare) || !slip.RunsAhead(a.text.String()) {
		return false
	}
	a.looks, a.lookedAt = a.looks+1, size
	return a.hasCalls()
}

func (a *assembler) loops() bool {
	_, inText := slip.Repeating(a.text.String(), textLoop)
	_, inReasoning := slip.Repeating(a.reasoning.String(), textLoop)
	if len(a.calls) == 0 {
		return inText || inReasoning
	}
	_, inCall := slip.Repeating(a.calls[len(a.calls)-1].args.String(), argumentLoop)
	return inText || inReasoning || inCall
}

func (a *assembler) grow(size int) {
	a.tokenPieces += min(size, 1)
	if a.size, a.written = a.size+size, a.written+size; size > 0 && a.firstToken.IsZero() {
		a.firstToken = time.Now()
	}
}

func (a *assembler) addReasoning(piece string) {
	a.grow(len(piece))
	a.reasoning.WriteString(piece)
	a.screen.write(reasoningLayer, piece)
}

func (a *assembler) addText(piece string) {
	a.grow(len(piece))
	if a.text.WriteString(piece); a.preview != nil && piece != "" {
		var thought string
		thought, piece = a.preview.Add(piece)
		a.screen.write(reasoningLayer, thought)
	}
	a.screen.write(textLayer, piece)
}

// argumentText takes arguments as a string or, from some servers, as an object.
func argumentText(raw json.RawMessage) (args string) {
	if json.Unmarshal(raw, &args) != nil {
		return string(raw)
	}
	return args
}

func (a *assembler) addWholeCall(id, name, args string) {
	call := &partialCall{Call: Call{ID: id, Name: name}}
	call.args.WriteString(args)
	a.calls = append(a.calls, call)
	a.grow(1 + len(args))
}

func (a *assembler) addCall(piece callDelta) {
	call, args := a.callFor(piece), argumentText(piece.Function.Arguments)
	call.ID, call.Name = cmp.Or(call.ID, piece.ID), cmp.Or(call.Name, piece.Function.Name)
	if present(piece.Extra) {
		call.Extra = string(piece.Extra)
	}
	a.grow(1 + len(args))
	call.args.WriteString(args)
	const short = 4 << 10 // a read-only call's arguments; parsing a whole file at each brace would be quadratic
	if a.onCall != nil && call.ID != "" && call.args.Len() < short && strings.HasSuffix(strings.TrimSpace(args), "}") && IsObject(call.args.String()) {
		a.onCall(slices.Index(a.calls, call), Call{ID: call.ID, Name: call.Name, Args: call.args.String()})
	}
}

// callFor finds the call that a piece continues, or opens one. Servers leave
// out indexes and ids, and some give every call the same index.
func (a *assembler) callFor(piece callDelta) *partialCall {
	var call *partialCall
	if piece.Index != nil {
		call = a.callAt[*piece.Index]
	} else {
		for _, c := range a.calls {
			if piece.ID == "" || c.ID == piece.ID {
				call = c
			}
		}
	}
	if call != nil {
		named := piece.Function.Name != ""
		anotherID := named && piece.ID != "" && call.ID != "" && piece.ID != call.ID
		// Some servers repeat the name in a last, empty piece.
		somethingNew := piece.Function.Name != call.Name || argumentText(piece.Function.Arguments) != ""
		namedAgain := named && call.Name != "" && somethingNew && IsObject(call.args.String())
		if !anotherID && !namedAgain {
			return call
		}
	}
	call = &partialCall{}
	if a.calls = append(a.calls, call); piece.Index != nil {
		a.callAt[*piece.Index] = call
	}
	return call
}

// reply returns what has arrived, as it arrived.
func (a *assembler) reply() Reply {
	r := Reply{Item: a.item, Usage: a.tokens(), CutOff: a.finish == finishCutOff, Filtered: a.finish == "content_filter", Looped: a.looped}
	r.Item.Text, r.Item.Reasoning = a.text.String(), a.reasoning.String()
	for _, d := range a.details {
		r.Item.Opaque.Details = append(r.Item.Opaque.Details, d.whole())
	}
	for _, partial := range a.calls {
		call := partial.Call
		if call.Args = partial.args.String(); call.Name != "" || call.Args != "" {
			call.Name = cmp.Or(call.Name, "unnamed")
			r.Item.Calls = append(r.Item.Calls, call)
		} else if last := len(r.Item.Calls) - 1; last >= 0 { // a signature in a piece of its own
			r.Item.Calls[last].Extra = cmp.Or(r.Item.Calls[last].Extra, call.Extra)
		}
	}
	return r
}

// identify gives each call an id of its own.
func identify(calls []Call) {
	taken := map[string]bool{"": true}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = rand.Text()[:idLength]
		}
		taken[calls[i].ID] = true
	}
}

func (a *assembler) tokens() *proto.Tokens {
	tokens := a.usage
	if tokens == nil {
		return nil
	}
	if tokens.PrefillMS, tokens.DecodeMS = a.prefillMS, a.decodeMS; a.prefillMS+a.decodeMS == 0 && !a.firstToken.IsZero() {
		tokens.PrefillMS = proto.Number(a.firstToken.Sub(a.sent).Milliseconds())
		tokens.DecodeMS = proto.Number(time.Since(a.firstToken).Milliseconds())
	}
	if tokens.CacheUnknown = a.cached == nil; a.cached != nil {
		tokens.CachedPrompt = *a.cached
	}
	return tokens
}
