package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"noob/gui/theme"
	"noob/proto"
)

// replaying returns a desktop whose agent only plays an answer of so many lines.
func replaying(b *testing.B, lines int) *desktop {
	d := newDesktop(b)
	var log bytes.Buffer
	out := proto.NewWriter(&log)
	_ = out.Write(&proto.SessionStart{Workspace: d.project})
	for n := range lines / 10 {
		_ = out.Write(&proto.TextDelta{D: fmt.Sprintf("Step %[1]d reads the **whole** body before it checks `limit%[1]d`, so a slow client holds a worker.\n\n"+
			"- Check request %[1]d\n\n```go\nif r.ContentLength > %[1]d {\n\thttp.Error(w, \"too large\", 413)\n}\n```\n\n", n)})
	}
	_ = out.Write(&proto.Error{Line: "the end"})
	d.write("log", log.String())
	must(b, os.WriteFile(d.abs("agent"), []byte("#!/bin/sh\ncat log; while read -r _; do :; done\n"), 0o755))
	d.env = append(d.env, "NOOB_BIN="+d.abs("agent"))
	return d
}

// blank reports that no window is drawn. It reads one row of the screen, since
// polling all of it would take a processor from the window.
func (d *desktop) blank() bool {
	screen, err := os.Open(filepath.Join(d.dir, "Xvfb_screen0"))
	must(d.t, err)
	defer screen.Close()
	row := make([]byte, 1440*4)
	_, err = screen.ReadAt(row, 300*int64(len(row)))
	must(d.t, err)
	return bytes.Count(row, []byte{0}) == len(row)
}

// BenchmarkWindowFirstFrame times from starting no0b until it is on the screen.
func BenchmarkWindowFirstFrame(b *testing.B) {
	d := newDesktop(b)
	d.open("project - NO0B", d.project) // fills the caches of fonts and shaders
	for b.Loop() {
		b.StopTimer()
		d.quit()
		d.until("an empty screen", d.blank)
		b.StartTimer()
		d.launch(d.project)
		d.until("the first frame", func() bool { return !d.blank() })
	}
}

// BenchmarkWindowIdle measures the processor time of a window left alone, Hardware hidden.
func BenchmarkWindowIdle(b *testing.B) {
	d := replaying(b, 100)
	d.open("project - NO0B", d.project)
	d.do("key", "alt+7")
	time.Sleep(12 * time.Second) // the caret blinks for ten
	before := processorTime(b, d.no0b.Process.Pid)
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	b.ReportMetric(100*float64(processorTime(b, d.no0b.Process.Pid)-before)/float64(b.Elapsed()), "cpu-%")
}

// BenchmarkWindowMemory measures the peak resident size with 100,000 lines, after paging back through some.
func BenchmarkWindowMemory(b *testing.B) {
	d := replaying(b, 100_000)
	peak := 0
	for b.Loop() {
		d.open("project - NO0B", d.project)
		d.untilPainted("the last line", theme.Dark.Deleted)
		d.do("key", "--delay", 60, "--repeat", 50, "Prior")
		peak = max(peak, numberAfter(b, fmt.Sprintf("/proc/%d/status", d.no0b.Process.Pid), "VmHWM:"))
		d.quit()
	}
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
}

func processorTime(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		total += time.Duration(numberAfter(b, thread, ""))
	}
	return total
}

func numberAfter(b *testing.B, path, label string) int {
	data, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(data), label)
	word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	n, err := strconv.Atoi(word)
	if err != nil {
		b.Fatalf("%s: %v", path, err)
	}
	return n
}
