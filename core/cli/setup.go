package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"noob/core/config"
	"noob/core/endpoint"
	"noob/core/host"
	"noob/core/llama"
	"noob/core/surface/exec"
	"noob/core/surface/lines"
	"noob/core/surface/printer"
	"noob/proto"
)

func init() { register(configCommand, modelCommand) }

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

func configCommand() *cobra.Command {
	show := chore(func(_ context.Context, opts host.Options, _ []string) (string, error) {
		for _, problem := range opts.Config.Settings().Problems {
			fmt.Fprintln(os.Stderr, "noob:", proto.Plain(problem))
		}
		return host.SettingsTable(opts.Config), nil
	})
	initialise := chore(func(_ context.Context, opts host.Options, _ []string) (string, error) {
		if created, err := opts.Config.Init(); !created {
			return opts.Config.File() + " exists already, and is left as it is", err
		} else if err != nil {
			return "", err
		}
		return "wrote " + opts.Config.File(), nil
	})
	unset := chore(func(_ context.Context, opts host.Options, args []string) (string, error) {
		return opts.Config.Change(args[0], "", false)
	})
	set := &cobra.Command{
		Use: "set NAME [VALUE]", Short: "Save a setting; without VALUE it is read from standard input",
		Example: "  noob config set base-url localhost:8080\n  noob config set api-key < key.txt",
		Args:    cobra.MinimumNArgs(1), RunE: chore(setSetting).run, ValidArgsFunction: completeSettings,
	}
	set.Flags().SetInterspersed(false) // a value may look like a flag
	cmd := &cobra.Command{Use: "config", Short: "Show or change the settings", Args: noArgs, RunE: show.run}
	cmd.AddCommand(set,
		&cobra.Command{Use: "init", Short: "Write a settings file to edit, if there is none", Args: noArgs, RunE: initialise.run},
		&cobra.Command{Use: "show", Aliases: []string{"list"}, Short: "List the settings in force, and where each comes from", Args: noArgs, RunE: show.run},
		&cobra.Command{Use: "unset NAME", Short: "Remove a saved setting", Args: cobra.ExactArgs(1), RunE: unset.run, ValidArgsFunction: completeSettings},
	)
	return cmd
}

func setSetting(ctx context.Context, opts host.Options, args []string) (string, error) {
	name, value := args[0], strings.Join(args[1:], " ")
	if before, after, joined := strings.Cut(name, "="); joined && value == "" {
		name, value = before, after
	}
	setting, err := config.Find(name)
	if err == nil && len(args) == 1 && name == args[0] {
		value, err = readLine(ctx, setting.Name+": ", setting.Secret)
	}
	if err != nil {
		return "", err
	}
	return opts.Config.Change(name, value, true)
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

func completeSettings(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if cfg, err := config.Open(config.Flags{}, os.Getenv); err == nil && len(args) == 0 {
		for _, entry := range cfg.Settings().Entries() {
			names = append(names, entry.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func newFinder(opts host.Options) *endpoint.Finder {
	finder, out := endpoint.NewFinder(opts.Config, opts.Environ), &printer.Printer{Answer: io.Discard, Progress: os.Stderr}
	finder.Progress = func(progress *proto.ModelProgress) { out.Print(progress) }
	return finder
}

func modelCommand() *cobra.Command {
	var yes bool
	start := &cobra.Command{
		Use:   "start [FILE.gguf | OWNER/REPO[:QUANT]]",
		Short: "Run a model on this machine, and use it from now on",
		Long: "Run a GGUF file or a Hugging Face model with llama-server, and use it from now on.\n" +
			"Without a name it is the model last used, or one that fits this machine. A download is asked for first, and can be resumed.",
		Args: cobra.MaximumNArgs(1),
		RunE: chore(func(ctx context.Context, opts host.Options, args []string) (string, error) {
			return startModel(ctx, opts, strings.Join(args, ""), yes)
		}).run,
	}
	start.Flags().BoolVarP(&yes, "yes", "y", false, "download without asking")
	stop := chore(func(ctx context.Context, opts host.Options, _ []string) (string, error) {
		return newFinder(opts).Machine.Stop(ctx)
	})
	list := chore(func(ctx context.Context, opts host.Options, _ []string) (string, error) {
		return newFinder(opts).List(ctx)
	})
	status := chore(func(ctx context.Context, opts host.Options, _ []string) (string, error) {
		return newFinder(opts).Machine.Status(ctx), nil
	})
	cmd := &cobra.Command{Use: "model", Short: "Run a model on this machine", Args: noArgs, RunE: status.run}
	cmd.AddCommand(start,
		&cobra.Command{Use: "stop", Short: "Stop the model that noob runs", Args: noArgs, RunE: stop.run},
		&cobra.Command{Use: "status", Short: "Show the model that noob runs, or the one it recommends", Args: noArgs, RunE: status.run},
		&cobra.Command{Use: "list", Short: "List the models of the endpoint, or of all servers on this machine", Args: noArgs, RunE: list.run},
	)
	return cmd
}

func startModel(ctx context.Context, opts host.Options, source string, yes bool) (string, error) {
	finder := newFinder(opts)
	var asked string
	report, err := finder.Machine.Start(ctx, source, llama.User{Progress: finder.Progress, Folder: opts.Workspace, Confirm: func(question string) bool {
		if asked = question; yes {
			return true
		}
		answer, _ := readLine(ctx, question+" [y/N] ", false)
		return lines.IsYes(answer)
	}})
	if errors.Is(err, llama.ErrDeclined) && !printer.IsTerminal(os.Stdin) {
		return "", fmt.Errorf("%w; --yes answers the question: %s", err, asked)
	}
	if err == nil && os.Getenv("NOOB_BASE_URL") != "" {
		report += "\nNOOB_BASE_URL is set in the environment and comes first; unset it to use this model"
	}
	return report, err
}
