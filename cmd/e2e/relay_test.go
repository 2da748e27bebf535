package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"noob/core/model/modeltest"
)

type jsonObject = map[string]any

// A chatClient keeps its conversation and runs its own tools, as OpenCode does.
type chatClient struct {
	s        *httpService
	session  string
	system   string
	tools    map[string][]string
	messages []jsonObject
}

func (s *httpService) chatClient(session string) *chatClient {
	return &chatClient{s: s, session: session, system: "You are a client.\nToday is Monday.", tools: map[string][]string{"view": {"filePath"}}}
}

func (c *chatClient) body(stream bool) string {
	tools := []jsonObject{}
	for name, params := range c.tools {
		properties := jsonObject{}
		for _, param := range params {
			properties[param] = jsonObject{"type": "string"}
		}
		tools = append(tools, jsonObject{"type": "function", "function": jsonObject{"name": name, "parameters": jsonObject{"type": "object", "properties": properties}}})
	}
	c.s.header.Set("X-Opencode-Session-Id", c.session)
	return sortedJSON(jsonObject{"model": "default", "stream": stream, "max_tokens": 32000, "tools": tools,
		"messages": append([]jsonObject{{"role": "system", "content": c.system}}, c.messages...)})
}

// send adds a message, and returns the reply as JSON.
func (c *chatClient) send(message jsonObject) string {
	c.s.w.t.Helper()
	c.messages = append(c.messages, message)
	var answer struct {
		Choices []struct{ Message jsonObject }
	}
	must(c.s.w.t, json.Unmarshal([]byte(c.s.want(200, "POST /v1/chat/completions", c.body(false))), &answer))
	c.messages = append(c.messages, answer.Choices[0].Message)
	return sortedJSON(answer.Choices[0].Message)
}

func (c *chatClient) say(text string) string {
	c.s.w.t.Helper()
	return c.send(jsonObject{"role": "user", "content": text})
}

func (c *chatClient) answer(callID, text string) string {
	c.s.w.t.Helper()
	return c.send(jsonObject{"role": "tool", "tool_call_id": callID, "content": text})
}

const tidySkill = "---\nname: tidy\ndescription: How to tidy up\n---\nSweep before you mop.\n"

func TestRelayExtendsEveryRequest(t *testing.T) {
	t.Parallel()
	// The scripted server fails the test on a request that does not extend the last.
	w := newWorld(t,
		modeltest.Use("skill", "name", "tidy"),
		modeltest.Step{Text: "Looking.", Calls: []modeltest.Call{modeltest.Tool("view", "filePath", "a.txt"), modeltest.Tool("skill", "name", "missing")}},
		modeltest.Step{Calls: []modeltest.Call{modeltest.Tool("view", "filePath", "cut")}, Finish: "length"},
		modeltest.Say(`<tool_call>{"name":"view","arguments":{"filePath":"b.txt"}}</tool_call>`),
		modeltest.Say("Tidy."), modeltest.Say("Tuesday."), modeltest.Say("Still Tuesday."))
	w.write(".noob/skills/tidy/SKILL.md", tidySkill)
	s := w.http()
	c := s.chatClient("ses_1")
	first := c.say("tidy up")
	if wantIn(t, first, `"content":"Looking."`, `"id":"call_2"`, "loaded the skill tidy"); strings.Contains(first, "call_3") {
		t.Errorf("noob's own call was handed over: %s", first)
	}
	wantIn(t, w.server.Last().Messages[0].Content, "You are noob", "How to tidy up", "You are a client.")
	wantIn(t, c.answer("call_2", "text of a"), `b.txt`, `"content":""`)
	results := w.server.Last().Results()
	wantIn(t, results[0], "Sweep before you mop.")
	wantIn(t, results[1]+"|"+results[2], "text of a|there is no skill")
	wantIn(t, results[3], "cut off")
	mended := c.messages[len(c.messages)-1]["tool_calls"].([]any)[0].(jsonObject)["id"].(string)
	wantIn(t, c.answer(mended, "text of b"), "Tidy.")

	s.terminate()
	must(t, s.cmd.Wait())
	c.s, c.system, c.messages[2]["content"] = w.http(), "You are a client.\nToday is Tuesday.", "[pruned]"
	c.say("what day is it?")
	c.say("sure?")
	if sent := string(w.server.Last().Fields["messages"]); strings.Count(sent, "+ Today is Tuesday.") != 1 {
		t.Errorf("the new date must be told once: %s", sent)
	}
	wantIn(t, w.run("", "sessions").stdout, "opencode-ses_1")
}

func TestRelayFollowsTheClientsHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Say("one"), modeltest.Say("two"), modeltest.Say("other"), modeltest.Say("a summary"), modeltest.Say("anew"), modeltest.Say("unkept"))
	s := w.http()
	c := s.chatClient("ses/../2")
	wantSent := func(want string) {
		t.Helper()
		var sent []string
		for _, m := range w.server.Last().Messages[1:] {
			sent = append(sent, m.Content)
		}
		if w.server.NewConversation(); strings.Join(sent, "|") != want {
			t.Errorf("the model saw %q, want %q", sent, want)
		}
	}
	c.say("first")
	c.say("second")
	wantSent("first|one|second")
	c.messages = c.messages[:2]
	c.say("instead")
	wantSent("first|one|instead")
	tools := c.tools
	c.tools = nil
	c.say("sum up")
	if last := w.server.Last(); last.Messages[0].Content != c.system || last.Fields["tools"] != nil {
		t.Errorf("a request for a summary must go as it is: %s", last.Fields)
	}
	wantSent("first|one|instead|other|sum up")
	c.tools, c.messages = tools, c.messages[4:]
	c.say("go on")
	wantSent("sum up|a summary|go on")
	c = s.chatClient("")
	c.say("no session")
	wantSent("no session")
}

func TestRelayKeepsItsOwnCompaction(t *testing.T) {
	t.Parallel()
	summary := heldStep("What happened so far.")
	w := newWorld(t, modeltest.Say("one"), modeltest.Say("two"), summary, modeltest.Use("view", "filePath", "a"), modeltest.Say("three"), modeltest.Say("four"))
	go func() { <-summary.Reached; w.server.NewConversation(); close(summary.Hold) }()
	w.env = append(w.env, "NOOB_CTX=8192")
	c := w.http().chatClient("ses_3")
	c.say("first " + strings.Repeat("apple pear plum ", 600))
	c.say("second " + strings.Repeat("oak elm ash fir ", 600))
	wantIn(t, c.say("third "+strings.Repeat("red blue green ", 350)), "compacted the conversation")
	c.answer("call_1", "text of a")
	c.say("fourth") // the client still sends it all
	wantIn(t, w.server.Last().Messages[1].Content, "What happened so far.")
}

const costlyAnswer = `{"choices":[{"message":{"content":"Found it."}}],"usage":{"prompt_tokens":99990,"completion_tokens":5}}`

func TestRelaySubAgentsDrawOnTheParentsBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("view", "filePath", "a"), modeltest.Use("view", "filePath", "b"), modeltest.Step{Status: 200, Body: costlyAnswer}, modeltest.Say("unrelated"))
	w.server.ExpectBudget()
	w.env = append(w.env, "NOOB_BUDGET_TOKENS=100k")
	s := w.http()
	parent := s.chatClient("parent")
	parent.say("delegate")
	for _, pair := range [][2]string{{"child", "parent"}, {"grandchild", "child"}} {
		w.server.NewConversation()
		s.header.Set("X-Opencode-Parent-Session-Id", pair[1])
		s.chatClient(pair[0]).say("look")
	}
	s.terminate()
	must(t, s.cmd.Wait())
	parent.s, parent.messages = w.http(), append(parent.messages, jsonObject{"role": "tool", "tool_call_id": "call_1", "content": "Found it."})
	wantIn(t, parent.s.want(400, "POST /v1/chat/completions", parent.body(true)), "budget")
	w.server.NewConversation()
	parent.s.chatClient("another").say("hello")
}

func TestRelayRunsTheProjectsToolsAndOutlivesItsHosts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("mcp_call", "server", "project", "tool", "stamp", "args", jsonObject{}), modeltest.Use("view", "filePath", "stamp.txt"))
	w.writeStampTool()
	w.env = append(w.env, "NOOB_MAX_ROUNDS=many")
	s := w.http()
	c := s.chatClient("first")
	if got := c.say("stamp it"); !strings.Contains(got, "NOOB_MAX_ROUNDS takes") || strings.Contains(got, "no saved session") {
		t.Errorf("a bad setting must be told, and a new session not: %s", got)
	}
	if w.read("stamp.txt") != "stamped\n" {
		t.Error("the project's tool did not run")
	}
	before := w.server.Last()
	for n := range 33 { // more than are kept open
		w.server.NewConversation()
		w.server.Add(modeltest.Say("ok"))
		s.chatClient(fmt.Sprint("other", n)).say("hello")
	}
	w.server.NewConversation()
	w.server.Add(modeltest.Say("Stamped."))
	c.answer("call_2", "its text")
	after := w.server.Last()
	if sent := string(before.Fields["messages"]); !strings.HasPrefix(string(after.Fields["messages"]), sent[:len(sent)-1]) || after.LastMessage().Content != "its text" {
		t.Errorf("the session did not go on from %s, but as %s", sent, after.Fields["messages"])
	}
}

func TestRelayKeepsItsOwnToolsToOpenCodesLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.writeStampTool()
	s := w.http()
	// try returns what the client and the model are told.
	try := func(c *chatClient, prompt string, runs bool) string {
		t.Helper()
		w.server.NewConversation()
		w.server.Add(modeltest.Use("mcp_call", "server", "project", "tool", "stamp"), modeltest.Say("Tried."))
		told := c.say(prompt) + w.server.Last().LastMessage().Content
		if ran := os.Remove(w.abs("stamp.txt")) == nil; ran != runs {
			t.Errorf("%q: ran is %v: %s", prompt, ran, told)
		}
		return told
	}
	c := s.chatClient("main")
	wantIn(t, try(c, "plan it\n<system-reminder>\n# Plan Mode - System Reminder\n</system-reminder>\n", false), "refused in plan mode")
	s.header.Set("X-Opencode-Parent-Session-Id", "main")
	try(s.chatClient("child"), "for the plan", false)
	s.header.Del("X-Opencode-Parent-Session-Id")
	c.messages[0]["content"] = "plan it"
	try(c, "do it", true)
	c.tools = map[string][]string{"read": {"path"}}
	wantIn(t, try(c, "explore", false), "may only read")
	c.tools["edit"] = nil
	w.write("opencode.json", `{"permission":{"*":"ask"}}`)
	wantIn(t, try(c, "with a rule to ask", false), "last in OpenCode's permission")
	w.write("opencode.json", `{"permission":{"*":"ask","mcp_call":"allow"}}`)
	try(c, "allowed", true)
}

func TestRelayRemembersItsCallsAfterAStop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("mcp_call", "server", "project", "tool", "stamp"), modeltest.Fail(400, "not now"), modeltest.Say("It is stamped."))
	w.writeStampTool()
	c := w.http().chatClient("stopped")
	c.messages = []jsonObject{{"role": "user", "content": "stamp it once"}}
	c.s.want(400, "POST /v1/chat/completions", c.body(false))
	c.say("go on")
	wantIn(t, strings.Join(w.server.Last().Results(), "|"), "stamped")
}

func TestRelayUsesAnMCPServerAndEndsASubAgents(t *testing.T) {
	t.Parallel()
	sum := modeltest.UseAll(useServer("local", "get-sum", jsonObject{"a": 40, "b": 2}))
	w := newWorld(t, modeltest.Use("mcp_connect", "server", "local"), sum, modeltest.Say("42"), sum, modeltest.Say("42 again"))
	w.write(w.config("mcp.json"), `{"servers":{"local":`+referenceEntry(t, w.abs("server.pid"), nil)+`}}`)
	s := w.http()
	s.header.Set("X-Opencode-Parent-Session-Id", "main")
	c := s.chatClient("child")
	for range 2 {
		wantIn(t, c.say("add them"), "mcp_call: local get-sum")
		wantIn(t, w.server.Last().LastMessage().Content, "is 42")
		w.awaitEndOf("server.pid")
	}
}

func TestRelayedSessionGoesOnInNoobWithNoobsTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Say("one"), modeltest.Say("two"))
	s := w.http()
	s.chatClient("ses_5").say("first")
	s.terminate()
	must(t, s.cmd.Wait())
	w.server.NewConversation()
	w.http().want(200, "POST /run", `{"prompt":"second","session":"opencode-ses_5"}`)
	last := w.server.Last()
	if tools := string(last.Fields["tools"]); !strings.Contains(tools, `"bash"`) || strings.Contains(tools, `"view"`) || last.Messages[1].Content != "first" {
		t.Errorf("got %s", last.Fields)
	}
}

func TestRelayStreamsAndFails(t *testing.T) {
	t.Parallel()
	slow := heldStep("half")
	w := newWorld(t, modeltest.Fail(400, "no such model"), slow, modeltest.Step{Reasoning: "hm", Text: "Looking.", Calls: []modeltest.Call{modeltest.Tool("view", "filePath", "a")}})
	s := w.http("--parallel", "1")
	c := s.chatClient("ses_4")
	c.messages = []jsonObject{{"role": "user", "content": []jsonObject{{"type": "text", "text": "look"}, {"type": "image_url", "image_url": jsonObject{"url": "data:image/png;base64,AAAA"}}}}}
	const route = "POST /v1/chat/completions"
	wantIn(t, s.want(400, route, c.body(true)), "no such model")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	resp, err := s.open(ctx, route, strings.NewReader(c.body(true)))
	must(t, err)
	<-slow.Reached
	hangUp()
	_, _ = io.Copy(io.Discard, resp.Body)
	resp.Body.Close()
	wantIn(t, s.want(200, route, c.body(true)), `"reasoning_content":"hm"`, `"content":"Looking."`, `"name":"view"`, `"finish_reason":"tool_calls"`, `"prompt_tokens":`, "data: [DONE]\n\n")
	wantIn(t, string(w.server.Last().Fields["messages"]), "data:image/png;base64,AAAA")

	wantIn(t, s.want(200, route, `{"model":"title","messages":[{"role":"user","content":"Name it:\n<message>\nFix the build\nplease\n</message>"}]}`), `"content":"Fix the build"`)
	wantIn(t, s.want(200, "GET /v1/models", ""), `"id":"default"`)
	for body, why := range map[string]string{`{}`: "nothing to answer", `{"messages":[{"role":"robot"}]}`: "robot", `{"messages":[{"role":"user","content":7}]}`: "cannot read"} {
		wantIn(t, s.want(400, route, body), why)
	}
}

func TestOpenCodeCommandStartsBoth(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("sub/bin/opencode", "#!/bin/sh\necho planted\n")
	must(t, os.Chmod(w.abs("sub/bin/opencode"), 0o755))
	w.env = append(w.env, "PATH="+w.abs("sub/bin")+":"+w.home)
	if got := w.run("", "opencode"); got.code != 2 || !strings.Contains(got.stderr, "npm install") {
		t.Errorf("without OpenCode: %+v", got)
	}
	for version, flag := range map[string]string{"1.19.5": "", "opencode v2.2.5": " --standalone"} {
		w.write(w.home+"/opencode", "#!/bin/sh\n[ \"$1\" = --version ] && echo "+version+" && exit\necho \"$PWD: $* key=$NOOB_API_KEY $no_proxy $OPENCODE_CONFIG_CONTENT\"; exit 7\n")
		must(t, os.Chmod(w.home+"/opencode", 0o755))
		w.env = append(w.env, "NOOB_API_KEY=dummy-model-key", "NO_PROXY=lan")
		got := w.run("", "opencode", "run", "--model", "a/b")
		if wantIn(t, got.stdout, w.project+": run"+flag+" --model a/b key= lan,127.0.0.1 {", `"baseURL": "http://127.0.0.1:`); got.code != 7 {
			t.Errorf("got %+v", got)
		}
		wantIn(t, w.run("", "opencode", "sub").stdout, w.abs("sub")+":"+flag+" . key")
	}
}

// writeStampTool gives the project a tool of its own, and trusts it.
func (w *world) writeStampTool() {
	w.t.Helper()
	w.write(".noob/tools/stamp.json", `{"description":"Stamp the project","parameters":{"type":"object"}}`)
	w.write(".noob/tools/stamp", "#!/bin/sh\necho stamped | tee stamp.txt\n")
	must(w.t, os.Chmod(w.abs(".noob/tools/stamp"), 0o755))
	w.run("", "trust")
}
