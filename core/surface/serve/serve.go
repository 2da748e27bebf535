// Package serve speaks frames on standard input and output, for windows and scripts.
package serve

import (
	"context"
	"fmt"
	"io"

	"noob/core/host"
	"noob/proto"
)

// Run serves until in ends and the queue is empty, or until ctx ends or the
// client stops reading. A failed start is also sent as an error frame.
func Run(ctx context.Context, opts host.Options, in io.Reader, out, diagnostics io.Writer) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	frames := newOutbox(ctx, out, hangUp)
	defer frames.close()
	opts.Interactive, opts.Detach = true, true
	h, err := host.New(opts, frames.put)
	if err != nil {
		return Refuse(out, err)
	}
	defer context.AfterFunc(ctx, h.Abort)()
	defer h.Close()

	commands := make(chan proto.Command)
	go read(ctx, in, diagnostics, commands)
	for {
		select {
		case cmd, open := <-commands:
			if !open {
				return nil
			}
			h.Send(cmd)
		case <-ctx.Done():
			h.Abort()
			return nil
		}
		select {
		case <-h.Quit():
			return nil
		default:
		}
	}
}

// Refuse tells the client why there will be no session, and returns the same error.
func Refuse(out io.Writer, err error) error {
	_ = proto.NewWriter(out).Write(&proto.Error{Line: err.Error()})
	return err
}

const maxComplaints = 20

func read(ctx context.Context, in io.Reader, diagnostics io.Writer, commands chan<- proto.Command) {
	defer close(commands)
	reader, complaints := proto.NewReader(in), 0
	complain := func(what string) {
		if complaints++; complaints <= maxComplaints {
			fmt.Fprintf(diagnostics, "noob: skipped %s; send one command frame per line, as in docs/protocol.md\n", proto.Plain(what))
		}
	}
	reader.OnSkip = func(line int, reason error) { complain(fmt.Sprintf("input line %d (%v)", line, reason)) }
	for {
		frame, err := reader.Next()
		if err != nil {
			return
		}
		cmd, ok := frame.(proto.Command)
		if !ok {
			complain("the event " + proto.TypeOf(frame))
			continue
		}
		select {
		case commands <- cmd:
		case <-ctx.Done():
			return
		}
	}
}
