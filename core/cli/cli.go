// Package cli is noob's command line: it reads the flags and starts a surface.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"noob/core/config"
	"noob/core/host"
	"noob/core/session"
	"noob/proto"
)

// An exitError ends the process with a code, and says why unless the cause is nil.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint("exit ", e.code) }

const (
	exitFailed   = 1
	exitBadStart = 2
)

var commands []func() *cobra.Command

// register adds subcommands. Each file calls it for its own.
func register(more ...func() *cobra.Command) { commands = append(commands, more...) }

// Main runs the command line and returns the exit code.
func Main(version string) int {
	root := rootCommand()
	addVersion(root, version)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetGlobalNormalizationFunc(func(flags *pflag.FlagSet, name string) pflag.NormalizedName {
		if (name == "session" || name == "restore") && flags.Lookup("resume") != nil {
			name = "resume"
		}
		return pflag.NormalizedName(name)
	})
	for _, build := range commands {
		command := build()
		if root.AddCommand(command); len(os.Args) > 1 && os.Args[1] == command.Name() {
			break // the others would only delay the start
		}
	}

	err := root.Execute()
	if err == nil {
		return 0
	}
	exit := exitError{exitBadStart, err}
	if errors.As(err, &exit); exit.cause != nil {
		fmt.Fprintln(os.Stderr, "noob:", proto.Plain(exit.cause.Error()))
	}
	return exit.code
}

// addVersion does without cobra's template for it: linking text/template keeps every unused method in the binary.
func addVersion(root *cobra.Command, version string) {
	asked, converse := root.Flags().BoolP("version", "V", false, "print the version"), root.RunE
	cobra.OnInitialize(func() { root.Version = version }) // once cobra has passed the point of printing it
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !*asked {
			return converse(cmd, args)
		}
		fmt.Println("noob", version)
		return nil
	}
}

// sessionFlags are the flags of every command that holds a conversation.
type sessionFlags struct {
	config.Flags
	resume  string
	verbose bool
	plan    bool
	harness host.HarnessOptions
}

func (f *sessionFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.addEndpointTo(cmd)
	flags.StringVar(&f.resume, "resume", "", "carry on the session with this `id`, or this project's \"latest\"")
	flags.BoolVar(&f.plan, "plan", false, "start in plan mode, in which the model can change nothing")
	flags.BoolVar(&f.verbose, "verbose", false, "print what commands print, as they run")
	flags.BoolVar(&f.Yolo, "yolo", false, "run commands and file tools without the sandbox")
	f.addHarnessTo(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	_ = cmd.RegisterFlagCompletionFunc("resume", completeSessions) // the flag exists
}

func (f *sessionFlags) addEndpointTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Model, "model", "", "the model's `name`")
	cmd.Flags().StringVar(&f.BaseURL, "base-url", "", "the endpoint's `URL`, such as http://localhost:8080/v1")
}

func (f *sessionFlags) options() (host.Options, error) {
	own, guest := f.splitByHarness()
	cfg, err := config.Open(own, os.Getenv)
	if err != nil {
		return host.Options{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return host.Options{}, fmt.Errorf("the current folder is gone (%w); change to a project's folder", err)
	}
	return host.Options{Config: cfg, Environ: os.Environ(), Workspace: dir, Resume: f.resume, Plan: f.plan, Harness: guest, EmitLog: os.Getenv("NOOB_EMIT")}, nil
}

func openStore() (session.Store, error) {
	cfg, err := config.Open(config.Flags{}, os.Getenv)
	if err != nil {
		return session.Store{}, err
	}
	return session.NewStore(cfg.Dir), nil
}

func completeSessions(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	completions := []cobra.Completion{session.Latest}
	if store, err := openStore(); err == nil {
		saved, _ := store.List()
		saved = saved[:min(len(saved), 50)]
		store.Describe(saved)
		for _, s := range saved {
			completions = append(completions, cobra.CompletionWithDesc(s.ID, proto.Plain(s.Title)))
		}
	}
	return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s does not take %q; see %[1]s --help", cmd.CommandPath(), args[0])
}
