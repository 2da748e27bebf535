package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"noob/core/endpoint"
	"noob/core/host"
	"noob/core/llama"
	"noob/core/surface/lines"
	"noob/core/surface/printer"
	"noob/proto"
)

func init() { register(modelCommand) }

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
