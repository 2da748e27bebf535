package cli

import (
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"noob/core/surface/exec"
	"noob/core/surface/lines"
	"noob/core/surface/term"
	"noob/core/surface/term/screen"
)

func rootCommand() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:   "noob",
		Short: "A coding agent for models you run yourself",
		Long: "noob is a coding agent for models you run yourself. It works on the current folder.\n" +
			"Without a command it holds a conversation: in a terminal, or one message per line from a pipe.",
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			docked := term.Wanted(os.Stdin, os.Stdout)
			if docked {
				if isParent, err := supervise(os.Stdin, term.EmptyDock); isParent || err != nil {
					return err
				}
			}
			opts, err := flags.options()
			if err != nil {
				return err
			}
			ctx := until(endings()...)
			interrupts := make(chan os.Signal, 2)
			signal.Notify(interrupts, os.Interrupt)
			if docked {
				interrupted, err := term.Run(ctx, opts, interrupts, flags.verbose)
				if interrupted {
					return exitError{code: exec.Interrupted}
				}
				return err
			}
			run := &lines.Run{In: os.Stdin, Out: os.Stdout, Errors: os.Stderr, Interrupts: interrupts, Verbose: flags.verbose}
			if err = run.Do(ctx, opts); errors.Is(err, lines.ErrInterrupted) {
				return exitError{code: exec.Interrupted}
			}
			return err
		},
	}
	flags.addTo(cmd)
	return cmd
}

// supervise leaves the work to a child process, in which it returns false.
func supervise(keyboard *os.File, first func(*screen.Screen) screen.Frame) (isParent bool, err error) {
	code, isParent, err := screen.Supervise(keyboard, first)
	if err == nil && code != 0 {
		err = exitError{code: code}
	}
	return isParent, err
}
