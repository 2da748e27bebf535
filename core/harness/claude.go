package harness

import (
	"context"
	"io"
	"strconv"
)

func (r *run) claude(ctx context.Context) error {
	if _, err := r.version(ctx); err != nil {
		return err
	}
	s, feed := &claudeStream{run: r}, feedText(r.prompt())
	if r.Approval == Ask { // the answers share its input with the prompt
		feed = func(stdin io.WriteCloser) {
			s.stdin = stdin
			go s.send(object{"type": "user", "message": object{"role": "user", "content": r.prompt()}})
		}
	}
	end, err := r.stream(ctx, r.claudeArgs(), feed, func(record []byte) error { return s.handle(ctx, record) })
	if err != nil {
		return err
	}
	return s.outcome(end)
}

type object = map[string]any

func (r *run) claudeArgs() []string {
	args := []string{"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--disallowedTools", "AskUserQuestion"}
	mode := "acceptEdits"
	switch {
	case r.Access == Read: // its plan mode lets a model judge which commands are harmless
		mode, args = "dontAsk", append(args, "--tools", "Read,Grep,Glob", "--strict-mcp-config")
	case r.Approval == Auto:
		mode = "auto"
	case r.Approval == Ask:
	case r.Access == Full:
		mode = "bypassPermissions"
	case r.sandboxed:
		args = append(args, "--allowedTools", "Bash") // as its own sandbox does
	default:
		args = append(args, "--settings", r.claudeSandbox())
	}
	if r.sandboxed {
		args = append(args, "--settings", `{"sandbox":{"enabled":false}}`) // it cannot start inside noob's
	} else if r.Access != Full && r.hasClaudeSetup() {
		r.note("Claude Code runs without the project's settings: this system has no sandbox to hold their hooks to access %s", r.Access)
		args = append(args, "--setting-sources", "user", "--strict-mcp-config")
	}
	if r.Approval == Ask {
		args = append(args, "--input-format", "stream-json", "--permission-prompt-tool", "stdio")
	}
	if r.Dir != r.Workspace {
		args = append(args, "--add-dir", r.Workspace)
	}
	if r.MaxTurns > 0 {
		args = append(args, "--max-turns", strconv.Itoa(r.MaxTurns))
	}
	if r.MaxBudgetUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(r.MaxBudgetUSD, 'f', -1, 64))
	}
	for _, option := range [][2]string{
		{"--permission-mode", mode}, {"--model", r.Model}, {"--effort", r.Effort}, {"--fallback-model", r.FallbackModel},
		{"--json-schema", string(r.Schema)}, {"--resume", r.Resume.ID},
	} {
		args = withOption(args, option[0], option[1])
	}
	return args
}
