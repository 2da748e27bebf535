package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"noob/cmd/noob-otlp/spans"
	"noob/core/config"
)

const (
	usualEndpoint = "http://localhost:4318"
	patience      = 2 * time.Second // with a receiver that does not answer
	queueSize     = 8192
	batchSize     = 64 // with content, that stays under the 4 MiB that receivers commonly take
)

// tracesURL adds the path of traces to a receiver's address, as the OTLP specification says.
func tracesURL(flag string) (string, error) {
	whole := os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	given := strings.TrimSpace(cmp.Or(flag, whole, os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), usualEndpoint))
	if !strings.Contains(given, "://") {
		given = "http://" + given
	}
	u, err := url.Parse(given)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || u.User != nil {
		return "", errors.New("the endpoint must be an address such as " + usualEndpoint + "; credentials go in OTEL_EXPORTER_OTLP_HEADERS")
	}
	if flag != "" || whole == "" {
		u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v1/traces") + "/v1/traces"
	}
	return u.String(), nil
}

// A sender exports spans in batches, and counts them so that no loss goes unreported.
type sender struct {
	sdk.SpanExporter
	provider *sdk.TracerProvider
	address  string
	failed   func(error)
	// exporting ends a while after the user has asked to stop.
	exporting   context.Context
	giveUp      context.CancelFunc
	follow      bool
	ended, sent atomic.Int64
	mu          sync.Mutex
	err         error
}

// newSender calls stop when a finished log cannot be sent. For one that is followed it waits for the receiver.
func newSender(ctx context.Context, address string, follow, pipe bool, stop func()) (_ *sender, err error) {
	s := &sender{address: config.Redact(address), follow: follow}
	s.exporting, s.giveUp = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(patience, s.giveUp) })
	retry := otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 200 * time.Millisecond, MaxInterval: 5 * time.Second}
	s.failed = func(err error) { say(err.Error()) }
	if !follow {
		retry.MaxElapsedTime, s.failed = patience, func(error) { stop(); s.giveUp() }
	}
	if s.SpanExporter, err = otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(address), otlptracehttp.WithRetry(retry)); err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("noob")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("%w; check OTEL_RESOURCE_ATTRIBUTES", err)
	}
	batching := []sdk.BatchSpanProcessorOption{sdk.WithMaxQueueSize(queueSize), sdk.WithMaxExportBatchSize(batchSize), sdk.WithBatchTimeout(500 * time.Millisecond)}
	if !follow || !pipe { // a file can wait, but a run may be writing to the pipe
		batching = append(batching, sdk.WithBlocking(), sdk.WithMaxQueueSize(4*batchSize))
	}
	s.provider = sdk.NewTracerProvider(sdk.WithResource(service), sdk.WithIDGenerator(spans.IDs{}),
		sdk.WithSpanProcessor(counter{sdk.NewBatchSpanProcessor(s, batching...), &s.ended}))
	return s, nil
}

type counter struct {
	sdk.SpanProcessor
	ended *atomic.Int64
}

func (c counter) OnEnd(span sdk.ReadOnlySpan) {
	c.ended.Add(1)
	c.SpanProcessor.OnEnd(span)
}

// ExportSpans keeps its errors from the SDK, which would log each one.
func (s *sender) ExportSpans(_ context.Context, batch []sdk.ReadOnlySpan) error {
	if s.follow {
		defer time.AfterFunc(patience, func() { say(s.address + " does not take the spans yet; they wait for it") }).Stop()
	}
	err := s.SpanExporter.ExportSpans(s.exporting, batch)
	if err == nil {
		s.sent.Add(int64(len(batch)))
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err = cmp.Or(s.err, err); s.exporting.Err() == nil {
		s.failed(err)
	}
	return nil
}

func (s *sender) close() (sent int, err error) {
	defer s.giveUp()
	if err := s.provider.Shutdown(context.Background()); err != nil {
		return 0, err
	}
	sent = int(s.sent.Load())
	if int64(sent) == s.ended.Load() {
		return sent, nil
	}
	return sent, fmt.Errorf("%s took only %d spans: %w; check that a receiver of OTLP over HTTP listens there, and send the log again",
		s.address, sent, cmp.Or(s.err, errors.New("it fell too far behind the pipe")))
}
