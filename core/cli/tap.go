package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"noob/core/surface/printer"
	"noob/core/surface/term"
)

func init() { register(tapCommand) }

func tapCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "tap FILE",
		Short: "Follow a NOOB_EMIT log, read-only",
		Long: "Follow a NOOB_EMIT log from its first line, with each writer's number beside its rows.\n" +
			"It waits for the file, and goes on until q or Ctrl-C. With - it reads standard input to its end.",
		Example: "  NOOB_EMIT=run.log noob exec -p \"fix the build\" &\n  noob tap run.log\n  noob tap - < finished.log",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("noob tap takes one log, or - for standard input; see noob tap --help")
			}
			if args[0] == "-" && printer.IsTerminal(os.Stdin) {
				return errors.New("standard input is a terminal; pipe a log in, or name its file")
			}
			keyboard, err := os.Open("/dev/tty")
			if err != nil || !term.Wanted(keyboard, os.Stdout) {
				keyboard = nil
			} else if isParent, err := supervise(keyboard, nil); isParent || err != nil {
				return err
			}
			ctx := untilStopped()
			if err := term.Tap(ctx, args[0], keyboard, verbose); err != nil {
				return exitError{exitFailed, err}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&verbose, "verbose", false, "show tools' output and reasoning in full")
	return cmd
}
