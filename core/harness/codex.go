package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"noob/proto"
)

func (r *run) codex(ctx context.Context) error {
	v, err := r.version(ctx)
	if err != nil {
		return err
	}
	args := append([]string{"exec", "--json", "-c", `approval_policy="never"`, "--skip-git-repo-check"}, r.codexSandbox(v)...)
	args = withOption(withOption(args, "-m", r.Model), "-p", r.Profile)
	if r.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+strconv.Quote(r.Effort))
	}
	if r.Access == WriteWorkspace && r.Dir != r.Workspace {
		args = append(args, "--add-dir", r.Workspace)
	}
	if r.Schema != nil {
		file := filepath.Join(r.temp, "schema.json")
		if err := os.WriteFile(file, r.Schema, 0o600); err != nil {
			return err
		}
		args = append(args, "--output-schema", file)
	}
	s := &codexStream{run: r}
	end, err := r.stream(ctx, append(withOption(args, "resume", r.Resume.ID), "-"), feedText(r.prompt()), s.handle)
	if err != nil {
		return err
	}
	return s.outcome(end)
}

func withOption(args []string, flag, value string) []string {
	if value == "" {
		return args
	}
	return append(args, flag, value)
}

type codexStream struct {
	*run
	started, completed bool
	failure            string
}

type codexItem struct {
	ID, Type, Text, Message, Status string
	Command, Query, Server, Tool    string
	Output                          string `json:"aggregated_output"`
	ExitCode                        int    `json:"exit_code"`
	Arguments, Result               json.RawMessage
	Error                           struct{ Message string }
	Changes                         []struct{ Path, Kind string }
	Items                           []struct {
		Text      string
		Completed bool
	}
}

func (s *codexStream) handle(record []byte) error {
	e := decode[struct {
		Type, Message string
		ThreadID      string `json:"thread_id"`
		Item          codexItem
		Error         struct{ Message string }
		Usage         struct {
			Input  int `json:"input_tokens"`
			Cached int `json:"cached_input_tokens"`
			Output int `json:"output_tokens"`
		}
	}](record)
	switch e.Type {
	case "thread.started":
		s.started = true
		return s.noteSession(e.ThreadID)
	case "item.started", "item.updated", "item.completed":
		s.item(e.Item, e.Type == "item.completed")
	case "error": // only turn.failed is final
		var attempt int
		if _, err := fmt.Sscanf(e.Message, "Reconnecting... %d", &attempt); err == nil {
			s.emit(&proto.RequestRetry{Attempt: attempt, Reason: e.Message})
		}
	case "turn.failed":
		s.failure = cmp.Or(e.Error.Message, "it gave no reason")
		return errOver
	case "turn.completed": // its usage is the whole thread's
		total, before := proto.Tokens{Prompt: e.Usage.Input, CachedPrompt: e.Usage.Cached, Completion: e.Usage.Output}, s.Resume.Total
		if total.Prompt < before.Prompt {
			before = proto.Tokens{}
		}
		s.completed, s.result.Session.Total = true, total
		s.result.Usage = &proto.Tokens{
			Prompt: total.Prompt - before.Prompt, CachedPrompt: max(total.CachedPrompt-before.CachedPrompt, 0), Completion: max(total.Completion-before.Completion, 0),
		}
		return errOver
	}
	return nil
}

func (s *codexStream) item(it codexItem, done bool) {
	var failure *proto.Failure
	if it.Status == "failed" || it.Status == "declined" {
		failure = cmp.Or(exitFailure(it.ExitCode), toolFailure(proto.KindError, cmp.Or(it.Error.Message, it.Output)))
	}
	switch it.Type {
	case "agent_message":
		if done {
			s.result.Text = it.Text
			s.begin(answer, it.Text)
		}
	case "reasoning":
		if done {
			s.begin(reasoning, it.Text)
		}
	case "error":
		s.note("Codex: %s", it.Message)
	case "todo_list":
		var steps []proto.Step
		for _, step := range it.Items {
			steps = append(steps, proto.Step{Content: step.Text, Status: map[bool]string{false: proto.StepPending, true: proto.StepCompleted}[step.Completed]})
		}
		s.showPlan(steps)
	case "command_execution":
		s.startCall(it.ID, "bash", "", oneArgument("command", unwrapShell(it.Command)))
	case "file_change":
		var paths []string
		for _, change := range it.Changes {
			paths = append(paths, s.shorten(change.Path))
			it.Output += change.Kind + " " + s.shorten(change.Path) + "\n"
		}
		s.startCall(it.ID, "edit", strings.Join(paths, ", "), nil)
	case "web_search":
		s.startCall(it.ID, "web_search", "", oneArgument("query", it.Query))
	case "mcp_tool_call":
		it.Output = string(it.Result)
		s.startCall(it.ID, it.Server+"."+it.Tool, "", it.Arguments)
	}
	if done {
		s.endCall(it.ID, it.Output, failure)
	}
}

func oneArgument(name, value string) json.RawMessage {
	args, _ := json.Marshal(map[string]string{name: value})
	return args
}

// unwrapShell takes the script out of `bash -lc 'SCRIPT'`, where that needs no unquoting.
func unwrapShell(command string) string {
	shell, script, wrapped := strings.Cut(command, "sh -lc ")
	if inner := strings.TrimSuffix(strings.TrimPrefix(script, "'"), "'"); wrapped && !strings.Contains(shell, " ") && !strings.Contains(inner, "'") && !strings.HasPrefix(script, `"`) {
		return inner
	}
	return command
}

func (s *codexStream) outcome(end ending) error {
	switch failure := strings.ToLower(s.failure); {
	case strings.Contains(failure, "401 unauthorized") || strings.Contains(failure, "missing environment variable"):
		return s.signedOut(s.failure)
	case refusesModel(failure):
		return s.fail(Unsupported, "cannot use that model or effort: "+s.failure, "")
	case failure != "":
		return s.fail(TurnFailed, "failed: "+s.failure, "")
	case !s.started && s.Resume.ID != "" && strings.Contains(end.stderr, s.Resume.ID):
		return s.lost(s.Resume.ID)
	case !s.completed || !s.started:
		return s.died(end)
	}
	if s.Schema != nil && json.Valid([]byte(s.result.Text)) {
		s.result.Output = json.RawMessage(s.result.Text)
	}
	return nil
}

// refusesModel recognises a provider's complaint about the model or the effort, in lower case.
func refusesModel(message string) bool {
	return containsAny(message, "model_not_found", "unknown model") ||
		containsAny(message, "model", "effort") && containsAny(message, "not supported", "unsupported value", "invalid value", "does not exist", "may not exist")
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
