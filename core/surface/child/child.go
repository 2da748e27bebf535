// Package child does one sub-agent's task for another program.
package child

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"noob/core/config"
	"noob/core/host"
	"noob/core/surface/oneway"
	"noob/core/surface/printer"
	"noob/core/textfile"
	"noob/proto"
)

// A Request is what comes on standard input.
type Request struct {
	Prompt   string `json:"prompt"`
	Tools    string `json:"tools"`
	MaxTurns int    `json:"max_turns"`
	Runtime  struct {
		BaseURL        string   `json:"base_url"`
		Model          string   `json:"model"`
		APIStyle       string   `json:"api_style"`
		Yolo           bool     `json:"yolo"`
		Verbose        bool     `json:"verbose"`
		ExcludedSkills []string `json:"excluded_skills"`
	} `json:"_noob_runtime"`
}

// An Outcome is the one line of standard output.
type Outcome struct {
	Status string        `json:"status"`
	Result string        `json:"result"`
	Turns  int           `json:"turns"`
	Usage  *oneway.Usage `json:"usage"` // of the last request
}

// Read checks a request, and fills in its defaults.
func Read(in io.Reader) (r Request, err error) {
	const shape = `send {"prompt":"...","tools":"read-only"}`
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(in), host.MaxPrompt+1))
	switch {
	case err != nil:
		return r, err
	case len(data) > host.MaxPrompt:
		return r, errors.New("the task is over 8 MiB; save the text in a file and name that")
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("the task cannot be read (%w); %s", err, shape)
	}
	switch r.Tools = cmp.Or(strings.ToLower(strings.TrimSpace(r.Tools)), config.ReadOnly); {
	case strings.TrimSpace(r.Prompt) == "":
		return r, errors.New("the task has no prompt; " + shape)
	case r.Tools != config.AllTools && config.ToolsOf(r.Tools) == nil:
		return r, fmt.Errorf("there is no set of tools %.40q; use read-only, web or all", r.Tools)
	case r.MaxTurns < 0:
		return r, errors.New("max_turns is below 0; use 0 for no limit")
	}
	return r, nil
}

// Failure is the outcome of a task that could not start.
func Failure(err error) Outcome { return Outcome{Status: "error", Result: err.Error()} }

// Do runs the task, with its text and progress on one stream.
func (r Request) Do(ctx context.Context, opts host.Options, progress io.Writer) Outcome {
	out := Outcome{Status: "ok"}
	text := &printer.Printer{Answer: printer.Safe(progress), Progress: progress, Verbose: r.Runtime.Verbose}
	task := host.Task{Prompt: r.Prompt, Tools: r.Tools, MaxTurns: r.MaxTurns, WithoutSkills: r.Runtime.ExcludedSkills}
	report, err := host.RunTask(ctx, opts, task, func(event proto.Event) {
		if e, ok := event.(*proto.Usage); ok {
			out.Usage = oneway.UsageOf(e.Usage)
		}
		text.Print(event)
	})
	if out.Result, out.Turns = report.Text, report.Rounds; err != nil {
		out.Status, out.Result = "error", strings.TrimSpace(err.Error()+"\n"+report.Text)
	}
	return out
}
