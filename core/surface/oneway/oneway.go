// Package oneway serves clients whose protocol cannot take text back: with a stream of replies, or with a turn's outcome.
package oneway

import "noob/proto"

// Restart parts what was withdrawn from what replaces it.
const Restart = "\n\n(noob withdrew the text above)\n\n"

// A Stream follows one conversation. After a retraction it leaves out what
// the client already has, and marks the place only if the new text differs.
type Stream struct{ reasoning, text layer }

// Next returns what an event adds to the reasoning and to the text.
func (s *Stream) Next(event proto.Event) (reasoning, text string) {
	switch e := event.(type) {
	case *proto.ReasoningDelta:
		return s.reasoning.add(e.D), ""
	case *proto.TextDelta:
		return "", s.text.add(e.D)
	case *proto.TextRetract:
		s.reasoning.confirmed, s.text.confirmed = 0, 0
	case *proto.TurnStart, *proto.ToolEnd, *proto.Mend:
		*s = Stream{}
	}
	return "", ""
}

type layer struct {
	sent      []byte
	confirmed int // how much of it still stands
}

func (l *layer) add(piece string) string {
	ahead := l.sent[l.confirmed:]
	known := min(len(ahead), len(piece))
	if string(ahead[:known]) != piece[:known] {
		l.sent = append(l.sent[:l.confirmed], piece...)
		l.confirmed = len(l.sent)
		return Restart + string(l.sent)
	}
	l.sent, l.confirmed = append(l.sent, piece[known:]...), l.confirmed+len(piece)
	return piece[known:]
}
