package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"noob/core/host"
	"noob/core/opencode"
	"noob/core/surface/http"
)

func init() { register(initCommand, openCodeCommand) }

func openCodeSetup(opts host.Options, project, address string) opencode.Setup {
	return opencode.Setup{Project: project, Getenv: os.Getenv, BaseURL: "http://" + address + "/v1", ToolRules: opts.Config.Settings().ToolRules}
}

func initCommand() *cobra.Command {
	var global bool
	var address string
	cmd := &cobra.Command{
		Use:   "opencode",
		Short: "Add noob to this project's opencode.json",
		Long:  "Add noob as a provider to opencode.json or opencode.jsonc, with permissions where you have none.\nAll that the file holds is kept, and no token is written.",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, port, err := net.SplitHostPort(withHost(address)); err != nil || port == "0" || port == "" {
				return fmt.Errorf("--listen takes the address of noob http, such as %s", usualAddress)
			}
			opts, p, err := currentPolicy(&sessionFlags{})
			if err != nil {
				return err
			}
			setup := openCodeSetup(opts, p.Project, withHost(address))
			folder := setup.Project
			if global {
				folder = setup.GlobalFolder()
			}
			file, changes, err := setup.Init(folder, tokenVariable, cmd.Flags().Changed("listen"))
			if err != nil {
				return exitError{exitFailed, err}
			}
			if changes == nil {
				fmt.Println(file, "has it all already")
			} else {
				fmt.Printf("added to %s:\n  %s\n", file, strings.Join(changes, "\n  "))
			}
			fmt.Println("Run noob opencode; or export " + tokenVariable + ", start noob http here, and choose the model noob/default in OpenCode.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&global, "global", false, "change the configuration of every project instead")
	cmd.Flags().StringVar(&address, "listen", usualAddress, "the `address` that noob http listens on")
	parent := &cobra.Command{Use: "init", Short: "Set another program up to use noob", Args: noArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	parent.AddCommand(cmd)
	return parent
}

func openCodeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "opencode [ARGUMENT...]",
		Short: "Start OpenCode with noob as its backend",
		Long: "Start OpenCode, with noob on a private port as its provider for as long as it runs. No file is changed.\n" +
			"Every argument goes to OpenCode; NOOB_BASE_URL and NOOB_MODEL choose the model.",
		Example:            "  noob opencode\n  noob opencode run \"explain main.go\"",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			return runOpenCode(until(endings()...), args)
		},
	}
}

func runOpenCode(ctx context.Context, args []string) error {
	if len(args) > 0 && !isOpenCodeCommand(args[0]) && os.Chdir(args[0]) == nil {
		args[0] = "." // both must work in the folder that it names
	}
	opts, p, err := currentPolicy(&sessionFlags{})
	if err != nil {
		return err
	}
	program, found := p.Installed("opencode")
	if !found {
		return errors.New("there is no opencode on PATH, outside the folders that the model can write; install it with npm install -g opencode-ai, or use noob by itself")
	}
	listener, err := listen("0")
	if err != nil {
		return err
	}
	service := usualService()
	service.Host, service.Token, service.RelayOnly, service.Drain = opts, rand.Text(), true, 0
	overlay, err := openCodeSetup(opts, p.Project, listener.Addr().String()).Overlay(service.Token)
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- http.Serve(serving, serving, listener, service) }()
	defer func() {
		if stop(); <-served != nil {
			fmt.Fprintln(os.Stderr, "noob: its port failed while OpenCode ran; run this again")
		}
	}()

	child := exec.CommandContext(ctx, program, standalone(ctx, program, args)...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = append(os.Environ(), opencode.OverlayVariable+"="+overlay, "PWD="+service.Host.Workspace)
	// The conversation and the token must not go through the user's proxy.
	direct := strings.TrimPrefix(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))+",127.0.0.1", ",")
	if direct != "*,127.0.0.1" {
		child.Env = append(child.Env, "no_proxy="+direct, "NO_PROXY="+direct)
	}
	child.Env = slices.DeleteFunc(child.Env, func(entry string) bool { return strings.HasPrefix(entry, "NOOB_API_") })
	// After SIGTERM, OpenCode 2 takes the session up again unasked.
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the terminal sends it to OpenCode too
	if err := child.Run(); child.ProcessState == nil {
		return fmt.Errorf("cannot start %s: %w", program, err)
	}
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exitError{code: 128 + int(status.Signal())}
	}
	return exitError{code: child.ProcessState.ExitCode()}
}

func isOpenCodeCommand(word string) bool {
	return slices.Contains(strings.Fields("acp agent api attach auth completion db debug export github import mcp mini models pair plugin pr providers "+
		"reload run serve service session stats uninstall update upgrade web"), word)
}

// standalone keeps OpenCode 2 from its background service, which would outlive this port or never hear of it.
func standalone(ctx context.Context, program string, args []string) []string {
	at := 0
	if len(args) > 0 && isOpenCodeCommand(args[0]) {
		if at = 1; !slices.Contains([]string{"run", "mini", "models", "api"}, args[0]) {
			return args
		}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "--standalone" || strings.HasPrefix(arg, "--server") }) {
		return args
	}
	// Version 1 prints the bare number.
	if version, _ := exec.CommandContext(ctx, program, "--version").Output(); !strings.HasPrefix(string(version), "opencode v") {
		return args
	}
	return slices.Insert(args, at, "--standalone")
}
