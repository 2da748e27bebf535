package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"noob/core/mcp/mcptest"
	"noob/core/model/modeltest"
)

// An editor drives noob acp with the SDK's client.
type editor struct {
	acp.Client // noob calls no other method

	w     *world
	cmd   *exec.Cmd
	stdin io.Closer
	conn  *acp.ClientSideConnection
	// permit, when set, chooses the answer to each request for permission.
	permit func(context.Context, acp.RequestPermissionRequest) acp.PermissionOptionKind

	mu      sync.Mutex
	updates []acp.SessionUpdate
}

func (w *world) editor() *editor {
	w.t.Helper()
	e := &editor{w: w, cmd: w.command("acp")}
	e.cmd.Dir, e.cmd.Stderr = w.home, os.Stderr // not the project: the editor names that
	stdin, err := e.cmd.StdinPipe()
	must(w.t, err)
	stdout, err := e.cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, w.start(e.cmd))
	watchdog := time.AfterFunc(2*patience, func() { _ = e.cmd.Process.Kill() })
	w.t.Cleanup(func() { watchdog.Stop(); _ = e.cmd.Process.Kill(); _ = e.cmd.Wait() })
	e.stdin, e.conn = stdin, acp.NewClientSideConnection(e, stdin, stdout)
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	hello, err := e.conn.Initialize(w.t.Context(), acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if must(w.t, err); !hello.AgentCapabilities.LoadSession {
		w.t.Error("noob does not offer to load sessions")
	}
	return e
}

func (e *editor) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates = append(e.updates, n.Update)
	return nil
}

func (e *editor) RequestPermission(ctx context.Context, req acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	kind := e.permit(ctx, req)
	for _, option := range req.Options {
		if option.Kind == kind {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

func (e *editor) open(project string, servers ...acp.McpServer) acp.SessionId {
	e.w.t.Helper()
	opened, err := e.conn.NewSession(e.w.t.Context(), acp.NewSessionRequest{Cwd: project, McpServers: append([]acp.McpServer{}, servers...)})
	must(e.w.t, err)
	return opened.SessionId
}

func (e *editor) try(id acp.SessionId, text string, more ...acp.ContentBlock) (acp.StopReason, error) {
	done, err := e.conn.Prompt(e.w.t.Context(), acp.PromptRequest{SessionId: id, Prompt: append([]acp.ContentBlock{acp.TextBlock(text)}, more...)})
	return done.StopReason, err
}

func (e *editor) prompt(id acp.SessionId, text string, more ...acp.ContentBlock) {
	e.w.t.Helper()
	reason, err := e.try(id, text, more...)
	if must(e.w.t, err); reason != acp.StopReasonEndTurn {
		e.w.t.Fatalf("the turn ended with %s", reason)
	}
}

// shown takes the updates so far: the messages joined, then the rest as JSON.
func (e *editor) shown() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var said, thought, rest strings.Builder
	for _, u := range e.updates {
		switch {
		case u.AgentMessageChunk != nil:
			said.WriteString(u.AgentMessageChunk.Content.Text.Text)
		case u.AgentThoughtChunk != nil:
			thought.WriteString(u.AgentThoughtChunk.Content.Text.Text)
		default:
			rest.WriteString(sortedJSON(u) + "\n")
		}
	}
	e.updates = nil
	return "said: " + said.String() + "\nthought: " + thought.String() + "\n" + rest.String()
}

func sortedJSON(value any) string {
	data, _ := json.Marshal(value)
	var generic any
	_ = json.Unmarshal(data, &generic)
	data, _ = json.Marshal(generic)
	return string(data)
}

func TestACPEditsAndLoadsAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		modeltest.Step{Reasoning: "Read it first.", Calls: []modeltest.Call{
			modeltest.Tool("plan", "todos", []map[string]string{{"content": "greet", "status": "in_progress"}}), modeltest.Tool("read", "path", "a.txt")}},
		modeltest.UseAll(modeltest.Tool("edit", "path", "a.txt", "old", "hello", "new", "goodbye"), modeltest.Tool("write", "path", "b.txt", "content", "new\n"),
			modeltest.Tool("bash", "cmd", "echo '```'; exit 3")),
		modeltest.Say("It now says goodbye."), modeltest.Say("Still here."), modeltest.Say("And here."))
	w.write("a.txt", "first\nhello\n")
	e := w.editor()
	id := e.open(w.project)
	e.prompt(id, "say goodbye")
	turn := []string{"said: It now says goodbye.\nthought: Read it first.\n", `"entries":[{"content":"greet","priority":"medium","status":"in_progress"}]`,
		`{"newText":"goodbye","oldText":"hello","path":"` + w.abs("a.txt") + `","type":"diff"}],"locations":[{"line":2,`,
		`{"newText":"new\n","path":"` + w.abs("b.txt") + `","type":"diff"}`, `"kind":"execute"`, `"status":"failed"`, "````\\nexit code 3\\n```\\n````"}
	if wantIn(t, e.shown(), append(turn, `"name":"undo"`, `"usage_update"`, `"title":"say goodbye"`)...); w.read("a.txt") != "first\ngoodbye\n" {
		t.Errorf("a.txt is %q", w.read("a.txt"))
	}
	e.stdin.Close()
	must(t, e.cmd.Wait())

	e = w.editor()
	for project, want := range map[string]int{w.project: 1, w.home: 0} {
		list, err := e.conn.ListSessions(t.Context(), acp.ListSessionsRequest{Cwd: &project})
		if must(t, err); len(list.Sessions) != want || (want == 1 && *list.Sessions[0].Title != "say goodbye") {
			t.Errorf("the sessions of %s are %s", project, sortedJSON(list))
		}
	}
	_, err := e.conn.LoadSession(t.Context(), acp.LoadSessionRequest{SessionId: id, Cwd: w.project, McpServers: []acp.McpServer{}})
	must(t, err)
	wantIn(t, e.shown(), append(turn, `{"content":{"text":"say goodbye","type":"text"},"sessionUpdate":"user_message_chunk"}`)...)
	e.prompt(id, "there?")
	e.shown()
	_, err = e.conn.ResumeSession(t.Context(), acp.ResumeSessionRequest{SessionId: id, Cwd: w.project})
	must(t, err)
	e.prompt(id, "and now?")
	wantIn(t, e.shown(), "said: And here.\n")
	e.prompt(id, "/undo")
	if wantIn(t, e.shown(), "a.txt"); w.read("a.txt") != "first\nhello\n" {
		t.Errorf("after /undo a.txt is %q", w.read("a.txt"))
	}
}

func TestACPAsksPermission(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("write", "path", "no.txt", "content", "refused"), modeltest.Use("write", "path", "yes.txt", "content", "allowed"), modeltest.Say("done"))
	w.write(".noob/settings.env", "NOOB_TOOL_RULES=write=ask\n")
	e := w.editor()
	var asked string
	e.permit = func(_ context.Context, req acp.RequestPermissionRequest) acp.PermissionOptionKind {
		if asked += sortedJSON(req.ToolCall) + "\n"; strings.Contains(sortedJSON(req), "no.txt") {
			return acp.PermissionOptionKindRejectOnce
		}
		return acp.PermissionOptionKindAllowOnce
	}
	id := e.open(w.project)
	elsewhere := t.TempDir()
	other := e.open(elsewhere)
	e.prompt(id, "write")
	wantIn(t, asked, `"title":"This project has its own setup`, `"newText":"allowed"`, `"status":"pending","toolCallId":"call-3"`)
	if _, err := os.Stat(w.abs("no.txt")); err == nil || w.read("yes.txt") != "allowed" {
		t.Error("the answers were not followed")
	}

	e.shown()
	e.prompt(other, "/config")
	if settings := e.shown(); !strings.Contains(settings, "tool-rules") || strings.Contains(settings, "write=ask") {
		t.Errorf("one project's settings reached another: %s", settings)
	}
}

func TestACPCancels(t *testing.T) {
	t.Parallel()
	slow := heldStep("thinking about it")
	w := newWorld(t, slow, modeltest.Use("bash", "cmd", "touch ran"), modeltest.Say("ready"), heldStep("left"))
	w.env = append(w.env, "NOOB_TOOL_RULES=bash=ask")
	e := w.editor()
	id := e.open(w.project)
	cancel := func() { _ = e.conn.Cancel(t.Context(), acp.CancelNotification{SessionId: id}) }
	go func() { <-slow.Reached; cancel() }()
	e.permit = func(ctx context.Context, _ acp.RequestPermissionRequest) acp.PermissionOptionKind {
		cancel()
		<-ctx.Done() // noob withdraws the request
		return acp.PermissionOptionKindAllowOnce
	}
	for _, text := range []string{"while it streams", "while it asks"} {
		if reason, err := e.try(id, text); reason != acp.StopReasonCancelled {
			t.Fatalf("%s: %q, %v", text, reason, err)
		}
	}
	e.prompt(id, "and now?")
	if _, err := os.Stat(w.abs("ran")); err == nil {
		t.Error("a canceled call ran")
	}
	go e.try(id, "as the editor closes") //nolint:errcheck // it gets no answer
	e.awaitShown("left")
	e.stdin.Close()
	must(t, e.cmd.Wait())
}

func TestACPModesAndFailures(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("write", "path", "a.txt", "content", "x"), modeltest.Say("The plan."),
		modeltest.Use("write", "path", "a.txt", "content", "y"), modeltest.Say("Done."), modeltest.Fail(400, "no such model"))
	e := w.editor()
	id := e.open(w.project)
	_, err := e.conn.SetSessionMode(t.Context(), acp.SetSessionModeRequest{SessionId: id, ModeId: "plan"})
	must(t, err)
	e.prompt(id, "plan it")
	wantIn(t, e.shown(), "said: The plan.\n", "refused in plan mode")
	e.prompt(id, "/go")
	if wantIn(t, e.shown(), "said: Done.\n", `"currentModeId":"build"`); w.read("a.txt") != "y" {
		t.Error("/go did not carry the plan out")
	}

	wantError := func(err error, part string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
	for text, why := range map[string]string{"fail": "no such model", "/nonsense": "there is no command", "/new": "not offered", "/harness codex": "not offered", " ": "empty"} {
		_, err = e.try(id, text)
		wantError(err, why)
	}
	_, err = e.try("unknown", "hello")
	wantError(err, "not open")
	_, err = e.conn.LoadSession(t.Context(), acp.LoadSessionRequest{SessionId: "unknown", Cwd: w.project, McpServers: []acp.McpServer{}})
	wantError(err, "no saved session")
	for cwd, why := range map[string]string{"relative": "absolute", w.abs("missing"): "not a folder"} {
		_, err = e.conn.NewSession(t.Context(), acp.NewSessionRequest{Cwd: cwd, McpServers: []acp.McpServer{}})
		wantError(err, why)
	}
}

func TestACPAttachesWhatIsMentioned(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Say("seen"))
	const secret = "API_TOKEN=dummy0123456789abcdef\n"
	w.write("my notes.txt", "linked text\n")
	w.write("draft.txt", "saved\n")
	w.write(".env", secret)
	temp := t.TempDir()
	w.env = append(w.env, "TMPDIR="+temp)
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	embedded := func(name, text string) acp.ContentBlock {
		return acp.ResourceBlock(acp.EmbeddedResourceResource{TextResourceContents: &acp.TextResourceContents{Uri: "file://" + w.abs(name), Text: text}})
	}
	e := w.editor()
	e.prompt(e.open(w.project), "look at", acp.ResourceLinkBlock("notes", "file://"+w.abs("my%20notes.txt")), embedded("draft.txt", "unsaved buffer"),
		embedded(".env", secret), acp.ImageBlock(base64.StdEncoding.EncodeToString(picture.Bytes()), "image/png"))
	sent := string(w.server.Last().Fields["messages"])
	wantIn(t, sent, "look at "+w.abs("my notes.txt"), "linked text", "unsaved buffer", "<secret:API_TOKEN>", "data:image/png;base64,")
	if left, _ := filepath.Glob(filepath.Join(temp, "noob-pasted-*")); left != nil || strings.Contains(sent, "dummy0123") {
		t.Errorf("the secret was sent, or an image was left behind: %v", left)
	}
}

func TestACPUsesTheEditorsMCPServers(t *testing.T) {
	t.Parallel()
	command := mcptest.Everything(t)
	w := newWorld(t, modeltest.Use("mcp_connect", "server", "from-editor"), modeltest.Use("mcp_call", "server", "from-editor", "tool", "echo", "args", map[string]string{"message": "ping"}), modeltest.Say("done"))
	e := w.editor()
	e.prompt(e.open(w.project, acp.McpServer{Stdio: &acp.McpServerStdio{Name: "from-editor", Command: command[0], Args: command[1:], Env: []acp.EnvVariable{}}}), "echo")
	wantIn(t, e.shown(), "Echo: ping")
}

func TestACPFillsTheEditorsTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Use("bash", "cmd", `printf 'a\033]0;x\007%s\n' once; exit 3`), modeltest.Use("bash", "cmd", "seq 99999"), modeltest.Say("done"))
	e := w.editor()
	_, err := e.conn.Initialize(t.Context(), acp.InitializeRequest{ProtocolVersion: 1, ClientCapabilities: acp.ClientCapabilities{Meta: acp.Meta{"terminal_output": []byte("true")}}})
	must(t, err)
	e.prompt(e.open(w.project), "run")
	shown := e.shown()
	wantIn(t, shown, `"terminal_info":{"cwd":"`+w.project+`","terminal_id":"call-1"}`, `[{"terminalId":"call-1","type":"terminal"}]`, `"exit_code":3`, `"data":"1\n`, `99998\n99999`)
	if strings.Count(shown, `aonce`) != 1 {
		t.Errorf("the line must come once, without its escape: %.2000s", shown)
	}
}

// awaitShown returns once an update has held this text.
func (e *editor) awaitShown(text string) {
	e.w.t.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(e.shown(), text); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			e.w.t.Fatalf("%q was never shown", text)
		}
	}
}

func TestACPShowsProgressWhileCallsRun(t *testing.T) {
	t.Parallel()
	delegate, report := heldStep(""), heldStep("found it")
	delegate.Calls = []modeltest.Call{modeltest.Tool("subagent", "prompt", "look around")}
	w := newWorld(t, modeltest.Use("bash", "cmd", "echo $((6*7))nd; until [ -e go ]; do sleep 0.01; done"), delegate,
		modeltest.Use("glob", "pattern", "*.rare"), report, modeltest.Say("done"))
	e := w.editor()
	id, ended := e.open(w.project), make(chan error)
	go func() { _, err := e.try(id, "work"); ended <- err }()
	e.awaitShown("42nd")
	w.write("go", "")
	<-delegate.Reached
	w.server.NewConversation()
	close(delegate.Hold)
	<-report.Reached
	e.awaitShown("glob *.rare")
	w.server.NewConversation()
	close(report.Hold)
	must(t, <-ended)
}
