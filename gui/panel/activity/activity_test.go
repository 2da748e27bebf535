package activity

import (
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"gioui.org/io/key"

	"noob/gui/uitest"
	"noob/proto"
)

func start(id, name, brief, args string) *proto.ToolStart {
	return &proto.ToolStart{CallID: id, Name: name, Brief: brief, Args: []byte(args)}
}

func TestLogAndDetail(t *testing.T) {
	h := uitest.NewHost(t, New(nil))
	h.Want("No tool calls yet")
	h.Review("activity-empty")

	h.Apply(&proto.TurnStart{}, start("1", "read", "cart/total.go", `{"path":"cart/total.go","limit":40}`), start("2", "grep", "math.Round", `{}`))
	h.Advance(12 * time.Millisecond)
	h.Apply(&proto.ToolEnd{CallID: "2", ElapsedMS: 12}, &proto.ToolEnd{CallID: "1", ElapsedMS: 11, Output: "package cart\nfunc Total()"})
	h.Advance(988 * time.Millisecond)
	h.Apply(start("3", "edit", "cart/total.go", `{}`), &proto.ToolEnd{CallID: "3", ElapsedMS: 2},
		start("4", "bash", "go test ./...", `{"cmd":"cd cart\ngo test ./..."}`))
	for i := range 5 {
		h.Apply(&proto.ToolProgress{CallID: "4", Line: fmt.Sprintf("ok  shop/pkg%d  0.2s", i)})
	}
	h.Advance(3 * time.Second)
	h.Want("15:09:26", "12ms", "Overlapped", "parallel", "3s", "shop/pkg4")
	h.WantNot("shop/pkg1")
	if h.Review("activity-busy"); h.Badge() != "1" {
		t.Errorf("badge %q", h.Badge())
	}

	h.Click("bash")
	h.Apply(&proto.ToolProgress{CallID: "4", Line: "--- FAIL: TestTotal"})
	h.Want("running", "cd cart", "shop/pkg0", "--- FAIL: TestTotal")
	h.Apply(&proto.ToolEnd{CallID: "4", ElapsedMS: 3000, Error: &proto.Failure{Kind: proto.KindExitStatus, Code: 1, Message: "exit code 1", Detail: "the whole story"}})
	h.Want("the whole story", "exit 1")
	h.Review("activity-detail")
	h.Click("Back")
	h.Apply(start("5", "write", "/etc/hosts", `"junk"`), &proto.ToolEnd{CallID: "5", Error: &proto.Failure{Kind: proto.KindDenied}}, start("6", "bash", "make", ""), &proto.TurnEnd{Interrupted: true})
	h.Want("exit 1", "denied", "canceled")
	h.WantIdle()
	h.Review("activity-failed")

	for _, name := range []key.Name{key.NameTab, key.NameHome, key.NameReturn} {
		h.Key(name)
	}
	h.Want("limit", "40", "func Total()")
	for _, name := range []key.Name{key.NameEscape, key.NameDownArrow, key.NameReturn} {
		h.Key(name)
	}
	h.Want("grep", "(none)", "(nothing)")
	h.Apply(uitest.Session("/other"))
	h.Want("No tool calls yet")
}

func TestTheLogFollowsUntilScrolled(t *testing.T) {
	h := uitest.NewHost(t, New(nil))
	add := func(i int) {
		h.State.Apply(start("", "read", fmt.Sprintf("file %d.", i), "{}"))
		h.State.Apply(&proto.ToolEnd{})
	}
	for i := range 20_000 {
		add(i)
	}
	h.Settle()
	h.Want("file 19999.")
	h.Scroll(image.Pt(100, 100), -200)
	add(20_000)
	h.Settle()
	h.WantNot("file 20000.")
	h.Scroll(image.Pt(100, 100), 1000)
	add(20_001)
	h.Settle()
	h.Want("file 20001.")
}

func TestArgumentsOfAnyShapeAreShown(t *testing.T) {
	for args, want := range map[string]string{
		``: "(none)", `null`: "null", `[1]`: "[1]", `{"a":`: `{"a":`, `{"z":"","a":null}`: `z|""|a|null`, `{ "k" : [1] }`: "k|[|  1|]",
	} {
		var lines []string
		for _, row := range argumentRows([]byte(args)) {
			lines = append(lines, row.Text)
		}
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("%s is shown as %s, want %s", args, got, want)
		}
	}
}

func BenchmarkFrameOfAHundredThousandCalls(b *testing.B) {
	h := uitest.NewHost(b, New(nil))
	for i := range 100_000 {
		h.State.Apply(start("", "read", fmt.Sprint("file ", i), "{}"))
		h.State.Apply(&proto.ToolEnd{})
	}
	for b.Loop() {
		h.Frame()
	}
}

func TestACallThatWaitsItsTurnIsNotRunning(t *testing.T) {
	h := uitest.NewHost(t, New(nil))
	h.Apply(&proto.TurnStart{}, &proto.ToolStart{CallID: "1", Name: "bash"}, &proto.ToolStart{CallID: "2", Name: "edit", Waits: true})
	if h.Want("waiting"); h.Badge() != "1" {
		t.Errorf("%s calls are running", h.Badge())
	}
	h.Apply(&proto.ToolEnd{CallID: "1"})
	h.WantNot("waiting")
}
