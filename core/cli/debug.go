package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"noob/core/host"
	"noob/core/prompt"
	"noob/core/surface/printer"
	"noob/proto"
)

func init() { register(debugCommand) }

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
