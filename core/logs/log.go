package logs

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"noob/core/textfile"
	"noob/proto"
	"noob/proto/view"
)

const lineWidth = 200

// A Query says which events Log prints, and how.
type Query struct {
	Session string // empty for all
	Last    int    // so many of the newest; 0 for all
	JSON    bool
}

// Log prints events session by session, the most recently used last.
func (src Source) Log(out io.Writer, q Query) error {
	ids := []string{q.Session}
	if q.Session == "" {
		sessions, err := src.Store.List()
		if err != nil {
			return err
		}
		ids = nil
		for _, s := range sessions {
			ids = append(ids, s.ID)
		}
	}
	folderOf := src.Store.Folders()
	// withSession passes over a session that cannot be read, unless it is the one asked for.
	withSession := func(id string, use func(*saved) error) error {
		s, err := src.open(id, folderOf)
		if err != nil && q.Session == "" {
			src.Warn(err.Error())
			return nil
		} else if err != nil {
			return err
		}
		defer s.Close()
		return use(s)
	}

	if q.Last == 0 {
		for _, id := range slices.Backward(ids) {
			if err := withSession(id, func(s *saved) error { return s.print(out, q.JSON, s.each) }); err != nil {
				return err
			}
		}
		return nil
	}
	var printed [][]byte
	for wanted := q.Last; wanted > 0 && len(ids) > 0; ids = ids[1:] {
		err := withSession(ids[0], func(s *saved) error {
			var buf bytes.Buffer
			defer func() { printed = append(printed, buf.Bytes()) }()
			return s.print(&buf, q.JSON, func(visit func(entry) error) error {
				return s.last(wanted, func(e entry) error { wanted--; return visit(e) })
			})
		})
		if err != nil {
			return err
		}
	}
	slices.Reverse(printed)
	_, err := out.Write(slices.Concat(printed...))
	return err
}

// last visits the newest entries in order, and decodes no more turns than they take.
func (s *saved) last(count int, visit func(entry) error) error {
	var turns [][]entry
	for turn, have := s.Turns()-1, 0; turn >= 0 && have < count; turn-- {
		entries, err := s.entriesOf(s.Turn(turn))
		if err != nil {
			return err
		}
		turns, have = append(turns, entries), have+len(entries)
	}
	slices.Reverse(turns)
	entries := s.hide(s.hide(slices.Concat(turns...))) // all of them and twice, since any one may name a secret in another
	for _, e := range entries[max(len(entries)-count, 0):] {
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

func (s *saved) print(out io.Writer, asJSON bool, each func(visit func(entry) error) error) error {
	var buf []byte
	var ts int64
	if !asJSON {
		s.trim = dropBulk
	}
	write := func(e entry) (err error) {
		if asJSON {
			buf = appendFrame(buf[:0], e, s.id)
		} else {
			if e.Head().TS != 0 { // a reply has no time of its own
				ts = e.Head().TS
			} else if _, starts := e.Event.(*proto.TurnStart); starts {
				ts = 0
			}
			buf = appendLine(buf[:0], e, ts)
		}
		_, err = out.Write(buf)
		return err
	}
	start := &proto.SessionStart{EventHead: proto.EventHead{TS: s.CreatedMS}, ID: s.id, Workspace: s.Workspace}
	if err := write(entry{Event: start}); err != nil {
		return err
	}
	ts = 0 // the newest events may come long after it
	return each(write)
}

// appendFrame writes what an emit log would hold, with the session as the writer.
func appendFrame(buf []byte, e entry, id string) []byte {
	event := e.Event
	for _, agent := range slices.Backward(e.agents) {
		inner, _ := proto.Append(nil, event) // it was decoded from JSON
		event = &proto.AgentEvent{EventHead: *event.Head(), AgentID: agent, Event: inner}
	}
	event.Head().Src = id
	buf, _ = proto.Append(buf, event)
	return buf
}

func appendLine(buf []byte, e entry, ts int64) []byte {
	when := "-"
	if ts != 0 {
		when = time.UnixMilli(ts).Format(time.DateTime)
	}
	kind := strings.TrimSuffix(proto.TypeOf(e.Event), ".delta")
	line := fmt.Sprintf("%-19s  %-13s  %s", when, kind, proto.Plain(textfile.OneLine(e.label()+summary(e.Event), lineWidth)))
	return append(append(buf, strings.TrimRight(line, " ")...), '\n')
}

func summary(event proto.Event) string {
	switch e := event.(type) {
	case *proto.SessionStart:
		return e.ID + " " + e.Workspace
	case *proto.TurnStart:
		return e.Prompt
	case *proto.TurnEnd:
		if e.Interrupted {
			return "interrupted"
		}
	case *proto.TextDelta:
		return e.D
	case *proto.ReasoningDelta:
		return e.D
	case *proto.ToolStart:
		return e.Name + " " + e.Brief
	case *proto.ToolEnd:
		if e.Error != nil {
			return "failed: " + e.Error.Message
		}
		return e.Summary
	case *proto.Usage:
		text := fmt.Sprintf("%s in, %s cached, %s out", view.Count(e.Usage.Prompt), view.Count(e.Usage.CachedPrompt), view.Count(e.Usage.Completion))
		if e.Usage.Cost != nil {
			text += ", " + view.Dollars(float64(*e.Usage.Cost))
		}
		return text
	case *proto.FileEdit:
		return e.Path
	case *proto.FileChanged:
		return e.Path
	case *proto.AgentSpawn:
		return e.AgentID + ": " + e.Prompt
	case *proto.AgentState:
		return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", e.AgentID, e.State, e.Detail), ": ")
	case *proto.AgentOutput:
		return e.AgentID + ": " + e.Line
	case *proto.RequestRetry:
		return e.Reason
	case *proto.Mend:
		return e.Detail
	case *proto.Note:
		return e.Line
	case *proto.Error:
		return e.Line
	}
	return ""
}
