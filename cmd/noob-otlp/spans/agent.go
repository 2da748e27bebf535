package spans

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"noob/proto"
)

// unfinished is the error.type of what the log never ends. The others are the kinds of a proto.Failure.
const unfinished = "unfinished"

// workflow is the harness that noob-flow gives itself. It puts the workflow's name in place of a model.
const workflow = "workflow"

const maxDepth = 16

// An agent is a conversation or a sub-agent. Its span is the running turn, or all of a sub-agent's life.
type agent struct {
	*writer
	name  string
	setup proto.Setup
	depth int

	span     *span
	parent   context.Context // of its children; it outlasts the span, as sub-agents may
	started  int             // how many spans it has begun
	total    proto.Tokens
	prompt   string // it is redacted last, since a call may give a secret in it its name
	answer   string
	failure  *proto.Error // the last thing that happened
	request  request
	calls    map[string]call
	children map[string]*agent
}

type span struct {
	trace.Span
	began time.Time
}

func newAgent(w *writer, name string) *agent {
	return &agent{writer: w, name: name, parent: context.Background(), calls: map[string]call{}, children: map[string]*agent{}}
}

func (a *agent) add(event proto.Event) {
	a.tick(event)
	switch e := event.(type) {
	case *proto.SessionStart:
		a.setup, a.name = e.Setup, cmp.Or(e.Harness, a.name)
	case *proto.SessionState:
		a.setup = e.Setup
	case *proto.TurnStart:
		if a.depth == 0 {
			a.end(unfinished, "")
			a.beginTurn(e)
		}
		a.request = request{since: a.now}
	case *proto.TurnEnd:
		if a.depth == 0 {
			a.endTurn(e)
		}
	case *proto.Error:
		a.failure = e
	case *proto.Mend:
		a.note("noob.mend", attribute.String("noob.mend.kind", e.Kind))
	case *proto.RequestRetry:
		a.note("noob.retry", attribute.Int("noob.retry.attempt", e.Attempt))
		a.request.begun = true
	case *proto.AskEnd:
		a.note("noob.ask", attribute.Bool("noob.ask.yes", e.Yes))
		a.request.since = a.now
	case *proto.TextDelta, *proto.ReasoningDelta, *proto.TextRetract, *proto.Usage, *proto.ToolStart, *proto.ToolEnd:
		if a.span == nil && a.depth == 0 { // the log starts in mid-turn, or /compact is at work
			a.beginTurn(&proto.TurnStart{})
			if _, lone := e.(*proto.Usage); lone {
				defer a.end("", "")
			}
		}
		a.failure = nil
		a.work(e)
	case *proto.AgentSpawn:
		a.spawn(e)
	case *proto.AgentEvent:
		if inner := e.Inner(); inner != nil && a.children[e.AgentID] != nil {
			a.children[e.AgentID].add(inner)
		}
	case *proto.AgentState:
		if child := a.children[e.AgentID]; child != nil && e.State.Ended() {
			child.end(map[proto.JobState]string{proto.JobFailed: proto.KindError, proto.JobCanceled: proto.KindCanceled}[e.State], e.Detail)
			child.abandon()
			delete(a.children, e.AgentID)
		}
	}
}

// start begins a span below the agent's own.
func (a *agent) start(operation attribute.KeyValue, subject string, at time.Time, options ...trace.SpanStartOption) (context.Context, *span) {
	a.started++
	place := fmt.Sprint(a.parent.Value(placeKey{}), "/", a.started)
	options = append(options, trace.WithTimestamp(at), trace.WithAttributes(operation, semconv.GenAIConversationID(a.session)))
	ctx, started := a.tracer.Start(context.WithValue(a.parent, placeKey{}, place), strings.TrimSpace(operation.Value.AsString()+" "+subject), options...)
	return ctx, &span{started, at}
}

func (a *agent) beginTurn(e *proto.TurnStart) {
	a.parent, a.started = context.WithValue(context.Background(), placeKey{}, fmt.Sprint(a.session, " ", e.Turn, " ", a.now.UnixNano())), 0
	if a.name == workflow {
		a.parent, a.span = a.start(semconv.GenAIOperationNameInvokeWorkflow, a.setup.Model, a.now, trace.WithAttributes(semconv.GenAIWorkflowName(a.setup.Model)))
	} else {
		a.parent, a.span = a.start(semconv.GenAIOperationNameInvokeAgent, a.name, a.now, trace.WithAttributes(attribute.Int("noob.turn", e.Turn)))
	}
	a.request, a.total, a.answer, a.failure = request{since: a.now}, proto.Tokens{}, "", nil
	a.prompt = e.Prompt
}

func (a *agent) endTurn(e *proto.TurnEnd) {
	switch {
	case e.Interrupted:
		a.end(proto.KindCanceled, "")
	case a.failure != nil:
		a.end(proto.KindError, a.failure.Line)
	default:
		a.end("", "")
	}
}

func (a *agent) spawn(e *proto.AgentSpawn) {
	if a.depth == maxDepth {
		return
	}
	if old := a.children[e.AgentID]; old != nil {
		old.abandon()
	}
	if !trace.SpanContextFromContext(a.parent).IsValid() {
		a.beginTurn(&proto.TurnStart{})
	}
	child := newAgent(a.writer, "subagent")
	if child.depth, child.request.since = a.depth+1, a.now; a.name != workflow {
		child.setup = a.setup
	}
	child.parent, child.span = a.start(semconv.GenAIOperationNameInvokeAgent, child.name, a.now, trace.WithAttributes(semconv.GenAIAgentID(e.AgentID)))
	child.prompt, a.children[e.AgentID] = e.Prompt, child
}

func (a *agent) note(name string, detail attribute.KeyValue) {
	if a.span != nil {
		a.span.AddEvent(name, trace.WithTimestamp(a.now), trace.WithAttributes(detail))
	}
}

// end closes the agent's span, and its request and calls with it. An empty kind means success.
func (a *agent) end(kind, why string) {
	if a.span == nil {
		return
	}
	if a.request.begun {
		a.endRequest(nil, kind, why)
	}
	a.abandonCalls(cmp.Or(kind, unfinished))
	if a.name != workflow {
		a.span.SetAttributes(append(a.model(), semconv.GenAIAgentName(a.name))...)
	}
	if a.total.Prompt > 0 {
		a.span.SetAttributes(usage(a.total)...)
	}
	a.span.SetAttributes(a.messages(semconv.GenAIInputMessagesKey, "user", a.prompt, "")...)
	a.span.SetAttributes(a.messages(semconv.GenAIOutputMessagesKey, "assistant", a.answer, finishReason(kind))...)
	a.finish(a.span, kind, why)
	a.span = nil
}

// abandon closes what will get no more events.
func (a *agent) abandon() {
	a.end(unfinished, "")
	for _, child := range a.children {
		child.abandon()
	}
}

func (a *agent) finish(span *span, kind, why string) {
	if kind != "" {
		span.SetAttributes(semconv.ErrorTypeKey.String(kind))
		span.SetStatus(codes.Error, a.content(why))
	}
	span.End(trace.WithTimestamp(later(a.now, span.began))) // clocks are set back at times
}
