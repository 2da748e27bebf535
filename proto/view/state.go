// Package view reduces events to what a front end shows. It has no clock and
// no I/O, so a replay and the live run end in the same state. Times are Unix
// milliseconds from the frames, and zero where the core sent none.
//
// One goroutine owns a State. Its slices only grow until the next session
// starts, so a front end may cache by index and Generation.
package view

import (
	"slices"

	"noob/proto"
)

// State is one conversation as a user sees it. The zero value is ready to use.
type State struct {
	Generation  int // counts the sessions started; everything else is reset with it
	Session     Session
	Turn        Turn
	Items       []*Item // the conversation, in order
	Retractions int     // grows whenever items are withdrawn
	Calls       []*Call
	Mends       []Mend
	Plan        []Step
	Agents      []*Agent
	Files       []*File // in order of first mention
	Context     Context
	Requests    []Request
	Totals      Totals
	Queue       []proto.Queued
	Undo        proto.UndoState
	Ask         *proto.Ask           // the open question, if any
	Offer       *proto.ModelOffer    // set while there is no server to talk to
	Loading     *proto.ModelProgress // set while a model is fetched or loaded
	Prefill     *proto.Prefill       // set while the server reads a prompt

	openCalls   map[string]*Call
	filesByPath map[string]*File
	replyStart  int  // the first item that a TextRetract would withdraw
	planned     bool // a PlanState came since the last call ended
	echoed      bool // the newest prompt came as a UserEcho, ahead of its TurnStart
}

// Session says which conversation this is and how it is set up.
type Session struct {
	proto.Setup
	ID           string
	Workspace    string
	Harness      string
	Harnesses    []string // those that a new session can name
	Capabilities []string
	Replaying    bool // history is still arriving; never set by a version 3 core
	Skipped      int  // so many early turns were left out of the replay
	Ended        bool
}

// Can reports whether the core listed a capability, such as proto.CapReq.
func (s Session) Can(capability string) bool { return slices.Contains(s.Capabilities, capability) }

// Turn is the running turn, or the last one.
type Turn struct {
	Running   bool
	StartedAt int64
	EndedAt   int64
	Failed    bool
	Canceled  bool
	Retry     *proto.RequestRetry // set while the core waits to ask the model again
}

// Apply folds one event into the state.
func (s *State) Apply(event proto.Event) {
	switch e := event.(type) {
	case *proto.SessionStart:
		s.startSession(e)
	case *proto.SessionState:
		if s.Session.Setup = e.Setup; e.Endpoint != "" {
			s.Offer = nil
		}
	case *proto.ModelOffer:
		s.Offer = e
	case *proto.ModelProgress:
		if s.Loading = e; e.Label == "" {
			s.Loading = nil
		}
	case *proto.SessionEnd:
		s.Session.Ended = true
		s.Interrupt(e.TS)
		s.stopAgents(e.TS)
	case *proto.ReplaySkip:
		s.Session.Skipped = e.Turns
		s.Totals.add(e.Usage)
	case *proto.ReplayEnd:
		s.Session.Replaying = false
		s.stopAgents(0)
	case *proto.UserEcho:
		s.add(User, e.Text, e.TS)
		s.echoed = !s.Turn.Running
	case *proto.TurnStart:
		s.startTurn(e)
	case *proto.TurnEnd:
		s.endTurn(e.TS, e.Interrupted)
	case *proto.TextDelta:
		s.stream(Answer, e.D)
	case *proto.ReasoningDelta:
		s.stream(Reasoning, e.D)
	case *proto.TextRetract:
		s.retract()
	case *proto.Mend:
		s.Mends = append(s.Mends, Mend{Kind: e.Kind, Detail: e.Detail, At: e.TS, Calls: len(s.Calls)})
		s.endReply()
	case *proto.RequestRetry:
		s.Turn.Retry = e
	case *proto.Prefill:
		if s.Prefill, s.Turn.Retry = e, nil; !e.Running() {
			s.Prefill = nil
		}
	case *proto.Note:
		s.add(Note, e.Line, e.TS).Diff = e.Diff
	case *proto.Error:
		s.add(Error, e.Line, e.TS)
		s.Turn.Failed = s.Turn.Failed || s.Turn.Running
	case *proto.ToolStart:
		s.startCall(e)
	case *proto.ToolProgress:
		s.progressCall(e)
	case *proto.ToolEnd:
		s.endCall(e)
		s.endReply()
	case *proto.FileOpen, *proto.FileClose, *proto.FileSpan, *proto.FileEdit, *proto.FileChanged:
		s.applyFile(e)
	case *proto.AgentSpawn, *proto.AgentOutput, *proto.AgentState, *proto.AgentEvent:
		s.applyAgent(e)
	case *proto.Usage:
		s.addRequest(e)
	case *proto.Metrics:
		s.Context.apply(e)
	case *proto.ContextParts:
		s.Context.Parts = e.Parts
	case *proto.PlanState:
		s.setPlan(e.Steps, e.TS)
		s.planned = true
	case *proto.QueueState:
		s.Queue = append([]proto.Queued(nil), e.Prompts...)
	case *proto.UndoState:
		s.Undo = proto.UndoState{Undo: e.Undo, Redo: e.Redo, Each: e.Each}
	case *proto.Ask:
		s.Ask = e
	case *proto.AskEnd:
		if s.Ask != nil && s.Ask.AskID == e.AskID {
			s.Ask = nil
		}
	}
}

// Interrupt closes the running turn, if any. A client calls it when the core
// goes away without saying so.
func (s *State) Interrupt(at int64) {
	if s.Turn.Running {
		s.endTurn(at, true)
	}
	s.Ask, s.Loading = nil, nil
}

// dropUnendedAsk serves cores that send no AskEnd. With the others, a background job's ask can outlast a turn.
func (s *State) dropUnendedAsk() {
	if !s.Session.Can(proto.CapReq) {
		s.Ask = nil
	}
}

func (s *State) startSession(e *proto.SessionStart) {
	*s = State{Generation: s.Generation + 1, Session: Session{
		Setup: e.Setup, ID: e.ID, Workspace: e.Workspace, Harness: e.Harness, Harnesses: e.Harnesses, Capabilities: e.Capabilities,
	}}
	s.Session.Replaying = e.Resumed && s.Session.Can(proto.CapReq)
}

func (s *State) startTurn(e *proto.TurnStart) {
	if s.Turn.Running {
		s.endTurn(e.TS, true)
	}
	if e.Prompt != "" && !s.echoed {
		s.add(User, e.Prompt, e.TS)
	}
	if last := s.last(); last != nil && last.Kind == User && e.Prompt != "" {
		last.Files = e.Files
	}
	s.echoed = false
	s.endReply()
	s.Turn = Turn{Running: true, StartedAt: e.TS}
}

func (s *State) endTurn(at int64, interrupted bool) {
	s.closeText()
	for _, call := range s.openCalls {
		call.abandon(at)
	}
	s.openCalls, s.Prefill = nil, nil
	s.dropUnendedAsk()
	if interrupted {
		s.add(Interrupted, "", at)
	}
	s.Turn = Turn{StartedAt: s.Turn.StartedAt, EndedAt: at, Failed: s.Turn.Failed, Canceled: interrupted}
}
