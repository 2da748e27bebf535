package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"noob/core/host"
	"noob/core/surface/exec"
	"noob/core/surface/lines"
	"noob/proto"
)

// A chore is a command that ends in some text. Ctrl-C cancels its context.
type chore func(ctx context.Context, opts host.Options, args []string) (string, error)

func (do chore) run(cmd *cobra.Command, args []string) error {
	opts, _, err := currentPolicy(&sessionFlags{})
	if err != nil {
		return err
	}
	ctx := untilStopped()
	text, err := do(ctx, opts, args)
	switch {
	case err != nil && ctx.Err() != nil:
		return exitError{exec.Interrupted, err}
	case err != nil:
		return exitError{exitFailed, err}
	}
	fmt.Println(proto.Plain(text))
	return nil
}

// readLine prompts on a terminal. The end of the input is an empty line.
func readLine(ctx context.Context, prompt string, secret bool) (string, error) {
	read := func() ([]byte, error) { return bufio.NewReader(io.LimitReader(os.Stdin, 1<<20)).ReadBytes('\n') }
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		fmt.Fprint(os.Stderr, proto.Plain(prompt))
		if state, err := term.GetState(fd); secret && err == nil {
			read = func() ([]byte, error) { return term.ReadPassword(fd) }
			defer fmt.Fprintln(os.Stderr)
			defer term.Restore(fd, state) //nolint:errcheck // for Ctrl-C, which leaves the read waiting
		}
	}
	answer := make(chan []byte, 1)
	go func() {
		line, _ := read()
		answer <- line
	}()
	select {
	case line := <-answer:
		return strings.TrimSpace(string(line)), nil
	case <-ctx.Done():
		return "", lines.ErrInterrupted
	}
}
