package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/policy"
	"noob/core/textfile"
	"noob/proto"
)

const maxToolOutput = 64 << 10

// frames turns what a harness does into events. Only emit, note and passNative may be called from several goroutines.
type frames struct {
	sink           func(proto.Event)
	native         func(json.RawMessage)
	workspace, dir string

	mu       sync.Mutex
	lastType string // of the text or tool frame sent last

	open   []*call
	loaded []string // skills
}

type call struct {
	id, name, brief string
	args            toolArgs
	started         time.Time
}

// summary has the form of noob's own, from which front ends drop what they have shown already.
func (c *call) summary(outcome string) string {
	if c.brief == "" {
		return c.name + ": " + outcome
	}
	return fmt.Sprintf("%s %s (%s)", c.name, textfile.Shorten(c.brief, 60), outcome)
}

// toolArgs are a call's arguments, whose names differ between harnesses.
type toolArgs map[string]json.RawMessage

func (a toolArgs) text(names ...string) string {
	for _, name := range names {
		if value := decode[string](a[name]); value != "" {
			return value
		}
	}
	return ""
}

func (a toolArgs) path() string { return a.text("path", "filePath", "file_path", "notebook_path") }

func (f *frames) emit(event proto.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sink != nil {
		f.sink(event)
	}
}

func (f *frames) passNative(record []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.native != nil {
		f.native(record)
	}
}

func (f *frames) note(format string, args ...any) {
	f.emit(&proto.Note{Line: fmt.Sprintf(format, args...)})
}

// The kinds of prose.
const (
	answer    = "text"
	reasoning = "reasoning"
)

// add sends the next piece of a message.
func (f *frames) add(kind, piece string) {
	if piece == "" {
		return
	}
	if f.lastType = kind; kind == answer {
		f.emit(&proto.TextDelta{D: piece})
	} else {
		f.emit(&proto.ReasoningDelta{D: piece})
	}
}

// begin sends the start of a message, set off from the one before.
func (f *frames) begin(kind, piece string) {
	if f.lastType == kind && piece != "" {
		piece = "\n\n" + piece
	}
	f.add(kind, piece)
}

func (f *frames) find(id string) *call {
	if at := slices.IndexFunc(f.open, func(c *call) bool { return c.id == id }); at >= 0 {
		return f.open[at]
	}
	return nil
}

// startCall announces a call once. title stands in where no argument describes it.
func (f *frames) startCall(id, name, title string, args json.RawMessage) *call {
	if c := f.find(id); c != nil {
		return c
	}
	c := &call{id: id, name: strings.ToLower(cmp.Or(name, "tool")), args: decode[toolArgs](args), started: time.Now()}
	if c.name == "shell" || c.name == "execute" && c.args["command"] != nil {
		c.name = "bash"
	}
	if c.args == nil {
		args = json.RawMessage("{}")
	}
	c.brief = f.describe(c.args, title)
	f.open, f.lastType = append(f.open, c), ""
	f.emit(&proto.ToolStart{CallID: id, Name: c.name, Brief: c.brief, Args: json.RawMessage(strings.ToValidUTF8(string(args), "\ufffd"))})
	return c
}

func (f *frames) describe(args toolArgs, title string) string {
	return textfile.OneLine(cmp.Or(args.text("command", "cmd", "pattern"), f.shorten(args.path()), args.text("url", "query", "skill", "name", "id", "description"), title), 120)
}

// endCall closes a call, if it is open. failure is nil on success.
func (f *frames) endCall(id, output string, failure *proto.Failure) {
	c := f.find(id)
	if c == nil {
		return
	}
	f.open, f.lastType = slices.DeleteFunc(f.open, func(other *call) bool { return other == c }), ""
	end := &proto.ToolEnd{CallID: id, ElapsedMS: time.Since(c.started).Milliseconds(), Output: textfile.Shorten(output, maxToolOutput), Error: failure}
	switch {
	case failure == nil:
		end.Summary = c.summary("done")
		f.showEffects(c)
	case failure.Kind == proto.KindExitStatus:
		end.Summary = c.summary(fmt.Sprint("exit ", failure.Code))
	default:
		end.Summary = failure.Message
	}
	f.emit(end)
}

func (f *frames) abandonCalls() {
	for len(f.open) > 0 {
		f.endCall(f.open[0].id, "", &proto.Failure{Kind: proto.KindCanceled, Message: "interrupted"})
	}
}

func toolFailure(kind, text string) *proto.Failure {
	return &proto.Failure{Kind: kind, Message: cmp.Or(textfile.OneLine(text, 160), "the call failed")}
}

func exitFailure(code int) *proto.Failure {
	if code == 0 {
		return nil
	}
	return &proto.Failure{Kind: proto.KindExitStatus, Code: code, Message: fmt.Sprintf("exit code %d", code)}
}

// showEffects sends what noob's own tool of the same kind would.
func (f *frames) showEffects(c *call) {
	switch c.name {
	case "skill":
		f.loaded = append(f.loaded, c.args.text("skill", "name", "id"))
	case "todowrite":
		f.showPlan(decode[[]proto.Step](c.args["todos"]))
	case "edit":
		f.showEdit(c.id, c.args.path(), c.args.text("oldString", "old_string"), c.args.text("newString", "new_string"))
	}
}

func (f *frames) showPlan(steps []proto.Step) {
	known := []string{proto.StepPending, proto.StepInProgress, proto.StepCompleted}
	f.emit(&proto.PlanState{Steps: append([]proto.Step{}, slices.DeleteFunc(steps, func(s proto.Step) bool { return !slices.Contains(known, s.Status) })...)})
}

func (f *frames) showContext(used, window int) {
	if used > 0 && window > 0 {
		f.emit(&proto.Metrics{Group: "context", Samples: []proto.Sample{{Key: "used", Label: "context used", Value: proto.Number(used), Max: proto.Number(window), Unit: "tokens"}}})
	}
}

// dollars is nil for a model that has no price.
func dollars(cost float64) *proto.Number {
	if cost <= 0 {
		return nil
	}
	return new(proto.Number(math.Round(cost*1e9) / 1e9)) // a difference of totals has noise
}

// showEdit looks for the new text in the file, as no harness says where it is.
func (f *frames) showEdit(id, path, before, after string) {
	if before == after || !policy.Within(policy.Real(f.abs(path)), f.workspace) {
		return
	}
	start := 1
	if file, err := textfile.Read(f.abs(path)); err == nil {
		start += strings.Count(file.Text[:max(strings.Index(file.Text, after), 0)], "\n")
	}
	lines := len(slices.Collect(strings.Lines(after)))
	f.emit(&proto.FileEdit{CallID: id, Path: f.shorten(path), Before: before, After: after, Span: proto.Span{Start: start, End: start + lines - 1}})
}

func (f *frames) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.dir, path)
}

// shorten names a path in the workspace from there.
func (f *frames) shorten(path string) string {
	if rest, inside := strings.CutPrefix(f.abs(path), f.workspace+"/"); inside && path != "" {
		return rest
	}
	return path
}
