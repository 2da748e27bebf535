package http

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"noob/core/surface/oneway"
	"noob/proto"
)

// metrics holds counters by name, then by their labels in Prometheus's text form.
type metrics struct {
	mu        sync.Mutex
	counters  map[string]map[string]float64
	durations [len(durationBuckets) + 1]int
	seconds   float64
}

var durationBuckets = [...]float64{0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600}

var counterHelp = [...][2]string{
	{"noob_http_requests_total", "Requests answered."},
	{"noob_turns_total", "Turns ended."},
	{"noob_tokens_total", "Tokens that the model server reported."},
	{"noob_cost_dollars_total", "What the requests with a known price cost."},
	{"noob_tool_calls_total", "Tool calls ended."},
	{"noob_mends_total", "Slips of the model or its server that were put right."},
	{"noob_model_retries_total", "Requests to the model server that were sent again."},
}

// A model can make up any number of tool names.
const maxSeries = 200

func (m *metrics) add(name, labels string, amount float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counters == nil {
		m.counters = map[string]map[string]float64{}
	}
	if m.counters[name] == nil {
		m.counters[name] = map[string]float64{}
	}
	if _, known := m.counters[name][labels]; !known && len(m.counters[name]) >= maxSeries {
		labels = ""
	}
	m.counters[name][labels] += amount
}

func (m *metrics) countRequest(pattern string, code int) {
	m.add("noob_http_requests_total", fmt.Sprintf(`{route=%q,code="%d"}`, cmp.Or(pattern, "other"), code), 1)
}

func (m *metrics) countTurn(status proto.JobState, took time.Duration) {
	m.add("noob_turns_total", fmt.Sprintf(`{status=%q}`, status), 1)
	m.mu.Lock()
	defer m.mu.Unlock()
	bucket, _ := slices.BinarySearch(durationBuckets[:], took.Seconds())
	m.durations[bucket]++
	m.seconds += took.Seconds()
}

// watcher returns what counts one host's events.
func (m *metrics) watcher() func(proto.Event) {
	tools := map[string]string{}
	return func(event proto.Event) {
		switch e := oneway.Unwrap(event).(type) {
		case *proto.ToolStart:
			if tools[e.CallID] = e.Name; len(e.Name) > 64 || strings.ContainsFunc(e.Name, func(r rune) bool { return r <= ' ' || r > '~' }) {
				tools[e.CallID] = "other"
			}
		case *proto.ToolEnd:
			m.add("noob_tool_calls_total", fmt.Sprintf(`{tool=%q,failed="%t"}`, cmp.Or(tools[e.CallID], "other"), e.Error != nil), 1)
			delete(tools, e.CallID)
		case *proto.Mend:
			m.add("noob_mends_total", fmt.Sprintf(`{kind=%q}`, e.Kind), 1)
		case *proto.RequestRetry:
			m.add("noob_model_retries_total", "", 1)
		case *proto.Usage:
			m.add("noob_tokens_total", `{kind="prefilled"}`, float64(e.Usage.Prefilled()))
			m.add("noob_tokens_total", `{kind="cached"}`, float64(e.Usage.CachedPrompt))
			m.add("noob_tokens_total", `{kind="completion"}`, float64(e.Usage.Completion))
			if e.Usage.Cost != nil {
				m.add("noob_cost_dollars_total", "", float64(*e.Usage.Cost))
			}
		}
	}
}

func (m *metrics) text(running, waiting int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var out strings.Builder
	family := func(name, kind, help string) {
		fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	for _, counter := range counterHelp {
		family(counter[0], "counter", counter[1])
		series := m.counters[counter[0]]
		for _, labels := range slices.Sorted(maps.Keys(series)) {
			fmt.Fprintf(&out, "%s%s %s\n", counter[0], labels, strconv.FormatFloat(series[labels], 'f', -1, 64))
		}
	}
	family("noob_turns_running", "gauge", "Turns that are running.")
	fmt.Fprintln(&out, "noob_turns_running", running)
	family("noob_turns_waiting", "gauge", "Turns that wait for a slot.")
	fmt.Fprintln(&out, "noob_turns_waiting", waiting)
	family("go_goroutines", "gauge", "Goroutines that exist.")
	fmt.Fprintln(&out, "go_goroutines", runtime.NumGoroutine())
	const name = "noob_turn_duration_seconds"
	family(name, "histogram", "From a turn's acceptance to its end.")
	total := 0
	for i, count := range m.durations {
		bound := "+Inf"
		if total += count; i < len(durationBuckets) {
			bound = fmt.Sprint(durationBuckets[i])
		}
		fmt.Fprintf(&out, "%s_bucket{le=%q} %d\n", name, bound, total)
	}
	fmt.Fprintf(&out, "%s_sum %g\n%[1]s_count %[3]d\n", name, m.seconds, total)
	return out.String()
}

func (s *service) showMetrics(w http.ResponseWriter, _ *http.Request) error {
	running, waiting, _ := s.gate.state()
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	fmt.Fprint(w, s.metrics.text(running, waiting))
	return nil
}
