package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"noob/core/config"
	"noob/core/model"
	"noob/core/redact"
	"noob/core/session"
	"noob/core/session/sessiontest"
	"noob/proto"
)

type rig struct {
	Source
	t        testing.TB
	warnings []string
}

func newRig(t testing.TB) *rig {
	dir := t.TempDir()
	cfg, err := config.Open(config.Flags{}, func(name string) string { return map[string]string{"HOME": dir}[name] })
	must(t, err)
	b := &rig{t: t, Source: Source{Store: session.Store{Dir: dir}, Redactor: redact.New(cfg, nil)}}
	b.Warn = func(problem string) { b.warnings = append(b.warnings, problem) }
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *rig) start(id string) *session.Session {
	s, err := b.Store.Open(id, "/code/app")
	must(b.t, err)
	must(b.t, s.Claim())
	return s
}

// addTurn saves a prompt, and records these events as its answer.
func addTurn(s *session.Session, prompt string, events ...proto.Event) {
	head := proto.EventHead{TS: time.Date(2026, 3, 4, 5, 6, 7, 0, time.Local).UnixMilli()}
	s.Append(session.PromptItem(prompt, ""))
	s.Record(&proto.UserEcho{EventHead: head, Text: prompt})
	s.Record(&proto.TurnStart{EventHead: head, Turn: 1, Prompt: prompt})
	for _, event := range events {
		s.Record(event)
	}
	s.Record(&proto.TurnEnd{EventHead: head, Turn: 1})
}

func (b *rig) output(print func(io.Writer) error) string {
	var out bytes.Buffer
	must(b.t, print(&out))
	return out.String()
}

func (b *rig) show(id string) string {
	return b.output(func(out io.Writer) error { return b.Show(out, id) })
}

func (b *rig) export(id string) string {
	return b.output(func(out io.Writer) error { return b.Export(out, id) })
}

func (b *rig) log(q Query) string {
	return b.output(func(out io.Writer) error { return b.Log(out, q) })
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("missing %q, or out of order, in:\n%s", part, text)
		}
	}
}

func child(event proto.Event) proto.Event {
	frame, _ := proto.Append(nil, event)
	return &proto.AgentEvent{AgentID: "agent-1", Event: frame}
}

func TestNoobCLIsSessionsAreReadAndRedacted(t *testing.T) {
	for _, id := range []string{"old-exec", "old-serve"} {
		b := newRig(t)
		must(t, os.CopyFS(b.Store.Dir, os.DirFS("testdata")))
		b.Store.Index = filepath.Join(b.Store.Dir, "no0b.sessions")
		must(t, os.WriteFile(b.Store.Index, []byte(id+" /code/old\n"), 0o600))
		wantInOrder(t, b.show(id), "Project  /code/old")
		all := b.show(id) + b.export(id) + b.log(Query{Session: id}) + b.log(Query{Session: id, JSON: true})
		if strings.Contains(all, "hunte") {
			t.Errorf("the password is in:\n%s", all)
		}
		wantInOrder(t, b.export(id), "<summary>bash cat .env", "DB_PASSWORD=<secret:DB_PASSWORD>", "wrote a.txt (3 bytes)", "Done. The password is", "1 turn · 3 tool calls", "21 generated")
	}
}

func TestSubAgentsRetractionsAndEscapes(t *testing.T) {
	b := newRig(t)
	s := b.start("s")
	cost := proto.Number(0.25)
	addTurn(s, "look\naround",
		&proto.TextDelta{D: "withdrawn"}, &proto.TextRetract{},
		&proto.AgentSpawn{AgentID: "agent-1", Prompt: "find the key"},
		child(&proto.TextDelta{D: "It is ghp_q7Zt4W"}),
		&proto.ToolStart{CallID: "1", Name: "bash", Brief: "make", Args: json.RawMessage(`{"cmd":"make"}`)},
		child(&proto.TextDelta{D: "m9Xb2Kd8Rn5Vc3"}),
		child(&proto.Usage{Usage: proto.Tokens{Prompt: 1500, CachedPrompt: 500, Completion: 9, Cost: &cost}}),
		&proto.AgentOutput{AgentID: "agent-1", Line: "a repeat"},
		&proto.ToolEnd{CallID: "1", ElapsedMS: 30, Output: "```\n</details>", Error: &proto.Failure{Message: "exit <2>"}},
		&proto.TextDelta{D: "\x1b]0;title\aIt fails."},
	)
	s.Close()
	wantInOrder(t, b.show("s"), "Project  /code/app", "> look\n> around\n", "agent-1: find the key", "✗ bash make (30ms): exit <2>", "␛]0;title␇It fails.",
		"1 turn · 1 tool call, 1 failed · 1,000 tokens computed, 9 generated · $0.25")
	wantInOrder(t, b.export("s"), "<summary>[agent-1] Answer", `It is \<secret:key>`, "exit &lt;2&gt;</summary>", "````text\n```\n</details>\n````")
	wantInOrder(t, b.log(Query{}), "2026-03-04 05:06:07  turn.start     look around\n", "text           [agent-1] It is <secret:key>\n")
	frames := b.log(Query{JSON: true})
	wantInOrder(t, frames, `"t":"session.start"`, `"src":"s","agent_id":"agent-1","event":{"v":3,"t":"text.delta","d":"It is <secret:key>"}}`+"\n")
	if strings.Contains(frames, "withdrawn") || strings.Contains(frames, "a repeat") {
		t.Errorf("too much in:\n%s", frames)
	}
}

func TestARunningSessionIsReadAsFarAsItHasCome(t *testing.T) {
	b := newRig(t)
	s := b.start("s")
	addTurn(s, "first", &proto.TextDelta{D: "One."})
	s.Append(session.PromptItem("second", ""))
	s.Append(model.Item{Role: model.Assistant, Calls: []model.Call{{ID: "1", Name: "bash", Args: `{"cmd":"sleep 9"}`}}})
	wantInOrder(t, b.show("s"), "open in a running noob", "One.", "> second\n\n2 turns · 1 tool call ·")
	s.Close()
	before, _ := os.ReadFile(filepath.Join(b.Store.Dir, "s.jsonl"))
	wantInOrder(t, b.show("s"), "> second", "✗ bash sleep 9: canceled", "interrupted")
	if after, _ := os.ReadFile(filepath.Join(b.Store.Dir, "s.jsonl")); !bytes.Equal(before, after) {
		t.Error("reading changed the session")
	}
}

func TestFilesThatWereEditedOrDamaged(t *testing.T) {
	b := newRig(t)
	must(t, os.CopyFS(b.Store.Dir, os.DirFS("testdata")))
	clean := b.export("old-serve")
	change := func(name string, edit func(string) string) {
		path := filepath.Join(b.Store.Dir, name)
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(edit(string(data))), 0o600))
	}
	for _, name := range []string{"old-serve.jsonl", "old-serve.frames.jsonl"} {
		change(name, func(text string) string {
			return "\ufeff" + strings.ReplaceAll(strings.TrimSpace(text), "\n", " \r\n\r\n")
		})
	}
	if got := b.export("old-serve"); got != clean || b.warnings != nil {
		t.Errorf("warned of %q, and gave:\n%s", b.warnings, got)
	}

	change("old-serve.frames.jsonl", func(text string) string { return strings.Replace(text, `"Done. The"}`, "", 1) })
	change("old-serve.jsonl", func(text string) string { return text + "\n{\"item\":{\"ro" })
	wantInOrder(t, b.show("old-serve"), "> via serve", "Done. The password")
	change("old-exec.jsonl", func(text string) string { return strings.Replace(text, `"v":1`, `"v":2`, 1) })
	wantInOrder(t, b.log(Query{}), "old-serve")
	wantInOrder(t, strings.Join(b.warnings, "\n"), "damaged lines in turn 1", "old-exec: it has format 2")
	if err := b.Show(io.Discard, "old-exec"); err == nil {
		t.Error("a newer format was read")
	}
}

func TestTheNewestEventsAreTheEndOfAll(t *testing.T) {
	b := newRig(t)
	for i := range 3 {
		s := b.start(fmt.Sprint("s", i))
		for turn := range 4 {
			addTurn(s, "go on", &proto.TextDelta{D: fmt.Sprint("answer ", i, turn)})
		}
		s.Close()
		must(t, os.Chtimes(filepath.Join(b.Store.Dir, s.ID+".jsonl"), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	events := func(q Query) (lines []string) {
		for line := range strings.Lines(b.log(q)) {
			if !strings.Contains(line, "session.start") {
				lines = append(lines, line)
			}
		}
		return lines
	}
	all := events(Query{JSON: true})
	wantInOrder(t, strings.Join(all, ""), "answer 0 0", "answer 0 3", "answer 1 0", "answer 2 3")
	for last := 1; last < len(all)+2; last++ {
		if got, want := strings.Join(events(Query{Last: last, JSON: true}), ""), strings.Join(all[max(len(all)-last, 0):], ""); got != want {
			t.Fatalf("the last %d are:\n%s", last, got)
		}
	}
}

// BenchmarkLongSession reads a transcript of 100 MB, and a record of the same size.
func BenchmarkShow(t *testing.B) {
	b := newRig(t)
	author, err := sessiontest.NewAuthor("../..")
	must(t, err)
	must(t, author.Session(b.Store, "long", t.TempDir(), 10<<20, 40))
	for t.Loop() {
		must(t, b.Show(io.Discard, "long"))
	}
}

func TestASecretIsHiddenAheadOfItsName(t *testing.T) {
	for name, print := range map[string]func(*rig, io.Writer) error{
		"export": func(b *rig, out io.Writer) error { return b.Export(out, "s") },
		"log":    func(b *rig, out io.Writer) error { return b.Log(out, Query{Last: 100}) },
	} {
		b := newRig(t)
		s := b.start("s")
		addTurn(s, "log in with Tr0ub4dor!3")
		addTurn(s, "go on", &proto.ToolStart{CallID: "1", Name: "bash", Args: json.RawMessage(`{"cmd":"PGPASSWORD='Tr0ub4dor!3' psql"}`)})
		s.Close()
		if got := b.output(func(out io.Writer) error { return print(b, out) }); !strings.Contains(got, "log in with <secret:PGPASSWORD>") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
