// Package cli is noob's command line: it reads the flags and starts a surface.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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

// commands are built in order, up to the one that is named. Scripts run exec over and over, so it is first.
var commands = []func() *cobra.Command{execCommand}

// register adds subcommands. Each file calls it for its own.
func register(more ...func() *cobra.Command) { commands = append(commands, more...) }

// Main runs the command line and returns the exit code.
func Main(version string) int {
	root := rootCommand()
	addVersion(root, version)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(explainFlag)
	root.SetGlobalNormalizationFunc(func(flags *pflag.FlagSet, name string) pflag.NormalizedName {
		if (name == "session" || name == "restore") && flags.Lookup("resume") != nil {
			name = "resume"
		}
		return pflag.NormalizedName(name)
	})
	for _, build := range commands {
		command := build()
		if root.AddCommand(command); len(os.Args) > 1 && os.Args[1] == command.Name() {
			break
		}
	}

	explainArgs(root)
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

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	remedy := "see " + cmd.CommandPath() + " --help"
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		remedy = "did you mean " + cmd.CommandPath() + " " + near[0] + "?"
	} else if !cmd.HasParent() {
		remedy = oneTurn + ", or " + remedy
	}
	return fmt.Errorf("%s does not take %.60q; %s", cmd.CommandPath(), args[0], remedy)
}

const oneTurn = "send one message with noob exec -p TEXT"

// explainArgs replaces cobra's counts of arguments by the command's usage.
func explainArgs(cmd *cobra.Command) {
	if check := cmd.Args; check != nil && strings.Contains(cmd.Use, " ") {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if check(cmd, args) != nil {
				return fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		explainArgs(sub)
	}
}

func explainFlag(cmd *cobra.Command, err error) error {
	remedy := "see " + cmd.CommandPath() + " --help"
	if lacking, ok := errors.AsType[*pflag.ValueRequiredError](err); ok && lacking.GetFlag().Name == "resume" && !cmd.HasParent() {
		remedy = "give an id or latest, or start noob and pick one with /resume"
	} else if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && !cmd.HasParent() && slices.Contains([]string{"p", "prompt"}, unknown.GetSpecifiedName()) {
		remedy = oneTurn
	}
	return fmt.Errorf("%w; %s", err, remedy)
}
