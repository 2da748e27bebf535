package cli

import (
	"os"

	"github.com/spf13/cobra"

	"noob/core/session"
	"noob/core/surface/serve"
)

func init() { register(serveCommand) }

func serveCommand() *cobra.Command {
	var flags sessionFlags
	var noProject bool
	var stale int
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Take command frames on stdin and send event frames on stdout",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := flags.options()
			if err != nil {
				return serve.Refuse(os.Stdout, err)
			}
			if noProject {
				opts.Workspace = ""
			}
			if stale != 0 {
				session.NewStore(opts.Config.Dir).TakeOver(opts.Resume, stale)
			}
			outliveReaders()
			return serve.Run(untilStopped(), opts, os.Stdin, os.Stdout, os.Stderr)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&noProject, "no-project", false, "start with no project, until session.new or session.open names one")
	cmd.Flags().IntVar(&stale, "take-over", 0, "with --resume, first end the noob with this `pid` if it still holds the session")
	return cmd
}
