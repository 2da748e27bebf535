package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"noob/core/config"
	"noob/core/host"
	"noob/core/policy"
	"noob/core/session"
	"noob/core/trust"
	"noob/proto"
)

// sessionFlags are the flags of every command that holds a conversation.
type sessionFlags struct {
	config.Flags
	resume  string
	verbose bool
	plan    bool
	harness host.HarnessOptions

	takesHarness bool // the command has --harness, and so its default
}

func (f *sessionFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.addToBackend(cmd)
	flags.StringVar(&f.resume, "resume", "", "carry on the session with this `id`, or this project's \"latest\"")
	flags.BoolVar(&f.plan, "plan", false, "start in plan mode, in which the model can change nothing")
	flags.BoolVar(&f.verbose, "verbose", false, "print what commands print, as they run")
	f.addHarnessTo(cmd)
	_ = cmd.RegisterFlagCompletionFunc("resume", completeSessions) // the flag exists
}

func (f *sessionFlags) addEndpointTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Model, "model", "", "the model's `name`")
	cmd.Flags().StringVar(&f.BaseURL, "base-url", "", "the endpoint's `URL`, such as http://localhost:8080/v1")
}

func (f *sessionFlags) options() (host.Options, error) {
	own, guest := f.splitByHarness()
	cfg, err := config.Open(own, os.Getenv)
	if err == nil && f.takesHarness && own.Model != "" && guest.Name == "" && f.resume == "" && cfg.Settings().Harness.Name != "" {
		own.Model = "" // it is the default harness's
		cfg, err = config.Open(own, os.Getenv)
	}
	if err != nil {
		return host.Options{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return host.Options{}, fmt.Errorf("the current folder is gone (%w); change to a project's folder", err)
	}
	return host.Options{Config: cfg, Environ: os.Environ(), Workspace: dir, Resume: f.resume, Plan: f.plan, Harness: guest, DefaultHarness: f.takesHarness, EmitLog: os.Getenv("NOOB_EMIT")}, nil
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

// addToBackend adds the flags of a command whose clients choose the sessions.
func (f *sessionFlags) addToBackend(cmd *cobra.Command) {
	f.addEndpointTo(cmd)
	cmd.Flags().BoolVar(&f.Yolo, "yolo", false, "run commands and file tools without the sandbox")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

func currentPolicy(flags *sessionFlags) (host.Options, *policy.Policy, error) {
	opts, err := flags.options()
	if err != nil {
		return opts, nil, err
	}
	project := policy.Real(opts.Workspace)
	trust.Apply(opts.Config, project, project)
	return opts, policy.New(project, opts.Config.Dir, opts.Config.Settings(), opts.Environ), nil
}
