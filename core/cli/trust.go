package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"noob/core/trust"
	"noob/proto"
)

func init() { register(trustCommand) }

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
