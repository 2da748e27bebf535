// Package exec runs one turn for a script.
package exec

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"noob/core/host"
	"noob/core/surface/oneway"
	"noob/core/surface/printer"
	"noob/proto"
)

// Outcomes of a turn, as exit codes.
const (
	Done        = 0
	Failed      = 1
	BadStart    = 2
	Interrupted = 130
)

// A Run is one prompt and where its answer goes.
type Run struct {
	Prompt      string
	Files       []string // attached to it
	JSON        bool
	Verbose     bool
	Out, Errors io.Writer
}

// Do runs the turn until it ends, or until the context does that is asked for once the session is open.
// The error is that of a failed start, or of an answer that could not be written.
func (r Run) Do(stopped func() context.Context, opts host.Options) (outcome int, err error) {
	file := &watchedWriter{Writer: r.Out}
	var out io.Writer = file
	if printer.IsTerminal(r.Out) {
		out = printer.Safe(r.Out)
	}
	text := &printer.Printer{Answer: out, Progress: r.Errors, Verbose: r.Verbose}
	objects := &jsonPrinter{out: json.NewEncoder(io.Discard)}
	if r.JSON {
		text.Answer, objects.out = io.Discard, json.NewEncoder(out)
		objects.out.SetEscapeHTML(false)
	}
	opts.Unattended = true
	h, err := host.New(opts, func(event proto.Event) {
		text.Print(event)
		if r.JSON {
			objects.print(event)
		}
		switch e := event.(type) {
		case *proto.Error:
			outcome = Failed
		case *proto.TurnEnd:
			if e.Interrupted {
				outcome = Interrupted
			}
		}
	})
	if err != nil {
		objects.print(&proto.Error{Line: err.Error()})
		return BadStart, err
	}
	ctx := stopped()
	h.Send(&proto.PromptSubmit{Text: r.Prompt, Files: r.Files})
	defer context.AfterFunc(ctx, h.Abort)()
	h.Close()
	if file.err != nil {
		return Failed, fmt.Errorf("the answer could not be written (%w); noob sessions show prints what was saved", file.err)
	}
	return outcome, nil
}

// A watchedWriter remembers its first failure.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}

// jsonPrinter writes the events of exec --json, which are older and fewer than frames.
type jsonPrinter struct {
	out   *json.Encoder
	usage *oneway.Usage
}

func (p *jsonPrinter) print(event proto.Event) {
	var object any
	switch e := event.(type) {
	case *proto.TextDelta:
		object = struct {
			T string `json:"t"`
			D string `json:"d"`
		}{"text", e.D}
	case *proto.TextRetract:
		object = struct {
			T string `json:"t"`
		}{"retract"}
	case *proto.ToolStart:
		object = struct {
			T    string          `json:"t"`
			ID   string          `json:"id"`
			Name string          `json:"name"`
			Args json.RawMessage `json:"args"`
		}{"tool", e.CallID, e.Name, e.Args}
	case *proto.ToolEnd:
		object = struct {
			T      string `json:"t"`
			ID     string `json:"id"`
			Err    bool   `json:"err"`
			Output string `json:"output"`
		}{"result", e.CallID, e.Error != nil, e.Output}
	case *proto.Error:
		object = struct {
			T       string `json:"t"`
			Message string `json:"message"`
		}{"error", e.Line}
	case *proto.TurnEnd:
		object = struct {
			T           string        `json:"t"`
			Usage       *oneway.Usage `json:"usage"`
			Interrupted bool          `json:"interrupted,omitempty"`
		}{"done", p.usage, e.Interrupted}
	case *proto.Usage:
		p.usage = oneway.UsageOf(e.Usage)
	}
	if object != nil {
		_ = p.out.Encode(object) // a reader that has gone ends the process with SIGPIPE
	}
}
