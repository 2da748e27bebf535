package logs

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"noob/core/textfile"
	"noob/proto"
	"noob/proto/view"
)

// Show prints a session's conversation, with one line for each tool call.
func (src Source) Show(out io.Writer, id string) error {
	s, err := src.open(id, src.Store.Folders())
	if err != nil {
		return err
	}
	defer s.Close()
	for _, fact := range s.facts() {
		fmt.Fprintf(out, "%-8s %s\n", fact[0], proto.Plain(fact[1]))
	}
	sum := newTally()
	s.trim = dropBulk
	err = s.each(func(e entry) error {
		call := sum.add(e)
		if text := shown(e.Event, call); text != "" && e.agents == nil {
			_, err := fmt.Fprintln(out, proto.Plain(text))
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\n%s\n", sum)
	return err
}

// dropBulk empties the long fields that no one-line summary is made from.
func dropBulk(event proto.Event) {
	switch e := event.(type) {
	case *proto.ToolStart:
		e.Args = nil
	case *proto.ToolEnd:
		if e.Output = ""; e.Error != nil {
			e.Error.Detail = ""
		}
	case *proto.FileEdit:
		e.Before, e.After = "", ""
	}
}

func shown(event proto.Event, call *proto.ToolStart) string {
	switch e := event.(type) {
	case *proto.TurnStart:
		if e.Prompt != "" {
			return "\n> " + strings.ReplaceAll(strings.TrimSpace(e.Prompt), "\n", "\n> ")
		}
	case *proto.TextDelta:
		return strings.Trim(e.D, "\n")
	case *proto.ToolEnd:
		if e.Error != nil {
			return "  ✗ " + callLine(call, e)
		}
		return "  • " + callLine(call, e)
	case *proto.AgentSpawn, *proto.AgentState, *proto.Note:
		return "  · " + textfile.OneLine(summary(e), lineWidth)
	case *proto.Error:
		return "  error: " + e.Line
	case *proto.TurnEnd:
		if e.Interrupted {
			return "  interrupted"
		}
	}
	return ""
}

func callLine(call *proto.ToolStart, end *proto.ToolEnd) string {
	line := call.Name + " " + call.Brief
	if end.ElapsedMS > 0 {
		line += " (" + view.Millis(end.ElapsedMS) + ")"
	}
	if end.Error != nil {
		line = strings.TrimSpace(line) + ": " + end.Error.Message
	}
	return textfile.OneLine(line, lineWidth)
}

func (s *saved) facts() [][2]string {
	facts := [][2]string{{"Session", s.id}}
	if s.Workspace != "" {
		facts = append(facts, [2]string{"Project", s.Workspace})
	}
	if s.CreatedMS != 0 {
		facts = append(facts, [2]string{"Started", time.UnixMilli(s.CreatedMS).Format("2006-01-02 15:04 MST")})
	}
	if s.Open {
		facts = append(facts, [2]string{"State", "open in a running noob"})
	}
	return facts
}

// A tally adds up a session, sub-agents included, and pairs each call's end with its start.
type tally struct {
	turns, calls, failed, computed, generated int
	cost                                      float64
	started                                   map[string]*proto.ToolStart
}

func newTally() *tally { return &tally{started: map[string]*proto.ToolStart{}} }

// add returns the call that the entry ends, if it ends one.
func (t *tally) add(e entry) (call *proto.ToolStart) {
	switch event := e.Event.(type) {
	case *proto.TurnStart:
		if e.agents == nil {
			t.turns++
		}
	case *proto.ToolStart:
		t.calls++
		t.started[e.label()+event.CallID] = event
	case *proto.ToolEnd:
		if event.Error != nil {
			t.failed++
		}
		call = cmp.Or(t.started[e.label()+event.CallID], &proto.ToolStart{Name: event.Summary})
		delete(t.started, e.label()+event.CallID)
	case *proto.Usage:
		t.computed += event.Usage.Prefilled() + event.Usage.Warmed
		t.generated += event.Usage.Completion
		if event.Usage.Cost != nil {
			t.cost += float64(*event.Usage.Cost)
		}
	}
	return call
}

func (t *tally) String() string {
	text := view.Plural(t.turns, "turn") + " · " + view.Plural(t.calls, "tool call")
	if t.failed > 0 {
		text += ", " + view.Count(t.failed) + " failed"
	}
	text += " · " + view.Count(t.computed) + " tokens computed, " + view.Count(t.generated) + " generated"
	if t.cost > 0 {
		text += " · " + view.Dollars(t.cost)
	}
	return text
}

// label names the sub-agent, if the entry is one's.
func (e entry) label() string {
	if e.agents == nil {
		return ""
	}
	return "[" + strings.Join(e.agents, "/") + "] "
}
