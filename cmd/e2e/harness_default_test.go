package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	fake "noob/core/harness/harnesstest"
	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
)

func withDefaultHarness(t *testing.T) (*world, *fake.Fake) {
	t.Parallel()
	w := sandboxedWorld(t, sandbox.TierFull)
	f := withHarnesses(w)
	for name, value := range map[string]string{"harness": "Codex", "harness-model": "mock/saved-model", "harness-effort": "High"} {
		wantIn(t, w.run("", "config", "set", name, value).stdout, name+" = "+value)
	}
	return w, f
}

// expectOwnAgent scripts the one answer of a new conversation with noob's own agent.
func (w *world) expectOwnAgent() {
	w.server.NewConversation()
	w.server.Add(mt.Say("It is noob."))
}

func TestDefaultHarnessInExec(t *testing.T) {
	w, f := withDefaultHarness(t)
	wantIn(t, w.run("", "config", "set", "harness", "cursor").stderr, "kimi-code or acp:COMMAND")
	for _, c := range []struct {
		env, flags, program string
		saved               bool
	}{
		{"", "--resume first", "codex", true},
		{"", "--harness codex", "codex", true},
		{"", "--model other --effort low", "codex", false},
		{"", "--harness claude", "claude", false},
		{"NOOB_HARNESS=claude", "", "claude", false},
		{"NOOB_HARNESS=claude", "--resume first", "codex", true},
	} {
		cmd := w.command(append([]string{"exec"}, strings.Fields(c.flags)...)...)
		cmd.Env = append(cmd.Env, strings.Fields(c.env)...)
		wantIn(t, w.finish(cmd, "hello").stdout, "Heard hello.")
		call := lastCall(f)
		if args := fmt.Sprint(call.Args); call.Program != c.program || strings.Contains(args, "saved-model") != c.saved || strings.Contains(args, "high") != c.saved {
			t.Errorf("%+v ran %s %s", c, call.Program, args)
		}
	}
	wantIn(t, w.run("piped\n").stdout, "Heard piped.")
	w.server.Add(mt.Say("It is noob."), mt.Say("It still is."))
	wantIn(t, w.run("hello", "exec", "--harness", "noob", "--resume", "own").stdout, "It is noob.")
	wantIn(t, w.run("hello", "exec", "--resume", "own").stdout, "It still is.")
	must(t, os.Remove(f.Bin+"/codex"))
	wantIn(t, w.run("hello", "exec").stderr, "not installed", "NOOB_HARNESS", "--harness noob")
	c := w.serve()
	wantIn(t, await[*proto.Note](c).Line, "noob's own agent", "not installed")
}

func TestDefaultHarnessInServe(t *testing.T) {
	w, f := withDefaultHarness(t)
	for _, name := range []string{"codex", "claude-code", "opencode", "kimi-code"} {
		w.run("", "config", "set", "harness", name)
		c := w.serve("--no-project")
		if got := await[*proto.SessionStart](c).Harness; got != name {
			t.Errorf("the picker starts at %s, not %s: %s", got, name, await[*proto.Note](c).Line)
		}
		c.close()
	}
	w.run("", "config", "set", "harness", "codex")
	c := w.serve("--no-project")
	want := func(name string) {
		t.Helper()
		if got := c.state.Session.Harness; got != name {
			t.Errorf("the session has %s, not %s", got, name)
		}
	}
	c.require(&proto.SessionNew{Workspace: w.project}, nil)
	want("codex")
	c.require(&proto.SessionNew{Harness: "noob"}, nil)
	want("noob")
	c.slash("/new")
	want("noob")
	c.slash("/harness codex")
	c.turn("hello")
	wantIn(t, fmt.Sprint(lastCall(f).Args), "saved-model", "high")
	c.slash("/harness noob")
	want("noob")
}

func TestDefaultHarnessIsNotForBackendsOrProjects(t *testing.T) {
	w, f := withDefaultHarness(t)
	w.expectOwnAgent()
	wantIn(t, w.http().want(200, "POST /run", `{"prompt":"hello"}`), "It is noob.")
	w.expectOwnAgent()
	wantIn(t, w.run(`{"prompt":"hello"}`, "child").stdout, "It is noob.")

	w.run("", "config", "unset", "harness")
	w.write(".noob/settings.env", "NOOB_HARNESS=codex\n")
	w.run("", "trust")
	w.expectOwnAgent()
	c := w.serve()
	wantIn(t, await[*proto.Note](c).Line, "a project cannot choose your agent")
	c.slash("/new")
	c.turn("hello")
	if wantIn(t, shownItems(c), "It is noob."); len(f.Commands()) > 0 {
		t.Errorf("it ran %q", f.Commands())
	}
}
