package window

import (
	"bytes"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"gioui.org/io/key"

	"noob/gui/uitest"
	"noob/proto"
	"noob/proto/view"
)

type tapped struct {
	*fixture
	path string
	ts   int64
}

func openTap(t testing.TB) *tapped {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	return &tapped{fixture: open(t, "", func(o *Options) { o.Tap = path }), path: path, ts: uitest.Epoch.Add(-72 * time.Hour).UnixMilli()}
}

func (f *tapped) append(text []byte) {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		defer file.Close()
		_, err = file.Write(text)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

// lines stamps events a second apart.
func (f *tapped) lines(src string, events ...proto.Event) []byte {
	for _, e := range events {
		f.ts += 1000
		*e.Head() = proto.EventHead{Src: src, TS: f.ts}
	}
	return encode(f.t, events...)
}

func TestATappedLogIsFollowedAndItsWritersKeptApart(t *testing.T) {
	f := openTap(t)
	f.until("Waiting for the file")
	f.Shot("tap-waiting")
	f.append(f.lines("a", started("/home/ada/shop"), &proto.TurnStart{Prompt: "Fix the cart"}, &proto.AgentSpawn{AgentID: "agent-1"}, &proto.AgentState{AgentID: "agent-1", State: proto.JobRunning}))
	f.append(f.lines("b", started("/home/ada/blog"), &proto.TurnStart{Prompt: "Add a feed"}, &proto.TextDelta{D: "From the blog."}))
	half := f.lines("a", &proto.TextDelta{D: "From the shop."}, &proto.Ask{AskID: 1, Question: "Reach github.com?"})
	f.append(append([]byte("junk\n"), half[:20]...))
	f.until("1 line skipped")
	f.append(half[20:])
	f.until("Reach github.com?")
	f.Click("Agents")
	f.Want("From the shop.", "Run 1 of 2", "read-only")
	f.WantNot("From the blog.", "Prompt", "Cancel", "New session")
	f.Resize(800, 600, 1)
	f.Click("Run 1 of 2")
	f.Shot("tap-live")
	f.Click("2. Add a feed")
	f.Want("From the blog.")
	f.WantNot("From the shop.")

	if err := os.Rename(f.path, f.path+".1"); err != nil {
		t.Fatal(err)
	}
	f.append(f.lines("b", &proto.TextDelta{D: " And more."}, &proto.TurnEnd{}, &proto.SessionEnd{}))
	f.until("From the blog. And more.")
	f.append(f.lines("c", started("/home/ada/blog"), &proto.TurnStart{Prompt: "The next run"}))
	f.until("The next run")
	f.append(f.lines("c", &proto.TurnEnd{}, &proto.SessionEnd{}))
	f.append(f.lines("a", &proto.TurnStart{Prompt: "The first writer goes on"}))
	f.until("The first writer goes on")
	f.Key("N", key.ModShortcut)
	f.Key("O", key.ModShortcut)
	if len(f.dialed) > 0 || f.window.Title() != "run.jsonl - NO0B (following)" {
		t.Errorf("%d cores were started, and the title is %q", len(f.dialed), f.window.Title())
	}
}

func TestAFinishedLogIsScrubbedAndReplayed(t *testing.T) {
	f := openTap(t)
	log := f.lines("a", started("/home/ada/shop"))
	for turn := range 3 {
		id := fmt.Sprint("call ", turn)
		log = append(log, f.lines("a", &proto.TurnStart{Prompt: fmt.Sprint("Question ", turn)}, &proto.ToolStart{CallID: id, Name: "bash", Brief: "make test"},
			&proto.ToolEnd{CallID: id, ElapsedMS: 1000}, &proto.TextDelta{D: fmt.Sprint("Answer ", turn)}, &proto.TurnEnd{})...)
	}
	f.append(append(log, f.lines("a", &proto.SessionEnd{})...))
	f.until("Log: finished")
	end := f.window.client.State

	f.Key(key.NamePageUp)
	f.Key(key.NamePageUp)
	f.Want("Answer 1", "Log: paused")
	f.WantNot("Question 2")
	f.Key(key.NameRightArrow)
	f.Key(key.NameRightArrow)
	f.Want("Running tools", "1s") // as it was then, and not three days
	f.Resize(800, 600, 2)
	f.Shot("tap-paused")
	f.WantIdle()

	slider := f.Find("Position in the log")
	f.Drag(uitest.Center(slider), image.Pt(0, slider.Min.Y))
	f.WantNot("Question 0")
	f.Click("1×")
	f.Key(key.NameSpace)
	f.Advance(time.Second)
	f.Want("Answer 0", "Log: replaying")
	f.WantNot("Question 1")
	for range 4 {
		f.Advance(time.Second)
	}
	if end.Generation = f.window.client.State.Generation; !reflect.DeepEqual(end, f.window.client.State) {
		t.Error("the replay ends in another state than the log")
	}
	f.WantIdle()
}

func TestGoingBackInALongLogShowsWhatReadingThatFarWould(t *testing.T) {
	f := openTap(t)
	events := []proto.Event{started("/home/ada/shop")}
	for turn := range 150 {
		id, agent := fmt.Sprint("call ", turn), fmt.Sprint("agent-", turn)
		events = append(events, &proto.UserEcho{Text: fmt.Sprint("Question ", turn)}, &proto.TurnStart{Prompt: "again", Files: []string{"a.go"}},
			&proto.AgentSpawn{AgentID: agent}, &proto.ToolStart{CallID: id, Name: "edit"}, &proto.ToolStart{CallID: "other", Name: "ls"},
			&proto.FileEdit{CallID: id, Path: fmt.Sprint(turn%7, ".go"), After: "x"}, &proto.ToolEnd{CallID: id}, &proto.ToolEnd{CallID: "other"},
			&proto.AgentOutput{AgentID: agent, Line: "found"}, &proto.AgentState{AgentID: agent, State: proto.JobDone},
			&proto.TextDelta{D: "A slip"}, &proto.TextRetract{}, &proto.TextDelta{D: "Answer "}, &proto.TextDelta{D: fmt.Sprint(turn, ".")}, &proto.TurnEnd{})
	}
	log := f.lines("a", events...)
	f.append(log)
	f.until("Answer 149.")
	for turn := 148; turn > 60; turn-- {
		f.Key(key.NamePageUp)
		f.Want(fmt.Sprint("Answer ", turn, "."))
		f.WantNot(fmt.Sprint("Question ", turn+1), "A slip")
		got, frames := f.window.client.State, proto.NewReader(bytes.NewReader(log))
		var want view.State
		for range 1 + 15*(turn+1) {
			frame, _ := frames.Next()
			want.Apply(frame.(proto.Event))
		}
		if want.Generation, want.Session = got.Generation, got.Session; !reflect.DeepEqual(got, want) {
			t.Fatalf("another state at the end of turn %d", turn)
		}
	}
}

func TestOldRunsOfALongLogAreReadAgain(t *testing.T) {
	f := openTap(t)
	f.window.tap.Kept = 1
	f.append(slices.Concat(
		f.lines("a", started(project), &proto.TurnStart{Prompt: "First"}, &proto.TurnEnd{}, started(project), &proto.TurnStart{Prompt: "Second"}),
		f.lines("b", started(project), &proto.TurnStart{Prompt: "Long"}),
		f.lines("a", &proto.TextDelta{D: "Its start "}, &proto.TurnEnd{}), f.lines("c", started(project), &proto.TurnStart{Prompt: "Last"})))
	f.until("Run 4 of 4")
	f.until("Last")
	f.append(append(f.lines("a", &proto.TextDelta{D: "and its end."}), "junk\n"...))
	f.until("1 line skipped")
	f.Click("Run 4 of 4")
	f.Click("2. Second")
	f.until("and its end.")
	f.Want("Second", "Its start", "frame 5 of 5")
	f.WantNot("First")

	if err := os.WriteFile(f.path, f.lines("d", started(project)), 0o600); err != nil {
		t.Fatal(err)
	}
	f.until("Run 2 of 5")
	f.Click("Run 2 of 5")
	f.Want("no longer in the file")
}

func BenchmarkTap(b *testing.B) {
	f := openTap(b)
	log := f.lines("a", started("/home/ada/shop"))
	for i := range 20_000 {
		id := fmt.Sprint(i)
		log = append(log, f.lines("a", &proto.TurnStart{Prompt: "Go on"}, &proto.ToolStart{CallID: id, Name: "read", Brief: "main.go"},
			&proto.ToolEnd{CallID: id, Output: "package main"}, &proto.TextDelta{D: "It **reads** well."}, &proto.TurnEnd{})...)
	}
	f.append(append(log, f.lines("a", &proto.SessionEnd{})...))
	f.until("Log: finished")
	b.Run("open 100,000 frames", func(b *testing.B) {
		for b.Loop() {
			other := open(b, "", func(o *Options) { o.Tap = f.path })
			other.until("Log: finished")
		}
	})
	b.Run("scrub from end to end", func(b *testing.B) {
		for b.Loop() {
			f.Key(key.NameHome)
			f.Key(key.NameEnd)
		}
	})
	b.Run("step back at their end", func(b *testing.B) {
		for b.Loop() {
			f.Key(key.NameLeftArrow)
		}
	})
}
