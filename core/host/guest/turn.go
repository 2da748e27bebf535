package guest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"noob/core/budget"
	"noob/core/harness"
	"noob/core/model"
	"noob/core/session"
	"noob/core/textfile"
	"noob/proto"
)

const planningNote = session.Note + " Plan mode: look at the project, change nothing, and answer with your plan."

// A Turn is what a harness needs of the conversation around it.
type Turn struct {
	Planning, ReadOnly bool
	Schema             json.RawMessage // that the answer should fit

	Emit    func(proto.Event)
	Note    func(line string)
	Ask     func(ctx context.Context, question string) bool
	AskHost func(ctx context.Context, host string) bool // nil when nobody is there
	Change  func(run func())
}

// Answer has the harness take a turn, as one change to the project.
func (g *Guest) Answer(ctx context.Context, turn Turn) (err error) {
	now := g.now()
	if g.session.Ledger.Under(g.base.Config.Settings().Spend).State().Limited() {
		return proto.Fail(proto.KindDenied, "this session has a budget, which noob cannot enforce on "+now.Harness.Title(), "lift it with /budget off, or NOOB_BUDGET_TOKENS=off and NOOB_BUDGET_USD=off")
	}
	ticket, err := budget.Account{Ledger: &g.session.Ledger}.Admit(ctx, model.Profile{}, 0) // at the harness's own prices
	if err != nil {
		return err
	}
	t := &transcriber{session: g.session, emit: turn.Emit}
	req := g.request(now, turn.Planning || turn.ReadOnly)
	req.Prompt, req.Skills, req.Emit, req.Ask, req.AskHost = g.prompt(turn.Planning), g.skills, t.take, turn.Ask, turn.AskHost
	if req.Resume.ID == "" || req.Resume.Final {
		req.Resume, req.Prompt = harness.Session{}, g.retell(turn.Note)+req.Prompt
	}
	if now.Harness.TakesSchema() {
		req.Schema = turn.Schema
	}
	req.OnSession = func(native harness.Session) {
		t.mu.Lock()
		defer t.mu.Unlock()
		g.update(func(s *state) { s.Session = native })
		g.session.Sync()
	}
	g.session.Sync()
	var result harness.Result
	run := func() { result, err = now.Harness.Run(ctx, req) }
	if req.Access == harness.Read {
		run()
	} else {
		turn.Change(run)
	}
	ticket.Settle(result.Usage)
	t.flush()
	if lost, ok := errors.AsType[*harness.Error](err); ok && lost.Code == harness.SessionUnavailable {
		result.Session, lost.Remedy = harness.Session{}, "send the message again to go on in a new one, which is told what was said"
	}
	if g.update(func(s *state) { s.Session = result.Session }); result.Session.ID != "" {
		g.skills = nil
	}
	if err != nil && ctx.Err() != nil {
		g.session.Append(model.Item{Role: model.User, Text: session.Interrupted})
	}
	return err
}

// prompt is the newest message, after what noob has had to tell since the one before, such as an undo.
func (g *Guest) prompt(planning bool) string {
	items := g.session.History()
	prompts := len(g.session.Prompts())
	var parts []string
	for _, it := range items[session.PromptAt(items, max(prompts-2, 0)):] {
		if _, typed := session.Prompt(it); !typed && it.Role == model.User && strings.HasPrefix(it.Text, session.Note) {
			parts = append(parts, it.Text)
		}
	}
	if planning {
		parts = append(parts, planningNote)
	}
	return strings.Join(append(parts, items[session.PromptAt(items, prompts-1)].Text), "\n\n")
}

const maxRetold = 64 << 10

// retell gives the latest of what was said to a harness that has no session to remember it by.
func (g *Guest) retell(note func(string)) string {
	items := g.session.History()
	var said []string
	size, answered := 0, false
	for _, it := range slices.Backward(items[:session.PromptAt(items, len(g.session.Prompts())-1)]) {
		text, typed := session.Prompt(it)
		if answered = answered || it.Role == model.Assistant; answered && size < maxRetold && text != "" && (typed || it.Role == model.Assistant) {
			said, size = append(said, it.Role+": "+textfile.Shorten(text, maxRetold-size)), size+len(text)
		}
	}
	if said == nil {
		return ""
	}
	note(g.Title() + " cannot resume its own session, so it is sent the latest messages again, without the tool calls")
	slices.Reverse(said)
	return "<earlier_conversation>\n" + strings.Join(said, "\n\n") + "\n</earlier_conversation>\n\n"
}

// A transcriber keeps a harness's events in the transcript, as noob's own turns are kept, and then sends them.
type transcriber struct {
	session *session.Session
	emit    func(proto.Event)

	mu              sync.Mutex
	text, reasoning strings.Builder
	calls           []model.Call // not yet saved
	ended           []model.Item // results, held until their neighbours have ended too
	running         int
}

func (t *transcriber) take(event proto.Event) {
	t.mu.Lock()
	switch e := event.(type) {
	case *proto.TextDelta:
		t.text.WriteString(e.D)
	case *proto.ReasoningDelta:
		t.reasoning.WriteString(e.D)
	case *proto.ToolStart:
		t.calls, t.running = append(t.calls, model.Call{ID: e.CallID, Name: e.Name, Args: string(e.Args)}), t.running+1
	case *proto.ToolEnd:
		result := model.Item{Role: model.Tool, CallID: e.CallID, Text: e.Output}
		if e.Error != nil {
			result.Failed = e.Error.Kind
		}
		if t.ended, t.running = append(t.ended, result), t.running-1; t.running == 0 {
			t.flush()
		}
	case *proto.Usage:
		t.flush()
		t.session.AddUsage(e.Usage, false)
	}
	t.mu.Unlock()
	t.emit(event)
}

func (t *transcriber) flush() {
	if t.text.Len()+t.reasoning.Len()+len(t.calls) == 0 {
		return
	}
	for _, it := range slices.Insert(t.ended, 0, model.Item{Role: model.Assistant, Text: t.text.String(), Reasoning: t.reasoning.String(), Calls: t.calls}) {
		t.session.Append(it)
	}
	t.text.Reset()
	t.reasoning.Reset()
	t.calls, t.ended = nil, nil
}
