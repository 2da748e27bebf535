// Package tail reads the events in a NOOB_EMIT log, finished or still growing.
// It never writes to the log.
package tail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"noob/proto"
)

// An Update is what has happened to a log since the last one.
type Update struct {
	// Events are in the log's order. Each has a Src, made up if its writer gave none.
	Events    []proto.Event
	Skipped   int  // lines that held no event
	Restarted bool // the file was truncated or replaced, ahead of Events
	Waiting   bool // there is no file yet
	CaughtUp  bool // all that is written so far has been delivered
}

// Follow delivers a log from its first line, and then as it grows, until ctx
// ends. It waits for a file that does not exist. The path "-" is standard
// input, whose end is the log's. Calls of deliver come one at a time, and
// reading keeps at most one Update ahead of them.
func Follow(ctx context.Context, path string, deliver func(Update)) error {
	if path == "-" {
		return Read(ctx, os.Stdin, deliver)
	}
	return follow(ctx, path, deliver)
}

const chunkSize = 256 << 10

// Read delivers a log up to the end of in. If ctx ends first, one read of in stays under way.
func Read(ctx context.Context, in io.Reader, deliver func(Update)) error {
	return stream(ctx, in, &writers{}, deliver)
}

// stream decodes the next piece while it delivers one.
func stream(ctx context.Context, in io.Reader, names *writers, deliver func(Update)) error {
	updates := make(chan Update)
	var err error
	go func() {
		defer close(updates)
		chunk, lines := make([]byte, chunkSize), splitter{names: names}
		for err == nil && ctx.Err() == nil {
			var n int
			n, err = in.Read(chunk)
			u := Update{CaughtUp: n < len(chunk) || err != nil}
			if lines.add(chunk[:n], &u); err != nil {
				lines.end(&u)
			}
			select {
			case updates <- u:
			case <-ctx.Done():
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case u, more := <-updates:
			switch {
			case more:
				deliver(u)
			case ctx.Err() != nil || errors.Is(err, io.EOF):
				return nil
			default:
				return fmt.Errorf("cannot read the log: %w", err)
			}
		}
	}
}

// streamPipe also holds the pipe's other end, so that it outlasts each writer.
func streamPipe(ctx context.Context, path string, names *writers, deliver func(Update)) error {
	pipe, err := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer pipe.Close()
	deliver(Update{CaughtUp: true})
	return stream(ctx, pipe, names, deliver)
}
