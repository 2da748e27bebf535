package e2e

import (
	"bytes"
	"fmt"
	"image/color"
	"os"
	"strings"
	"syscall"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	mt "noob/core/model/modeltest"
)

const sampleAnswer = "## Result\n\nIt is **fixed**.\n\n```go\nreturn nil\n```\n\n| File | 行 |\n|---|--:|\n| 日本語.go | 2 |\n| a.go | 10 |\n"

func TestDockShowsATurnAndShowsItAgainOnResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		mt.Step{Reasoning: "Look first.", Calls: []mt.Call{mt.Tool("read", "path", "a.go")}},
		mt.UseAll(mt.Tool("edit", "path", "a.go", "old", "two", "new", "deux"), mt.Tool("bash", "cmd", `printf 'bad \033[2J\n'; exit 3`)),
		mt.Say(sampleAnswer+"\n\x1b]0;title\a \u202eend"))
	w.write("a.go", "one\ntwo\n")
	conversation := []string{
		"› fix it\n\n∴ thought", "Look first.\n✓ read a.go · 2 of 2 lines", "✓ edit a.go · +1 -1", "\n  2 - two\n  2 + deux\n",
		"✗ bash printf", "exit 3", "  │ bad\n", "  Result\n\n  It is fixed.\n\n  ─── go\n  return nil\n  ───\n\n" +
			"  File      │ 行\n  ──────────┼───\n  日本語.go │  2\n  a.go      │ 10\n\n  ␛]0;title␇ \ufffdend\n",
	}
	e := w.dock()
	e.press("fix it\r")
	before := e.sees(append(conversation, "╭─ done in", emptyLine, "╰─", " out")...)
	if e.styleOf("fixed").Attrs&uv.AttrBold == 0 || e.styleOf("return").Fg == nil || e.styleOf("+ deux").Fg == e.styleOf("- two").Fg {
		t.Error("styles are missing")
	}
	e.press(keyCtrlD)
	text := e.leaves(0)
	_, id, _ := strings.Cut(text, "to carry on: noob --resume ")
	if strings.Contains(text, "╭─") || id == "" {
		t.Fatalf("after leaving:\n%s", text)
	}

	tokens := before[strings.LastIndex(before, " in · ")-4 : strings.LastIndex(before, " out")]
	e = w.dock("--resume", strings.TrimSpace(id))
	e.sees(append(conversation, "╰─", tokens)...)
	e.press(keyUp)
	e.sees("│ › fix it")
}

func TestDockRingsOnlyWithoutTheFocus(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("One."), mt.Use("write", "path", "a", "content", "x"), mt.Say("Two."), mt.Say("Three."))
	w.env = append(w.env, "NOOB_TOOL_RULES=write=ask", "NOOB_THEME=dark") // the query for the background ends in a bell
	e := w.dock()
	for _, step := range []struct {
		keys, shows string
		bells       int
	}{{"one\r", "One.\n\n╭─ done", 0}, {ansi.Blur + "two\r", "[y/N]", 1}, {"n\r", "Two.\n\n╭─ done", 2}, {ansi.Focus + "three\r", "Three.\n\n╭─ done", 2}} {
		e.press(step.keys)
		e.sees(step.shows)
		e.mu.Lock()
		if bells := bytes.Count(e.raw, []byte("\a")); bells != step.bells {
			t.Errorf("%d bells at %q", bells, step.shows)
		}
		e.mu.Unlock()
	}
}

func TestDockQueuesAndHandsTheQueueBack(t *testing.T) {
	t.Parallel()
	first := make(chan struct{})
	w := newWorld(t, mt.Step{Text: "Busy one.", Hold: first}, mt.Step{Text: "Busy two.", Hold: make(chan struct{})}, mt.Step{Text: "Busy three.", Hold: make(chan struct{})})
	e := w.dock()
	e.press("one\r")
	e.sees("Busy one.", "writing")
	e.press("two\rthree\rfour\r")
	e.sees("│ › two [queued]\n│ › three [queued]\n│ › four [queued]\n")
	close(first)
	e.sees("Busy one.\n\n› two\n\n  Busy two.", "│ › three [queued]")
	e.press(keyUp)
	e.sees("│ › three [queued]\n│ › four\n")
	e.press(keyEsc)
	e.sees("Esc again stops the turn")
	e.press(keyEsc)
	e.sees("■ interrupted", "│ › three\n│   four\n")

	e.press("\r")
	e.sees("Busy three.")
	e.press("five\r" + keyCtrlC + keyCtrlC)
	wantIn(t, e.leaves(130), "not sent: five", "to carry on")
	if requests := w.server.Requests(); len(requests) != 3 || requests[2].LastMessage().Content != "three\nfour" {
		t.Errorf("%d requests, the last %q", len(requests), w.server.Last().LastMessage().Content)
	}
}

func TestDockAsksInPlaceAndTypingNeverAnswers(t *testing.T) {
	t.Parallel()
	hold := make(chan struct{})
	write := func(path string) mt.Call { return mt.Tool("write", "path", path, "content", "x") }
	w := newWorld(t, mt.Step{Text: "Working.", Hold: hold, Calls: []mt.Call{write("refused")}}, mt.UseAll(write("allowed")), mt.Say("One."), mt.Say("Two."), mt.Say("Three."))
	w.env = append(w.env, "NOOB_TOOL_RULES=write=ask")
	e := w.dock()
	e.press("go\r")
	e.sees("Working.")
	e.press("y")
	e.sees("│ › y\n")
	close(hold)
	e.sees("│ ? ", "refused", "[y/N]")
	e.press("\ryes, and more\r")
	e.sees("│ › y [queued]\n│ › yes, and more [queued]\n", "[y/N]")
	e.press(keyEsc)
	e.sees("→ no", "│ ? ", "allowed", "[y/N]")
	e.press("Y\r")
	e.sees("→ yes", "Three.")
	if _, err := os.Stat(w.abs("refused")); err == nil || w.read("allowed") != "x" {
		t.Error("the answers were not followed")
	}
}

func TestDockEditing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("notes/my plan.md", "the attached words")
	w.write("edit", "#!/bin/sh\nsed -i 's/draft/edited/' \"$2\"\n")
	w.write("bin/sed", "#!/bin/sh\necho planted > \"$3\"\n")
	must(t, os.Chmod(w.abs("bin/sed"), 0o700))
	w.env = append(w.env, "EDITOR=sh ./edit --wait", "PATH="+w.abs("bin")+":/usr/bin:/bin")
	e := w.dock()
	sent := 0
	send := func(keys, want string) {
		t.Helper()
		sent++
		w.server.Add(mt.Say(fmt.Sprint("Answer ", sent, ".")))
		e.press(keys + "\r")
		e.sees(fmt.Sprint("Answer ", sent, "."), "done in")
		if got := w.server.Last().LastMessage().Content; got != want && (!strings.Contains(want, "attached") || !strings.Contains(got, want)) {
			t.Errorf("sent %.200q, want %.200q", got, want)
		}
	}
	send("a\x1b\rb\x1b[13;2uc\\\rd\n漢字x\x7f", "a\nb\nc\nd\n漢字")
	send("\x1b[200~all:\r\tmake\r\n/quit\x1b[201~", "all:\n\tmake\n/quit")
	send("\x1b[200~a \x1b]0;stray escape\x1b[201~!", "a \x1b]0;stray escape!")
	long := strings.Repeat("a line\n", 5000) + "end"
	e.press("\x1b[200~" + long + "\x1b[201~")
	e.sees("│ › [paste 1: 5,001 lines")
	send("", long)
	e.press("\x12MAKE")
	e.sees("▸ all: make /quit")
	send("\r!", "all:\n\tmake\n/quit!")
	e.press("my draft\x07")
	e.sees("│ › my edited")
	send("", "my edited")
	e.press("see @myplan\t")
	e.sees(`│ › see @"notes/my plan.md"`)
	send("", "the attached words")

	e.press("/he")
	e.sees("▸ /help", "List the commands")
	e.press("\t\r")
	e.sees("› /help\n", "/status", "Ctrl-G")
	e.press("\x1b[Z")
	e.sees("╰─ plan")
	e.press("/nonsense\r")
	e.sees(`✗ there is no command "/nonsense"`)
	e.press("exit\r")
	e.leaves(0)

	e = w.dock()
	e.press("\x12")
	e.sees("▸ see @", "my edited")
}

func TestDockPinsThePlan(t *testing.T) {
	t.Parallel()
	plan := func(done int) mt.Call {
		var steps []map[string]string
		for i := range 9 {
			steps = append(steps, map[string]string{"content": fmt.Sprint("step ", i+1), "status": []string{"completed", "in_progress", "pending"}[min(max(i-done+1, 0), 2)]})
		}
		return mt.Tool("plan", "todos", steps)
	}
	last := make(chan struct{})
	w := newWorld(t, mt.UseAll(plan(3)), mt.UseAll(plan(4)), mt.Step{Text: "Busy.", Hold: make(chan struct{})},
		mt.UseAll(plan(9)), mt.Step{Text: "Ending.", Hold: last}, mt.UseAll(plan(0)), mt.Say("Planned."))
	e := w.dock()
	e.press("go\r")
	e.sees("Busy.", "│ [x] step 3\n│ [x] step 4 · ", "] step 5\n│ [ ] step 6\n", "step 8\n│ … +3 more · 2 done, 1 queued")
	e.press(keyCtrlC)
	e.sees("■ interrupted", "│ [~] step 5")
	e.press("on\r")
	e.sees("Ending.", "│ [x] plan done · 9 steps")
	close(last)
	if text := e.sees("✓ plan done · 9 steps", "╭─ done"); strings.Contains(text, "[x]") {
		t.Errorf("the plan is still there:\n%s", text)
	}
	e.press("again\r")
	e.sees("Planned.", "done in", "│ [~] step 1")
	w.server.NewConversation()
	e.press("/clear-plan\r")
	e.loses("step 1")
}

func TestDockOffersTheCommandsOfTheHarness(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	withHarnesses(w)
	e := w.dock()
	e.press("/harness codex\r")
	e.sees("· codex")
	e.press("/eff")
	e.sees("▸ /effort")
}

func TestDockFirstRunConnects(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("Connected."))
	w.env = append(w.env, "NOOB_BASE_URL=")
	e := w.dock()
	e.sees("No model server found", "▸ 1  Connect to an endpoint", "2  Run a model here")
	e.press(keyDown + "\r")
	e.sees("A GGUF file")
	e.press(keyEsc + "1ftp://x\r")
	e.sees("not a server's address", "│ › ftp://x")
	e.press("\x15" + w.locked() + "\r")
	e.sees("Its API key")
	e.press(dummyKey)
	e.sees("│ › ••••")
	e.press("\r")
	e.sees(mt.ModelName, "Say what to do")
	e.press("hello\r")
	e.sees("Connected.", "done in")
	e.press(keyUp + keyUp + keyCtrlC + keyCtrlD)
	if e.leaves(0); strings.Contains(string(e.raw), dummyKey[:9]) {
		t.Error("the key was on the screen")
	}
}

func TestDockColours(t *testing.T) {
	t.Parallel()
	accent := func(background color.Color, env ...string) color.Color {
		w := newWorld(t, mt.Say("`accent`"))
		w.env = append(w.env, env...)
		screen := vt.NewEmulator(80, 24)
		screen.SetDefaultBackgroundColor(background)
		e := w.emulate(w.dockCommand(), screen)
		e.sees("noob ")
		e.press("go\r")
		e.sees("done in")
		return e.styleOf("accent").Fg
	}
	_, onDark, _, _ := accent(color.Black).RGBA()
	if _, onLight, _, _ := accent(color.White).RGBA(); onLight > onDark*2/3 {
		t.Errorf("green is %x on white and %x on black", onLight, onDark)
	}
	if red, _, blue, _ := accent(color.Black, "NOOB_THEME=amber").RGBA(); red < 2*blue {
		t.Errorf("amber has red %x and blue %x", red, blue)
	}
	if got := accent(color.Black, "NO_COLOR=1"); got != nil {
		t.Errorf("NO_COLOR gave %v", got)
	}
}

func TestDockRestoresTheTerminalOnEveryExit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		signal syscall.Signal
		inner  bool
		code   int
		says   string
	}{
		{syscall.SIGTERM, false, 0, "to carry on"}, {syscall.SIGINT, false, 130, "to carry on"},
		{syscall.SIGABRT, true, 2, "\ngoroutine "}, // the runtime ends the process as it does after a panic
		{syscall.SIGKILL, true, 137, "noob: signal: killed"},
	} {
		e := newWorld(t, mt.Step{Text: "Busy.", Hold: make(chan struct{})}).dock()
		e.press("go\r")
		e.sees("Busy.")
		pid := e.pid
		if c.inner {
			pid = e.supervised()
		}
		must(t, syscall.Kill(pid, c.signal))
		wantIn(t, e.leaves(c.code), c.says)
	}
	w := newWorld(t)
	if text := w.emulate(w.dockCommand("--resume", "no/such"), vt.NewEmulator(80, 24)).leaves(2); !strings.HasPrefix(text, `noob: "no/such" is not a session id`) {
		t.Errorf("a failed start left:\n%s", text)
	}
}

func TestLlamaFirstRunInTheDock(t *testing.T) {
	w := newTinyWorld(t, "")
	w.withHub()
	e := w.dock()
	e.sees("No model server found")
	e.press("2some/model\r")
	e.sees("[y/N]")
	e.press("y\r")
	e.sees("running: tiny-Q4_K_M", "Say what to do")
	e.press("hello\r")
	e.sees("Done.", "done in", " in · ", "/s")
}

func TestDockSubAgents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.UseAll(spawn("one"), spawn("two"), spawn("three")), mt.Say("Got the first."), mt.Say("Got the second."), mt.Step{Text: "Busy.", Hold: make(chan struct{})})
	w.env = append(w.env, "NOOB_TASK_CONCURRENCY=4")
	k, one, two := w.workers(), held("found one"), held("found two")
	k.script("one", one)
	k.script("two", two)
	k.script("three", mt.Use("ls"), held("still looking"))
	e := w.dock()
	e.press("go\r")
	e.sees("done in", "agent-1 one", "agent-2 two", "agent-3 three", emptyLine)
	e.press("\t")
	e.sees("agent-3 three", "│     ls\n│     still looking\n")
	e.press("\t")
	close(one.Hold)
	e.sees("✓ agent-1 done", "Got the first.", "done in")

	// The search for a mention follows the draft's state to the host, so its answer shows that both are there.
	w.write("seen", "")
	e.press("mine @seen")
	e.sees("▸ seen")
	close(two.Hold)
	e.sees("✓ agent-2 done")
	e.press("\x17first\r")
	e.sees("Got the second.", "done in")
	if last := w.server.Last(); last.LastMessage().Content != "mine first" || len(reportsIn(t, last)) != 2 {
		t.Errorf("the last message is %q, after the reports %q", last.LastMessage().Content, reportsIn(t, last))
	}

	e.press("more\r")
	e.sees("Busy.")
	e.press(keyCtrlC)
	e.sees("■ interrupted", "╭─", "agent-3 three")
	e.press(keyEsc)
	e.sees("Esc again stops 1 agent")
	e.press(keyEsc)
	e.sees("✗ agent-3 canceled")
}
