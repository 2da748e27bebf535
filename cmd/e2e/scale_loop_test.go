package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

// tireless serves a model that checks and keeps nothing, so that it costs little at any length.
// It answers a request for a summary and a sub-agent by itself, and asks call about the others.
func (w *world) tireless(call func(afterResult bool) *mt.Call) {
	var mu sync.Mutex
	var body bytes.Buffer
	calls := 0
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(out, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		body.Reset()
		_, _ = body.ReadFrom(r.Body) // the client has gone
		last := body.Bytes()[bytes.LastIndex(body.Bytes(), []byte(`{"role":"`)):]
		delta := map[string]any{"content": "That is done, and here is a sentence or two to say what was done and why."}
		aside := bytes.Contains(last, []byte("replaced by your summary")) || bytes.Contains(body.Bytes()[:300], []byte("Worker "))
		if !aside && !bytes.Contains(last, []byte("noob_background_subagent")) {
			if c := call(bytes.HasPrefix(last, []byte(`{"role":"tool"`))); c != nil {
				calls++
				delta = map[string]any{"tool_calls": []any{map[string]any{"id": fmt.Sprint("call_", calls), "function": map[string]string{"name": c.Name, "arguments": c.Args}}}}
			}
		}
		text, _ := json.Marshal(delta)
		fmt.Fprintf(out, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":20}}`+"\n\ndata: [DONE]\n\n", text, body.Len()/4)
	}))
	w.t.Cleanup(server.Close)
	w.env = append(w.env, "NOOB_BASE_URL="+server.URL+"/v1")
}

// oneCallEach has the model make one call for each prompt.
func (w *world) oneCallEach(call func(n int) mt.Call) {
	n := 0
	w.tireless(func(afterResult bool) *mt.Call {
		if afterResult || call == nil {
			return nil
		}
		n++
		return new(call(n))
	})
}

// readsOf writes files of 2 KB, and returns the calls that read them in turn.
func (w *world) readsOf(files int) func(n int) mt.Call {
	for i := range files {
		w.write(fmt.Sprintf("src/%d.txt", i), strings.Repeat(fmt.Sprintf("%-63d\n", i), 32))
	}
	return func(n int) mt.Call { return mt.Tool("read", "path", fmt.Sprintf("src/%d.txt", n%files)) }
}

// busyTime is how long the core's threads have run, which other programs disturb less than the clock.
func (c *client) busyTime() (busy time.Duration) {
	stats, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", c.cmd.Process.Pid))
	for _, path := range stats {
		var ns time.Duration
		data, _ := os.ReadFile(path) // the thread has ended
		_, _ = fmt.Sscan(string(data), &ns)
		busy += ns
	}
	return busy
}

// reportHoldings ends the core, to have it list its goroutines.
func (c *client) reportHoldings(b *testing.B) {
	proc := fmt.Sprint("/proc/", c.cmd.Process.Pid)
	open, err := os.ReadDir(proc + "/fd")
	must(b, err)
	var peak float64
	_, rest, _ := strings.Cut(c.w.read(proc+"/status"), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	must(b, err)
	must(b, c.cmd.Process.Signal(syscall.SIGABRT))
	c.drain()
	b.ReportMetric(peak/1024, "MiB-peak")
	b.ReportMetric(float64(len(open)), "descriptors")
	b.ReportMetric(float64(strings.Count(c.w.read(c.stderr), "\ngoroutine ")), "goroutines")
	b.ReportMetric(0, "ns/op")
}

// reportTenths does so many steps, and reports what one costs the core in the second tenth and in the last.
func (c *client) reportTenths(b *testing.B, steps int, step func(n int)) {
	var marks []time.Duration
	for n := range steps {
		if n%(steps/10) == 0 {
			marks = append(marks, c.busyTime())
		}
		step(n)
		c.seen = nil
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(steps/10) }
	b.ReportMetric(each(marks[2]-marks[1]), "cpu-ms-early")
	b.ReportMetric(each(c.busyTime()-marks[9]), "cpu-ms-late")
	c.reportHoldings(b)
}

func inWorldsOf(b *testing.B, name string, sizes []int, run func(b *testing.B, w *world, size int)) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
			for b.Loop() {
				w := newWorld(b)
				w.env = append(w.env, "NOOB_CTX=32768")
				run(b, w, size)
			}
		})
	}
}

func BenchmarkTurns(b *testing.B) {
	turns := func(name string, prepare func(w *world) func(n int) mt.Call) {
		inWorldsOf(b, name, []int{100, 1000}, func(b *testing.B, w *world, turns int) {
			w.oneCallEach(prepare(w))
			c := w.serve()
			c.reportTenths(b, turns, func(n int) { c.turn(fmt.Sprint("Do the next part of the work, which is number ", n)) })
		})
	}
	turns("talk", func(*world) func(int) mt.Call { return nil })
	turns("read", func(w *world) func(int) mt.Call { return w.readsOf(60) })
	turns("write", func(*world) func(int) mt.Call {
		return func(n int) mt.Call {
			return mt.Tool("write", "path", fmt.Sprintf("src/%d.txt", n%60), "content", strings.Repeat(fmt.Sprintln("line", n), 200))
		}
	})
	turns("command", func(*world) func(int) mt.Call {
		return func(n int) mt.Call { return mt.Tool("bash", "cmd", fmt.Sprint("echo ", n, " | tee log")) }
	})
}

// With no compaction each request is longer than the last, and has to be sent whole.
func BenchmarkTurnsInAHugeWindow(b *testing.B) {
	inWorldsOf(b, "read", []int{100, 1000}, func(b *testing.B, w *world, turns int) {
		w.env = append(w.env, "NOOB_CTX=2000000")
		w.oneCallEach(w.readsOf(turns))
		c := w.serve()
		c.reportTenths(b, turns, func(int) { c.turn("go on") })
	})
}

func BenchmarkRoundsInOneTurn(b *testing.B) {
	inWorldsOf(b, "read", []int{200, 2000}, func(b *testing.B, w *world, rounds int) {
		read, n := w.readsOf(60), 0
		w.tireless(func(bool) *mt.Call {
			if n++; n > rounds {
				return nil
			}
			return new(read(n))
		})
		c := w.serve()
		c.turn("read them all")
		b.ReportMetric(c.busyTime().Seconds()*1000/float64(rounds), "cpu-ms/round")
		c.reportHoldings(b)
	})
}

func BenchmarkSubAgents(b *testing.B) {
	inWorldsOf(b, "one-each-turn", []int{100, 1000}, func(b *testing.B, w *world, agents int) {
		w.oneCallEach(func(n int) mt.Call { return spawn(fmt.Sprint("Look into part ", n), "tools", "read-only") })
		c := w.serve()
		c.reportTenths(b, agents, func(int) {
			c.turn("delegate")
			await[*proto.TurnEnd](c) // for its report
		})
	})
}

func BenchmarkQueuedPrompts(b *testing.B) {
	inWorldsOf(b, "1KB", []int{100, 1000}, func(b *testing.B, w *world, prompts int) {
		w.oneCallEach(nil)
		var input []byte
		for n := range prompts {
			input, _ = proto.Append(input, &proto.PromptSubmit{Text: fmt.Sprint(n, strings.Repeat(" word", 200))})
		}
		b.ReportMetric(w.measureRun(b, bytes.NewReader(input), "serve"), "MB-out")
	})
}

// measureRun runs noob to its end, and returns the megabytes that it wrote.
func (w *world) measureRun(b *testing.B, input io.Reader, args ...string) float64 {
	cmd := w.command(args...)
	cmd.Stdin = input
	out, err := cmd.StdoutPipe()
	must(b, err)
	start := time.Now()
	must(b, w.start(cmd))
	written, err := io.Copy(io.Discard, out)
	must(b, err)
	must(b, cmd.Wait())
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	b.ReportMetric(0, "ns/op")
	return float64(written) / 1e6
}
