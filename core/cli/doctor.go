package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"noob/core/doctor"
	"noob/core/host"
	"noob/core/sandbox"
	"noob/proto"
)

func init() { register(doctorCommand) }

func doctorCommand() *cobra.Command {
	var flags sessionFlags
	var callModel bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the endpoint, the model and the sandbox",
		Long:  "Check the settings, the endpoint, the model and the sandbox, with a remedy for each fault. Exits 1 if any check fails.",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			failed := false
			show := func(f doctor.Finding) {
				failed = failed || f.Verdict == doctor.Fail
				fmt.Println(proto.Plain(f.String()))
			}
			opts, err := flags.options()
			visit := doctor.Visit{Config: opts.Config, Features: sandbox.Probe, CallModel: callModel, Report: show}
			if err == nil {
				visit.Prompt, visit.Tools, err = host.Inspect(opts)
			}
			if err != nil {
				show(doctor.Finding{Verdict: doctor.Fail, Subject: "config", Text: err.Error() + "; correct that, then run noob doctor again"})
			} else {
				visit.Finder = newFinder(opts)
				visit.Run(cmd.Context())
			}
			if failed {
				return exitError{code: exitFailed}
			}
			return nil
		},
	}
	flags.addEndpointTo(cmd)
	cmd.Flags().BoolVar(&callModel, "check-llm", false, "also ask the model for a real tool call")
	return withHarnessCheck(cmd)
}
