package cli

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"noob/core/host"
	"noob/core/surface/exec"
	"noob/core/surface/lines"
	"noob/core/surface/printer"
	"noob/core/surface/term"
	"noob/core/surface/term/screen"
	"noob/core/textfile"
)

func init() { register(execCommand) }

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

func execCommand() *cobra.Command {
	var flags sessionFlags
	var noSave bool
	run := exec.Run{Out: os.Stdout, Errors: os.Stderr}
	cmd := &cobra.Command{
		Use:   "exec",
		Short: "Run one turn, with the answer on stdout and progress on stderr",
		Long: "Run one turn, with the answer on stdout and progress on stderr. Asks are answered no.\n" +
			"Exits 0 when done, 1 on failure, 2 on a bad start and 130 when interrupted.",
		Example: "  noob exec -p \"fix the failing test\"\n  noob exec --json < task.md",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := flags.options()
			if err == nil && (!cmd.Flags().Changed("prompt") || run.Prompt == "-") {
				run.Prompt, err = promptFromStdin()
			}
			if err != nil {
				return err
			}
			if strings.TrimSpace(run.Prompt) == "" {
				return errors.New("there is no prompt; give it with -p TEXT or on standard input")
			}
			stopped := sync.OnceValue(untilStopped)
			go stopped() // it starts two threads, which need not hold up the session
			opts.NoSave, run.Verbose = noSave, flags.verbose
			outcome, err := run.Do(stopped, opts)
			if err == nil && outcome != exec.Done {
				return exitError{code: outcome}
			}
			return err
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVarP(&run.Prompt, "prompt", "p", "", "the `text` to send; read from standard input when absent")
	cmd.Flags().StringArrayVar(&run.Files, "attach", nil, "a `file`, folder or image to send with the prompt; may be repeated")
	cmd.Flags().BoolVar(&run.JSON, "json", false, "print one JSON object per event in place of the answer")
	cmd.Flags().BoolVar(&noSave, "no-save", false, "save neither the session nor checkpoints")
	return cmd
}

func promptFromStdin() (string, error) {
	if printer.IsTerminal(os.Stdin) {
		return "", nil
	}
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(os.Stdin), host.MaxPrompt+1))
	if len(text) > host.MaxPrompt {
		return "", errors.New("the prompt is over 8 MiB; save the text in a file and name that")
	}
	return strings.TrimSpace(textfile.LF(string(text))), err
}
