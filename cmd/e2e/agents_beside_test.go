package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/core/sandbox"
	"noob/proto"
)

const untilGo = "echo started; while [ ! -e go ]; do sleep 0.02; done"

func (c *client) awaitLine(line string) {
	c.w.t.Helper()
	for !strings.Contains(c.log(), `"line":"`+line+`"`) {
		if c.next() == nil {
			c.w.t.Fatalf("%q never came:\n%s", line, c.log())
		}
	}
}

func TestWhatTheUserAddsOutlastsARunningCommand(t *testing.T) {
	t.Parallel()
	for _, whose := range []string{"parent", "sub-agent"} {
		t.Run(whose, func(t *testing.T) {
			w := sandboxedWorld(t, sandbox.TierFull)
			w.write(w.home+"/mine/SKILL.md", skillText("mine", "Do it my way."))
			steps := []mt.Step{mt.Use("bash", "cmd", untilGo), mt.Say("done")}
			if whose == "sub-agent" {
				w.workers().script("do", steps...)
				steps = []mt.Step{mt.UseAll(spawn("do")), mt.Say("done")}
			}
			w.server.Add(steps...)
			c := w.serve()
			c.send(&proto.PromptSubmit{Text: "go"})
			c.awaitLine("started")
			wantIn(t, c.slash("/skills add ~/mine"), "installed the skill mine")
			if whose == "sub-agent" { // which runs while the user works
				w.write(".noob/settings.env", "NOOB_CTX=50000\n")
				ask := await[*proto.Ask](c)
				wantIn(t, ask.Question, "Was that you?")
				c.require(&proto.AskAnswer{AskID: ask.AskID, Yes: true}, nil)
			}
			w.write("go", "")
			c.answer = func(string) bool { return false }
			await[*proto.TurnEnd](c)
			wantIn(t, w.read(".noob/skills/mine/SKILL.md"), "my way")
		})
	}
}

func TestARoleDoesNotWaitForDetachedSubAgents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.UseAll(spawn("long"), spawn("next")), mt.UseAll(spawn("advise", "role", "critic")), mt.Say("advised"))
	w.write(".noob/plugin.json", `{"agents": [{"name": "critic", "system_prompt": "Criticise."}]}`)
	w.run("", "trust")
	k, long := w.workers(), held("working")
	k.script("long", long)
	k.script("advise", mt.Say("too slow"))
	c := w.serve()
	c.answer = func(string) bool { return true }
	c.turn("go")
	reached(t, long)
	c.turn("ask the critic")
	wantIn(t, w.server.Last().LastMessage().Content, "too slow")
	wantIn(t, c.slash("/agents"), "agent-1 (running", "agent-2 (queued")
}

func TestASlowCommandCanBeStopped(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 8)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(func() { silent.CloseClientConnections(); silent.Close() })
	c := newWorld(t).serve()
	for _, stop := range []proto.Command{&proto.TurnCancel{}, &proto.CommandRun{Line: "/quit"}} {
		c.send(&proto.CommandRun{CommandHead: proto.CommandHead{Req: "add"}, Line: "/skills add " + silent.URL + "/skill.git"})
		<-asked
		c.send(stop)
		if reply := await[*proto.Reply](c); reply.Error == nil || reply.Error.Kind != proto.KindCanceled {
			t.Errorf("the reply is %+v", reply.Error)
		}
	}
	await[*proto.SessionEnd](c)
}

// It finds most in a binary built with -race, which then exits with 66.
func TestSessionsSwitchAndCloseAmongBusySubAgents(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_TASK_CONCURRENCY=4")
	k := w.workers()
	c := w.serve()
	c.answer = func(string) bool { return true }
	for _, leave := range []string{"/new", "/rewind", "/quit"} {
		var calls []mt.Call
		var ends []mt.Step
		for _, name := range []string{"a", "b", "c"} {
			name += leave[1:]
			ends = append(ends, held("made "+name))
			k.script(name, mt.UseAll(mt.Tool("ls", "outline", "*"), mt.Tool("skill", "name", "coding")), mt.Use("write", "path", name+".txt", "content", "x"),
				mt.Use("bash", "cmd", "echo x > "+name+".out"), ends[len(ends)-1])
			calls = append(calls, spawn(name))
		}
		w.server.NewConversation()
		w.server.Add(mt.UseAll(calls...), mt.Use("bash", "cmd", "echo x > parent.out"), mt.Say("me too"))
		c.turn("spawn")
		c.send(&proto.PromptSubmit{Text: "you too"})
		await[*proto.TurnEnd](c)
		for _, line := range []string{"/status", "/context", "/skills", "/mcp", "/config set ctx 60000", "/agents"} {
			c.slash(line)
		}
		for _, end := range ends {
			reached(t, end)
		}
		if leave == "/rewind" {
			c.slash("/agents cancel all")
			for strings.Contains(c.slash("/agents"), "running") {
			}
			wantIn(t, c.slash("/rewind 2"), "arewind.out, arewind.txt, brewind.out, brewind.txt, crewind.out, crewind.txt")
			w.wantAbsent("arewind.out", "crewind.txt")
		} else if text := c.slash(leave); text != "" {
			t.Fatal(text)
		}
	}
	if code := c.close(); code != 0 || strings.Count(c.log(), `"state":"canceled"`) != 9 {
		t.Errorf("it ended with %d: %s\n%s", code, w.read(c.stderr), c.order())
	}
}
