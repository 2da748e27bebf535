package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/proto"
)

// A smallModel has a real window. It follows a script, except that it answers a request for a summary by itself.
type smallModel struct {
	*mt.Server // it checks each request; a summary starts a new conversation

	mu        sync.Mutex
	window    int
	script    []mt.Step
	summary   mt.Step
	summaries int
	largest   int
	checked   bool // that each request extends the last
}

func newSmallModel(w *world, window int, script ...mt.Step) *smallModel {
	m := &smallModel{Server: w.server, checked: true, window: window, script: script, summary: mt.Say("SUMMARY of the work")}
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(out, r)
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(body)/4 > m.window {
			m.NewConversation()
			http.Error(out, fmt.Sprintf(`{"error":{"type":"exceed_context_size_error","message":"too long","n_ctx":%d}}`, m.window), http.StatusBadRequest)
			return
		}
		if !m.checked {
			m.NewConversation()
		}
		m.largest = max(m.largest, len(body)/4)
		if strings.Contains(string(body), `"tool_choice":"none"`) {
			m.Add(m.summary)
			m.summaries++
			defer m.NewConversation()
		} else if len(m.script) > 0 {
			m.Add(m.script[0])
			m.script = m.script[1:]
		}
		relay(w.t, out, m.URL, body)
	}))
	w.t.Cleanup(front.Close)
	w.env = append(w.env, "NOOB_BASE_URL="+front.URL+"/v1")
	return m
}

func post(t testing.TB, base string, body []byte) (status int, answer string) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Post(base+"/chat/completions", "application/json", strings.NewReader(string(body)))
	if err != nil {
		t.Error(err)
		return http.StatusBadGateway, ""
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data)
}

func relay(t testing.TB, out http.ResponseWriter, base string, body []byte) {
	status, answer := post(t, base, body)
	out.WriteHeader(status)
	fmt.Fprint(out, answer)
}

func (m *smallModel) change(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// reads writes files of about 1,000 tokens, and returns the steps that read them.
func (w *world) reads(count int) (steps []mt.Step) {
	for i := range count {
		name := fmt.Sprintf("f%02d.txt", i)
		w.write(name, strings.Repeat(fmt.Sprintf("%-63s\n", "content of "+name), 64))
		steps = append(steps, mt.Use("read", "path", name))
	}
	return steps
}

func TestCompactionKeepsWhatMatters(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_CTX=8192")
	script := []mt.Step{mt.Say("noted"), mt.UseAll(mt.Tool("plan", "todos", []proto.Step{{Content: "survey the files", Status: "in_progress"}}), mt.Tool("write", "path", "notes.md", "content", "x"))}
	m := newSmallModel(w, 8192, append(append(script, w.reads(30)...), mt.Use("read", "path", "f00.txt"), mt.Say("done"), mt.Say("resumed"))...)
	c := w.serve("--resume", "s")
	c.turn("never touch vendor/")
	c.turn("read all thirty files")
	sent := m.Last()
	wantIn(t, sent.Messages[1].Content, "[conversation summary]\nSUMMARY of the work\n", "- never touch vendor/", "[task: read all thirty files]", "survey the files (in_progress)", "[files touched: notes.md (changed), ")
	wantIn(t, sent.LastMessage().Content, "content of f00.txt") // not "unchanged": it had left the context
	if c.state.Turn.Failed || m.summaries < 4 || m.summaries > 9 || m.largest > 8192*4/5 || c.state.File("f05.txt").Read || strings.Contains(c.log(), `"d":"SUMMARY`) {
		t.Errorf("%d summaries, at most %d tokens, in\n%s", m.summaries, m.largest, c.order())
	}
	if len(c.state.Requests) != len(m.Requests()) {
		t.Errorf("%d of %d requests were counted", len(c.state.Requests), len(m.Requests()))
	}
	for i := range 30 {
		seen := 0
		for _, r := range m.Requests() {
			if strings.HasPrefix(r.LastMessage().Content, fmt.Sprintf("f%02d.txt lines 1-64 of 64", i)) {
				seen++
			}
		}
		if seen == 0 {
			t.Errorf("the model never saw file %d", i)
		}
	}
	calls := len(c.state.Calls)
	c.close()
	c = w.serve("--resume", "s")
	await[*proto.ReplayEnd](c)
	if c.turn("again"); c.state.Turn.Failed || len(c.state.Calls) != calls { // the server checks that this extends the compacted conversation
		t.Errorf("after resuming:\n%s", c.order())
	}
}

func TestAFailedSummaryDropsNothing(t *testing.T) {
	t.Parallel()
	for name, summary := range map[string]mt.Step{"error": mt.Fail(400, "no"), "empty": {}, "call": mt.Use("ls")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "NOOB_CTX=8192")
			m := newSmallModel(w, 1<<20, append(w.reads(7), mt.Say("done"))...)
			m.summary = summary
			c := w.serve()
			c.turn("read")
			wantIn(t, c.log(), "could not be compacted, and is kept whole")
			wantIn(t, c.slash("/compact"), "error:", "kept whole")
			if results := m.Last().Results(); len(results) != 7 || !strings.Contains(results[0], "content of f00") || c.state.Turn.Failed || m.summaries > 5 {
				t.Errorf("%d results after %d summaries", len(results), m.summaries)
			}
		})
	}
}

func TestOverflowCompactsEvenWhenTheWindowHasShrunk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	m := newSmallModel(w, 1<<20, append(w.reads(40), mt.Say("done"), mt.Say("still here"))...)
	c := w.serve()
	wantIn(t, c.slash("/compact"), "nothing to compact")
	c.turn("read")
	m.change(func() { m.window = 8192 })
	c.turn("and now?")
	if sent := m.Last(); c.state.Turn.Failed || m.summaries != 1 || sent.LastMessage().Content != "and now?" || c.state.Context.Window != 8192 {
		t.Errorf("%d summaries; %+v\n%s", m.summaries, c.state.Context, c.order())
	}

	m.change(func() { m.summaries = 0 })
	c.turn(strings.Repeat("far too long ", 5000))
	if wantIn(t, c.log(), "no longer fits the model's window"); !c.state.Turn.Failed || m.summaries > 0 {
		t.Errorf("a prompt that can never fit took %d summaries", m.summaries)
	}
	m.change(func() { m.script = []mt.Step{mt.Say("back")} })
	if c.turn("a short one"); c.state.Turn.Failed {
		t.Error("the session cannot get past a prompt that was too long")
	}
}

func TestNoSummaryIsSpentOnALittleHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_CTX=8192")
	m := newSmallModel(w, 8192, mt.Say("hello"), mt.Say("read it"), mt.Say("still here"))
	c := w.serve()
	c.turn("hi")
	if c.turn(strings.Repeat("a long message ", 1500)); m.summaries != 0 || c.state.Turn.Failed {
		t.Errorf("%d summaries ahead of the long message: %s", m.summaries, c.order())
	}
	if c.turn("and now?"); m.summaries != 1 {
		t.Errorf("%d summaries once it could go", m.summaries)
	}
}

func TestResultsTooLargeForTheWindowAreCut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_CTX=8192")
	var calls []mt.Call
	for _, step := range w.reads(12) {
		calls = append(calls, step.Calls...)
	}
	w.write("big", strings.Repeat(strings.Repeat("x", 99)+"\n", 400))
	m := newSmallModel(w, 8192, mt.Use("read", "path", "big"), mt.UseAll(calls...), mt.Say("done"))
	c := w.serve()
	c.turn("read")
	wantIn(t, c.state.Calls[0].Output, "big lines 1-81 of 400")
	if results := m.Last().Results(); c.state.Turn.Failed || len(results) != 12 || !strings.Contains(results[11], "cut to fit") {
		t.Errorf("%d results\n%s", len(results), c.order())
	}
}

func TestReportsTooLargeForTheWindowAreCut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_CTX=8192")
	transcript := `{"t":"meta","v":1,"id":"s"}` + "\n" + `{"t":"item","item":{"role":"user","text":"survey it"}}` + "\n" + `{"t":"item","item":{"role":"assistant","text":"started"}}` + "\n" + `{"t":"item","item":{"role":"user","text":"well?"}}` + "\n"
	for i := range 8 {
		transcript += fmt.Sprintf(`{"t":"item","item":{"role":"user","text":"[background sub-agent result agent-%d]\n%s"}}`+"\n", i+1, strings.Repeat("found ", 1000))
	}
	w.write(w.config("sessions", "s.jsonl"), transcript)
	m := newSmallModel(w, 8192, mt.Say("they agree"))
	c := w.serve("--resume", "s")
	if said := c.slash("/compact the names of the tests"); said != "" {
		t.Fatal(said)
	}
	wantIn(t, m.Last().LastMessage().Content, "kept above all: the names of the tests")
	c.turn("sum up")
	wantIn(t, string(m.Last().Fields["messages"]), "result agent-1]", "result agent-8]", "cut to fit", `"well?"`)
}

func TestALocalEngineCompactsBeforeTheNextMessageAndKeepsTheLastAnswer(t *testing.T) {
	t.Parallel()
	l := newMeteredLlama(t)
	w, options := l.w, "Option 1 or option 2? "+strings.Repeat("why ", 250)
	w.env = append(w.env, "NOOB_CTX=12000") // a token is a byte here
	w.server.Add(mt.Say(strings.Repeat("so ", 1700)), mt.Say(options), mt.Say("the summary"))
	c := w.serve()
	c.turn("explain")
	c.turn("what are my options?")
	wantIn(t, c.order(), "note turn.end")
	w.server.NewConversation()
	w.server.Add(mt.Say("done"))
	c.turn("the second")
	if sent := w.server.Last().Messages; len(sent) != 4 || sent[2].Content != options {
		t.Errorf("the conversation is %.80v", sent[1:])
	}
	if last := c.state.Requests[len(c.state.Requests)-1]; last.Prefilled() > len("the second")+2*framing {
		t.Errorf("the message waited for %d tokens", last.Prefilled())
	}
}

func TestLeavingDoesNotWaitForASummary(t *testing.T) {
	t.Parallel()
	w, summary := newMeteredLlama(t).w, held("the summary")
	defer close(summary.Hold) // the meter does not pass a hang-up on
	w.env = append(w.env, "NOOB_CTX=12000")
	w.server.Add(mt.Say(strings.Repeat("so ", 1700)), mt.Say(strings.Repeat("why ", 250)), summary)
	c := w.serve("--resume", "s")
	c.turn("explain")
	c.send(&proto.PromptSubmit{Text: "what are my options?"})
	reached(t, summary)
	if code := c.close(); code != 0 || c.state.Turn.Failed || strings.Contains(w.read(w.config("sessions", "s.jsonl")), `"t":"reset"`) {
		t.Errorf("exit %d after %s", code, c.order())
	}
}

func TestARewindThatCannotCopyItsSessionLeavesTheFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("hello"), mt.Use("write", "path", "f", "content", "x"), mt.Say("written"))
	c := w.serve("--resume", "s")
	c.turn("hi")
	c.turn("write f")
	must(t, os.Remove(w.config("sessions", "s.jsonl")))
	wantIn(t, c.slash("/rewind"), "cannot copy session s")
	if w.read("f") != "x" {
		t.Error("the file went back without the conversation")
	}
}

func TestPlanMode(t *testing.T) {
	t.Parallel()
	change := mt.UseAll(mt.Tool("write", "path", "f", "content", "x"), mt.Tool("bash", "cmd", "touch g"), mt.Tool("ls"))
	todo := mt.Use("plan", "todos", []proto.Step{{Content: "a secret step", Status: "pending"}})
	w := newWorld(t, change, mt.Say("1. write f"), change, mt.Say("still planning"), change, todo, mt.Say("done"))
	// The server checks throughout that the tools and the history stay as they were.
	wantIn(t, w.run("", "exec", "--plan", "-p", "make f", "--resume", "s").stderr, "write is refused in plan mode", "bash is refused in plan mode", "✓ ls")
	c := w.serve("--resume", "s")
	await[*proto.ReplayEnd](c)
	c.turn("sure?")
	if w.wantAbsent("f", "g"); c.state.Session.Mode != proto.ModePlan {
		t.Errorf("after resuming, the mode is %s", c.state.Session.Mode)
	}
	c.send(&proto.CommandRun{Line: "/go"})
	await[*proto.TurnEnd](c)
	if w.read("f")+w.read("g") != "x" || c.state.Session.Mode != proto.ModeBuild || len(c.state.Plan) != 1 {
		t.Errorf("after /go: %+v", c.state.Session)
	}
	wantIn(t, c.slash("/go"), "plan mode is not on")

	wantIn(t, c.slash("/clear-plan")+c.slash("/clear-plan"), "cleared the planthere is no plan")
	w.server.NewConversation()
	w.server.Add(change, mt.Say("ok"))
	c.send(&proto.CommandRun{Line: "/plan the next thing"})
	await[*proto.TurnEnd](c)
	sent, _ := json.Marshal(w.server.Last().Messages)
	if wantIn(t, string(sent), "the next thing"); strings.Contains(string(sent), "secret step") || len(c.state.Plan) > 0 || c.state.Calls[len(c.state.Calls)-2].Error == nil {
		t.Errorf("after /clear-plan and /plan: %s", sent)
	}
}

func TestOneHugeReplyDoesNotStickForGood(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]mt.Step{
		"reasoning": {Reasoning: strings.Repeat("think ", 5000), Calls: []mt.Call{mt.Tool("ls")}},
		"arguments": mt.Use("write", "path", "f", "content", strings.Repeat("a line\n", 5000)),
	} {
		w := newWorld(t)
		w.env = append(w.env, "NOOB_CTX=8192", "NOOB_MEND=off")
		m := newSmallModel(w, 8192, step, mt.Say("done"))
		m.checked = false
		c := w.serve()
		if c.turn("go"); c.state.Turn.Failed {
			t.Errorf("%s: %s", name, c.order())
		}
	}
}

func TestTheAgreedPlanAndTheModeOutliveCompactionAndRewind(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_CTX=8192")
	m := newSmallModel(w, 8192, append(append([]mt.Step{mt.Say("1. Read them all.")}, w.reads(12)...), mt.Say("done"), mt.Say("hello"), mt.Say("branched"))...)
	c := w.serve("--plan")
	c.turn("survey the files")
	c.send(&proto.CommandRun{Line: "/go"})
	await[*proto.TurnEnd](c)
	wantIn(t, m.Last().Messages[1].Content, "- survey the files", "[the plan that the user agreed to: 1. Read them all.]")

	c.turn("hi")
	summaries := m.summaries
	c.slash("/rewind")
	m.NewConversation()
	if c.turn("other"); m.summaries != summaries || c.state.Session.Mode != proto.ModeBuild || !strings.HasPrefix(m.Last().Messages[1].Content, "[conversation summary]") {
		t.Errorf("the branch lost its compaction: %+v", c.state.Context)
	}
	for _, turns := range []string{"2", "1"} { // to before /go, then to the start
		if c.slash("/rewind " + turns); c.state.Session.Mode != proto.ModePlan {
			t.Errorf("after /rewind %s the mode is %s", turns, c.state.Session.Mode)
		}
	}
}

func TestLoadedSkillsOutliveCompactionWhileThereIsRoom(t *testing.T) {
	t.Parallel()
	for name, crowded := range map[string]bool{"roomy": false, "crowded": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "NOOB_CTX=8192")
			if crowded {
				w.write("AGENTS.md", strings.Repeat("A rule of this project.\n", 400))
			}
			var script []mt.Step
			for i, name := range []string{"tiny", "old", "new", "huge"} {
				steps := strings.Repeat("Take one more step.\n", []int{1, 90, 90, 200}[i])
				w.write(w.config("skills", name, "SKILL.md"), "---\ndescription: A skill.\n---\nStart of "+name+".\n"+steps+"End of "+name+".\n")
				script = append(script, mt.Use("skill", "name", name))
			}
			m := newSmallModel(w, 8192, append(append(script, w.reads(12)...), mt.Say("done"))...)
			c := w.serve()
			c.turn("work")
			head := m.Last().Messages[1].Content
			wantIn(t, head, "[loaded skills: huge, new, old, tiny]")
			for name, want := range map[string]bool{"tiny": !crowded, "old": false, "new": !crowded, "huge": false} {
				if strings.Contains(head, "Start of "+name) != want || strings.Contains(head, "End of "+name) != want {
					t.Errorf("%s should be kept: %v, in\n%s", name, want, head)
				}
			}
			if c.state.Turn.Failed || m.summaries < 2 || (!crowded && m.summaries > 7) {
				t.Errorf("%d summaries in\n%s", m.summaries, c.order())
			}
		})
	}
}
