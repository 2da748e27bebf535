package e2e

import (
	"slices"
	"testing"
	"time"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

// These measure noob alone. cmd/noob-bench compares it with other agents.

func BenchmarkCancel(b *testing.B) {
	for name, step := range map[string]func() mt.Step{
		"stream":  func() mt.Step { return mt.Step{Text: "so", Hold: make(chan struct{})} },
		"backoff": func() mt.Step { return mt.Fail(503, "busy") },
		"command": func() mt.Step { return mt.Use("bash", "cmd", "trap '' TERM; echo up; sleep 600") },
		"ask":     func() mt.Step { return mt.Use("bash", "cmd", "true", "unsandboxed", true) },
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			c := w.serve()
			var worst time.Duration
			for b.Loop() {
				w.server.Add(step())
				c.send(&proto.PromptSubmit{Text: "go"})
				for !slices.Contains([]string{"text.delta", "request.retry", "tool.progress", "ask"}, proto.TypeOf(c.next())) {
				}
				start := time.Now()
				c.send(&proto.TurnCancel{})
				await[*proto.TurnEnd](c)
				worst = max(worst, time.Since(start))
			}
			b.ReportMetric(worst.Seconds()*1000, "ms-worst")
			b.ReportMetric(0, "ns/op")
		})
	}
}
