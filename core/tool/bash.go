package tool

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"noob/core/config"
	"noob/core/guard"
	"noob/core/network"
	"noob/core/policy"
	"noob/core/process"
	"noob/core/sandbox"
	"noob/core/textfile"
	"noob/proto"
)

var bashTool = &tool{
	name:        "bash",
	description: "Run in a new shell. Use background for servers, unsandboxed only if blocked.",
	params:      []param{{"cmd", text, true}, {"timeout_s", integer, false}, {"background", boolean, false}, {"unsandboxed", boolean, false}},
	brief:       "cmd",
	vet:         vetCommand,
	run:         bash,
}

const (
	usualTimeout = 120
	maxTimeout   = 600
	outputHead   = 8 << 10
	outputTail   = 16 << 10
	maxScript    = 128<<10 - 1 // the kernel's limit on one argument
)

func bash(ctx context.Context, s *Set, c *Call) (Result, error) {
	if m := jobCommand().FindStringSubmatch(c.args.text("cmd")); m != nil {
		text, err := s.Jobs.Do(m[1], m[2], true)
		return Result{Text: text, Summary: c.Brief}, err
	}
	command := sandbox.Command{Script: c.args.text("cmd"), Outside: c.Approved && c.args.boolean("unsandboxed"), Background: c.args.boolean("background")}
	r, err := s.execute(ctx, c, "bash "+textfile.Shorten(c.Brief, 60), command, cmp.Or(max(c.args.integer("timeout_s"), 0), usualTimeout))
	if err != nil && !command.Outside {
		s.lastFailed = command.Script
	}
	if c.keptInside {
		r.Text = join("[It ran in the sandbox: nobody is here to allow more.]", r.Text)
	}
	return r, err
}

// execute runs a command in the project, within the policy, and words how it went.
func (s *Set) execute(ctx context.Context, c *Call, label string, command sandbox.Command, seconds int) (Result, error) {
	output := &process.Output{HeadSize: s.byteLimit(outputHead), TailSize: s.byteLimit(outputTail), Hide: s.Mask.Hide}
	output.OnLine(func(line string) { s.Emit(&proto.ToolProgress{CallID: c.ID, Line: line}) })
	defer output.OnLine(nil)
	command.Dir, command.Policy, command.Network, command.Loopback, command.Output = s.Policy.Project, s.Policy, s.Network, s.Loopback, output
	command.Beside = s.parent != nil
	if c.Approved && s.needsWholeRepository(command.Script) {
		command.Policy = s.Policy.WholeRepository()
	}
	undone := ""
	command.Undone = func(report guard.Report) {
		if undone = AnnounceUndone(s.Emit, command.Policy, report); command.Background {
			fmt.Fprintln(output, undone)
		}
	}
	if command.Background {
		return s.Jobs.start(ctx, s.Sandbox, command, output)
	}

	seconds = min(seconds, maxTimeout)
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	command.Started = func() {
		timer := time.AfterFunc(time.Duration(seconds)*time.Second, cancel)
		context.AfterFunc(timed, func() { timer.Stop() })
	}
	exit, err := s.Sandbox.Run(timed, command)
	printed := output.Take()
	silence := "(no output)"
	if err == nil && timed.Err() == nil && exit.Code == 0 && undone == "" { // small models take silence for failure
		silence = "(it succeeded, with no output)"
	}
	r := Result{Text: join(cmp.Or(printed, silence), undone, s.advice(command, exit, printed))}
	switch {
	case ctx.Err() != nil:
		return Result{Text: join(printed, undone)}, context.Canceled
	case timed.Err() != nil:
		return r, fail(proto.KindTimeout, fmt.Sprintf("timed out after %d s and was stopped", seconds), fmt.Sprintf("raise timeout_s (%d at most), or set background to true", maxTimeout))
	case err != nil:
		return Result{Text: join(printed, undone)}, fail(proto.KindError, "the command could not run: "+err.Error(), "tell the user")
	case exit.Code != 0:
		r.Summary = fmt.Sprintf("%s (exit %d)", label, exit.Code)
		return r, &proto.Failure{Kind: proto.KindExitStatus, Code: exit.Code, Message: fmt.Sprintf("exit code %d", exit.Code)}
	case undone != "":
		return r, fail(proto.KindDenied, "the command changed protected files", "tell the user; if git made the change, commit nothing until you have run it again with unsandboxed set to true")
	case gitGaveUp().MatchString(printed):
		return r, fail(proto.KindDenied, "git could not update protected files, so they no longer match it", "commit nothing until you have run git checkout -- on them, with unsandboxed set to true")
	}
	r.Summary = label + " (exit 0)"
	return r, nil
}

// AnnounceUndone tells the user what the guard restored, and returns the same for the model.
func AnnounceUndone(emit func(proto.Event), p *policy.Policy, report guard.Report) string {
	var names []string
	for _, path := range report.Paths[:min(len(report.Paths), 10)] {
		names = append(names, p.Rel(path))
	}
	text := "The sandbox undid changes to " + strings.Join(names, ", ") + ", which would take effect outside it."
	switch {
	case report.Err != nil:
		emit(&proto.Error{Line: fmt.Sprintf("%s Some could not be undone; check them before you run git here: %v", text, report.Err)})
	case report.Kept != "":
		emit(&proto.Note{Line: text + " A copy is in " + report.Kept + "."})
	default:
		emit(&proto.Note{Line: text})
	}
	return "[" + text + "]"
}

var blocked = textfile.Pattern(`Read-only file system|Permission denied|Operation not permitted|Device or resource busy|EROFS|EACCES`)

// advice explains what a model would otherwise take for a fault of the command.
func (s *Set) advice(c sandbox.Command, exit sandbox.Exit, printed string) string {
	var notes []string
	if exit.Survivors {
		notes = append(notes, "[Processes that it left running were stopped. Set background to true to keep one.]")
	}
	refused := s.Sandbox.Gate.TakeRefused()
	switch {
	case len(refused) > 0 && refused[0] != network.Everywhere:
		notes = append(notes, "[The user has not allowed "+strings.Join(refused, ", ")+". Do without, or ask them.]")
	case exit.Code == 0 || c.Outside || c.Policy.Unconfined:
	case len(refused) > 0 || c.Network == config.NetworkOff:
		notes = append(notes, "[Commands have no network here.]")
	case blocked().MatchString(printed):
		notes = append(notes, "[The sandbox allows writes only in the project and /tmp, and protects credentials, git hooks and start-up files. If the task needs more, set unsandboxed to true to ask the user.]")
	}
	return join(notes...)
}

// join puts each text that is not empty on lines of its own.
func join(texts ...string) string {
	joined := ""
	for _, text := range texts {
		if joined != "" && text != "" && !strings.HasSuffix(joined, "\n") {
			joined += "\n"
		}
		joined += text
	}
	return joined
}
