package cli

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/spf13/cobra"

	"noob/core/config"
	"noob/core/surface/child"
)

func init() { register(childCommand) }

const exitTerminated = 143

func childCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "child",
		Short: "Do one sub-agent's task: JSON in, one line of JSON out",
		Long: "Do one sub-agent's task. It reads {prompt, tools?, max_turns?} from standard input, and prints\n" +
			"{status, result, turns, usage}. Exits 0 when done, 1 on failure and 143 when stopped or orphaned.",
		Example: `  echo '{"prompt":"where are sessions saved?"}' | noob child`,
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := context.WithCancel(untilStopped())
			defer stop()
			go stopWithParent(os.Getppid(), stop)
			outcome := runChild(ctx)
			out := json.NewEncoder(os.Stdout)
			out.SetEscapeHTML(false)
			switch err := out.Encode(outcome); {
			case ctx.Err() != nil:
				return exitError{code: exitTerminated}
			case err != nil || outcome.Status != "ok":
				return exitError{exitFailed, err}
			}
			return nil
		},
	}
}

func runChild(ctx context.Context) child.Outcome {
	var request child.Request
	read := make(chan error, 1)
	go func() {
		var err error
		request, err = child.Read(os.Stdin)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return child.Failure(ctx.Err())
	case err := <-read:
		if err != nil {
			return child.Failure(err)
		}
	}
	given := request.Runtime
	if given.APIStyle != "" {
		os.Setenv("NOOB_API_STYLE", given.APIStyle)
	}
	flags := sessionFlags{Flags: config.Flags{BaseURL: given.BaseURL, Model: given.Model, Yolo: given.Yolo}}
	opts, err := flags.options()
	if err != nil {
		return child.Failure(err)
	}
	return request.Do(ctx, opts, os.Stderr)
}

// stopWithParent polls, as the kernel's own signal follows the parent's thread and not its process.
func stopWithParent(parent int, stop func()) {
	for os.Getppid() == parent {
		time.Sleep(200 * time.Millisecond)
	}
	stop()
}
