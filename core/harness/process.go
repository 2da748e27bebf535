package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"noob/core/process"
)

const (
	stopPatience    = 2 * time.Second // to put its session in order, before it is killed
	exitPatience    = 5 * time.Second // after its last word
	silencePatience = time.Minute
	queryPatience   = 2 * time.Minute
	maxAnswer       = 512 << 20
)

// errOver is from a handler that has the turn's outcome, so that a program that stays on cannot hold up the turn.
var errOver = errors.New("the turn is over")

// A child is one process of a harness, with all that it starts.
type child struct {
	stdin     *os.File
	stderr    *process.Output
	interrupt func()
	kill      func()
	done      chan struct{}
	code      int
	err       error
}

// start runs the program, and closes stdout when nothing of it is left.
func (r *run) start(stdout *os.File, args []string) (*child, error) {
	theirs, stdin, err := os.Pipe()
	if err != nil {
		stdout.Close()
		return nil, err
	}
	interrupted := make(chan struct{})
	ctx, kill := context.WithCancel(context.Background())
	c := &child{
		stdin: stdin, kill: kill, done: make(chan struct{}), interrupt: sync.OnceFunc(func() { close(interrupted) }),
		stderr: &process.Output{HeadSize: 500, TailSize: 1000, Hide: r.box.Mask.Hide},
	}
	command := r.command
	command.Args, command.Stdin, command.Output, command.Stderr, command.Interrupt = slices.Concat(r.interpreter, []string{r.path}, args), theirs, stdout, c.stderr, interrupted
	go func() {
		exit, err := r.box.Run(ctx, command)
		c.code, c.err = exit.Code, err
		kill()
		theirs.Close()
		stdin.Close()
		stdout.Close()
		close(c.done)
	}()
	return c, nil
}

func (r *run) startPiped(args []string) (*child, *os.File, error) {
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	c, err := r.start(theirs, args)
	if err != nil {
		stdout.Close()
	}
	return c, stdout, err
}

// stop interrupts first: OpenCode 2 picks a session up again by itself if it was ended in any other way.
func (c *child) stop() {
	c.interrupt()
	c.await(stopPatience)
}

// await kills what has not ended in time.
func (c *child) await(patience time.Duration) {
	defer time.AfterFunc(patience, c.kill).Stop()
	<-c.done
}

// An ending is how a process ended.
type ending struct {
	code   int
	stderr string
}

func (c *child) ending() (ending, error) {
	<-c.done
	return ending{c.code, strings.TrimSpace(c.stderr.Take())}, c.err
}

// died is the error for a process that never said how its turn went.
func (r *run) died(e ending) error {
	code := ProcessFailed
	if e.code == 0 {
		code = ProtocolError
	}
	return r.fail(code, fmt.Sprintf("ended with exit code %d before it finished: %s", e.code, cmp.Or(e.stderr, "it gave no reason")), "noob doctor --harness checks it")
}

// stream runs the program to its end, and hands each JSON record that it prints to handle.
// feed writes its input. An error from handle stops it.
func (r *run) stream(ctx context.Context, args []string, feed func(stdin io.WriteCloser), handle func(record []byte) error) (ending, error) {
	if ctx.Err() != nil {
		return ending{}, ctx.Err()
	}
	c, stdout, err := r.startPiped(args)
	if err != nil {
		return ending{}, err
	}
	defer stdout.Close()
	defer context.AfterFunc(ctx, c.stop)()
	feed(c.stdin)
	silence := time.AfterFunc(silencePatience, func() { r.note("%s has reported nothing yet; its model's server may be slow or down", r.Title()) })
	defer silence.Stop()
	err = r.readRecords(stdout, c.stderr, func(record []byte) error {
		silence.Stop()
		err := handle(record)
		if errors.Is(err, errOver) {
			time.AfterFunc(exitPatience, c.stop)
			return nil
		}
		return err
	})
	if err != nil {
		go io.Copy(io.Discard, stdout) //nolint:errcheck // so that it is not held up as it stops
		c.stop()
	}
	end, failure := c.ending()
	return end, cmp.Or(ctx.Err(), err, failure)
}

// feedText writes in the background, as a prompt can be larger than a pipe.
func feedText(text string) func(io.WriteCloser) {
	return func(stdin io.WriteCloser) {
		go func() {
			_, _ = io.WriteString(stdin, text) // one that does not read it fails in its own words
			stdin.Close()
		}()
	}
}

// query runs a command that only prints. It prints to a file, because a program
// that exits at once can lose what did not fit into a pipe.
func (r *run) query(ctx context.Context, args ...string) ([]byte, ending, error) {
	if ctx.Err() != nil {
		return nil, ending{}, ctx.Err()
	}
	file, err := os.CreateTemp(r.temp, "answer-")
	if err != nil {
		return nil, ending{}, err
	}
	answer, err := os.Open(file.Name())
	if os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, ending{}, err
	}
	defer answer.Close()
	c, err := r.start(file, args)
	if err != nil {
		return nil, ending{}, err
	}
	defer context.AfterFunc(ctx, c.stop)()
	c.stdin.Close()
	c.await(queryPatience)
	end, err := c.ending()
	text, unread := io.ReadAll(io.LimitReader(answer, maxAnswer))
	return text, end, cmp.Or(ctx.Err(), err, unread)
}
