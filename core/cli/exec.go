package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"noob/core/host"
	"noob/core/surface/exec"
	"noob/core/surface/printer"
	"noob/core/textfile"
)

func execCommand() *cobra.Command {
	var flags sessionFlags
	var noSave bool
	run := exec.Run{Out: os.Stdout, Errors: os.Stderr}
	cmd := &cobra.Command{
		Use:   "exec [TEXT]",
		Short: "Run one turn, with the answer on stdout and progress on stderr",
		Long: "Run one turn, with the answer on stdout and progress on stderr. Asks are answered no.\n" +
			"Exits 0 when done, 1 on failure, 2 on a bad start and 130 when interrupted.",
		Example: "  noob exec \"fix the failing test\"\n  noob exec --json < task.md",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts, err := flags.options()
			if err == nil {
				run.Prompt, err = promptOf(cmd, args)
			}
			if err == nil {
				err = allExist(run.Files)
			}
			if err != nil {
				return err
			}
			stopped := sync.OnceValue(untilStopped)
			go stopped() // it starts two threads, which need not hold up the session
			opts.NoSave, run.Verbose = noSave, flags.verbose
			outcome, err := run.Do(stopped, opts)
			if outcome == exec.Done {
				return nil
			}
			return exitError{outcome, err}
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringP("prompt", "p", "", "the `text` to send, in place of TEXT; with neither, or with -, it is standard input")
	cmd.Flags().StringArrayVar(&run.Files, "attach", nil, "a `file`, folder or image to send with the prompt; may be repeated")
	cmd.Flags().BoolVar(&run.JSON, "json", false, "print one JSON object per event in place of the answer")
	cmd.Flags().BoolVar(&noSave, "no-save", false, "save neither the session nor checkpoints")
	return cmd
}

func promptOf(cmd *cobra.Command, args []string) (prompt string, err error) {
	if flag := cmd.Flag("prompt"); flag.Changed {
		args = append(args, flag.Value.String())
	}
	switch {
	case len(args) > 1:
		return "", fmt.Errorf("noob exec does not take %.60q beside -p; put the whole prompt in quotes", args[0])
	case len(args) == 0 || args[0] == "-":
		prompt, err = promptFromStdin()
	default:
		prompt = args[0]
	}
	if err == nil && strings.TrimSpace(prompt) == "" {
		err = errors.New("there is no prompt; give it with -p TEXT or on standard input")
	}
	return prompt, err
}

// allExist keeps a script from getting an answer that was given without its file.
func allExist(attachments []string) error {
	for _, path := range attachments {
		if _, err := os.Stat(path); err != nil && !strings.HasPrefix(path, "~/") {
			return fmt.Errorf("cannot attach %s (%w); give its path from this folder", path, errors.Unwrap(err))
		}
	}
	return nil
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
