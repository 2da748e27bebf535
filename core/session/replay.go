package session

import (
	"bytes"
	"io"

	"noob/proto"
)

// Replay sends the conversation so far. With a limit, it sends only the last
// turns, of about so many bytes, after a ReplaySkip for the others.
func (s *Session) Replay(send func(proto.Event), limit int64) {
	r, err := s.read()
	if err != nil {
		send(&proto.Error{Line: err.Error()})
		return
	}
	defer r.Close()
	first := r.firstWithin(limit)
	if first > 0 {
		r.summarize(first, send)
	}
	for turn := range r.From(first) {
		if turn.Err != nil {
			send(&proto.Error{Line: "the rest of the session cannot be shown: " + turn.Err.Error()})
			return
		}
		for _, event := range turn.Events {
			if _, isUsage := event.(*proto.Usage); !isUsage || !turn.Rebuilt { // a client would take the sum for one request
				send(event)
			}
		}
	}
}

// read is for a moment between turns.
func (s *Session) read() (*Reader, error) {
	s.flush()
	r, err := s.store.Read(s.ID)
	if err == nil {
		r.Open = false
	}
	return r, err
}

func (r *Reader) firstWithin(limit int64) (first int) {
	for first = len(r.turns) - 1; first > 0 && limit > 0; first-- {
		at := r.turns[first]
		if limit -= max(at.record.end-at.record.start, at.transcript.end-at.transcript.start); limit <= 0 {
			return first
		}
	}
	return 0
}

// summarize sends what the first turns leave behind: their usage and their plan.
func (r *Reader) summarize(turns int, send func(proto.Event)) {
	skip := &proto.ReplaySkip{Turns: turns}
	var plan *proto.PlanState
	_ = eachLine(io.NewSectionReader(r.record, 0, r.recordEnd(turns)), func(text []byte) { // the turns themselves are not shown either way
		if !bytes.HasPrefix(text, []byte(`{"v":3,"t":"usage"`)) && !bytes.HasPrefix(text, []byte(`{"v":4,"t":"plan.state"`)) {
			return
		}
		switch frame, _ := proto.Decode(text); e := frame.(type) {
		case *proto.Usage:
			skip.Usage = skip.Usage.Plus(e.Usage)
		case *proto.PlanState:
			plan = e
		}
	})
	if send(skip); plan != nil {
		send(plan)
	}
}

// recordEnd is where the record of the first turns ends.
func (r *Reader) recordEnd(turns int) (end int64) {
	for _, turn := range r.turns[:turns] {
		end = max(end, turn.record.end)
	}
	return end
}
