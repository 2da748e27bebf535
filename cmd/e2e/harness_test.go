package e2e

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fake "noob/core/harness/harnesstest"
	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
)

// withHarnesses installs fakes that run the prompt's last line as a command, if it starts with "$ ".
func withHarnesses(w *world) *fake.Fake {
	f := fake.New(w.t, func(call fake.Call) fake.Turn {
		last := call.Prompt[strings.LastIndex(call.Prompt, "\n")+1:]
		if script, ok := strings.CutPrefix(last, "$ "); ok {
			return fake.Turn{Reasoning: "Hm.", Shell: script, Asks: strings.Contains(script, "asked"), Text: "Ran it."}
		}
		return fake.Turn{Text: "Heard " + last + ".", Fault: fake.Fault(last)}
	})
	w.env = append(w.env, "PATH="+f.Bin+":/usr/bin:/bin")
	return f
}

func lastCall(f *fake.Fake) fake.Call { return f.Calls()[len(f.Calls())-1] }

func TestHarnessSessionIsSavedReplayedAndResumed(t *testing.T) {
	for _, name := range []string{"opencode", "codex", "claude-code", "kimi-code", "acp:kimi acp"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxedWorld(t, sandbox.TierFull)
			w.env = append(w.env, "NOOB_SANDBOX_WRITE=~/.kimi-code")
			must(t, os.Mkdir(w.home+"/.kimi-code", 0o700))
			f := withHarnesses(w)
			c := w.serve("--harness", name, "--model", fake.Model, "--effort", "High")
			c.turn("$ echo made | tee made.txt")
			if spent, known := map[string]string{"codex": "220 tokens", "claude-code": "220 tokens and $0.50"}[name]; known {
				wantIn(t, c.slash("/budget"), spent)
			}
			live, native := shownItems(c), lastCall(f).Session
			wantIn(t, live, "Hm.", "bash echo made", "Ran it.")
			if s := c.state.Session; s.Harness != name || s.Model != fake.Model || s.Can(proto.CapModels) || w.read("made.txt") != "made\n" {
				t.Errorf("%+v", s)
			}
			c.kill()

			id := c.state.Session.ID
			c = w.serve("--resume", id)
			await[*proto.ReplayEnd](c)
			if replayed := shownItems(c); replayed != live {
				t.Errorf("live:\n%s\nreplayed:\n%s", live, replayed)
			}
			c.answer = agreeOnASlowMachine
			wantIn(t, c.slash("/undo"), "undid the changes to made.txt")
			c.turn("more")
			call := lastCall(f)
			wantIn(t, call.Prompt, "The user undid your changes to made.txt", "\n\nmore")
			wantIn(t, fmt.Sprint(call.Args, call.Options), fake.Model, "high")
			if c.turn("again"); call.Session != native || !call.Resumed || lastCall(f).Prompt != "again" {
				t.Errorf("first %s, then %+v and %q", native, call, lastCall(f).Prompt)
			}
			c.close()

			must(t, os.Remove(w.config("sessions", id+".frames.jsonl")))
			c = w.serve("--resume", id)
			await[*proto.ReplayEnd](c)
			wantIn(t, shownItems(c), "Hm.", "bash", "Ran it.", "Heard again.")
		})
	}
}

func shownItems(c *client) string {
	var text strings.Builder
	for _, it := range c.state.Items {
		if it.Call != nil {
			fmt.Fprintln(&text, it.Call.Name, it.Call.Brief, it.Call.Output)
		} else {
			fmt.Fprintln(&text, it.Text())
		}
	}
	return text.String()
}

func TestHarnessInExec(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierFull)
	f := withHarnesses(w)
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"--harness Codex -p hello", 0, "Heard hello."},
		{"--harness claude -p hello --resume latest", 2, "belongs to codex, not to claude-code"},
		{"--harness codex -p unauthorized", 1, "codex login"},
		{"--harness opencode -p exports-failed", 1, "outcome as failed"},
		{"--harness opencode -p hello --skill tidy", 0, "did not load the skill tidy"},
		{"--harness opencode -p hello --model mock/nope", 1, "cannot use that model"},
		{"--harness codex -p hello --approval auto", 2, "use approval deny"},
		{"--harness codex -p hello --access everything", 2, "write-workspace"},
		{"--harness cursor -p hello", 2, `no harness "cursor"`},
		{"--harness acp:nothing -p hello", 2, "not installed"},
		{"--access read -p hello", 2, "name one with --harness"},
	} {
		got := w.run("", append([]string{"exec"}, strings.Fields(c.line)...)...)
		if wantIn(t, got.stdout+got.stderr, c.says); got.code != c.code {
			t.Errorf("%s: %+v", c.line, got)
		}
	}
	for line, mode := range map[string]string{"": "workspace-write", "--yolo": "danger-full-access", "--yolo --access=READ": "read-only", "--plan": "read-only"} {
		w.run("hello", append([]string{"exec", "--harness", "codex"}, strings.Fields(line)...)...)
		wantIn(t, strings.Join(lastCall(f).Args, " "), mode)
	}
	// A resume keeps a limit, but not a licence.
	for access, mode := range map[string]string{"read": "read-only", "full": "workspace-write"} {
		w.run("hello", "exec", "--harness", "codex", "--access", access, "--resume", access)
		w.run("hello", "exec", "--resume", access)
		wantIn(t, strings.Join(lastCall(f).Args, " "), mode, "resume ses_")
	}
	limited := w.command("exec", "--harness", "codex")
	limited.Env = append(limited.Env, "NOOB_BUDGET_TOKENS=1000")
	wantIn(t, w.finish(limited, "hello").stderr, "cannot enforce on Codex")
	w.system.noLandlock, w.system.noNamespaces = true, true
	before := len(f.Commands())
	if got := w.run("hello", "exec", "--harness", "kimi"); got.code != 2 || !strings.Contains(got.stderr, "cannot be held") || len(f.Commands()) > before {
		t.Errorf("with no sandbox: %+v", got)
	}
}

func TestHarnessPickerCommandsAndAsks(t *testing.T) {
	w := sandboxedWorld(t, sandbox.TierFull)
	f := withHarnesses(w)
	must(t, os.Remove(f.Bin+"/claude"))
	c := w.serve()
	if got := await[*proto.SessionStart](c).Harnesses; !slices.Equal(got, []string{"noob", "opencode", "codex", "kimi-code"}) || len(f.Commands()) > 0 {
		t.Errorf("offered %q, having run %q", got, f.Commands())
	}
	wantIn(t, c.slash("/access full"), "for a session with another agent")
	wantIn(t, c.request(&proto.SessionNew{Harness: "claude-code"}, nil).Error(), "not installed")
	c.require(&proto.SessionNew{Harness: "kimi-code"}, nil)
	for _, line := range []string{"/compact", "/rewind", "/context", "/jobs", "/agents"} {
		if wantIn(t, c.slash(line), "Kimi Code holds this session"); strings.Contains(c.slash("/help"), line) {
			t.Errorf("/help lists %s", line)
		}
	}
	c.turn("$ touch asked-denied")
	wantIn(t, c.slash("/approval sure"), "deny, auto or ask")
	c.slash("/approval Ask")
	c.answer = func(question string) bool { return strings.HasSuffix(question, "touch asked-yes") }
	c.turn("$ touch asked-no")
	c.turn("$ touch asked-yes")
	c.slash("/plan")
	c.turn("$ touch planned")
	c.slash("/go")
	await[*proto.TurnEnd](c)
	wantIn(t, lastCall(f).Prompt, "Plan mode is over", "Carry out the plan.")
	if got := w.shell("ls"); got != "asked-yes\n" {
		t.Errorf("the project holds %q", got)
	}
	native := lastCall(f).Session
	wantIn(t, c.slash("/status"), "kimi-code", native, "write-workspace", "ask")

	c.slash("/new")
	if c.turn("hello"); lastCall(f).Session == native || lastCall(f).Program != "kimi" {
		t.Errorf("after /new: %+v", lastCall(f))
	}
	w.server.Add(mt.Say("It is noob again."))
	c.slash("/harness noob")
	c.turn("who is it?")
	wantIn(t, shownItems(c), "It is noob again.")
}

func TestHarnessWithoutItsSessionIsToldWhatWasSaid(t *testing.T) {
	w := newWorld(t)
	f := withHarnesses(w)
	const retold = "<earlier_conversation>\nuser: one\n\nassistant: Heard one.\n</earlier_conversation>\n\ntwo"
	say := func(name, text string) outcome {
		return w.run(text, "exec", "--harness", name, "--access", "full", "--resume", name)
	}
	say("claude", "one")
	must(t, os.RemoveAll(w.home+"/.claude"))
	wantIn(t, say("claude", "two").stderr, "no longer has the session", "send the message again")
	say("claude", "two")
	wantIn(t, lastCall(f).Prompt, retold)
	if say("claude", "three"); lastCall(f).Prompt != "three" || !lastCall(f).Resumed {
		t.Errorf("%+v", lastCall(f))
	}

	f.Set(fake.Setup{Forgetful: true})
	say("kimi", "one")
	wantIn(t, say("kimi", "two").stderr, "cannot resume its own session")
	wantIn(t, lastCall(f).Prompt, retold)
}

func TestHarnessEndsWithNoob(t *testing.T) {
	for name, stop := range map[string]func(*testing.T, *client){
		"cancel": func(t *testing.T, c *client) {
			if c.send(&proto.TurnCancel{}); !await[*proto.TurnEnd](c).Interrupted {
				t.Error("the turn was not interrupted")
			}
		},
		"SIGKILL": func(_ *testing.T, c *client) { c.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			f := withHarnesses(w)
			must(t, syscall.Mkfifo(w.abs("pipe"), 0o600))
			c := w.serve("--harness", "codex", "--resume", "s")
			c.send(&proto.PromptSubmit{Text: "$ sleep 600 >pipe"})
			await[*proto.ToolStart](c)
			pipe, err := os.Open(w.abs("pipe"))
			must(t, err)
			defer pipe.Close()
			stop(t, c)
			must(t, pipe.SetReadDeadline(time.Now().Add(patience)))
			_, err = io.ReadAll(pipe)
			must(t, err)
			c.close()
			if got := w.run("more", "exec", "--resume", "s"); got.code != 0 || !lastCall(f).Resumed {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestDoctorChecksHarnesses(t *testing.T) {
	w := newWorld(t)
	f := withHarnesses(w)
	must(t, os.Remove(f.Bin+"/kimi"))
	check := func(code int, says string, args ...string) {
		t.Helper()
		got := w.run("", append([]string{"doctor"}, args...)...)
		if wantIn(t, got.stdout+got.stderr, says); got.code != code {
			t.Errorf("%q: %+v", args, got)
		}
	}
	check(0, "warn  kimi-code: Kimi Code is not installed", "--harness")
	check(0, "ok    codex: 0.177.4 at "+f.Bin, "--harness", "codex")
	check(1, "FAIL  kimi-code", "--harness=kimi")
	check(1, "cannot use that model", "--harness", "opencode", "--model", "mock/nope")
	check(2, "no harness", "--harness", "cursor")
	f.Set(fake.Setup{SignedOut: true})
	check(1, "none of them works", "--harness")
	if got := w.shell("ls -A"); got != "" || len(f.Calls()) > 0 {
		t.Errorf("the doctor left %q and took %d turns", got, len(f.Calls()))
	}
}
