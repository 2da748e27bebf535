package sessiontest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"noob/core/session"
	"noob/proto"
	"noob/proto/view"
)

// BenchmarkFrames is here, since proto cannot import what makes its input.
func BenchmarkFrames(b *testing.B) {
	dir := b.TempDir()
	author, err := NewAuthor("../../..")
	if err == nil {
		err = author.EmitLog(filepath.Join(dir, "log"), 10<<20)
	}
	if err == nil {
		err = author.Session(session.Store{Dir: dir}, "s", dir, 10<<20, 40)
	}
	if err != nil {
		b.Fatal(err)
	}
	for name, file := range map[string]string{"emit log": "log", "record": "s.frames.jsonl"} {
		data, _ := os.ReadFile(filepath.Join(dir, file))
		var events []proto.Event
		run := func(step string, work func()) {
			b.Run(step+" "+name, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					work()
				}
			})
		}
		decode := func() {
			events = events[:0]
			for line := range bytes.Lines(data) {
				frame, _ := proto.Decode(line)
				events = append(events, frame.(proto.Event))
			}
		}
		decode()
		run("decode", decode)
		run("encode", func() {
			var line []byte
			for _, event := range events {
				line, _ = proto.Append(line[:0], event)
			}
		})
		run("reduce", func() {
			var state view.State
			for _, event := range events {
				state.Apply(event)
			}
		})
	}
}
