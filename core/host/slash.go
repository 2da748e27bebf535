package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"noob/core/textfile"
	"noob/proto"
)

type slashCommand struct {
	proto.SlashCommand
	aliases []string
	alone   bool // it needs the conversation to itself, and may ask
	slow    bool // it runs in the background
	still   bool // nothing may be changing the project
	run     func(ctx context.Context, c *conversation, args string) (string, error)
}

func slashCommands() []slashCommand {
	command := func(name, args, summary string) proto.SlashCommand {
		return proto.SlashCommand{Name: name, Args: args, Summary: summary}
	}
	return []slashCommand{
		{SlashCommand: command("/help", "[COMMAND]", "List the commands, or explain one"), run: help},
		{SlashCommand: command("/status", "", "Show the model, the sandbox and what the session has cost"), run: status},
		{SlashCommand: command("/context", "", "Show what fills the model's context"), run: contextFill},
		{SlashCommand: command("/model", "[NAME | connect URL | start [FILE|OWNER/REPO] | stop | status]", "List, switch or run models"), alone: true, run: chooseModel},
		{SlashCommand: command("/config", "[list | set NAME VALUE | unset NAME]", "Show or change settings"), run: configure},
		{SlashCommand: command("/budget", "[TOKENS] [$DOLLARS] | off", "Show or limit what this session may spend"), run: setBudget},
		{SlashCommand: command("/cache", "[clear]", "Show or empty the response cache"), run: manageCache},
		{SlashCommand: command("/plan", "[TASK | off]", "Let the model look and plan, but change nothing"), alone: true, run: planMode},
		{SlashCommand: command("/go", "[REMARK]", "Leave plan mode and carry out the plan"), alone: true, run: carryOut},
		{SlashCommand: command("/clear-plan", "", "Drop the checklist"), alone: true, run: clearPlan},
		{SlashCommand: command("/compact", "[WHAT TO KEEP]", "Replace the older conversation by a summary"), alone: true, run: compact},
		{SlashCommand: command("/diff", "[PATH]", "Show what the last turn changed"), alone: true, still: true, run: diff},
		{SlashCommand: command("/undo", "[PATH]", "Take back the last turn's changes to files"), alone: true, still: true, run: undo},
		{SlashCommand: command("/redo", "[PATH]", "Reverse the last undo"), alone: true, still: true, run: redo},
		{SlashCommand: command("/rewind", "[TURNS]", "Take back files and conversation, in a new session"), alone: true, still: true, run: rewind},
		{SlashCommand: command("/jobs", "[list | read N | stop N|all]", "Show or stop background commands"), run: jobs},
		{SlashCommand: command("/agents", "[list | cancel agent-N|all]", "Show or stop sub-agents"), run: manageAgents},
		{SlashCommand: command("/skills", "[list | add SOURCE | remove NAME | on|off NAME | reload]", "List, install or remove skills"), slow: true, run: manageSkills},
		{SlashCommand: command("/mcp", "[list | add [--user] NAME URL|COMMAND | remove|on|off|connect NAME]", "List, add or connect MCP servers"), slow: true, run: manageServers},
		{SlashCommand: command("/sessions", "", "List the saved sessions"), slow: true, run: sessions},
		{SlashCommand: command("/resume", "ID", "Carry on a saved session here"), run: resume},
		{SlashCommand: command("/new", "", "Start a new session in this project"), run: func(_ context.Context, c *conversation, _ string) (string, error) {
			return "", c.host.newSession(&proto.SessionNew{})
		}},
		{SlashCommand: command("/quit", "", "Leave"), aliases: []string{"/q", "/exit", "exit", "quit"}, run: func(_ context.Context, c *conversation, _ string) (string, error) {
			c.host.Abort()
			c.host.quitted.Do(func() { close(c.host.quit) })
			return "", nil
		}},
	}
}

var commandLine = textfile.Pattern(`(?i)^\s*(/[a-z][a-z-]*(\s|$)|(exit|quit)\s*$)`)

// IsCommand tells a slash command from a prompt, such as one that starts with a path.
func IsCommand(line string) bool { return commandLine().MatchString(line) }

func firstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexAny(text, " \t\r\n"); i >= 0 {
		return strings.ToLower(text[:i]), strings.TrimSpace(text[i:])
	}
	return strings.ToLower(text), ""
}

func (h *Host) runSlash(cmd *proto.CommandRun) {
	h.conv.Load().readSettings()
	name, args := firstWord(cmd.Line)
	command, err := h.conv.Load().findCommand(name)
	if err == nil && args != "" && command.Args == "" {
		err = proto.Fail(proto.KindInvalidArgument, command.Name+" takes nothing after it", "send it by itself")
	}
	if err != nil {
		h.reply(cmd, nil, err)
		return
	}
	run := func(ctx context.Context) (announce func()) {
		text, err := command.run(ctx, h.conv.Load(), args)
		return func() {
			if text != "" {
				h.emit(&proto.Note{Line: text, Diff: name == "/diff" && strings.HasPrefix(text, "--- ")})
			}
			h.reply(cmd, proto.Output{Text: text}, worded(err))
		}
	}
	if _, changing := h.conv.Load().fleet.Busy(); changing && command.still {
		h.reply(cmd, nil, proto.Fail(proto.KindDenied, "a sub-agent may be changing files", "wait for it, or run /agents cancel all"))
	} else if command.slow {
		ctx := h.work.errand()
		h.queries.Go(func() { run(ctx)() })
	} else if !command.alone {
		run(h.life)()
	} else if err := h.work.do(run); err != nil {
		h.reply(cmd, nil, err)
	}
}

func worded(err error) error {
	if errors.Is(err, context.Canceled) {
		return proto.Fail(proto.KindCanceled, "the command was stopped", "")
	}
	return err
}

// Table lines up the second column.
func Table(rows [][2]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(w, "%s\t%s\n", row[0], row[1])
	}
	w.Flush()
	return strings.TrimSuffix(out.String(), "\n")
}

func jobs(_ context.Context, c *conversation, args string) (string, error) {
	verb, which := firstWord(args)
	if verb = cmp.Or(verb, "list"); verb != "list" && verb != "read" && verb != "stop" {
		return "", proto.Fail(proto.KindInvalidArgument, "/jobs did not understand that", "use /jobs, /jobs read N or /jobs stop N")
	}
	return c.tools.Jobs.Do(verb, which, false)
}
