package oneway

import "noob/proto"

// Usage is tokens as the clients that get no frames are told of them.
type Usage struct {
	Prompt       int           `json:"prompt"`
	Completion   int           `json:"completion"`
	CachedPrompt int           `json:"cached_prompt"`
	Cost         *proto.Number `json:"cost,omitempty"`
}

// UsageOf returns the usage of one request.
func UsageOf(t proto.Tokens) *Usage { return &Usage{t.Prompt, t.Completion, t.CachedPrompt, t.Cost} }

// An Outcome works out a turn's answer and what it used from its events. The zero value is ready.
type Outcome struct {
	Usage Usage // of every request, those of sub-agents too

	spent   proto.Tokens
	answer  []byte
	settled int // how much of it a retraction leaves
}

// Answer returns the text of the newest reply.
func (o *Outcome) Answer() string { return string(o.answer) }

// See takes in the next event.
func (o *Outcome) See(event proto.Event) {
	if spent, ok := Unwrap(event).(*proto.Usage); ok {
		o.spent = o.spent.Plus(spent.Usage)
		o.Usage = *UsageOf(o.spent)
	}
	switch e := event.(type) {
	case *proto.TextDelta:
		o.answer = append(o.answer, e.D...)
	case *proto.TextRetract:
		o.answer = o.answer[:o.settled]
	case *proto.TurnStart, *proto.ToolEnd:
		o.answer, o.settled = nil, 0
	case *proto.Mend:
		if e.Kind == proto.MendLoop || e.Kind == proto.MendGarbled || e.Kind == proto.MendStalled {
			o.answer = nil // the model is asked again
		}
		o.settled = len(o.answer)
	}
}

// Unwrap returns the event that a sub-agent's event holds, and any other as it is.
func Unwrap(event proto.Event) proto.Event {
	if wrapper, ok := event.(*proto.AgentEvent); ok {
		return Unwrap(wrapper.Inner())
	}
	return event
}
