package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"noob/core/config"
	"noob/core/harness"
	"noob/core/host"
)

func (f *sessionFlags) addHarnessTo(cmd *cobra.Command) {
	add := func(value *string, name, usage string, choices ...string) {
		cmd.Flags().StringVar(value, name, "", usage)
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	}
	h := &f.harness
	f.takesHarness = true
	add(&h.Name, "harness", "let another agent do the work: its `name`, one of "+strings.Join(harness.Names(), ", ")+" or acp:COMMAND", harness.Names()...)
	add(&h.Effort, "effort", "the harness's `level` of reasoning, such as high")
	add((*string)(&h.Access), "access", "the `limit` on what the harness changes: read, write-workspace (default) or full", "read", "write-workspace", "full")
	add((*string)(&h.Approval), "approval", "`who` answers the harness's requests: deny (default), auto or ask", "deny", "auto", "ask")
	cmd.Flags().StringArrayVar(&h.Skills, "skill", nil, "the `name` of a skill that the harness must load first; may be repeated")
}

// splitByHarness gives --model to the harness. With none named, a resumed session decides whose it is.
func (f *sessionFlags) splitByHarness() (own config.Flags, guest host.HarnessOptions) {
	own, guest = f.Flags, f.harness
	for _, word := range []*string{&guest.Effort, (*string)(&guest.Access), (*string)(&guest.Approval)} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	guest.Model = strings.TrimSpace(own.Model)
	if _, err := harness.Parse(guest.Name); err == nil {
		own.Model = ""
	}
	return own, guest
}

const everyHarness = "all"

// withHarnessCheck gives the doctor its --harness flag.
func withHarnessCheck(doctor *cobra.Command) *cobra.Command {
	var name string
	doctor.Flags().StringVar(&name, "harness", "", "check another agent's version and sign-in instead; without a `name`, those of all")
	doctor.Flags().Lookup("harness").NoOptDefVal = everyHarness
	_ = doctor.RegisterFlagCompletionFunc("harness", cobra.FixedCompletions(harness.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	usual := doctor.RunE
	doctor.Args = func(cmd *cobra.Command, args []string) error {
		if name == everyHarness && len(args) > 0 { // a flag whose value is optional leaves it as an argument
			name, args = args[0], args[1:]
		}
		return noArgs(cmd, args)
	}
	doctor.RunE = func(cmd *cobra.Command, args []string) error {
		if name == "" {
			return usual(cmd, args)
		}
		var named []harness.Harness
		if !strings.EqualFold(name, everyHarness) {
			h, err := harness.Parse(name)
			if err != nil {
				return err
			}
			h.Model, _ = cmd.Flags().GetString("model")
			named = append(named, h)
		}
		ctx := untilStopped()
		if !harness.Report(ctx, os.Stdout, os.Environ(), named...) {
			return exitError{code: exitFailed}
		}
		return nil
	}
	return doctor
}
