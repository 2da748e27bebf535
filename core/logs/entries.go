// Package logs prints saved sessions for people and programs, with their secrets redacted.
package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"noob/core/redact"
	"noob/core/session"
	"noob/proto"
)

// A Source is the sessions to print from.
type Source struct {
	Store    session.Store
	Redactor *redact.Redactor
	// Warn is told of what had to be left out.
	Warn func(problem string)
}

// An entry is one event of the conversation or of a sub-agent. A delta holds a whole reply.
type entry struct {
	agents []string // from the outermost
	proto.Event
}

type saved struct {
	*session.Reader
	Source
	id   string
	trim func(proto.Event) // if set, empties what will not be printed and so need not be redacted
}

func (src Source) open(id string, folderOf func(id string) string) (*saved, error) {
	r, err := src.Store.Read(id)
	if err != nil {
		return nil, err
	}
	if r.NoProgress = true; r.Workspace == "" {
		r.Workspace = folderOf(id)
	}
	src.Redactor.LearnProject(r.Workspace)
	return &saved{Reader: r, Source: src, id: id}, nil
}

// entriesOf returns those of a turn, not yet redacted.
func (s *saved) entriesOf(turn session.Turn) ([]entry, error) {
	if turn.Err != nil {
		return nil, fmt.Errorf("cannot read session %s: %w", s.id, turn.Err)
	}
	if turn.Damaged {
		s.Warn(fmt.Sprintf("session %s has damaged lines in turn %d; the rest is shown", s.id, turn.Number))
	}
	return flatten(turn.Events), nil
}

func (s *saved) hide(entries []entry) []entry {
	for _, e := range entries {
		s.Redactor.Fields(e.Event)
	}
	return entries
}

// each visits every entry in order. It reads them all first, since a secret in a prompt may get its name only turns later.
func (s *saved) each(visit func(entry) error) error {
	for turn := range s.From(0) {
		s.hide(flatten(turn.Events))
	}
	for turn := range s.From(0) {
		entries, err := s.entriesOf(turn)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if s.trim != nil {
				s.trim(e.Event)
			}
			s.Redactor.Fields(e.Event)
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func flatten(events []proto.Event) []entry {
	f := flattener{replies: map[string]*reply{}, framed: map[string]bool{}}
	for _, event := range events {
		f.add(nil, event)
	}
	return f.finish()
}

// A flattener unwraps sub-agents' events and joins deltas, since a secret can be split between two.
type flattener struct {
	entries []entry
	replies map[string]*reply // those still arriving, by agent
	framed  map[string]bool   // agents whose lines of progress only repeat their events
	prompt  *proto.UserEcho   // that waits for its turn's start
}

type reply struct {
	at              int // the entries at and at+1 are kept for it
	reasoning, text strings.Builder
}

func (f *flattener) add(agents []string, event proto.Event) {
	agent := strings.Join(agents, "/")
	switch e := event.(type) {
	case *proto.AgentEvent:
		if inner := e.Inner(); inner != nil && len(agents) < maxDepth {
			f.framed[e.AgentID] = true
			f.add(append(slices.Clip(agents), e.AgentID), inner)
		}
		return
	case *proto.TextDelta:
		f.reply(agents, agent).text.WriteString(e.D)
		return
	case *proto.ReasoningDelta:
		f.reply(agents, agent).reasoning.WriteString(e.D)
		return
	case *proto.TextRetract:
		delete(f.replies, agent)
		return
	case *proto.UserEcho:
		f.takePrompt(e)
		return
	case *proto.TurnStart:
		if f.settle(agent); f.prompt != nil {
			e.Prompt, f.prompt = cmp.Or(e.Prompt, f.prompt.Text), nil
		}
	case *proto.ToolStart, *proto.ToolEnd, *proto.Mend, *proto.TurnEnd:
		f.settle(agent)
	case *proto.AgentOutput:
		if f.framed[e.AgentID] {
			return
		}
	case *proto.Usage, *proto.Error, *proto.Note, *proto.RequestRetry, *proto.FileEdit, *proto.FileChanged, *proto.AgentSpawn, *proto.AgentState:
	default: // progress, and what only keeps a panel current
		return
	}
	f.entries = append(f.entries, entry{agents, event})
}

const maxDepth = 16

// takePrompt moves a prompt into its turn's start, which comes before it in a transcript and after it in a record.
func (f *flattener) takePrompt(echo *proto.UserEcho) {
	for _, e := range slices.Backward(f.entries) {
		if start, ok := e.Event.(*proto.TurnStart); ok {
			start.Prompt = cmp.Or(start.Prompt, echo.Text)
			return
		}
	}
	f.prompt = echo
}

func (f *flattener) reply(agents []string, agent string) *reply {
	if f.replies[agent] == nil {
		f.replies[agent] = &reply{at: len(f.entries)}
		f.entries = append(f.entries, entry{agents: agents}, entry{agents: agents})
	}
	return f.replies[agent]
}

func (f *flattener) settle(agent string) {
	r := f.replies[agent]
	if r == nil {
		return
	}
	delete(f.replies, agent)
	if text := r.reasoning.String(); strings.TrimSpace(text) != "" {
		f.entries[r.at].Event = &proto.ReasoningDelta{D: text}
	}
	if text := r.text.String(); strings.TrimSpace(text) != "" {
		f.entries[r.at+1].Event = &proto.TextDelta{D: text}
	}
}

func (f *flattener) finish() []entry {
	for agent := range f.replies {
		f.settle(agent)
	}
	return slices.DeleteFunc(f.entries, func(e entry) bool { return e.Event == nil })
}
