package window

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"noob/proto"
)

// section is twenty lines of a typical answer, different for each n.
func section(n int) string {
	return fmt.Sprintf("## Step %[1]d\n\nThe handler for route %[1]d reads the **whole** body before it checks `limit%[1]d`, so a slow client "+
		"holds a worker for as long as it likes. Checking first, and reading through a bounded reader, frees it at once.\n\n"+
		"- Check the length of request %[1]d\n- Wrap the body\n- Return early\n\n```go\n%[2]s```\n\n", n, function(n))
}

// function is nine lines of code.
func function(n int) string {
	return fmt.Sprintf("// handle%[1]d refuses oversized bodies.\nfunc handle%[1]d(w http.ResponseWriter, r *http.Request) {\n"+
		"\tif r.ContentLength > %[1]d {\n\t\thttp.Error(w, \"too large\", 413)\n\t\treturn\n\t}\n\tserve(w, r)\n}\n\n", n)
}

func repeat(piece func(int) string, from, count int) string {
	var all strings.Builder
	for n := range count {
		all.WriteString(piece(from + n))
	}
	return all.String()
}

// BenchmarkStreamingFrame lays the whole window out at 1440x900, without
// drawing it, after each few tokens of an answer.
func BenchmarkStreamingFrame(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	words := func(n int) string { return "word" + strconv.Itoa(n) + " " }
	for _, c := range []struct {
		name, opening string
		piece         func(int) string
		pieces        int
	}{
		{"100_lines", "", section, 5},
		{"100000_lines", "", section, 5000},
		{"2MB_code_fence", "```go\n", function, 11_000},
		{"300KB_line", "", words, 31_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := ready(b)
			begin := func() {
				f.emit(started(project), &proto.TurnStart{Prompt: "go"}, &proto.TextDelta{D: c.opening + repeat(c.piece, 0, c.pieces)})
			}
			begin()
			const perFrame = 12 // bytes: 90 tokens a second at 30 frames
			var times []time.Duration
			for n, coming := c.pieces, ""; b.Loop(); coming = coming[perFrame:] {
				for ; len(coming) < perFrame; n++ {
					if coming += c.piece(n); n%c.pieces == 0 && n > c.pieces {
						begin() // it never grows past twice its size
						coming = c.piece(n)
					}
				}
				start := time.Now()
				f.window.client.State.Apply(&proto.TextDelta{D: coming[:perFrame]})
				f.Frame()
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

// BenchmarkOpenLog goes from the bytes of 100,000 frames to a frame laid out.
func BenchmarkOpenLog(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	events := []proto.Event{started(project)}
	for n := 0; len(events) < 100_000; n++ {
		events = append(events, busy()[:12]...)
		for chunk := range slices.Chunk([]byte(section(n)), 16) {
			events = append(events, &proto.TextDelta{D: string(chunk)})
		}
		events = append(events, &proto.TurnEnd{})
	}
	log := encode(b, append(events, &proto.Note{Line: "the end"})...)
	f := open(b, project)
	for b.Loop() {
		f.deliver(log)
		f.Frame()
	}
	f.Want("the end")
}

// BenchmarkLongSession lays the window out after a few tokens, with each pair of the
// panels that grow in view. A turn has 10 calls, and a command that changes 20 files.
func BenchmarkLongSession(b *testing.B) {
	for _, turns := range []int{100, 1000} {
		f := ready(b)
		for n := range turns {
			events := []proto.Event{&proto.TurnStart{Prompt: "Go on"}}
			for i := range 10 {
				id := fmt.Sprint(n, "-", i)
				events = append(events, &proto.Usage{Usage: proto.Tokens{Prompt: 1000 + n, CachedPrompt: 990 + n, Completion: 50}},
					&proto.ToolStart{CallID: id, Name: "bash", Brief: "make"}, &proto.FileChanged{CallID: id, Path: id + ".c"},
					&proto.FileChanged{CallID: id, Path: id + ".o"}, &proto.ToolEnd{CallID: id, Output: function(n)})
			}
			f.deliver(encode(b, append(events, &proto.TextDelta{D: section(n)}, &proto.TurnEnd{})...))
		}
		f.emit(&proto.TurnStart{Prompt: "Go on"})
		for _, tabs := range [][2]string{{"activity", "session"}, {"files", "context"}} {
			b.Run(fmt.Sprint(turns, "_turns/", tabs[0], "_", tabs[1]), func(b *testing.B) {
				f.window.dock.Show(tabs[0])
				f.window.dock.Show(tabs[1])
				for b.Loop() {
					f.window.client.State.Apply(&proto.TextDelta{D: "A few words.\n\n"})
					f.Frame()
				}
			})
		}
	}
}
