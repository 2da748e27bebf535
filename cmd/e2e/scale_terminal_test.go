package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"noob/core/session"
	"noob/core/session/sessiontest"
)

// serveReplies answers each request with the deltas that reply gives for it, as fast as they are read.
func (w *world) serveReplies(reply func(request []byte, delta func(map[string]any))) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(out, r)
			return
		}
		request, _ := io.ReadAll(r.Body)
		out.Header().Set("Content-Type", "text/event-stream")
		reply(request, func(d map[string]any) {
			text, _ := json.Marshal(d)
			fmt.Fprintf(out, `data: {"choices":[{"index":0,"delta":%s}]}`+"\n\n", text)
		})
		fmt.Fprint(out, `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	w.t.Cleanup(server.Close)
	w.env = append(w.env, "NOOB_BASE_URL="+server.URL+"/v1", "NOOB_CTX=100000000", "NOOB_WARMUP=off", "NOOB_THEME=dark")
}

// skipTo reads past output of any length, until a text.
func skipTo(t testing.TB, out io.Reader, text string) {
	t.Helper()
	buffer, kept := make([]byte, 64<<10), 0
	for {
		n, err := out.Read(buffer[kept:])
		if n += kept; bytes.Contains(buffer[:n], []byte(text)) {
			return
		} else if err != nil {
			t.Fatalf("no %q (%v) after %q", text, err, buffer[:n])
		}
		kept = copy(buffer, buffer[max(n-200, 0):n])
	}
}

// watchMemory follows a process's peak. The one from wait would count this process's own.
func watchMemory(pid int) (mebibytes func() float64) {
	stop, peak := make(chan struct{}), make(chan float64)
	go func() {
		var kibibytes float64
		for stopped := false; !stopped; {
			select {
			case <-stop:
				stopped = true
			case <-time.After(10 * time.Millisecond):
			}
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
				_, _ = fmt.Sscan(rest, &kibibytes)
			}
		}
		peak <- kibibytes / 1024
	}()
	return func() float64 {
		close(stop)
		return <-peak
	}
}

// inDock times what is done in a terminal, from its start.
func inDock(b *testing.B, w *world, do func(*terminal), args ...string) {
	noobBinary(b)
	var peak float64
	var cpu time.Duration
	for b.Loop() {
		term := w.onTerminal(w.dockCommand(args...), 120, 40)
		term.await("›")
		do(term)
		b.StopTimer()
		peak, cpu = watchMemory(term.supervised())(), term.cpuTime()
		term.press(keyCtrlC + keyCtrlC + keyCtrlC)
		_, _ = io.Copy(io.Discard, term.keyboard) // until it has gone
		b.StartTimer()
	}
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(milliseconds(cpu), "cpu-ms")
}

const lastWord = "FINISHED"

func onTerminalAlone(b *testing.B, prepare func(*world)) {
	b.Run("terminal", func(b *testing.B) {
		w := newWorld(b)
		prepare(w)
		inDock(b, w, func(term *terminal) {
			term.press("go\r")
			skipTo(b, term.keyboard, lastWord)
		})
	})
}

// onEverySurface times one turn whose answer ends in lastWord.
func onEverySurface(b *testing.B, prepare func(*world)) {
	onTerminalAlone(b, prepare)
	for _, args := range []string{"", "exec", "exec --json"} {
		b.Run(cmp.Or(args, "lines"), func(b *testing.B) {
			w := newWorld(b)
			prepare(w)
			noobBinary(b)
			var peak float64
			var cpu time.Duration
			for b.Loop() {
				cmd := w.command(strings.Fields(args)...)
				cmd.Stdin = strings.NewReader("go\n")
				out, err := cmd.StdoutPipe()
				must(b, err)
				must(b, cmd.Start())
				memory := watchMemory(cmd.Process.Pid)
				skipTo(b, out, lastWord)
				must(b, cmd.Wait())
				peak, cpu = memory(), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(milliseconds(cpu), "cpu-ms")
		})
	}
}

// sayAtLength sends about so many bytes, a word to a delta, which never repeat as a loop would.
func sayAtLength(delta func(map[string]any), head, pattern string, size int) {
	random := rand.New(rand.NewPCG(1, 2))
	delta(map[string]any{"content": head})
	for size > 0 {
		for word := range strings.SplitAfterSeq(pattern, " ") {
			word = strings.ReplaceAll(word, "#", fmt.Sprintf("n%x", random.Uint32()>>12))
			delta(map[string]any{"content": word})
			size -= len(word)
		}
	}
}

func BenchmarkSurfacesLongAnswer(b *testing.B) {
	const sentence, statement = "Some **bold #** prose with `#` in it that goes # on. ", "if err := #(ctx, \"#\", 12); err != nil { return # } // why\n"
	for _, shape := range [][3]string{
		{"mixed", "", strings.Repeat(sentence, 8) + "\n\n```go\n" + strings.Repeat(statement, 10) + "```\n\n| a | b |\n|---|---|\n" + strings.Repeat("| # two | 漢字 # |\n", 5) + "\n"},
		{"one line", "", sentence}, {"one table", "| a | b |\n|---|---|\n", "| # two | 漢字 # |\n"}, {"one line of code", "```json\n", `{"#": "#"}, `},
	} {
		measure := onTerminalAlone // only Markdown minds the shape
		if shape[0] == "mixed" {
			measure = onEverySurface
		}
		for _, size := range []int{200_000, 2_000_000} {
			b.Run(fmt.Sprint(shape[0], "/", size/1000, " KB"), func(b *testing.B) {
				measure(b, func(w *world) {
					w.serveReplies(func(_ []byte, delta func(map[string]any)) {
						sayAtLength(delta, shape[1], shape[2], size)
						delta(map[string]any{"content": "\n\n" + lastWord})
					})
				})
			})
		}
	}
}

func BenchmarkSurfacesCommandOutput(b *testing.B) {
	for _, size := range []string{"10MB", "100MB"} {
		b.Run(size, func(b *testing.B) {
			onEverySurface(b, func(w *world) {
				w.serveReplies(func(request []byte, delta func(map[string]any)) {
					if bytes.Contains(request, []byte(`"role":"tool"`)) {
						delta(map[string]any{"content": lastWord})
						return
					}
					call := map[string]string{"name": "bash", "arguments": `{"cmd":"yes 'ok   a line of the test log, of a usual length' | head -c ` + size + `"}`}
					delta(map[string]any{"tool_calls": []any{map[string]any{"index": 0, "id": "c", "function": call}}})
				})
			})
		})
	}
}

func BenchmarkDockManyTurns(b *testing.B) {
	for _, turns := range []int{100, 1000} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			w, answered := newWorld(b), 0
			w.serveReplies(func(_ []byte, delta func(map[string]any)) {
				answered++
				delta(map[string]any{"content": fmt.Sprint(sampleAnswer, "\n\nanswer", answered%turns, ".")})
			})
			inDock(b, w, func(term *terminal) {
				for turn := range turns {
					term.press("go on\r")
					skipTo(b, term.keyboard, fmt.Sprint("answer", (turn+1)%turns, "."))
				}
			})
		})
	}
}

func BenchmarkDockResumeLarge(b *testing.B) {
	author, err := sessiontest.NewAuthor("../..")
	must(b, err)
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, " MB"), func(b *testing.B) {
			w := newWorld(b)
			w.env = append(w.env, "NOOB_THEME=dark", "NOOB_WARMUP=off")
			must(b, author.Session(session.NewStore(w.config()), "long", w.project, megabytes*1e6, 40))
			inDock(b, w, func(term *terminal) { skipTo(b, term.keyboard, "done in") }, "--resume", "long")
		})
	}
}

func BenchmarkDockPickSession(b *testing.B) {
	for _, sessions := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(sessions), func(b *testing.B) {
			w := newWorld(b)
			for i := range sessions {
				w.write(w.config("sessions", fmt.Sprint("s", i, ".jsonl")),
					fmt.Sprintf(`{"t":"meta","v":1,"workspace":%q}`+"\n"+`{"t":"item","item":{"role":"user","text":"Task%d."}}`+"\n", w.project, i))
			}
			inDock(b, w, func(term *terminal) {
				term.press("/resume task7.")
				skipTo(b, term.keyboard, "Task7.")
			})
		})
	}
}

// BenchmarkDockMention takes a large project from NOOB_BENCH_TREE, or else Go's own source.
func BenchmarkDockMention(b *testing.B) {
	w := newWorld(b)
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	w.project = cmp.Or(os.Getenv("NOOB_BENCH_TREE"), strings.TrimSpace(string(root)))
	w.serveReplies(func(_ []byte, delta func(map[string]any)) { delta(map[string]any{"content": lastWord}) })
	for _, c := range [][3]string{{"offer", "@readme", "README.md"}, {"send", "\x1b[200~see @README.md, please\x1b[201~\r", lastWord}} {
		b.Run(c[0], func(b *testing.B) {
			inDock(b, w, func(term *terminal) {
				term.press(c[1])
				skipTo(b, term.keyboard, c[2])
			})
		})
	}
}
