package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

// largeWorld has a project of that many source files. Where $NOOB_BENCH_TREES
// names a folder, the project is kept there for the next run.
func largeWorld(b *testing.B, files int) *world {
	w := newWorld(b)
	w.project = filepath.Join(cmp.Or(os.Getenv("NOOB_BENCH_TREES"), w.project), fmt.Sprint(files))
	if resolved, err := filepath.EvalSymlinks(w.project); err == nil {
		w.project = resolved
	} else {
		w.write(".gitignore", "node_modules/\n*.log\n/dist\n")
		w.write("README.md", "# A project\n")
		for i := range files {
			w.write(fmt.Sprintf("src/%d/%d/%d.go", i/500, i/10, i), strings.Repeat(fmt.Sprintln("return line", i), 25))
		}
	}
	b.Cleanup(func() { os.RemoveAll(w.abs("scratch")) })
	return w
}

// medians reports each series by its name, in place of the time of a round.
type medians map[string][]float64

func (m medians) time(name string, work func()) {
	start := time.Now()
	work()
	m[name] = append(m[name], time.Since(start).Seconds()*1000)
}

func (m medians) report(b *testing.B, c *client) {
	for name, times := range m {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], "ms-"+name)
	}
	var peak float64
	_, status, _ := strings.Cut(c.w.read(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid)), "VmHWM:")
	_, _ = fmt.Sscan(status, &peak)
	b.ReportMetric(peak/1024, "MiB-peak")
	b.ReportMetric(0, "ns/op")
}

func (c *client) mustCall(name string, pairs ...any) {
	if call := c.call(name, pairs...); call.Error != nil {
		c.w.t.Fatal(call.Output)
	}
}

func (c *client) mustSlash(line, says string) {
	if text := c.slash(line); !strings.Contains(text, says) {
		c.w.t.Fatalf("%s: %s", line, text)
	}
}

func forTreeSizes(b *testing.B, run func(b *testing.B, w *world)) {
	for _, files := range []int{100, 50_000, 500_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) { run(b, largeWorld(b, files)) })
	}
}

// Each time is of a whole turn with a model that answers at once, so that no work around the call is missed.
func BenchmarkChangesInATree(b *testing.B) {
	forTreeSizes(b, func(b *testing.B, w *world) {
		m := medians{}
		const command = "mkdir -p scratch; echo $RANDOM >> scratch/notes"
		c := w.serve()
		m.time("first-ever", func() { c.mustCall("bash", "cmd", command) })
		c.close()
		w.server.NewConversation()
		c = w.serve()
		c.answer = agreeOnASlowMachine
		m.time("first-of-session", func() { c.mustCall("bash", "cmd", command) })
		for round := 0; b.Loop(); round++ {
			m.time("command", func() { c.mustCall("bash", "cmd", command) })
			m.time("diff", func() { c.mustSlash("/diff", "+++ b/scratch/notes") })
			m.time("undo", func() { c.mustSlash("/undo", "undid") })
			m.time("write", func() { c.mustCall("write", "path", fmt.Sprint("scratch/", round), "content", "old\n") })
			m.time("edit", func() { c.mustCall("edit", "path", fmt.Sprint("scratch/", round), "old", "old", "new", "new") })
		}
		m.time("rewind", func() { c.mustSlash("/rewind 2", "undid") })
		m.report(b, c)
	})
}

// The model takes two seconds over its first call, and the time is from there to the turn's end.
func BenchmarkFirstCommandAfterThinking(b *testing.B) {
	forTreeSizes(b, func(b *testing.B, w *world) {
		m := medians{}
		var c *client
		for round := 0; b.Loop(); round++ {
			must(b, os.RemoveAll(w.config("checkpoints")))
			for _, name := range []string{"first-ever", "first-of-session"} {
				if c != nil {
					c.close()
				}
				thought := make(chan struct{})
				w.server.NewConversation()
				w.server.Add(mt.Step{Hold: thought, Calls: []mt.Call{mt.Tool("bash", "cmd", "mkdir -p scratch; echo >> scratch/notes")}}, mt.Say("done"))
				c = w.serve()
				c.send(&proto.PromptSubmit{Text: "go"})
				time.Sleep(2 * time.Second)
				m.time(name, func() { close(thought); await[*proto.TurnEnd](c) })
			}
		}
		m.report(b, c)
	})
}

func BenchmarkSearchInATree(b *testing.B) {
	forTreeSizes(b, func(b *testing.B, w *world) {
		w.env = append(w.env, "NOOB_CHECKPOINTS=off") // or the first copy would run beside the searches
		c, m := w.serve(), medians{}
		for b.Loop() {
			m.time("grep-rare", func() { c.mustCall("grep", "pattern", "NoSuchIdentifier") })
			m.time("grep-common", func() { c.mustCall("grep", "pattern", "return") })
			m.time("glob-rare", func() { c.mustCall("glob", "pattern", "**/README.*") })
			m.time("glob-common", func() { c.mustCall("glob", "pattern", "*.go") })
			m.time("ls", func() { c.mustCall("ls") })
			m.time("read", func() { c.mustCall("read", "path", "README.md") })
			m.time("mention", func() { c.require(&proto.FileSearch{Query: "readme"}, nil) })
		}
		m.report(b, c)
	})
}

func BenchmarkOneCommandChangingManyFiles(b *testing.B) {
	for _, files := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			w := largeWorld(b, files)
			c, m := w.serve(), medians{}
			c.answer = agreeOnASlowMachine
			c.mustCall("bash", "cmd", "true")
			for b.Loop() {
				m.time("command", func() { c.mustCall("bash", "cmd", "rm -r src") })
				m.time("diff", func() { c.mustSlash("/diff", "+++ /dev/null") })
				m.time("undo", func() { c.mustSlash("/undo", "undid") })
			}
			m.report(b, c)
		})
	}
}

func BenchmarkCommandOutput(b *testing.B) {
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, "-MB"), func(b *testing.B) {
			w := newWorld(b)
			w.write(".env", "API_TOKEN=dummy0123456789dummy\n")
			c, m := w.serve(), medians{}
			for b.Loop() {
				for name, source := range map[string]string{
					"lines":    "yes a line of ordinary output from a build",
					"one-line": `yes abcdefgh | tr -d '\n'`,
					"progress": `yes $'\e[32m 42%\e[0m done' | tr '\n' '\r'`,
				} {
					command := fmt.Sprintf("%s | head -c %d000000", source, megabytes)
					m.time(name, func() { c.mustCall("bash", "cmd", command) })
					m.time(name+"-job", func() {
						c.mustCall("bash", "cmd", command, "background", true)
						for strings.Contains(c.slash("/jobs"), "running") {
							time.Sleep(10 * time.Millisecond)
						}
					})
				}
			}
			m.report(b, c)
		})
	}
}

func BenchmarkManyCheckpoints(b *testing.B) {
	for _, turns := range []int{100, 1000} {
		b.Run(fmt.Sprint(turns, "-turns"), func(b *testing.B) {
			w := newWorld(b)
			w.env = append(w.env, "NOOB_CTX=1000000")
			c, m := w.serve(), medians{}
			written := 0
			write := func() { written++; c.mustCall("write", "path", fmt.Sprint(written), "content", "text\n") }
			for range turns {
				write()
			}
			for b.Loop() {
				m.time("write", write)
				m.time("diff", func() { c.mustSlash("/diff", "+text") })
				m.time("undo", func() { c.mustSlash("/undo", "undid") })
			}
			m.time("rewind", func() { c.mustSlash("/rewind 90", "back to") })
			m.report(b, c)
		})
	}
}
