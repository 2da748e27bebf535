package cli

import (
	"os"

	"github.com/spf13/cobra"

	"noob/core/surface/acp"
)

func init() { register(acpCommand) }

func acpCommand() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be the agent of Zed or another editor, by the Agent Client Protocol",
		Long:  "Speak the Agent Client Protocol on stdin and stdout. The editor starts this, and names each session's project.",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := flags.options()
			if err != nil {
				return err
			}
			outliveReaders()
			acp.Run(untilStopped(), opts, cmd.Root().Version, os.Stdin, os.Stdout, os.Stderr)
			return nil
		},
	}
	flags.addToBackend(cmd)
	return cmd
}
