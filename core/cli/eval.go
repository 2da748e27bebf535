package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"noob/core/config"
	"noob/core/eval"
	"noob/core/host"
	"noob/core/surface/exec"
	"noob/core/surface/printer"
	"noob/proto"
	"noob/proto/view"
)

func init() { register(evalCommand) }

// An evalRequest is the flags of the eval commands.
type evalRequest struct {
	sessionFlags
	eval.Plan
	only   string
	asJSON bool
	store  eval.Store
}

func evalCommand() *cobra.Command {
	r := &evalRequest{}
	cmd := &cobra.Command{Use: "eval", Short: "Measure a model on coding tasks, as the agent and bare", Args: noArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	add := func(use, short string, do func(*cobra.Command) error) *cobra.Command {
		sub := &cobra.Command{Use: use + " [SUITE]", Short: short, Args: cobra.MaximumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := config.Open(r.Flags, os.Getenv)
			if err != nil {
				return err
			}
			if r.store = eval.NewStore(cfg.Dir); len(args) > 0 {
				r.Suite = args[0]
			}
			return do(cmd)
		}}
		for _, suite := range eval.Suites() {
			sub.ValidArgs = append(sub.ValidArgs, suite.Name)
		}
		sub.Flags().StringVar(&r.Suite, "dataset", "", "another way to name the `suite`")
		cmd.AddCommand(sub)
		return sub
	}
	list := add("list", "List the suites and unfinished runs, or a suite's tasks", r.list)
	run := add("run", "Run a suite in the sandbox; without one, noob's own ten tasks", r.run)
	board := add("leaderboard", "Rank the saved runs", r.leaderboard)
	run.Example = "  noob eval run humaneval --download --limit 20\n  noob eval run mbpp --file mbpp.jsonl --only agent\n  noob eval run swe-bench --file lite.jsonl --repos ~/src"
	for _, sub := range []*cobra.Command{list, run} {
		sub.Flags().StringVar(&r.File, "file", "", "the suite's `file` of tasks")
		sub.Flags().BoolVar(&r.Download, "download", false, "fetch the suite's file, or SWE-bench's repositories, from GitHub")
	}
	for _, sub := range []*cobra.Command{run, board} {
		sub.Flags().BoolVar(&r.asJSON, "json", false, "print the scores as JSON")
	}
	r.addEndpointTo(run)
	flags := run.Flags()
	flags.IntVar(&r.Limit, "limit", 0, "run only the first `N` tasks")
	flags.StringSliceVar(&r.Only, "task", nil, "run only the task with this `id`; may be repeated")
	flags.StringVar(&r.only, "only", "", "run only as `agent` or bare, or check the suite's reference solutions")
	flags.IntVar(&r.MaxRounds, "max-rounds", 0, "the agent's limit on requests for a task, 0 for none (default 20, or 100 for swe-bench)")
	flags.DurationVar(&r.Timeout, "timeout", 0, "the limit on the `time` for a task (default 10m, or 1h for swe-bench)")
	flags.StringVar(&r.Label, "label", "", "a `text` to tell this run from others of the model")
	flags.StringVar(&r.Repos, "repos", "", "the `folder` that holds clones of SWE-bench's repositories")
	flags.StringVar(&r.Predictions, "predictions", "", "the new `file` for SWE-bench's predictions (default predictions-RUN.jsonl)")
	flags.StringVar(&r.resume, "resume", "", "carry on the run with this `id`")
	flags.BoolVar(&r.verbose, "verbose", false, "print what the model does")
	return cmd
}

// findTasks settles the suite and its file.
func (r *evalRequest) findTasks() (suite eval.Suite, err error) {
	if suite, err = eval.FindSuite(cmp.Or(r.Suite, eval.Own)); err != nil {
		return suite, err
	}
	switch r.Suite = suite.Name; {
	case suite.Name == eval.Own && r.File != "":
		return suite, errors.New("name the suite that this file is of, as in noob eval run humaneval --file FILE")
	case suite.Name == eval.Own || r.File != "":
		return suite, nil
	case suite.URL == "":
		return suite, fmt.Errorf("%s needs its instances as JSON lines; name that file with --file", suite.Name)
	}
	if r.File = r.store.Downloaded(suite); exists(r.File) {
		return suite, nil
	} else if !r.Download {
		return suite, fmt.Errorf("%s is not on this machine; name its file with --file, or add --download to fetch %s", suite.Name, suite.URL)
	}
	return suite, r.store.Download(untilStopped(), suite)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (r *evalRequest) list(*cobra.Command) error {
	if r.Suite != "" || r.File != "" {
		suite, err := r.findTasks()
		if err != nil {
			return err
		}
		tasks, err := suite.Tasks(r.File)
		for _, task := range tasks {
			fmt.Println(proto.Plain(task.ID))
		}
		return err
	}
	var rows [][2]string
	for _, suite := range eval.Suites() {
		state := "needs --file"
		if tasks, err := suite.Tasks(r.store.Downloaded(suite)); err == nil {
			state = view.Plural(len(tasks), "task")
		} else if suite.URL != "" {
			state += " or --download"
		}
		rows = append(rows, [2]string{suite.Name, suite.About + " (" + state + ")"})
	}
	fmt.Println(host.Table(rows))
	for _, run := range r.runs() {
		if len(run.Results) < run.Attempts() {
			fmt.Println(proto.Plain(fmt.Sprintf("unfinished: %s with %s, at %d of %d; noob eval run --resume %s", run.Suite, run.Model, len(run.Results), run.Attempts(), run.ID)))
		}
	}
	return nil
}

func (r *evalRequest) runs() []*eval.Record {
	runs, problems := r.store.All()
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "noob:", proto.Plain(problem.Error()))
	}
	return runs
}

func (r *evalRequest) leaderboard(*cobra.Command) error {
	suite, err := eval.FindSuite(r.Suite)
	if r.Suite != "" && err != nil {
		return err
	}
	return r.show(eval.Leaderboard(r.runs(), suite.Name))
}

func (r *evalRequest) show(scores []eval.Score) error {
	if r.asJSON {
		return json.NewEncoder(os.Stdout).Encode(scores)
	}
	fmt.Println(proto.Plain(cmp.Or(eval.Table(scores), "no run has a score yet; noob eval run makes one")))
	return nil
}

// record returns the run to carry on, or a new one.
func (r *evalRequest) record(cmd *cobra.Command) (record *eval.Record, err error) {
	flags := cmd.Flags()
	if r.resume != "" {
		if record, err = r.store.Load(r.resume); err != nil {
			return nil, err
		}
		flags.Visit(func(f *pflag.Flag) {
			if !slices.Contains([]string{"resume", "model", "base-url", "json", "verbose"}, f.Name) {
				err = fmt.Errorf("a run keeps the flags that it began with; leave out --%s", f.Name)
			}
		})
		return record, err
	}
	if _, err = r.findTasks(); err != nil {
		return nil, err
	}
	rounds, patience, solvers := 20, 10*time.Minute, []string{eval.Agent, eval.Bare, eval.Reference}
	if r.Suite == eval.SWEBench {
		rounds, patience, solvers = 100, time.Hour, solvers[:1]
	} else if r.Repos+r.Predictions != "" {
		return nil, errors.New("--repos and --predictions are for swe-bench only")
	}
	if r.Solvers, r.Timeout = solvers[:min(2, len(solvers))], cmp.Or(r.Timeout, patience); r.only != "" {
		r.Solvers = []string{strings.ToLower(strings.TrimSpace(r.only))}
	}
	if !flags.Changed("max-rounds") {
		r.MaxRounds = rounds
	}
	if !slices.Contains(solvers, r.Solvers[0]) {
		return nil, fmt.Errorf("for %s, --only takes %s", r.Suite, strings.Join(solvers, " or "))
	} else if r.Limit < 0 || r.MaxRounds < 0 || r.Timeout < 0 {
		return nil, errors.New("--limit, --max-rounds and --timeout cannot be negative")
	}
	if record = eval.NewRecord(r.Plan); r.Suite == eval.SWEBench {
		if record.Predictions = cmp.Or(r.Predictions, "predictions-"+record.ID+".jsonl"); exists(record.Predictions) || filepath.Ext(record.Predictions) != ".jsonl" {
			return nil, errors.New("--predictions takes a new file whose name ends in .jsonl")
		}
	}
	for _, path := range []*string{&record.File, &record.Repos, &record.Predictions} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return record, err
}

func (r *evalRequest) run(cmd *cobra.Command) error {
	record, err := r.record(cmd)
	if err != nil {
		return err
	}
	progress := printer.Safe(os.Stderr)
	out := &printer.Printer{Answer: io.Discard, Progress: progress}
	if r.verbose {
		out.Answer = progress
	}
	runner := eval.Runner{Store: r.store, Flags: r.Flags, Environ: os.Environ()}
	runner.Event = func(event proto.Event) {
		if _, loading := event.(*proto.ModelProgress); loading || r.verbose {
			out.Print(event)
		}
	}
	runner.Begun = func(record *eval.Record) {
		out.Print(&proto.Note{Line: fmt.Sprintf("run %s: %s of %s, with %s; Ctrl-C stops it, and it can be resumed", record.ID, view.Plural(record.Count, "task"), record.Suite, record.Model)})
	}
	runner.Done = func(record *eval.Record, last eval.Result) {
		out.Print(&proto.Note{Line: fmt.Sprintf("%*d/%d %v", len(fmt.Sprint(record.Attempts())), len(record.Results), record.Attempts(), last)})
	}
	ctx := untilStopped()
	switch err := runner.Run(ctx, record); {
	case err != nil && ctx.Err() != nil:
		return exitError{exec.Interrupted, err}
	case err != nil && exists(r.store.Path(record.ID)):
		return exitError{exitFailed, err}
	case err != nil:
		return err
	}
	if fmt.Fprintln(progress, "each attempt is in", r.store.Path(record.ID)); record.Predictions != "" {
		fmt.Fprintln(progress, "the predictions are in", record.Predictions)
	}
	return r.show(record.Scores())
}
