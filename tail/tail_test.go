package tail

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"noob/proto"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func note(text string) string {
	return fmt.Sprintf(`{"v":3,"t":"note","line":%q,"src":"a"}`+"\n", text)
}

// A tap turns updates into words: a note's text, "restarted", "waiting" and "skipped".
type tap struct {
	t     *testing.T
	words chan string
}

func words(u Update) (all []string) {
	if u.Waiting {
		all = append(all, "waiting")
	}
	if u.Restarted {
		all = append(all, "restarted")
	}
	all = append(all, slices.Repeat([]string{"skipped"}, u.Skipped)...)
	for _, event := range u.Events {
		if n, ok := event.(*proto.Note); ok {
			all = append(all, n.Line)
		}
	}
	return all
}

func start(t *testing.T, path string) *tap {
	p, done := &tap{t, make(chan string, 100)}, make(chan error)
	go func() {
		done <- Follow(t.Context(), path, func(u Update) {
			for _, word := range words(u) {
				p.words <- word
			}
		})
	}()
	t.Cleanup(func() { must(t, <-done) })
	return p
}

func (p *tap) want(words ...string) {
	p.t.Helper()
	for _, want := range words {
		select {
		case got := <-p.words:
			if got != want {
				p.t.Fatalf("got %q, want %q", got, want)
			}
		case <-time.After(time.Minute):
			p.t.Fatalf("no %q", want)
		}
	}
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	must(t, err)
}

func TestFollowsAFileThroughItsLife(t *testing.T) {
	path := filepath.Join(t.TempDir(), "not", "yet", "log")
	p := start(t, path)
	p.want("waiting")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	appendTo(t, path, note("first")+note("halves")[:20])
	p.want("first")
	appendTo(t, path, note("halves")[20:])
	p.want("halves")
	appendTo(t, path, "junk\n\n"+note("torn")[:25]+note("after"))
	p.want("skipped", "skipped", "after")
	appendTo(t, path, strings.TrimSpace(note("unended")))
	p.want("unended")

	must(t, os.Truncate(path, 0))
	appendTo(t, path, note("cut"))
	p.want("restarted", "cut")

	must(t, os.Rename(path, path+".1"))
	appendTo(t, path, note("rotated"))
	p.want("restarted", "rotated")
	appendTo(t, path+".1", note("the old run goes on"))
	p.want("the old run goes on")

	must(t, os.Remove(path))
	appendTo(t, path, note("again"))
	p.want("restarted", "again")
}

func TestNoticesATruncationThatOutgrewTheOldSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	appendTo(t, path, note("old"))
	p := start(t, path)
	p.want("old")
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(note("new") + note("longer"))
	must(t, err)
	p.want("restarted", "new", "longer")
}

func TestFollowsALinkAndANamedPipe(t *testing.T) {
	target, link, pipe := filepath.Join(t.TempDir(), "log"), filepath.Join(t.TempDir(), "link"), filepath.Join(t.TempDir(), "pipe")
	appendTo(t, target, note("one"))
	must(t, os.Symlink(target, link))
	must(t, syscall.Mkfifo(pipe, 0o600))
	linked, piped := start(t, link), start(t, pipe)
	linked.want("one")
	appendTo(t, target, note("two"))
	linked.want("two")
	for _, run := range []string{"first run", "second run"} {
		appendTo(t, pipe, note(run))
		piped.want(run)
	}
}

func TestRefusesAFolder(t *testing.T) {
	if err := Follow(t.Context(), t.TempDir(), func(Update) {}); err == nil || !strings.Contains(err.Error(), "is not a log") {
		t.Errorf("got %v", err)
	}
}

func TestWhereALogIsCutChangesNothing(t *testing.T) {
	log := []byte("\ufeff" + note("é世界") + "junk\r\n" + strings.ReplaceAll(note("crlf"), "\n", "\r\n") + strings.TrimSpace(note("last")))
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var u Update
		s := splitter{names: &writers{}}
		for piece := range slices.Chunk(log, 1+random.IntN(60)) {
			s.add(piece, &u)
			s.pause(&u)
		}
		if s.end(&u); !slices.Equal(words(u), []string{"skipped", "é世界", "crlf", "last"}) {
			t.Fatalf("got %q", words(u))
		}
	}
}

func TestNamesWritersThatGaveNoName(t *testing.T) {
	var log, want, got string
	for _, frame := range [][2]string{
		{"1", `"session.start","id":"s"`}, {"1", `"turn.start"`}, {"1", `"tool.start","call_id":"c"`},
		{"2", `"session.start"`}, {"2", `"turn.start"`}, {"1", `"tool.end","call_id":"c"`}, {"1", `"agent.state"`},
		{"2", `"text.delta"`}, {"2", `"turn.end"`}, {"1", `"text.delta"`}, {"1", `"session.end","id":"s"`}, {"3", `"note"`},
	} {
		log += `{"v":3,"t":` + frame[1] + "}\n"
		want += "writer-" + frame[0] + " "
	}
	must(t, Read(t.Context(), strings.NewReader(log), func(u Update) {
		for _, event := range u.Events {
			got += event.Head().Src + " "
		}
	}))
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(note("a") + `{"v":3,"t":"turn.e` + note("b") + `{"v":3,"t":"session.end"}`)
	f.Fuzz(func(t *testing.T, log string) {
		must(t, Read(context.Background(), strings.NewReader(log), func(u Update) {
			for _, event := range u.Events {
				if event.Head().Src == "" {
					t.Errorf("%T has no writer", event)
				}
			}
		}))
	})
}

func BenchmarkRead100kFrames(b *testing.B) {
	log := strings.Repeat(`{"v":3,"t":"text.delta","d":"word ","src":"noob-1-2"}`+"\n", 100_000)
	for b.Loop() {
		must(b, Read(b.Context(), strings.NewReader(log), func(Update) {}))
	}
}

func TestALongLogKeepsItsOrder(t *testing.T) {
	var log strings.Builder
	var want, got []string
	for i := 0; log.Len() < 3*chunkSize; i++ {
		want = append(want, fmt.Sprint(i))
		log.WriteString(note(want[i]))
	}
	must(t, Read(t.Context(), strings.NewReader(log.String()), func(u Update) { got = append(got, words(u)...) }))
	if !slices.Equal(got, want) {
		t.Errorf("%d of %d came, or out of order", len(got), len(want))
	}
}
