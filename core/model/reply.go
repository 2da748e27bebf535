package model

import (
	"slices"
	"strings"

	"noob/core/model/slip"
	"noob/proto"
)

// A Reply is the model's answer to one request. After an error it holds the
// text and reasoning that the user has seen, and no calls.
type Reply struct {
	Item     Item
	Usage    *proto.Tokens // nil when the server reported none
	CutOff   bool          // it was stopped early, so its last call must not run
	Looped   bool          // it was stopped for repeating itself
	Garbled  bool          // it ends in a call that could not be read
	Stalled  bool          // it ends where a call seems to be missing
	Filtered bool          // the provider ended it for its content
	Cached   bool          // it is an earlier answer, and cost nothing
	Mends    []slip.Mend
}

// mend puts the model's slips right.
func (r *Reply) mend(t *Transcript, d dialect) {
	it := &r.Item
	if r.Looped {
		it.Text, _ = slip.Repeating(it.Text, textLoop)
		it.Reasoning, _ = slip.Repeating(it.Reasoning, textLoop)
		it.Calls = nil
	}
	sorted := slip.Reply{Reasoning: it.Reasoning, Text: it.Text}
	if sorted.SplitThoughts(); it.Calls == nil && !r.Looped {
		sorted.FindCalls(slip.Situation{Tools: t.knownTools(), AsText: d.textCalls, Reminded: t.endsInReminder(), Showed: t.showed})
	}
	it.Reasoning, it.Text, r.Garbled, r.Stalled, r.Mends = sorted.Reasoning, sorted.Text, sorted.Garbled, sorted.Stalled, sorted.Mends
	for _, call := range sorted.Calls {
		it.Calls = append(it.Calls, Call{Name: call.Name, Args: call.Args})
	}
	for i, call := range it.Calls {
		if !r.CutOff || i < len(it.Calls)-1 {
			mended, mends := t.knownTools().Mend(slip.Call{Name: call.Name, Args: call.Args})
			it.Calls[i].Name, it.Calls[i].Args, r.Mends = mended.Name, mended.Args, append(r.Mends, mends...)
		}
	}
}

// finished returns the reply of an attempt that succeeded, and leaves the screen showing it.
func (a *assembler) finished(t *Transcript, d dialect) Reply {
	r := a.reply()
	if a.preview != nil {
		r.mend(t, d)
	}
	if d.textCalls { // which is what it was told to do
		r.Mends = slices.DeleteFunc(r.Mends, func(m slip.Mend) bool { return m.Kind == proto.MendLeakedCall })
	}
	it := &r.Item
	identify(it.Calls)
	signed := slices.ContainsFunc(it.Calls, func(call Call) bool { return call.Extra != "" })
	if signed || it.Raw != nil || it.Opaque.Details != nil || it.Opaque.Extra != nil {
		it.Opaque.Model = d.model
	}
	a.screen.settle(it.Reasoning, it.Text)
	return r
}

const (
	reasoningLayer = iota
	textLayer
)

// A screen is what the user has seen of one reply, over all its attempts. What
// an attempt repeats is not shown again, and what it contradicts is withdrawn.
type screen struct {
	emit      func(proto.Event)
	shown     [2][]byte
	confirmed [2]int // how much of that the running attempt has produced
}

func (s *screen) restart() { s.confirmed = [2]int{} }

func (s *screen) write(layer int, piece string) {
	if piece == "" {
		return
	}
	ahead := s.shown[layer][s.confirmed[layer]:]
	known := min(len(ahead), len(piece))
	if string(ahead[:known]) != piece[:known] {
		s.withdraw()
		known = 0
	}
	s.shown[layer], s.confirmed[layer] = append(s.shown[layer], piece[known:]...), s.confirmed[layer]+len(piece)
	s.send(layer, piece[known:])
}

// withdraw takes back all that the running attempt has not confirmed.
func (s *screen) withdraw() {
	s.emit(&proto.TextRetract{})
	for layer, size := range s.confirmed {
		s.shown[layer] = s.shown[layer][:size]
		s.send(layer, string(s.shown[layer]))
	}
}

func (s *screen) settle(reasoning, text string) {
	final := [2]string{reasoning, text}
	for layer, shown := range s.shown {
		if !strings.HasPrefix(final[layer], strings.TrimRight(string(shown), " \t\r\n")) {
			s.restart()
			s.withdraw()
			break
		}
	}
	for layer, shown := range s.shown {
		s.send(layer, final[layer][min(len(shown), len(final[layer])):])
	}
}

func (s *screen) send(layer int, piece string) {
	switch {
	case piece == "":
	case layer == textLayer:
		s.emit(&proto.TextDelta{D: piece})
	default:
		s.emit(&proto.ReasoningDelta{D: piece})
	}
}

func (s *screen) partial(reasoningKey string) Reply {
	return Reply{Item: Item{Role: Assistant, Reasoning: string(s.shown[reasoningLayer]), ReasoningKey: reasoningKey, Text: string(s.shown[textLayer])}}
}
