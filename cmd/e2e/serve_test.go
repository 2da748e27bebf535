package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	mt "noob/core/model/modeltest"
	"noob/proto"
	"noob/proto/view"
)

func TestServeOrderAndReplay(t *testing.T) {
	t.Parallel()
	todos := []proto.Step{{Content: "fix", Status: proto.StepInProgress}}
	w := newWorld(t,
		mt.Step{Reasoning: "let me look", Text: "Looking now.", Calls: []mt.Call{mt.Tool("read", "path", "a.txt"), mt.Tool("plan", "todos", todos)}},
		mt.UseAll(mt.Tool("edit", "path", "a.txt", "old", "one", "new", "1"), mt.Tool("bash", "cmd", "echo out")),
		mt.Say("All done."), mt.Fail(400, "broken"), mt.Say("again"),
	)
	w.write("a.txt", "one\ntwo\n")
	live := w.serve()
	id := await[*proto.SessionStart](live).ID
	live.slash("/status")
	if _, err := os.Stat(w.config("sessions")); err == nil {
		t.Error("the session has files before its first prompt")
	}
	live.state.Items, live.seen = nil, nil
	live.turn("first")
	if got, want := live.order(), "turn.start reasoning.delta text.delta usage tool.start file.open file.span tool.end plan.state tool.end "+
		"usage tool.start file.edit tool.end tool.progress tool.end text.delta usage undo.state turn.end"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	live.slash("/help")
	live.turn("second")
	want := live.state
	if code := live.close(); code != 0 || !strings.HasSuffix(live.order(), "error turn.end session.end") {
		t.Errorf("exit code %d after %s", code, live.order())
	}

	resumed := w.serve("--resume", "latest")
	await[*proto.ContextParts](resumed)
	if !reflect.DeepEqual(resumed.state, want) {
		t.Errorf("live:     %+v\nreplayed: %+v", want, resumed.state)
	}
	resumed.turn("third") // the server checks that this extends the request before the restart
	for _, name := range []string{id + ".jsonl", id + ".frames.jsonl"} {
		if info, err := os.Stat(w.config("sessions", name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestEveryCommandGetsOneReply(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "NOOB_BASE_URL=")
	c := w.serve("--no-project")
	asked := 1
	_, err := io.WriteString(c.stdin, "junk\n{\"v\":9,\"t\":\"turn.cancel\"}\n{\"v\":4,\"t\":\"from.tomorrow\",\"req\":\"0\"}\n")
	must(t, err)
	for _, frame := range proto.Blanks() {
		if cmd, ok := frame.(proto.Command); ok {
			cmd.Head().Req, asked = fmt.Sprint(asked), asked+1
			c.send(cmd)
		}
	}
	if code := c.close(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	for i := range asked {
		if n := strings.Count(c.log(), fmt.Sprintf(`"req":"%d"`, i)); n != 1 {
			t.Errorf("command %d got %d replies", i, n)
		}
	}
	wantIn(t, c.log(), `does not act on \"from.tomorrow\"`)
	wantIn(t, w.read(c.stderr), "input line 1 (not JSON", "input line 2")
}

func TestSlashCommandsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	c := newWorld(t).serve()
	for line, want := range map[string]string{
		"/stauts":              "did you mean /status?",
		"/comp":                "did you mean /compact?",
		"/clear":               "did you mean /new?",
		"/help GO":             "/go [REMARK]\nLeaves plan mode",
		"/help /nothing":       `there is no command "/nothing"; /help lists`,
		"/new fix the bug":     "/new takes nothing after it",
		"/config set model=Ab": "model = Ab",
	} {
		wantIn(t, c.slash(line), want)
	}
}

func TestServeWithNoEndpointThenOneIsSet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("hello"))
	w.env = append(w.env, "NOOB_BASE_URL=")
	w.write(w.config(".env"), "# my notes\r\nNOOB_CTX=nonsense\r\n")
	c := w.serve()
	wantIn(t, await[*proto.Note](c).Line, "NOOB_CTX", "nonsense")
	c.turn("anyone there?")
	wantIn(t, c.log(), "no endpoint is set")

	if failure := c.request(&proto.ConfigSet{Key: "ctx", Value: "12"}, nil); failure == nil || !strings.Contains(failure.Message, "4096") {
		t.Errorf("a window of 12 tokens: %v", failure)
	}
	wantIn(t, c.slash("/config set api-key dummy"), "error:", ".env")
	c.send(&proto.ConfigSet{Key: "NOOB_BASE_URL", Value: w.server.URL + "/"})
	c.send(&proto.ConfigSet{Key: "model", Value: "tiny"})
	c.send(&proto.ConfigUnset{Key: "ctx"})
	c.turn("now?")
	if got := w.read(w.config(".env")); got != "# my notes\r\nNOOB_BASE_URL="+w.server.URL+"/\r\nNOOB_MODEL=tiny\r\n" {
		t.Errorf(".env is %q", got)
	}
	if sent := w.server.Last(); c.state.Session.Model != "tiny" || string(sent.Fields["model"]) != `"tiny"` || sent.Messages[1].Content != "anyone there?" {
		t.Errorf("%+v sent %+v", c.state.Session, sent)
	}
}

func TestQueueSurvivesCancelAndEOF(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.UseAll(mt.Tool("bash", "cmd", "echo started; sleep 600"), mt.Tool("write", "path", "never", "content", "x")), mt.Say("second"), mt.Say("fourth"))
	c := w.serve()
	c.send(&proto.PromptSubmit{Text: "first"})
	await[*proto.ToolProgress](c)
	for _, text := range []string{"/second", "  ", "third", "fourth"} {
		c.send(&proto.PromptQueue{Text: text})
	}
	var retracted proto.Queued
	if c.require(&proto.PromptRetract{ID: 2}, &retracted); retracted.Text != "third" || len(c.state.Queue) != 2 {
		t.Errorf("retracted %+v from %+v", retracted, c.state.Queue)
	}
	if c.request(&proto.SessionNew{}, nil) == nil {
		t.Error("a new session began in the middle of a turn")
	}
	c.send(&proto.TurnCancel{})
	if !await[*proto.TurnEnd](c).Interrupted || c.state.Calls[0].Error.Kind != proto.KindCanceled || c.state.Calls[1].Error.Kind != proto.KindCanceled {
		t.Errorf("after cancelling:\n%s", c.log())
	}
	c.close()
	var users []string
	for _, m := range w.server.Last().Messages {
		if m.Role == "user" {
			users = append(users, m.Content)
		}
	}
	if _, err := os.Stat(w.abs("never")); err == nil || fmt.Sprint(users) != "[first [interrupted] /second fourth]" {
		t.Errorf("the conversation is %q; stat: %v", users, err)
	}
}

func TestALongQueueRunsInOrderAndIsAnnouncedSparingly(t *testing.T) {
	t.Parallel()
	const prompts = 150
	first := held("first")
	w := newWorld(t, append([]mt.Step{first}, slices.Repeat([]mt.Step{mt.Say("ok")}, prompts)...)...)
	c := w.serve()
	for n := range 1 + prompts {
		c.send(&proto.PromptSubmit{Text: fmt.Sprint(n)})
	}
	announcements := 0
	for ; len(c.state.Queue) < prompts; announcements++ {
		await[*proto.QueueState](c)
	}
	close(first.Hold)
	if c.close(); announcements > prompts/2 || len(c.state.Queue) > 0 {
		t.Errorf("%d announcements, and %d prompts left", announcements, len(c.state.Queue))
	}
	for n, request := range w.server.Requests() {
		if got := request.LastMessage().Content; got != fmt.Sprint(n) {
			t.Fatalf("prompt %s ran in place of %d", got, n)
		}
	}
}

func TestAsks(t *testing.T) {
	t.Parallel()
	skill := func(name string) mt.Step {
		return mt.Use("write", "path", ".claude/skills/"+name+"/SKILL.md", "content", "x")
	}
	w := sandboxedWorld(t, "landlock")
	w.server.Add(skill("yes"), skill("no"), mt.Use("write", "path", "src/skills/plain.txt", "content", "x"), skill("canceled"), skill("eof"), mt.Say("done"))
	c := w.serve()
	c.send(&proto.PromptSubmit{Text: "go"})
	c.send(&proto.AskAnswer{AskID: await[*proto.Ask](c).AskID, Yes: true})
	c.send(&proto.AskAnswer{AskID: 1, Yes: true}) // stale
	c.send(&proto.AskAnswer{AskID: await[*proto.Ask](c).AskID})
	await[*proto.Ask](c)
	c.send(&proto.TurnCancel{})
	c.send(&proto.PromptSubmit{Text: "again"})
	c.close()
	written, _ := filepath.Glob(w.abs(".claude/skills/*"))
	if len(written) != 1 || filepath.Base(written[0]) != "yes" || w.read("src/skills/plain.txt") != "x" || strings.Count(c.order(), "tool.start ask") != 4 {
		t.Errorf("written: %v\n%s", written, c.order())
	}
}

func TestEightFailuresAsk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for range 8 {
		w.server.Add(mt.UseAll(mt.Tool("nope"), mt.Call{Name: "read", Args: `{"path":`}))
	}
	c := w.serve()
	asks := 0
	c.answer = func(string) bool { asks++; return asks == 1 }
	c.turn("go")
	wantIn(t, c.log(), "stopped after 8 failed tool calls")
	wantIn(t, strings.Join(w.server.Last().Results(), "\n"), `there is no tool "nope"; use one of: read,`, "not a JSON object", "call read again with {path,")
}

func TestSwitchingSessionsAndProjects(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("one"), mt.Say("two"))
	c := w.serve("--no-project")
	if failure := c.request(&proto.PromptSubmit{Text: "hi"}, nil); failure == nil || c.state.Session.Workspace != "" {
		t.Errorf("a prompt with no project: %v", failure)
	}
	var folders proto.Folders
	fresh := filepath.Join(w.home, "code", "new app")
	if c.require(&proto.FolderList{Path: "~/code"}, &folders); !folders.Missing || c.request(&proto.SessionNew{Workspace: fresh}, nil) == nil {
		t.Errorf("%+v", folders)
	}
	c.require(&proto.SessionNew{Workspace: "~/code/new app", Create: true}, nil)
	c.turn("the first message")
	first := c.state.Session.ID
	if c.require(&proto.FolderList{Path: "~/code"}, &folders); fmt.Sprint(folders.Names) != "[new app]" {
		t.Errorf("%+v", folders)
	}

	c.require(&proto.SessionNew{Workspace: w.project}, nil)
	var list proto.Sessions
	if c.require(&proto.SessionList{}, &list); len(list.Sessions) != 1 || list.Sessions[0].Workspace != fresh || list.Sessions[0].Title != "the first message" || len(c.state.Items) > 0 {
		t.Errorf("%+v", list)
	}
	c.require(&proto.SessionOpen{ID: first}, nil)
	c.turn("more")
	if s := c.state; s.Session.Workspace != fresh || len(s.Items) != 4 || s.Items[0].Kind != view.User {
		t.Errorf("%+v", s)
	}
	second := w.run("", "exec", "-p", "x", "--resume", first)
	if wantIn(t, second.stderr, fmt.Sprintf("process %d", c.cmd.Process.Pid)); second.code != 2 {
		t.Errorf("a second writer: %+v", second)
	}
}

func TestFilesForTheWindow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Use("edit", "path", "src/parser.go", "old", "package", "new", "// p\npackage"), mt.Use("bash", "cmd", "touch made; rm src/parser.go"), mt.Say("ok"))
	w.write("src/parser.go", "package src\n")
	w.write(".gitignore", "build/\n")
	w.write("build/parser.o", "\x00")
	c := w.serve()
	var paths proto.Paths
	if c.require(&proto.FileSearch{Query: "prsr"}, &paths); fmt.Sprint(paths.Paths) != "[src/parser.go]" {
		t.Errorf("%q", paths.Paths)
	}
	var text proto.FileText
	if c.require(&proto.FileRead{Path: "build/parser.o"}, &text); !text.Binary || c.request(&proto.FileRead{Path: "gone"}, nil).Kind != proto.KindNotFound {
		t.Errorf("%+v", text)
	}
	c.require(&proto.FileWatch{Paths: []string{".gitignore"}}, nil)
	w.write(".gitignore", "build/\ndist/\n")
	if c.require(&proto.FileRead{Path: await[*proto.FileChanged](c).Path}, &text); text.Text != "build/\ndist/\n" {
		t.Errorf("%+v", text)
	}

	c.send(&proto.PromptSubmit{Text: "see @src/parser.go", Files: []string{"src/parser.go", "src/", "gone"}})
	await[*proto.TurnEnd](c)
	wantIn(t, w.server.Last().Messages[1].Content, "see @src/parser.go\n", "package src", "src:\nparser.go")
	wantIn(t, c.log(), "not attached: gone does not exist", "edited src/parser.go")
	if !c.state.File("made").ByShell || !c.state.File("src/parser.go").Removed {
		t.Errorf("the command's changes were not announced:\n%s", c.log())
	}
}

func TestNoobCLISessionOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t, mt.Say("welcome back"))
	stored := `{"created_ms":1,"id":"old","t":"meta","v":1}
{"item":{"role":"user","text":"dropped by compaction"},"t":"item"}
{"item":{"calls":[],"raw":[{"type":"reasoning"}],"role":"assistant","text":"early"},"t":"item"}
{"generated":5,"prefilled":80,"t":"usage"}
{"items":[{"role":"user","text":"[conversation summary]\nso far"}],"t":"reset"}
{"item":{"role":"user","text":"list it"},"t":"item"}
{"item":{"calls":[{"args":"{}","id":"a","name":"ls"},{"args":"{\"path\"","id":"b","name":"read"}],"raw":[],"role":"assistant","text":""},"t":"item"}
{"item":{"content":"stray","id":"z","role":"tool"},"t":"item"}
{"item":{"content":".:\nx","id":"a","role":"tool"},"t":"item"}
`
	w.write(w.config("sessions", "old.jsonl"), stored)
	c := w.serve("--resume", "latest")
	await[*proto.ReplayEnd](c)
	c.turn("go on")
	sent := w.server.Last()
	if results := sent.Results(); len(sent.Messages) != 7 || len(results) != 2 || !strings.HasPrefix(results[1], "canceled") {
		t.Errorf("%+v", sent.Messages)
	}
	wantIn(t, c.log(), `"text":"dropped by compaction"`, `"d":"early\n"`, `"summary":".:"`)
	if !strings.HasPrefix(w.read(w.config("sessions", "old.jsonl")), stored) {
		t.Error("the stored lines changed")
	}
}
