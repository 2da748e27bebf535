package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"noob/core/config"
	"noob/core/host"
	"noob/core/logs"
	"noob/core/policy"
	"noob/core/redact"
	"noob/core/session"
	"noob/core/surface/printer"
	"noob/proto"
	"noob/proto/view"
)

func init() { register(sessionsCommand, logsCommand) }

func sessionsCommand() *cobra.Command {
	list := func(name string) *cobra.Command {
		return &cobra.Command{Use: name, Short: "List the saved sessions, newest first", Args: noArgs, RunE: listSessions}
	}
	show := oneSessionCommand("show", "Print a session's conversation, with secrets redacted", logs.Source.Show)
	var path string
	export := oneSessionCommand("export", "Write all of a session as Markdown, with secrets redacted", func(src logs.Source, out io.Writer, id string) error {
		if path == "" || path == "-" {
			return src.Export(out, id)
		}
		return writeNew(path, func(file io.Writer) error { return src.Export(file, id) })
	})
	export.Flags().StringVarP(&path, "output", "o", "", "a new `file` to write, in place of standard output")
	remove := &cobra.Command{
		Use: "delete ID...", Short: "Delete sessions and their checkpoints, for good", ValidArgsFunction: completeSessions, RunE: deleteSessions,
	}
	cmd := list("sessions")
	cmd.Short = "List, show, export or delete the saved sessions"
	cmd.AddCommand(list("list"), show, export, remove)
	return cmd
}

func listSessions(*cobra.Command, []string) error {
	store, err := openStore()
	if err != nil {
		return err
	}
	saved, err := store.List()
	if err != nil {
		return exitError{exitFailed, err}
	}
	if printer.IsTerminal(os.Stdout) { // scripts get the two columns that they know
		store.Describe(saved)
	}
	fmt.Println(proto.Plain(session.Table(saved)))
	return nil
}

// deleteSessions deletes none if one is mistyped.
func deleteSessions(_ *cobra.Command, ids []string) error {
	if len(ids) == 0 {
		return errors.New("name the sessions to delete; noob sessions lists them")
	}
	cfg, err := config.Open(config.Flags{}, os.Getenv)
	if err != nil {
		return err
	}
	store := session.NewStore(cfg.Dir)
	for _, id := range ids {
		if err := store.Find(id); err != nil {
			return exitError{exitFailed, fmt.Errorf("nothing was deleted: %w", err)}
		}
	}
	result := host.DeleteSessions(cfg.Dir, ids)
	if fmt.Println("deleted", view.Plural(len(result.IDs), "session")); result.Problems != nil {
		return exitError{exitFailed, errors.New(strings.Join(result.Problems, "\n"))}
	}
	return nil
}

func oneSessionCommand(name, short string, print func(src logs.Source, out io.Writer, id string) error) *cobra.Command {
	return &cobra.Command{
		Use:               name + " [ID]",
		Short:             short,
		Long:              short + ".\nWithout an id, or with latest, it takes this project's newest.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSessions,
		RunE:              func(_ *cobra.Command, args []string) error { return printSaved(append(args, session.Latest)[0], print) },
	}
}

func logsCommand() *cobra.Command {
	const usualLast = 100
	var query logs.Query
	cmd := &cobra.Command{
		Use:   "logs",
		Short: "Print the events of the saved sessions, with secrets redacted",
		Example: `  noob logs
  noob logs --session latest --json | jq 'select(.error)'`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if query.Last < 0 {
				return errors.New("--last takes a number of events, or 0 for all")
			}
			if query.Session == "" && !cmd.Flags().Changed("last") {
				query.Last = usualLast
			}
			return printSaved(query.Session, func(src logs.Source, out io.Writer, id string) error {
				query.Session = id
				return src.Log(out, query)
			})
		},
	}
	cmd.Flags().StringVar(&query.Session, "session", "", "only the session with this `id`, or this project's \"latest\"")
	cmd.Flags().IntVarP(&query.Last, "last", "n", 0, fmt.Sprintf("only this `number` of the newest events, or 0 for all; %d without --session", usualLast))
	cmd.Flags().BoolVar(&query.JSON, "json", false, "print each event whole, as a frame of the protocol")
	_ = cmd.RegisterFlagCompletionFunc("session", completeSessions) // the flag exists
	return cmd
}

// printSaved gives print the standard output, and the id that latest stands for.
func printSaved(id string, print func(src logs.Source, out io.Writer, id string) error) error {
	debug.SetGCPercent(400) // little is kept, and much is read
	opts, err := new(sessionFlags).options()
	if err != nil {
		return err
	}
	src := logs.Source{
		Store:    session.NewStore(opts.Config.Dir),
		Redactor: redact.New(opts.Config, opts.Environ),
		Warn:     func(problem string) { fmt.Fprintln(os.Stderr, "noob:", proto.Plain(problem)) },
	}
	if id = strings.TrimSpace(id); strings.EqualFold(id, session.Latest) {
		if id, err = src.Store.Newest(policy.Real(opts.Workspace)); id == "" {
			return exitError{exitFailed, cmp.Or(err, errors.New("this project has no saved session; noob sessions lists those of all projects"))}
		}
	}
	if err := buffered(os.Stdout, func(out io.Writer) error { return print(src, out, id) }); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

func buffered(file *os.File, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(file, 64<<10)
	return cmp.Or(write(out), out.Flush())
}

// writeNew never replaces a file, and leaves none behind if it fails.
func writeNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; name a new file in a folder that you can write to", err)
	}
	if err = cmp.Or(buffered(file, write), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
