package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"noob/core/config"
	"noob/core/host"
	"noob/proto"
)

func init() { register(configCommand) }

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

func completeSettings(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if cfg, err := config.Open(config.Flags{}, os.Getenv); err == nil && len(args) == 0 {
		for _, entry := range cfg.Settings().Entries() {
			names = append(names, entry.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
