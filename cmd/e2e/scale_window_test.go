package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"noob/core/model/modeltest"
	"noob/core/session"
	"noob/core/session/sessiontest"
)

// A windowCost is the processor time and the memory of the window alone, without its agent.
type windowCost struct {
	cpu  time.Duration
	peak int // KiB
}

func (c *windowCost) quit(b *testing.B, d *desktop) {
	c.peak = max(c.peak, numberAfter(b, fmt.Sprintf("/proc/%d/status", d.no0b.Process.Pid), "VmHWM:"))
	c.cpu += processorTime(b, d.no0b.Process.Pid)
	b.StopTimer()
	d.quit()
	d.until("an empty screen", d.blank)
	b.StartTimer()
}

func (c *windowCost) report(b *testing.B) {
	b.ReportMetric(c.cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(c.peak)/1024, "peak-MiB")
}

func windowAuthor(b *testing.B) *sessiontest.Author {
	author, err := sessiontest.NewAuthor("../..")
	must(b, err)
	return author
}

// BenchmarkWindowTap times from starting no0b until it shows the end of a log.
func BenchmarkWindowTap(b *testing.B) {
	for _, mb := range []int{100, 1000} {
		b.Run(fmt.Sprint(mb, "MB"), func(b *testing.B) {
			d, cost := newDesktop(b), windowCost{}
			log := filepath.Join(d.home, "run.jsonl")
			must(b, windowAuthor(b).EmitLog(log, mb*1e6))
			windowBinary(b)
			for b.Loop() {
				d.open("run.jsonl - NO0B (finished)", "--tap", log)
				cost.quit(b, d)
			}
			cost.report(b)
		})
	}
}

// BenchmarkWindowResume times from starting no0b, through the picker, until it shows the end of a session.
func BenchmarkWindowResume(b *testing.B) {
	for _, mb := range []int{10, 100} {
		b.Run(fmt.Sprint(mb, "MB"), func(b *testing.B) {
			d, cost := newDesktop(b), windowCost{}
			must(b, windowAuthor(b).Session(session.Store{Dir: d.config("sessions")}, "long", d.project, mb*1e6, 40))
			windowBinary(b)
			for b.Loop() {
				d.open("NO0B")
				d.enter("long")
				d.untilTitle("project - NO0B")
				cost.quit(b, d)
			}
			cost.report(b)
		})
	}
}

// BenchmarkWindowPicker times from starting no0b until it has found and resumed the oldest of many sessions.
func BenchmarkWindowPicker(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count, "_sessions"), func(b *testing.B) {
			d, cost, author := newDesktop(b), windowCost{}, windowAuthor(b)
			for n := range count {
				must(b, author.Session(session.Store{Dir: d.config("sessions")}, fmt.Sprint("saved-", n, "-id"), d.project, 1, 1))
			}
			windowBinary(b)
			for n := 0; b.Loop(); n++ {
				d.open("NO0B")
				d.enter(fmt.Sprint("saved-", n, "-id"))
				d.untilTitle("project - NO0B")
				cost.quit(b, d)
			}
			cost.report(b)
		})
	}
}

// BenchmarkWindowFlood times a turn whose command prints a great deal, with Activity in view.
func BenchmarkWindowFlood(b *testing.B) {
	for _, mb := range []int{10, 100} {
		b.Run(fmt.Sprint(mb, "MB"), func(b *testing.B) {
			var cost windowCost
			for b.Loop() {
				b.StopTimer()
				answer := modeltest.Say("Done.")
				answer.Reached, answer.Hold = make(chan struct{}), make(chan struct{})
				d := newDesktop(b, modeltest.Use("bash", "cmd", fmt.Sprintf("seq 99999999 | head -c %d", mb*1e6)), answer)
				d.open("project - NO0B", d.project)
				d.do("key", "alt+4")
				b.StartTimer()
				d.enter("flood")
				d.untilTitle("project - NO0B (working)")
				d.untilClosed("the end of the command", answer.Reached)
				close(answer.Hold)
				d.untilTitle("project - NO0B")
				cost.quit(b, d)
			}
			cost.report(b)
		})
	}
}
