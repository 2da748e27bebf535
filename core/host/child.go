package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"noob/core/agent"
	"noob/core/config"
	"noob/core/model"
	"noob/core/plugin"
	"noob/core/prompt"
	"noob/core/session"
	"noob/core/tool"
	"noob/proto"
)

// A Task is the work of one sub-agent.
type Task struct {
	Prompt        string
	Tools         string // a profile, such as config.ReadOnly
	MaxTurns      int    // 0 leaves it to the settings
	WithoutSkills []string

	role plugin.Role
}

// A Report is how a task ended.
type Report struct {
	Text   string
	Rounds int
}

// RunTask does a task in place of a conversation, and passes its events to sink.
func RunTask(ctx context.Context, opts Options, task Task, sink func(proto.Event)) (Report, error) {
	opts.NoSave, opts.Unattended = true, true
	h, err := New(opts, sink)
	if err != nil {
		return Report{}, err
	}
	defer h.Close()
	c := h.conv.Load()
	if err := c.checkTrust(ctx); err != nil {
		return Report{}, err
	}
	c.tools.WithoutSkills = task.WithoutSkills
	child := c.newChild(task, true)
	child.emit = c.Emit
	return child.run(ctx, 0)
}

// A child is a sub-agent's own conversation, kept in memory. It is that agent's Host.
type child struct {
	*conversation
	task   Task
	id     string
	emit   func(proto.Event)
	set    *tool.Set
	prompt *prompt.Prompt

	mu       sync.Mutex
	gathered int             // web calls that succeeded
	webCalls map[string]bool // by id
}

// newChild takes what it needs of the parent now, as that may change before the child's turn comes.
func (c *conversation) newChild(task Task, mayDelegate bool) *child {
	only := config.ToolsOf(task.Tools)
	if task.role.Name != "" {
		only = append([]string{}, task.role.AllowedTools...)
	}
	c.tools.BeforeWeb()
	k := &child{conversation: c, task: task, set: c.tools.Child(only), webCalls: map[string]bool{}}
	if k.set.Task = task.Prompt; mayDelegate {
		k.set.Delegate, k.set.Fleet = c.tools.Delegate, c.tools.Fleet
	}
	k.prompt = c.buildPrompt(k.set.Names())
	return k
}

func (k *child) run(ctx context.Context, lane int) (Report, error) {
	k.prompt.ForSubAgent(lane, k.task.role.SystemPrompt)
	s := &session.Session{Prefix: &model.Prefix{System: k.prompt.System(), Tools: k.set.Schemas(orderFor(lane, k.set.Names()))}}
	s.Forget()
	a := agent.New(k, k.host.finder.Client, s, k.set)
	a.Admit, a.Rounds = k.admit(a, false), model.Smallest(k.task.MaxTurns, k.set.Settings.Tasks.MaxTurns)
	a.SubAgent = true
	k.set.Emit, k.set.Fill = k.Emit, a.Fill
	defer k.set.Jobs.Close()

	k.Emit(&proto.TurnStart{Turn: 1})
	a.Append(session.PromptItem(k.task.Prompt, ""))
	err := a.Answer(ctx)
	if reminder, _ := k.shortfall(lastAnswer(s)); err == nil && reminder != "" {
		a.Tell(reminder)
		if err = a.Answer(ctx); err == nil {
			_, err = k.shortfall(lastAnswer(s))
		}
	}
	if err != nil && ctx.Err() == nil {
		k.Emit(&proto.Error{Line: err.Error()})
	}
	k.Emit(&proto.TurnEnd{Turn: 1, Interrupted: err != nil && ctx.Err() != nil})
	return Report{lastAnswer(s), a.RoundsTaken()}, err
}

// orderFor has each lane's tools start unlike any other's, for the templates that put them ahead of the prompt.
func orderFor(lane int, names []string) []string {
	if len(names) < 2 {
		return names
	}
	first := 1 + lane%(len(names)-1)
	return slices.Concat(names[first:], names[:first])
}

func lastAnswer(s *session.Session) string {
	for _, it := range slices.Backward(s.History()) {
		if text := strings.TrimSpace(it.Text); it.Role == model.Assistant && text != "" {
			return text
		}
	}
	return ""
}

const leastSources = 2

// shortfall says what a report lacks: to the sub-agent, which gets one reminder, and to its parent.
func (k *child) shortfall(report string) (reminder string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.task.Tools == config.Web && k.gathered < leastSources:
		return "Your report needs sources. Use websearch to search or fetch at least twice, then report again.", errors.New("it did not gather two sources from the web, so this rests on its memory")
	case k.task.role.OutputContract == plugin.Review && !plugin.HasVerdict(report):
		return "Send your review again. " + plugin.AskForVerdict, errors.New("its review has no verdict")
	}
	return "", nil
}

// Emit passes an event on, and counts the sources gathered.
func (k *child) Emit(event proto.Event) {
	k.mu.Lock()
	switch e := event.(type) {
	case *proto.ToolStart:
		k.webCalls[e.CallID] = tool.GathersSources(e.Name, e.Args)
	case *proto.ToolEnd:
		if k.webCalls[e.CallID] && e.Error == nil {
			k.gathered++
		}
	}
	k.mu.Unlock()
	k.emit(event)
}

// Ask says who is asking.
func (k *child) Ask(ctx context.Context, question string) bool {
	return k.conversation.Ask(ctx, "For "+cmp.Or(k.id, "a sub-agent")+": "+question)
}

// Endpoint is the parent's, with the role's model.
func (k *child) Endpoint(ctx context.Context) (model.Endpoint, error) {
	to, err := k.conversation.Endpoint(ctx)
	if to.Schema = nil; err == nil && k.task.role.Model != "" {
		to.Model = k.task.role.Model
		k.host.finder.Client.Study(ctx, to)
	}
	return to, err
}

// Window is that of the model which the child uses.
func (k *child) Window() int {
	to := k.host.finder.Known(k.Settings())
	to.Model = cmp.Or(k.task.role.Model, to.Model)
	return k.host.finder.Client.Profile(to).Window
}

// Change has undo cover what the child does.
func (k *child) Change(ctx context.Context, call *tool.Call, run func()) {
	unnamed := *call
	if k.id != "" {
		unnamed.ID = "" // the parent has no such call, or another of that id
	}
	k.watch(ctx, k.set, &unnamed, run)
}
