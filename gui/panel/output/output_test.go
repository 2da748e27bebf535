package output

import (
	"encoding/json"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"
	"time"

	"gioui.org/io/key"
	"gioui.org/layout"

	"noob/gui/theme"
	"noob/gui/uitest"
	"noob/proto"
	"noob/proto/view"
)

type fixture struct {
	*uitest.Driver
	state view.State
	panel *Panel
	seen  []proto.Event
}

func setUp(t *testing.T, height int) *fixture {
	f := &fixture{panel: New()}
	f.Driver = uitest.New(t, 700, height, func(gtx layout.Context, th *theme.Theme) { f.panel.Layout(gtx, th, &f.state) })
	return f
}

func (f *fixture) apply(events ...proto.Event) {
	for _, e := range events {
		f.state.Apply(e)
		f.Settle()
	}
	f.seen = append(f.seen, events...)
}

var now = proto.EventHead{TS: uitest.Epoch.UnixMilli()}

func bash(id, cmd string) *proto.ToolStart {
	return &proto.ToolStart{EventHead: now, CallID: id, Name: "bash", Brief: "run " + id, Args: json.RawMessage(fmt.Sprintf(`{"cmd":%q}`, cmd))}
}

func TestEmptyStates(t *testing.T) {
	f := setUp(t, 300)
	f.Want("What shall we work on?")
	f.apply(&proto.SessionStart{Capabilities: []string{proto.CapReq}})
	f.Want("/model connect URL")
	f.apply(&proto.Note{Line: "a note"}, &proto.SessionStart{})
	f.WantNot("a note")
}

func TestLiveRunLooksLikeItsReplay(t *testing.T) {
	f := setUp(t, 900)
	f.apply(
		&proto.TurnStart{EventHead: now, Prompt: "fix **it**", Files: []string{"a.go"}},
		&proto.ReasoningDelta{D: "Let me look.\nThe loop is short."}, &proto.TextDelta{D: "I will **re"}, &proto.TextDelta{D: "ad** it."},
		bash("1", "go vet"), &proto.ToolStart{CallID: "2", Name: "edit", Brief: "a.go"},
		&proto.ToolProgress{CallID: "1", Line: "vetting"},
		&proto.FileEdit{CallID: "2", Path: "a.go", Span: proto.Span{Start: 3, End: 3}, Before: "i < n-1", After: "i < n"},
		&proto.ToolEnd{CallID: "2"}, &proto.ToolEnd{CallID: "1", Error: &proto.Failure{Message: "exit code 1"}},
		&proto.Note{Line: "name   value\nmodel  qwen"}, &proto.TextDelta{D: "Done"}, &proto.Error{Line: "the server hung up"},
		&proto.TurnEnd{Interrupted: true},
	)
	f.Want("fix **it**", "Attached: a.go", "I will read it.", "exit code 1", "i < n-1", "+1", "model  qwen", "the server hung up", "Stopped")
	f.WantNot("vetting", "The loop is short.")
	f.WantTidy()
	f.Shot("output-all")
	if !f.Idle() {
		t.Error("frames are wanted after the turn")
	}
	replay := setUp(t, 900)
	for _, e := range f.seen {
		replay.state.Apply(e)
	}
	if replay.Settle(); !slices.Equal(replay.Texts(), f.Texts()) {
		t.Errorf("replay %q\n  live %q", replay.Texts(), f.Texts())
	}
}

func TestReasoningUnfoldsWhileItStreams(t *testing.T) {
	f := setUp(t, 400)
	f.apply(&proto.TurnStart{}, &proto.ReasoningDelta{D: "First *thought*. Second"})
	f.Want("Second", "Thinking")
	f.WantNot("First")
	f.Click("Reasoning")
	f.apply(&proto.ReasoningDelta{D: " one.\n\nThird."}, &proto.TextDelta{D: "Answer"})
	f.Want("First thought. Second one.", "Third.", "Answer", "Writing")
	f.Shot("output-reasoning")
	f.Click("Reasoning")
	f.WantNot("Third.")
	f.Want("Answer")
}

func TestCardShowsLiveOutputAndOpensInPlace(t *testing.T) {
	f := setUp(t, 600)
	f.apply(&proto.TurnStart{}, bash("1", "make check"), bash("2", "true"))
	for i := range 10 {
		f.apply(&proto.ToolProgress{CallID: "1", Line: fmt.Sprintf("step %d.", i)})
	}
	f.Advance(3 * time.Second)
	f.Want("step 4.", "step 9.", "3s", "Running tools")
	f.WantNot("step 3.", "make check")
	f.Click("run 1")
	f.apply(&proto.ToolProgress{CallID: "1", Line: "step 10."})
	f.Want("make check", "step 0.", "step 10.", "run 2")
	f.Shot("output-card")
	f.apply(&proto.ToolEnd{CallID: "1", Output: "all good", ElapsedMS: 3200})
	f.Want("all good", "3.2s")
	f.Click("run 1")
	f.WantNot("all good")
}

func TestALongDiffStartsShort(t *testing.T) {
	f := setUp(t, 600)
	f.apply(&proto.ToolStart{CallID: "1", Name: "write", Brief: "big.txt"},
		&proto.FileEdit{CallID: "1", Span: proto.Span{Start: 1, End: 100}, After: strings.Repeat("same\n", 99) + "last"}, &proto.ToolEnd{CallID: "1"})
	head := f.Find("big.txt")
	f.Click("Show 76 more lines")
	if f.Find("big.txt") != head {
		t.Error("the card moved as it opened")
	}
	f.Click("Latest")
	f.Want("last")
	f.Scroll(image.Pt(300, 300), -5000)
	f.Click("big.txt")
	f.WantNot("same", "Latest")
}

func TestRetrySaysWhy(t *testing.T) {
	f := setUp(t, 300)
	f.apply(&proto.TurnStart{EventHead: now})
	f.Want("Waiting for the model")
	f.apply(&proto.RequestRetry{Attempt: 2, WaitMS: 4000, Reason: "HTTP 503"})
	f.Advance(65 * time.Second)
	f.Want("Attempt 2 failed, trying again after 4.0s: HTTP 503", "1m 05s")
}

func TestACardFollowsTheSubAgentThatItStarted(t *testing.T) {
	h := uitest.NewHost(t, New())
	for _, state := range []proto.JobState{proto.JobFailed, proto.JobRunning} { // as before and after a resume
		h.Apply(&proto.ToolStart{CallID: "1", Name: "subagent"}, &proto.AgentSpawn{AgentID: "agent-1"},
			&proto.ToolEnd{CallID: "1", Summary: "started agent-1"}, &proto.AgentState{AgentID: "agent-1", State: state})
	}
	h.Want("agent-1 failed", "agent-1 running")
}

func TestSearchFindsFoldedText(t *testing.T) {
	f := setUp(t, 600)
	f.apply(&proto.TurnStart{Prompt: "Find the zebra"}, &proto.ReasoningDelta{D: "Let me think.\nA Zebra has stripes."},
		bash("1", "ls"), &proto.ToolEnd{CallID: "1", Output: "horse\nzebra.txt"}, bash("2", "pwd"), &proto.ToolEnd{CallID: "2", Output: "/stable"},
		bash("zebra", "true"), &proto.ToolEnd{CallID: "zebra", Output: "quiet"}, &proto.TurnEnd{})
	f.panel.Find()
	f.Settle()
	f.Type("zebra")
	f.Want("1 of 4")
	f.WantNot("stripes", "zebra.txt")
	f.Shot("output-search-folded")
	f.Key(key.NameReturn)
	f.Want("2 of 4", "A Zebra has stripes.")
	f.Key(key.NameReturn)
	f.Want("3 of 4", "zebra.txt")
	f.Key(key.NameReturn)
	f.Want("4 of 4")
	f.WantNot("/stable", "quiet")
	f.Key(key.NameReturn, key.ModShift)
	f.Want("3 of 4")
}

func TestALongSearchIsSharedAmongFrames(t *testing.T) {
	f := setUp(t, 600)
	f.apply(bash("1", "cat"), &proto.ToolEnd{CallID: "1", Output: strings.Repeat("hay\n", 2<<20)}, &proto.TextDelta{D: "A needle."})
	f.panel.Find()
	f.Settle()
	f.Router.Queue(key.EditEvent{Text: "needle"})
	f.Frame()
	f.Want("Searching")
	f.Settle()
	f.Want("1 of 1")
}
