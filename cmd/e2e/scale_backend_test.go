package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"noob/core/harness/harnesstest"
	"noob/core/session"
	"noob/core/session/sessiontest"
)

// backendWorld's model runs a prompt that is $(COMMAND), and answers all else with twenty words. It keeps no request.
func backendWorld(b *testing.B) *world {
	w := newWorld(b)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) == 0 {
			http.NotFound(out, r)
			return
		}
		send := func(delta string) { fmt.Fprintf(out, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta) }
		if _, rest, runs := strings.Cut(string(body[max(bytes.LastIndex(body, []byte(`"role":`)), 0):]), `"content":"$(`); runs {
			command, _, _ := strings.Cut(rest, ")")
			send(`{"tool_calls":[{"index":0,"id":"call_1","function":{"name":"bash","arguments":"{\"cmd\":\"` + command + `\"}"}}]}`)
		} else {
			for range 20 {
				send(`{"content":"word "}`)
			}
		}
		fmt.Fprint(out, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	b.Cleanup(server.Close)
	w.env = append(w.env, "NOOB_BASE_URL="+server.URL+"/v1", "NOOB_CTX=10000000")
	return w
}

func atSizes(b *testing.B, unit string, sizes []int, run func(b *testing.B, w *world, size int)) {
	for _, size := range sizes {
		b.Run(fmt.Sprint(size, unit), func(b *testing.B) { run(b, backendWorld(b), size) })
	}
}

// reportBackend gives what a running process has cost so far, without its commands.
func reportBackend(b *testing.B, pid int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(b, err)
	var user, system float64
	_, _ = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	b.ReportMetric((user+system)*10/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(numberAfter(b, fmt.Sprintf("/proc/%d/status", pid), "VmHWM:"))/1024, "peak-MiB")
	b.ReportMetric(float64(len(open)), "open-files")
}

func flood(megabytes int) string {
	return fmt.Sprintf("yes one line of a long build log, about as wide as they are | head -c %d000000", megabytes)
}

func BenchmarkHTTPTurns(b *testing.B) {
	for _, route := range []string{"run", "chat", "tasks"} {
		atSizes(b, "-"+route, []int{100, 1000}, func(b *testing.B, w *world, turns int) {
			s := w.http()
			for b.Loop() {
				for range turns {
					if route == "tasks" {
						wantIn(b, s.want(200, "GET /tasks/"+s.result(202, "POST /tasks", `{"prompt":"hello"}`).ID+"?wait=60", ""), "word")
					} else {
						wantIn(b, s.want(200, "POST /"+route, `{"prompt":"hello"}`), "word")
					}
				}
			}
			reportBackend(b, s.cmd.Process.Pid)
			b.ReportMetric(s.gauges()["go_goroutines"], "goroutines")
		})
	}
}

func BenchmarkHTTPOneSession(b *testing.B) {
	atSizes(b, "-turns", []int{100, 1000}, func(b *testing.B, w *world, turns int) {
		s := w.http()
		for b.Loop() {
			for range turns {
				s.want(200, "POST /run", `{"prompt":"hello","session":"long"}`)
			}
		}
		reportBackend(b, s.cmd.Process.Pid)
	})
}

func BenchmarkHTTPOutput(b *testing.B) {
	atSizes(b, "MB", []int{10, 100}, func(b *testing.B, w *world, size int) {
		s := w.http()
		for b.Loop() {
			wantIn(b, s.want(200, "POST /chat", `{"prompt":"$(`+flood(size)+`)"}`), "long build log")
		}
		reportBackend(b, s.cmd.Process.Pid)
	})
}

// BenchmarkRelay is one request that repeats so many earlier rounds of 2 KB.
func BenchmarkRelay(b *testing.B) {
	atSizes(b, "-rounds", []int{10, 100, 1000}, func(b *testing.B, w *world, rounds int) {
		c := w.http().chatClient("long")
		for n := range rounds {
			c.messages = append(c.messages, jsonObject{"role": "user", "content": strings.Repeat("\tcall(\"a word\", 12)\n", 100)}, jsonObject{"role": "assistant", "content": fmt.Sprint(n)})
		}
		c.say("start")
		for b.Loop() {
			c.say("more")
		}
		reportBackend(b, c.s.cmd.Process.Pid)
	})
}

// A bareEditor reads noob acp's lines without decoding them, so that the time is noob's.
type bareEditor struct {
	b       *testing.B
	cmd     *exec.Cmd
	in      io.Writer
	out     *bufio.Scanner
	updates int
}

func (w *world) bareEditor(b *testing.B) *bareEditor {
	e := &bareEditor{b: b, cmd: w.command("acp")}
	e.in, _ = e.cmd.StdinPipe()
	out, _ := e.cmd.StdoutPipe()
	must(b, w.start(e.cmd))
	b.Cleanup(func() { _ = e.cmd.Process.Kill(); _ = e.cmd.Wait() })
	e.out = bufio.NewScanner(out)
	e.out.Buffer(make([]byte, 1<<20), 10<<20)
	e.call("initialize", jsonObject{"protocolVersion": 1})
	return e
}

func (e *bareEditor) call(method string, params jsonObject) string {
	fmt.Fprintln(e.in, sortedJSON(jsonObject{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
	for ; e.out.Scan(); e.updates++ {
		if bytes.HasPrefix(e.out.Bytes(), []byte(`{"jsonrpc":"2.0","id":1,`)) {
			wantIn(e.b, e.out.Text(), `"result"`)
			return e.out.Text()
		}
	}
	e.b.Fatalf("no answer to %s: %v", method, e.out.Err())
	return ""
}

func (e *bareEditor) converse(project, prompt string, turns int) {
	_, id, _ := strings.Cut(e.call("session/new", jsonObject{"cwd": project, "mcpServers": []int{}}), `"sessionId":"`)
	for id, _, _ = strings.Cut(id, `"`); turns > 0; turns-- {
		e.call("session/prompt", jsonObject{"sessionId": id, "prompt": []jsonObject{{"type": "text", "text": prompt}}})
	}
}

func (e *bareEditor) report() {
	reportBackend(e.b, e.cmd.Process.Pid)
	e.b.ReportMetric(float64(e.updates)/float64(e.b.N), "updates/op")
}

func BenchmarkACPTurns(b *testing.B) {
	atSizes(b, "-turns", []int{100, 1000}, func(b *testing.B, w *world, turns int) {
		e := w.bareEditor(b)
		for b.Loop() {
			e.converse(w.project, "hello", turns)
		}
		e.report()
	})
}

func BenchmarkACPOutput(b *testing.B) {
	atSizes(b, "MB", []int{10, 100}, func(b *testing.B, w *world, size int) {
		e := w.bareEditor(b)
		for b.Loop() {
			e.converse(w.project, "$("+flood(size)+")", 1)
		}
		e.report()
	})
}

func BenchmarkACPReopen(b *testing.B) {
	atSizes(b, "MB", []int{10, 100}, func(b *testing.B, w *world, size int) {
		author, err := sessiontest.NewAuthor("../..")
		must(b, err)
		must(b, author.Session(session.NewStore(w.config()), "long", w.project, size*1_000_000, 40))
		for _, how := range []string{"load", "resume"} {
			b.Run(how, func(b *testing.B) {
				e := w.bareEditor(b)
				for b.Loop() {
					e.call("session/"+how, jsonObject{"sessionId": "long", "cwd": w.project, "mcpServers": []int{}})
				}
				e.report()
			})
		}
	})
}

// The project's one session is the oldest, so all the others are passed over.
func BenchmarkACPList(b *testing.B) {
	atSizes(b, "-sessions", []int{1000, 10_000}, func(b *testing.B, w *world, count int) {
		author, err := sessiontest.NewAuthor("../..")
		must(b, err)
		store := session.NewStore(w.config())
		must(b, author.Session(store, "mine", w.project, 1000, 1))
		must(b, author.Session(store, "other", w.home, 1000, 1))
		other := w.read(w.config("sessions", "other.jsonl"))
		for n := range count - 2 {
			w.write(w.config("sessions", fmt.Sprint(n, ".jsonl")), other)
		}
		e := w.bareEditor(b)
		for b.Loop() {
			wantIn(b, e.call("session/list", jsonObject{"cwd": w.project}), `"mine"`)
		}
		e.report()
	})
}

// measureFlow has the workflow report on its own process, whose child's peak would otherwise count too.
func (w *world) measureFlow(b *testing.B, body string) {
	w.workflow(body + `; await exec(["sh", "-c", "cp /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status status"])`)
	flowBinary(b)
	var cpu time.Duration
	for b.Loop() {
		cmd := w.command("flow", "-q", "flow.ts")
		w.finish(cmd, "").is(b, 0, "")
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	journals, _ := filepath.Glob(w.home + "/.local/state/noob/run-journals/*")
	b.ReportMetric(float64(len(w.read(journals[0])))/1024, "journal-KiB")
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(numberAfter(b, w.abs("status"), "VmHWM:"))/1024, "peak-MiB")
}

func BenchmarkFlowRuns(b *testing.B) {
	atSizes(b, "-runs", []int{100, 1000}, func(b *testing.B, w *world, runs int) {
		w.measureFlow(b, fmt.Sprintf(`await Promise.all(Array.from({ length: %d }, () => c.run("hello", { access: "read" })))`, runs))
	})
}

func BenchmarkFlowOutput(b *testing.B) {
	atSizes(b, "MB", []int{10, 100}, func(b *testing.B, w *world, size int) {
		w.measureFlow(b, `await c.run("$(`+flood(size)+`)", { access: "write-workspace" })`)
	})
}

// The fake reports all of the output in one line, which the real agents never do.
func BenchmarkHarnessOutput(b *testing.B) {
	atSizes(b, "MB", []int{10, 100}, func(b *testing.B, w *world, size int) {
		w.fakeHarnesses(harnesstest.Always(harnesstest.Turn{Shell: flood(size), Text: "Done."}))
		c := w.serve("--harness", "codex")
		for b.Loop() {
			c.turn("go")
		}
		wantIn(b, shownItems(c), "long build log", "Done.")
		reportBackend(b, c.cmd.Process.Pid)
	})
}
