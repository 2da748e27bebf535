// Package sessiontest makes up sessions and emit logs of any size, for benchmarks.
package sessiontest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"noob/core/model"
	"noob/core/session"
	"noob/proto"
)

// An Author makes up turns of about 100 KB, whose text comes from real files.
type Author struct {
	Prefix *model.Prefix // saved with each session

	random *rand.Rand
	paths  []string
	code   [][]string // the lines of each path
	prose  []string
	now    int64
	calls  int
	tokens int // in the context

	item func(model.Item)
	emit func(proto.Event)
}

// NewAuthor takes its text from the Go and Markdown files under root.
func NewAuthor(root string) (*Author, error) {
	a := &Author{random: rand.New(rand.NewPCG(1, 2)), now: 1_790_000_000_000}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || (ext != ".go" && ext != ".md") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, path))
		if lines := strings.Split(string(data), "\n"); filepath.Ext(path) == ".go" {
			a.paths, a.code = append(a.paths, path), append(a.code, lines)
		} else {
			a.prose = append(a.prose, slices.DeleteFunc(lines, func(line string) bool { return len(line) < 60 || line[0] < 'A' || line[0] > 'Z' })...)
		}
		return err
	})
	return a, err
}

// Session saves turns of up to so many calls until the transcript has about size bytes, and compacts as noob would.
func (a *Author) Session(store session.Store, id, project string, size, calls int) error {
	s, err := store.Open(id, project)
	if err == nil {
		err = s.Claim()
	}
	if err != nil {
		return err
	}
	defer s.Close()
	s.Prefix, a.tokens = a.Prefix, 1000
	a.item = func(it model.Item) { s.Append(it) }
	a.emit = func(event proto.Event) {
		switch e := event.(type) {
		case *proto.TurnStart:
			s.Record(&proto.UserEcho{EventHead: e.EventHead, Text: e.Prompt})
		case *proto.Usage:
			s.AddUsage(e.Usage, true)
		}
		s.Record(event)
	}
	for turn := 1; ; turn++ {
		if a.tokens > 90_000 {
			kept := s.Items[session.PromptAt(s.Items, len(session.Prompts(s.Items))-1):]
			s.Reset(append([]model.Item{{Role: model.User, Text: "[conversation summary]\n" + a.paragraphs(8)}}, kept...))
			a.tokens = 20_000
		}
		a.turn(turn, calls)
		if info, err := os.Stat(filepath.Join(store.Dir, id+".jsonl")); err != nil || info.Size() >= int64(size) {
			return err
		}
	}
}

// EmitLog writes about size bytes, a token to a delta, from one run after another of 50 turns each.
func (a *Author) EmitLog(path string, size int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, src := bufio.NewWriter(file), ""
	var line []byte
	a.item = func(model.Item) {}
	a.emit = func(event proto.Event) {
		line, _ = proto.Append(line[:0], event)
		n, _ := fmt.Fprintf(out, "%s,\"src\":%q}\n", line[:len(line)-2], src) // Flush reports
		size -= n
	}
	for run := 1; size > 0; run++ {
		id := fmt.Sprint("run-", run)
		src, a.tokens = fmt.Sprintf("noob-%d-%x", 4000+run, a.now*1e6), 1000
		a.emit(&proto.SessionStart{EventHead: a.after(1), ID: id, Workspace: "/home/me/project", Setup: proto.Setup{Model: "local"}, Capabilities: []string{proto.CapReq}})
		for turn := 1; turn <= 50 && size > 0; turn++ {
			a.tokens %= 90_000
			a.turn(turn, 40)
		}
		a.emit(&proto.SessionEnd{EventHead: a.after(1), ID: id})
	}
	return errors.Join(out.Flush(), file.Close())
}

func (a *Author) after(ms int) proto.EventHead {
	a.now += int64(1 + a.random.IntN(ms))
	return proto.EventHead{TS: a.now}
}

func (a *Author) paragraphs(most int) string {
	parts := make([]string, 1+a.random.IntN(most))
	for i := range parts {
		parts[i] = a.prose[a.random.IntN(len(a.prose))]
	}
	return strings.Join(parts, "\n\n")
}

func (a *Author) excerpt(most int) (path string, lines []string) {
	i := a.random.IntN(len(a.paths))
	from := a.random.IntN(max(len(a.code[i])-most, 1))
	return a.paths[i], a.code[i][from:min(from+most, len(a.code[i]))]
}

func (a *Author) turn(number, calls int) {
	prompt := fmt.Sprintf("Task %d: %s", number, a.paragraphs(1))
	a.item(model.Item{Role: model.User, Text: prompt})
	a.emit(&proto.TurnStart{EventHead: a.after(60_000), Turn: number, Prompt: prompt})
	for range 1 + a.random.IntN(calls) {
		a.call()
	}
	_, lines := a.excerpt(12)
	a.reply(model.Item{Text: a.paragraphs(4) + "\n\n```go\n" + strings.Join(lines, "\n") + "\n```\n\n- " + a.paragraphs(1)})
	a.emit(&proto.TurnEnd{EventHead: a.after(1), Turn: number})
}

func (a *Author) reply(it model.Item) {
	it.Role, it.Reasoning, it.ReasoningKey = model.Assistant, a.paragraphs(3), "reasoning_content"
	for word := range strings.SplitAfterSeq(it.Reasoning, " ") {
		a.emit(&proto.ReasoningDelta{D: word})
	}
	for word := range strings.SplitAfterSeq(it.Text, " ") {
		a.emit(&proto.TextDelta{D: word})
	}
	a.item(it)
	made := (len(it.Reasoning) + len(it.Text)) / 4
	a.emit(&proto.Usage{EventHead: a.after(4000), Usage: proto.Tokens{
		Prompt: a.tokens, CachedPrompt: a.tokens * 9 / 10, Completion: made, ContextTotal: 131072, PrefillMS: 412.5, DecodeMS: proto.Number(made * 25),
	}})
	a.tokens += made
	a.emit(&proto.Metrics{EventHead: a.after(1), Group: "context", Samples: []proto.Sample{{Key: "used", Label: "context used", Value: proto.Number(a.tokens), Max: 131072, Unit: "tokens"}}})
}

func (a *Author) call() {
	a.calls++
	id := fmt.Sprint("call_", a.calls)
	path, lines := a.excerpt(300)
	start := func(name, brief string, fields map[string]string) {
		args, _ := json.Marshal(fields)
		a.reply(model.Item{Calls: []model.Call{{ID: id, Name: name, Args: string(args)}}})
		a.emit(&proto.ToolStart{EventHead: a.after(1), CallID: id, Name: name, Brief: brief, Args: args})
	}
	end := &proto.ToolEnd{CallID: id}
	switch kind := a.random.IntN(10); {
	case kind < 6:
		start("read", path, map[string]string{"path": path})
		a.emit(&proto.FileOpen{EventHead: a.after(1), Path: path, Lines: len(lines), CallID: id})
		a.emit(&proto.FileSpan{EventHead: a.after(1), Path: path, Span: proto.Span{Start: 1, End: len(lines), Kind: "selection"}, CallID: id})
		end.Summary = fmt.Sprintf("%s lines 1-%d of %[2]d", path, len(lines))
		end.Output = end.Summary + "\n" + strings.Join(lines, "\n")
	case kind < 8:
		_, added := a.excerpt(14)
		before, after := strings.Join(lines[:min(len(lines), 6)], "\n"), strings.Join(added, "\n")
		start("edit", path, map[string]string{"path": path, "old": before, "new": after})
		a.emit(&proto.FileEdit{EventHead: a.after(1), Path: path, Span: proto.Span{Start: 1, End: len(added)}, Before: before, After: after, CallID: id})
		end.Summary, end.Output = "edited "+path, "edited "+path
	default:
		command := "go test ./" + filepath.Dir(path)
		start("bash", command, map[string]string{"cmd": command})
		for _, line := range lines {
			if line != "" {
				a.emit(&proto.ToolProgress{EventHead: a.after(20), CallID: id, Line: line})
			}
		}
		end.Summary, end.Output = "exit code 0", strings.Join(lines, "\n")
	}
	a.item(model.Item{Role: model.Tool, CallID: id, Text: end.Output})
	a.tokens += len(end.Output) / 4
	end.EventHead, end.ElapsedMS = a.after(30), 12
	a.emit(end)
}
