package spans

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"noob/proto"
)

// A request is the time that the model has had since a prompt or the last tool result. No event marks its start.
type request struct {
	since    time.Time
	begun    bool // something of it has been seen
	answered bool // it has its span, and the calls that it made are coming
	text     []byte
}

type call struct {
	*proto.ToolStart
	announced time.Time
}

func (a *agent) work(event proto.Event) {
	switch e := event.(type) {
	case *proto.TextDelta:
		if a.request.begun = true; a.redactor != nil && len(a.request.text) < 2*maxContent {
			a.request.text = append(a.request.text, e.D...)
		}
	case *proto.ReasoningDelta:
		a.request.begun = true
	case *proto.TextRetract:
		a.request.text = nil
	case *proto.Usage:
		a.endRequest(&e.Usage, "", "")
	case *proto.ToolStart:
		if !a.request.answered && len(a.calls) == 0 { // the server reports no usage
			a.endRequest(nil, "", "")
		}
		a.calls[e.CallID] = call{e, a.now}
	case *proto.ToolEnd:
		a.endCall(e)
	}
}

func (a *agent) endRequest(tokens *proto.Tokens, kind, why string) {
	text, since := string(a.request.text), a.request.since
	a.answer, a.request = cmp.Or(text, a.answer), request{since: a.now, answered: true}
	if a.name == workflow { // its text is its result
		return
	}
	_, span := a.start(semconv.GenAIOperationNameChat, a.setup.Model, since, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(a.model()...))
	if u, err := url.Parse(a.setup.Endpoint); err == nil && u.Hostname() != "" {
		port, _ := strconv.Atoi(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
		span.SetAttributes(semconv.ServerAddress(u.Hostname()), semconv.ServerPort(port))
	}
	if tokens != nil {
		span.SetAttributes(usage(*tokens)...)
		if tokens.PrefillMS > 0 {
			span.SetAttributes(attribute.Float64("noob.prefill_ms", float64(tokens.PrefillMS)), attribute.Float64("noob.decode_ms", float64(tokens.DecodeMS)))
		}
		a.total = a.total.Plus(*tokens)
	}
	span.SetAttributes(a.messages(semconv.GenAIOutputMessagesKey, "assistant", text, finishReason(kind))...)
	a.finish(span, kind, why)
}

func (a *agent) model() []attribute.KeyValue {
	// The conventions name the API that is spoken, whoever serves it.
	provider := semconv.GenAIProviderNameOpenAI
	if strings.HasPrefix(a.name, "claude") {
		provider = semconv.GenAIProviderNameAnthropic
	}
	if a.setup.Model == "" {
		return []attribute.KeyValue{provider}
	}
	return []attribute.KeyValue{provider, semconv.GenAIRequestModel(a.setup.Model)}
}

func usage(tokens proto.Tokens) []attribute.KeyValue {
	attributes := []attribute.KeyValue{semconv.GenAIUsageInputTokens(tokens.Prompt), semconv.GenAIUsageOutputTokens(tokens.Completion)}
	if !tokens.CacheUnknown {
		attributes = append(attributes, semconv.GenAIUsageCacheReadInputTokens(tokens.CachedPrompt))
	}
	if tokens.Cost != nil {
		attributes = append(attributes, attribute.Float64("noob.cost_usd", float64(*tokens.Cost)))
	}
	return attributes
}

func (a *agent) endCall(e *proto.ToolEnd) {
	c, ok := a.calls[e.CallID]
	if !ok {
		return
	}
	delete(a.calls, e.CallID)
	elapsed := time.Duration(e.ElapsedMS) * time.Millisecond
	if e.TS == 0 {
		a.now = later(a.now, c.announced.Add(elapsed))
	}
	// Its own running time, without the wait for the user or for earlier calls.
	span := a.startCall(c, a.now.Add(-elapsed))
	failure := cmp.Or(e.Error, &proto.Failure{})
	if result := a.content(cmp.Or(e.Output, failure.Detail)); result != "" {
		span.SetAttributes(semconv.GenAIToolCallResultKey.String(result))
	}
	if failure.Kind == proto.KindExitStatus {
		span.SetAttributes(semconv.ProcessExitCode(failure.Code))
	}
	a.finish(span, failure.Kind, failure.Message)
	a.request = request{since: later(a.request.since, a.now)}
}

func (a *agent) startCall(c call, at time.Time) *span {
	_, span := a.start(semconv.GenAIOperationNameExecuteTool, c.Name, at,
		trace.WithAttributes(semconv.GenAIToolName(c.Name), semconv.GenAIToolCallID(c.CallID), semconv.GenAIToolType("function")))
	if a.redactor != nil {
		span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(clip(string(a.redactor.JSON(c.Args)))))
	}
	return span
}

func (a *agent) abandonCalls(kind string) {
	for _, id := range slices.Sorted(maps.Keys(a.calls)) {
		a.finish(a.startCall(a.calls[id], a.calls[id].announced), kind, "")
	}
	clear(a.calls)
}
