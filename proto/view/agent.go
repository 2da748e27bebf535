package view

import "noob/proto"

// An Agent is a sub-agent.
type Agent struct {
	ID        string
	Prompt    string
	Tools     string
	State     proto.JobState
	Detail    string
	StartedAt int64
	EndedAt   int64
	LastLine  string // its newest line of progress
	View      *State // its own conversation

	framed bool // it sends whole events, which say more than its lines
}

func (s *State) agent(id string) *Agent {
	// Newest first: ids start again with each process that resumes a session.
	for i := len(s.Agents) - 1; i >= 0; i-- {
		if s.Agents[i].ID == id {
			return s.Agents[i]
		}
	}
	return s.addAgent(id)
}

func (s *State) addAgent(id string) *Agent {
	a := &Agent{ID: id, State: proto.JobQueued, View: &State{}}
	s.Agents = append(s.Agents, a)
	return a
}

// stopAgents ends the sub-agents of a process that is gone.
func (s *State) stopAgents(at int64) {
	for _, a := range s.Agents {
		if !a.State.Ended() {
			a.State, a.EndedAt = proto.JobCanceled, max(at, a.StartedAt)
			a.View.Interrupt(a.EndedAt)
		}
	}
}

func (s *State) applyAgent(event proto.Event) {
	switch e := event.(type) {
	case *proto.AgentSpawn:
		a := s.addAgent(e.AgentID)
		a.Prompt, a.Tools = e.Prompt, e.Tools
		a.View.Apply(&proto.UserEcho{EventHead: e.EventHead, Text: e.Prompt})
	case *proto.AgentState:
		a := s.agent(e.AgentID)
		a.State, a.Detail = e.State, e.Detail
		if e.State == proto.JobRunning && a.StartedAt == 0 {
			a.StartedAt = e.TS
		}
		if e.State.Ended() {
			a.EndedAt = e.TS
			a.View.Interrupt(e.TS)
			a.View.closeText()
		}
	case *proto.AgentOutput:
		a := s.agent(e.AgentID)
		a.LastLine = e.Line
		if !a.framed {
			a.View.stream(Answer, e.Line+"\n")
		}
	case *proto.AgentEvent:
		if inner := e.Inner(); inner != nil {
			a := s.agent(e.AgentID)
			a.framed = true
			a.View.Apply(inner)
		}
	}
}
