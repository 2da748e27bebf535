package session

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"noob/proto"
)

// A record collects the frames of a session, with neighbouring deltas joined.
// It is written in batches, since the transcript covers whatever a crash loses.
type record struct {
	appender
	begun     bool
	after     int // so many prompts came before this process, which its first echo says
	run       strings.Builder
	reasoning bool // the run is of reasoning, not of text
}

const recordBatch = 64 << 10

// Record keeps an event for replays, unless it is only about this moment.
func (s *Session) Record(event proto.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &s.record
	if !r.begun || !replayable(event) {
		return
	}
	switch e := event.(type) {
	case *proto.TextDelta:
		r.extend(e.D, false)
		return
	case *proto.ReasoningDelta:
		r.extend(e.D, true)
		return
	}
	r.endRun()
	r.pending, _ = proto.Append(r.pending, event)
	switch event.(type) {
	case *proto.UserEcho:
		if r.after > 0 {
			r.pending, r.after = fmt.Appendf(bytes.TrimSuffix(r.pending, []byte("}\n")), `,"after":%d}`+"\n", r.after), 0
		}
	case *proto.TurnEnd, *proto.Note, *proto.Error:
		r.flush()
	default:
		if len(r.pending) > recordBatch {
			r.flush()
		}
	}
}

func replayable(event proto.Event) bool {
	switch event.(type) {
	case *proto.SessionStart, *proto.SessionState, *proto.SessionEnd, *proto.ReplayEnd, *proto.Ask, *proto.AskEnd,
		*proto.Prefill, *proto.Reply, *proto.Metrics, *proto.ContextParts, *proto.QueueState, *proto.UndoState,
		*proto.ModelOffer, *proto.ModelProgress:
		return false
	}
	return true
}

func (r *record) extend(delta string, reasoning bool) {
	if reasoning != r.reasoning {
		r.endRun()
	}
	r.reasoning = reasoning
	r.run.WriteString(delta)
}

func (r *record) endRun() {
	if r.run.Len() == 0 {
		return
	}
	var joined proto.Event = &proto.TextDelta{D: r.run.String()}
	if r.reasoning {
		joined = &proto.ReasoningDelta{D: r.run.String()}
	}
	r.pending, _ = proto.Append(r.pending, joined)
	r.run.Reset()
}

// flush ignores failure: the transcript reports a full disk, and the bytes are tried again.
func (r *record) flush() {
	if r.endRun(); len(r.pending) == 0 || !r.begun {
		return
	}
	if r.file == nil {
		if r.open(os.O_CREATE) != nil {
			return
		}
		last := []byte{'\n'}
		if info, err := r.file.Stat(); err == nil && info.Size() > 0 {
			_, _ = r.file.ReadAt(last, info.Size()-1)
		}
		if last[0] != '\n' {
			r.pending = append([]byte{'\n'}, r.pending...)
		}
	}
	_ = r.appender.flush()
}
