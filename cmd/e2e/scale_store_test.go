package e2e

import (
	"fmt"
	"io"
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

func newAuthor(b *testing.B) *sessiontest.Author {
	author, err := sessiontest.NewAuthor("../..")
	must(b, err)
	return author
}

// timeCommand reports the time and the peak memory of the commands that next makes.
func timeCommand(b *testing.B, name string, next func(*testing.B) *exec.Cmd) {
	b.Run(name, func(b *testing.B) {
		var peak float64
		for b.Loop() {
			cmd := next(b)
			must(b, cmd.Start())
			ended := make(chan error)
			go func() { ended <- cmd.Wait() }()
			// The kernel's own figure for a child starts at this process's peak.
			for running := true; running; {
				select {
				case err := <-ended:
					must(b, err)
					running = false
				case <-time.After(5 * time.Millisecond):
					status, _ := os.ReadFile(fmt.Sprint("/proc/", cmd.Process.Pid, "/status"))
					_, rest, _ := strings.Cut(string(status), "VmHWM:")
					_, _ = fmt.Sscan(rest, &peak)
				}
			}
		}
		b.ReportMetric(peak/1024, "MiB-peak")
	})
}

func (w *world) timeNoob(b *testing.B, name, stdin, args string) {
	noobBinary(b)
	timeCommand(b, name, func(*testing.B) *exec.Cmd {
		cmd := w.command(strings.Fields(args)...)
		cmd.Stdin, cmd.Stdout = strings.NewReader(stdin), io.Discard
		return cmd
	})
}

func BenchmarkManySavedSessions(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			w, author := newWorld(b), newAuthor(b)
			ids := make([]string, count)
			for i := range ids {
				project := fmt.Sprint("/project/", i%200)
				if ids[i] = session.NewID(); i == 0 {
					project = w.project
				}
				must(b, author.Session(session.Store{Dir: w.config("sessions")}, ids[i], project, 1, 4))
			}
			w.timeNoob(b, "list", "", "sessions")
			w.timeNoob(b, "list for the window", `{"v":3,"t":"session.list","req":"1","context":true}`, "serve --no-project")
			w.timeNoob(b, "latest is the oldest", "", "--resume latest")
			w.timeNoob(b, "logs", "", "logs")
			must(b, os.Rename(w.config("sessions"), w.config("kept")))
			timeCommand(b, "delete all", func(b *testing.B) *exec.Cmd {
				b.StopTimer()
				defer b.StartTimer()
				must(b, exec.Command("cp", "-alT", w.config("kept"), w.config("sessions")).Run())
				return w.command(append([]string{"sessions", "delete"}, ids...)...)
			})
		})
	}
}

func BenchmarkLongSavedSession(b *testing.B) {
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorld(b)
			must(b, newAuthor(b).Session(session.Store{Dir: w.config("sessions")}, "long", w.project, megabytes<<20, 40))
			w.timeNoob(b, "resume", "", "--resume long")
			w.timeNoob(b, "resume and replay", "", "serve --resume long")
			w.timeNoob(b, "rewind", "/rewind\n", "--resume long")
			w.timeNoob(b, "show", "", "sessions show long")
			w.timeNoob(b, "export", "", "sessions export long")
			w.timeNoob(b, "newest events", "", "logs --session long -n 100")
		})
	}
}

func BenchmarkLongEmitLog(b *testing.B) {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer receiver.Close()
	noobBinary(b)
	otlpBinary(b)
	for _, megabytes := range []int{100, 1000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorld(b)
			must(b, newAuthor(b).EmitLog(w.abs("run.log"), megabytes<<20))
			timeCommand(b, "otlp", func(*testing.B) *exec.Cmd { return w.otlp("--endpoint", receiver.URL, "run.log") })
			timeCommand(b, "tap", func(b *testing.B) *exec.Cmd {
				log, err := os.Open(w.abs("run.log"))
				must(b, err)
				b.Cleanup(func() { log.Close() })
				cmd := w.command("tap", "-")
				cmd.Stdin = log
				return cmd
			})
		})
	}
}
