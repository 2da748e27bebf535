package window

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"gioui.org/io/key"
	"gioui.org/io/pointer"

	"noob/gui/link"
	"noob/gui/uitest"
	"noob/proto"
)

const project = "/home/ada/src/ledger"

func ready(t testing.TB) *fixture {
	f := open(t, project)
	f.emit(started(project))
	return f
}

func (f *fixture) enter(line string) {
	f.Type(line)
	f.Key(key.NameReturn)
}

func (f *fixture) wantDraft(want string) {
	f.t.Helper()
	if got := f.window.prompt.Draft(); got != want {
		f.t.Fatalf("draft = %q, want %q", got, want)
	}
}

func TestAPromptTypedBeforeTheCoreSpeaksIsSent(t *testing.T) {
	f := open(t, project)
	f.Want("Starting", "ledger")
	f.enter("hello")
	f.emit(started(project))
	if sent := expect[*proto.PromptSubmit](f); sent.Text != "hello" || sent.Req == "" {
		t.Errorf("sent %+v", sent)
	}
	f.emit(&proto.TurnStart{Prompt: "hello"}, &proto.TextDelta{D: "Hi."})
	f.Want("Hi.", "Working", "qwen3-coder-30b")
	f.Key(key.NameEscape)
	expect[*proto.TurnCancel](f)
	if title := f.window.Title(); title != "ledger - NO0B (working)" {
		t.Errorf("title = %q", title)
	}
}

func TestDeathKeepsEverythingAndOffersToResume(t *testing.T) {
	f := ready(t)
	f.emit(&proto.TurnStart{Prompt: "go"}, &proto.TextDelta{D: "Half an ans"}, &proto.QueueState{Prompts: []proto.Queued{{ID: 1, Text: "queued"}}})
	f.Type("draft")
	fmt.Fprintln(f.core.stderr, "panic: out of luck")
	f.core.death = errors.New("exit status 2")
	f.core.Close()
	f.until("The agent has stopped")
	f.Want("Half an ans", "panic: out of luck", "exit status 2", "Not running")
	f.Key(key.NameReturn)
	f.Settle()
	f.wantDraft("queued\n\ndraft")

	f.Click("Resume")
	if f.core = await(t, f.dialed); f.core.target != (link.Target{Folder: project, Resume: "s1"}) {
		t.Errorf("resumed with %+v", f.core.target)
	}
	f.Want("Half an ans")
	f.emit(started(project), &proto.UserEcho{Text: "replayed"})
	f.Want("replayed", "Ready")
	f.WantNot("The agent has stopped", "not running")
	f.Key(key.NameReturn)
	if sent := expect[*proto.PromptSubmit](f); sent.Text != "queued\n\ndraft" {
		t.Errorf("sent %q", sent.Text)
	}
}

func TestAFailedStartLeadsToThePicker(t *testing.T) {
	f := open(t, missing)
	f.until("Cannot open the folder.")
	f.Click("Open another project")
	f.core = await(t, f.dialed)
	f.emit(started(""))
	f.WantNot("Output")
	f.reply(expect[*proto.FolderList](f), proto.Folders{Path: "/home/ada", Home: "/home/ada", Names: []string{"src"}})
	f.Want("src")
	f.emit(started(project))
	f.enter("hello")
	expect[*proto.PromptSubmit](f)
}

func TestVersion3CoreGetsOnlyWhatItKnows(t *testing.T) {
	f := open(t, project)
	f.emit(&proto.SessionStart{ID: "old", Workspace: project, Resumed: true}, &proto.UserEcho{Text: "long ago"}, &proto.TurnStart{}, &proto.TurnEnd{})
	for _, line := range []string{"one", "two", "three"} {
		f.enter(line)
	}
	f.Click("Take back")
	f.Settle()
	f.wantDraft("three")
	f.emit(&proto.TurnStart{}, &proto.Ask{AskID: 1, Question: "Sure?"})
	f.Click("Yes")
	f.emit(&proto.TurnEnd{}, &proto.TurnStart{}, &proto.TurnEnd{})
	f.Key("A", key.ModShortcut)
	f.enter("/status")
	f.until("only protocol version 3")

	var sent, said []string
	for range 3 {
		line, _ := proto.Append(nil, await(t, f.core.commands))
		sent = append(sent, string(line))
	}
	if want := []string{
		`{"v":3,"t":"prompt.submit","text":"one"}` + "\n", `{"v":3,"t":"ask.answer","ask_id":1,"yes":true}` + "\n", `{"v":3,"t":"prompt.submit","text":"two"}` + "\n",
	}; !slices.Equal(sent, want) || len(f.core.commands) > 0 {
		t.Errorf("sent %q", sent)
	}
	for _, item := range f.window.client.State.Items {
		said = append(said, item.Text())
	}
	if !slices.Equal(said, []string{"long ago", "one", "two"}) || len(f.notified) != 2 {
		t.Errorf("transcript %q, notifications %q", said, f.notified)
	}
	f.Click("New session")
	if next := await(t, f.dialed); next.target != (link.Target{Folder: project}) {
		t.Errorf("a new session started %+v", next.target)
	}
}

func TestNotificationsOnlyForLiveNewsWhileUnfocused(t *testing.T) {
	f := open(t, project)
	resumed := started(project)
	resumed.Resumed = true
	turn := []proto.Event{&proto.TurnStart{Prompt: "go"}, &proto.Ask{Question: "May I?"}, &proto.TextDelta{D: "Done."}, &proto.TurnEnd{}}
	f.emit(slices.Concat([]proto.Event{resumed}, turn, []proto.Event{&proto.ReplayEnd{}}, turn)...)
	f.window.Focused = true
	f.emit(turn...)
	if want := []string{"noob has a question: May I?", "noob has finished: Done."}; !slices.Equal(f.notified, want) {
		t.Errorf("notified %q", f.notified)
	}
}

func TestTheKeyboardFindsItsWayBackToThePrompt(t *testing.T) {
	f := ready(t)
	f.emit(&proto.TurnStart{Prompt: "go"}, &proto.TextDelta{D: "A needle."})
	f.Click("A needle.")
	f.Router.Queue(key.EditEvent{Text: "a"})
	f.Frame() // the next key comes before the window has settled
	f.Type("b")
	f.Key("F", key.ModShortcut)
	f.Type("needle")
	f.Want("1 of 1")
	f.Key(key.NameEscape)
	f.Type("c")
	f.Key(key.NameTab)
	f.Key(key.NameEscape)
	f.enter("d")
	for command := await(t, f.core.commands); ; command = await(t, f.core.commands) {
		if _, stopped := command.(*proto.TurnCancel); stopped {
			t.Fatal("leaving the search stopped the turn")
		} else if sent, ok := command.(*proto.PromptSubmit); ok {
			if sent.Text != "abcd" {
				t.Errorf("sent %q", sent.Text)
			}
			return
		}
	}
}

func TestALineTypedAtTheTranscriptWithinOneFrameIsSent(t *testing.T) {
	f := ready(t)
	f.emit(&proto.Note{Line: "a note"})
	f.Click("a note")
	f.Queue(key.EditEvent{Text: "ok"}, key.Event{Name: key.NameReturn, State: key.Press})
	if sent := expect[*proto.PromptSubmit](f); sent.Text != "ok" {
		t.Errorf("sent %q", sent.Text)
	}
}

func TestASubAgentGetsATabAndThePromptStays(t *testing.T) {
	f := ready(t)
	f.emit(&proto.AgentSpawn{AgentID: "agent-1", Prompt: "Survey the callers"}, &proto.AgentOutput{AgentID: "agent-1", Line: "first"},
		&proto.AgentOutput{AgentID: "agent-1", Line: "second"})
	f.Click("Agents")
	before := f.Find("Prompt")
	f.Click("Survey the callers")
	if f.Want("first"); f.Find("Prompt") != before {
		t.Error("the prompt moved")
	}
	f.Shot("window-agent")
	f.Click("New session")
	f.reply(expect[*proto.SessionNew](f), nil)
	f.emit(started(project))
	f.WantNot("agent-1")
}

func TestARightClickAnywhereListsThePanels(t *testing.T) {
	f := ready(t)
	for _, label := range []string{"/home/ada/src", "Prompt", "Ready"} {
		f.Tap(uitest.Center(f.Find(label)), pointer.ButtonSecondary, 1)
		f.Want("Reset layout")
		f.Key(key.NameEscape)
		f.WantNot("Reset layout")
	}
	f.Click("Panels")
	f.Click("Alt+1")
	f.WantNot("Output tab")
	f.enter("still here")
	expect[*proto.PromptSubmit](f)
	f.Want("Output tab")
}

func TestAnIdleWindowAsksForNoFrames(t *testing.T) {
	f := ready(t)
	f.emit(busy()...)
	f.emit(&proto.AgentState{AgentID: "agent-1", State: proto.JobDone}, &proto.TurnEnd{})
	f.Click("Context")
	if f.Advance(11 * time.Second); !f.Idle() {
		t.Error("a frame is wanted")
	}
}

// busy is the middle of a turn that gives every panel something to show.
func busy() []proto.Event {
	at := func(ago int64) proto.EventHead { return proto.EventHead{TS: uitest.Epoch.UnixMilli() - ago*1000} }
	usage := func(prompt, cached int) *proto.Usage {
		return &proto.Usage{Usage: proto.Tokens{Prompt: prompt, CachedPrompt: cached, Completion: 120, PrefillMS: 400, DecodeMS: 2900}}
	}
	return []proto.Event{
		&proto.TurnStart{EventHead: at(40), Prompt: "Totals are off by a cent. Fix the rounding in @money.go", Files: []string{"money.go"}},
		&proto.ReasoningDelta{D: "Truncation, most likely."}, usage(900, 0),
		&proto.PlanState{EventHead: at(30), Steps: []proto.Step{
			{Content: "Read the rounding code", Status: proto.StepCompleted}, {Content: "Run the tests", Status: proto.StepInProgress}, {Content: "Report"},
		}},
		&proto.ToolStart{EventHead: at(30), CallID: "1", Name: "read", Brief: "money.go", Args: json.RawMessage(`{"path":"money.go"}`)},
		&proto.FileOpen{Path: "money.go", Lines: 40}, &proto.ToolEnd{EventHead: at(30), CallID: "1", Summary: "40 lines", ElapsedMS: 2},
		&proto.TextDelta{D: "`Cents` truncates, so **19.99** becomes 1998."}, usage(1700, 1010),
		&proto.ToolStart{EventHead: at(20), CallID: "2", Name: "edit", Brief: "money.go"},
		&proto.FileEdit{CallID: "2", Path: "money.go", Span: proto.Span{Start: 12, End: 12}, Before: "\treturn int(x * 100)", After: "\treturn int(math.Round(x * 100))"},
		&proto.ToolEnd{EventHead: at(20), CallID: "2", Summary: "1 edit", ElapsedMS: 4}, usage(1900, 1820),
		&proto.AgentSpawn{AgentID: "agent-1", Prompt: "Find other places that truncate money", Tools: "read-only"},
		&proto.AgentState{EventHead: at(15), AgentID: "agent-1", State: proto.JobRunning},
		&proto.Metrics{Group: "context", Samples: []proto.Sample{{Key: "used", Value: 2020, Max: 32768}, {Key: "compact_at", Value: 24576}}},
		&proto.ContextParts{Parts: []proto.Part{{Name: "system prompt", Tokens: 900}, {Name: "tool results", Tokens: 1120}}},
		&proto.ToolStart{EventHead: at(4), CallID: "3", Name: "bash", Brief: "go test ./..."},
		&proto.ToolProgress{CallID: "3", Line: "ok  \tledger/money\t0.004s"},
		&proto.QueueState{Prompts: []proto.Queued{{ID: 1, Text: "Then add a changelog entry"}}},
	}
}

func TestEveryPanelFitsAtEverySize(t *testing.T) {
	for _, state := range []string{"empty", "busy", "failed"} {
		f := ready(t)
		if state != "empty" {
			f.emit(busy()...)
		}
		if state == "failed" {
			f.emit(&proto.ToolEnd{CallID: "3", Error: &proto.Failure{Kind: proto.KindExitStatus, Code: 1, Message: "exit code 1"}},
				&proto.Error{Line: "the server at localhost:8080 refused the connection; start it, or /config set base-url URL"})
			fmt.Fprintln(f.core.stderr, "fatal error: out of memory\n\ngoroutine 1 [running]:")
			f.core.death = errors.New("signal: killed")
			f.core.Close()
			f.until("Resume")
		}
		for _, size := range []struct{ width, height, scale int }{{800, 600, 1}, {1440, 900, 1}, {800, 600, 2}} {
			f.Resize(size.width, size.height, float32(size.scale))
			for i := range 4 {
				f.Key(key.Name(strconv.Itoa(2+i)), key.ModAlt)
				f.Key(key.Name(strconv.Itoa(6+i%3)), key.ModAlt)
				f.Want("New session", "Prompt", "Send", "qwen3-coder-30b")
				if size.width > 800 && i%3 > 0 { // a panel that scrolls has labels beyond its edge
					f.WantTidy()
				}
				f.Shot(fmt.Sprintf("window-%s-%d@%d-%d", state, size.width, size.scale, i))
			}
		}
	}
}

func TestASavedSessionShowsOnceItHasAllArrived(t *testing.T) {
	f := open(t, project)
	resumed := started(project)
	resumed.Resumed = true
	f.emit(resumed, &proto.TurnStart{Prompt: "Fix the cart"}, &proto.ToolStart{CallID: "1", Name: "read"})
	f.Type("draft")
	f.Want("Opening the session", "1 call so far")
	f.WantNot("Fix the cart")
	if title := f.window.Title(); title != "ledger - NO0B (loading)" {
		t.Errorf("title = %q", title)
	}
	f.emit(&proto.TurnEnd{}, &proto.ReplayEnd{})
	f.Want("Fix the cart")
	f.wantDraft("draft")
}

func TestAnOpenedCallCanFillTheWindow(t *testing.T) {
	f := ready(t)
	f.emit(&proto.ToolStart{CallID: "1", Name: "grep", Brief: "total"}, &proto.ToolEnd{CallID: "1", Summary: "grep total (2 matches)", Output: "cart.go:3"})
	f.Want("2 matches")
	f.Key("4", key.ModAlt)
	f.Click("total")
	f.Click("Fill the window")
	f.Want("cart.go:3", "Show the other panels")
	f.WantNot("Hardware")
	f.Click("Back")
	f.Want("Hardware", "2 matches")
}

func TestThePromptOffersImagesOnlyToNoobItself(t *testing.T) {
	f := ready(t)
	f.Want("@ files, images")
	other := started(project)
	other.Harness = "codex"
	f.emit(other)
	f.Want("Ask codex", "@ files")
	f.WantNot("images")
}

func TestASlowSearchForFilesSaysSo(t *testing.T) {
	f := ready(t)
	f.Type("@cart")
	f.WantNot("Looking through")
	f.Advance(time.Second)
	f.Want("Looking through the project's files")
	f.reply(expect[*proto.FileSearch](f), proto.Paths{})
	f.Settle()
	f.WantNot("Looking through")
}
