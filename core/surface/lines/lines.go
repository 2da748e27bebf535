// Package lines is a conversation with one message or slash command per line,
// from a pipe or a terminal.
package lines

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"noob/core/host"
	"noob/core/surface/printer"
	"noob/core/textfile"
	"noob/proto"
)

// ErrInterrupted means that the user left with Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// A Run is the streams of one conversation.
type Run struct {
	In          io.Reader
	Out, Errors io.Writer
	Interrupts  <-chan os.Signal
	Verbose     bool

	terminal   bool
	host       *host.Host
	lines      chan string
	readErr    error
	openAsk    atomic.Int64 // its id, or 0
	answers    chan *proto.AskAnswer
	inputEnded atomic.Bool
	offers     chan *proto.ModelOffer
	replies    chan *proto.Reply
	saved      atomic.Pointer[string] // the session's id, once it has a file
}

// Lines are taken from a terminal as they are typed, so that one typed early cannot answer a later ask.
const maxTypedAhead = 1024

// Do converses until the input or ctx ends, or the user leaves.
func (r *Run) Do(ctx context.Context, opts host.Options) (err error) {
	r.terminal = printer.IsTerminal(r.In)
	r.lines, r.answers = make(chan string), make(chan *proto.AskAnswer, maxTypedAhead)
	if r.terminal {
		r.lines = make(chan string, maxTypedAhead)
	}
	r.offers, r.replies = make(chan *proto.ModelOffer, 1), make(chan *proto.Reply, 1)
	opts.Interactive, opts.Unattended, opts.ReplayBytes = r.terminal, !r.terminal, printer.ReplayBytes
	if r.host, err = host.New(opts, r.sink()); err != nil {
		return err
	}
	defer func() {
		r.host.Abort()
		r.host.Close()
		if id := r.saved.Load(); r.terminal && id != nil {
			fmt.Fprintf(r.Errors, "to carry on: noob --resume %s\n", *id)
		}
	}()
	go r.read()
	for {
		if r.terminal {
			fmt.Fprint(r.Errors, "› ")
		}
		select {
		case line, open := <-r.lines:
			if !open {
				return r.readErr
			}
			if err := r.handle(ctx, line); err != nil {
				return err
			}
		case offer := <-r.offers:
			if err := r.firstRun(ctx, offer); err != nil {
				return err
			}
		case answer := <-r.answers: // to a background job
			r.host.Send(answer)
		case <-r.Interrupts:
			if !r.answer("no") {
				return ErrInterrupted
			}
		case <-ctx.Done():
			return nil
		}
		select {
		case <-r.host.Quit():
			return nil
		default:
		}
	}
}

func (r *Run) sink() func(proto.Event) {
	out := printer.Safe(r.Out)
	text := &printer.Printer{Answer: out, Progress: r.Errors, Verbose: r.Verbose, Asking: r.terminal}
	var id string
	replied := false // the first notes are about the start; later ones answer commands
	return func(event proto.Event) {
		switch e := event.(type) {
		case *proto.SessionStart:
			if id = e.ID; e.Resumed {
				r.saved.Store(&e.ID)
			}
			if r.terminal {
				fmt.Fprintln(r.Errors, proto.Plain(fmt.Sprintf("noob in %s · sandbox: %s, network: %s · /help lists the commands", e.Workspace, e.Sandbox, e.Network)))
			}
		case *proto.ModelOffer:
			select {
			case r.offers <- e:
			default:
			}
		case *proto.Reply:
			r.replies <- e
		case *proto.ReplaySkip:
			fmt.Fprintln(out, "… "+printer.Earlier(id))
		case *proto.UserEcho:
			fmt.Fprintln(out, "› "+e.Text)
		case *proto.TurnStart:
			saved := id
			r.saved.Store(&saved)
			text.Notes = nil
		case *proto.Metrics:
			if !replied {
				replied, text.Notes = true, out
			}
		case *proto.TurnEnd:
			text.Notes = out
		case *proto.Ask:
			if !r.terminal {
				break
			}
			if r.openAsk.Store(int64(e.AskID)); r.inputEnded.Load() {
				r.answer("no")
			}
		case *proto.AskEnd:
			r.openAsk.Store(0)
		}
		text.Print(event)
	}
}

func (r *Run) read() {
	defer close(r.lines)
	in := r.In
	if !r.terminal { // looking for a byte order mark would hold back a short first line
		in = textfile.NewReader(in)
	}
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, host.MaxPrompt)
	for scanner.Scan() {
		if !r.answer(scanner.Text()) {
			r.lines <- scanner.Text()
		}
	}
	r.inputEnded.Store(true)
	r.answer("no")
	if r.readErr = scanner.Err(); errors.Is(r.readErr, bufio.ErrTooLong) {
		r.readErr = errors.New("an input line is over 8 MiB; save the text in a file and name that")
	}
}

// handle sends a line and waits for all that follows from it.
func (r *Run) handle(ctx context.Context, line string) error {
	if host.IsCommand(line) {
		return r.send(ctx, &proto.CommandRun{Line: line})
	}
	return r.send(ctx, &proto.PromptSubmit{Text: line})
}

func (r *Run) send(ctx context.Context, cmd proto.Command) error {
	r.host.Send(cmd)
	idle := make(chan struct{})
	go func() {
		r.host.Wait()
		close(idle)
	}()
	for canceled := false; ; {
		select {
		case <-idle:
			return nil
		case answer := <-r.answers:
			r.host.Send(answer)
		case <-r.Interrupts:
			if canceled || !r.terminal {
				return ErrInterrupted
			}
			canceled = true
			r.host.Send(&proto.TurnCancel{})
			r.answer("no")
		case <-ctx.Done():
			return nil
		}
	}
}

// answer settles the open ask, if there is one.
func (r *Run) answer(line string) (wasOpen bool) {
	id := r.openAsk.Swap(0)
	if id != 0 {
		r.answers <- &proto.AskAnswer{AskID: int(id), Yes: IsYes(line)}
	}
	return id != 0
}

// IsYes reads the answer to a question.
func IsYes(line string) bool {
	word := strings.ToLower(strings.TrimSpace(line))
	return word == "y" || word == "yes"
}
