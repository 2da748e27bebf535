package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"noob/core/host"
	"noob/core/prompt"
	"noob/core/surface/printer"
	"noob/core/trust"
	"noob/proto"
)

func init() { register(trustCommand, debugCommand) }

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Trust this project's .noob setup as it is now",
		Long: "Trust this project's .noob setup as it is now, until it changes.\n" +
			"In the home folder or above it, this also allows working there.",
		Args: noArgs,
		RunE: func(*cobra.Command, []string) error {
			opts, p, err := currentPolicy(&sessionFlags{})
			if err != nil {
				return err
			}
			setup := trust.ReadSetup(p.Project)
			message := "trusted " + p.Project + ": " + strings.Join(setup.Files, ", ")
			change := func(r *trust.Record) { r.Setup, r.Broad = setup.Digest, p.Broad() }
			switch {
			case revoke:
				message = "forgot what was allowed in " + p.Project + ", hosts included"
				change = func(r *trust.Record) { r.Setup, r.Broad, r.Hosts = "", false, nil }
			case setup.Files == nil && p.Broad():
				message = "noob may work in " + p.Project
			case setup.Files == nil:
				message = p.Project + " has no .noob setup, so there is nothing to trust"
			}
			if err := trust.Update(opts.Config.Dir, p.Project, change); err != nil {
				return exitError{exitFailed, err}
			}
			fmt.Println(proto.Plain(message))
			return nil
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "forget all that was allowed in this project")
	return cmd
}

func debugCommand() *cobra.Command {
	var flags sessionFlags
	var asJSON bool
	show := func(part func(*prompt.Prompt) string) func(*cobra.Command, []string) error {
		return func(*cobra.Command, []string) error {
			opts, err := flags.options()
			if err != nil {
				return err
			}
			built, tools, err := host.Inspect(opts)
			if err != nil {
				return err
			}
			for _, problem := range built.Problems {
				fmt.Fprintln(os.Stderr, "noob:", proto.Plain(problem))
			}
			if asJSON {
				out := json.NewEncoder(os.Stdout)
				out.SetEscapeHTML(false)
				return out.Encode(map[string]any{"system": built.System(), "head": built.Head, "tools": tools})
			}
			_, err = fmt.Fprintln(printer.Safe(os.Stdout), part(built))
			return err
		}
	}
	whole := &cobra.Command{Use: "prompt", Short: "Print the system prompt of a new session here", Args: noArgs, RunE: show((*prompt.Prompt).System)}
	whole.Flags().BoolVar(&asJSON, "json", false, "print it as JSON, with the tools")
	env := &cobra.Command{Use: "env", Short: "Print the prompt from its environment on", Args: noArgs, RunE: show(func(p *prompt.Prompt) string { return p.Runtime + p.Extensions })}
	cmd := &cobra.Command{Use: "debug", Short: "Show what the model is told", Args: noArgs, RunE: func(*cobra.Command, []string) error {
		return errors.New("name what to show: noob debug prompt, or noob debug env")
	}}
	cmd.PersistentFlags().BoolVar(&flags.Yolo, "yolo", false, "as without the sandbox")
	cmd.AddCommand(whole, env)
	return cmd
}
