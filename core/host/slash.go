package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	manual "noob/assets/help"
	"noob/core/agent"
	"noob/core/session"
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
		{SlashCommand: command("/help", "", "List the commands"), run: help},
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

func (c *conversation) listCommands() proto.SlashCommands {
	var list proto.SlashCommands
	for _, command := range c.commands() {
		list.Commands = append(list.Commands, command.SlashCommand)
	}
	return list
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
	commands := h.conv.Load().commands()
	at := slices.IndexFunc(commands, func(c slashCommand) bool { return c.Name == name || slices.Contains(c.aliases, name) })
	if at < 0 {
		unknown := proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no command %.60q", name), "/help lists them; to send this as a message, put the first word in quotes")
		h.reply(cmd, nil, cmp.Or[error](h.conv.Load().misplaced(name), unknown))
		return
	}
	run := func(ctx context.Context) (announce func()) {
		text, err := commands[at].run(ctx, h.conv.Load(), args)
		return func() {
			if text != "" {
				h.emit(&proto.Note{Line: text, Diff: name == "/diff" && strings.HasPrefix(text, "--- ")})
			}
			h.reply(cmd, proto.Output{Text: text}, worded(err))
		}
	}
	if _, changing := h.conv.Load().fleet.Busy(); changing && commands[at].still {
		h.reply(cmd, nil, proto.Fail(proto.KindDenied, "a sub-agent may be changing files", "wait for it, or run /agents cancel all"))
	} else if commands[at].slow {
		ctx := h.work.errand()
		h.queries.Go(func() { run(ctx)() })
	} else if !commands[at].alone {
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

func help(_ context.Context, c *conversation, _ string) (string, error) {
	var rows [][2]string
	for _, command := range c.commands() {
		if command.Args != "" {
			command.Summary += ": " + command.Name + " " + command.Args
		}
		rows = append(rows, [2]string{command.Name, command.Summary})
	}
	return Table(rows), nil
}

func (c *conversation) fillLine() string {
	used, _ := c.agent.Meter.Fill()
	window := c.Window()
	return fmt.Sprintf("about %d of %d tokens (%d%%); it is compacted into a summary at %d", used, window, 100*used/window, agent.CompactAt(window))
}

func status(_ context.Context, c *conversation, _ string) (string, error) {
	c.probed.Store(true)
	setup := c.currentSetup()
	prefilled, generated := c.session.Totals()
	where := [][2]string{{"session", c.session.ID}, {"project", cmp.Or(c.project, "none")}}
	limits := [][2]string{{"mode", setup.Mode}, {"sandbox", setup.Sandbox}, {"network", setup.Network}}
	computed := [2]string{"computed", fmt.Sprintf("%d tokens prefilled, %d generated", prefilled, generated)}
	if c.guest != nil {
		return Table(append(slices.Concat(where, c.guest.Rows(), limits), computed)), nil
	}
	server := [][2]string{{"endpoint", cmp.Or(setup.Endpoint, "none yet")}, {"model", setup.Model}}
	work := [][2]string{{"context", c.fillLine()}, {"warm-up", c.warmUpState()}, computed}
	return Table(slices.Concat(where, server, limits, work, c.account().State().Rows())), nil
}

func contextFill(_ context.Context, c *conversation, _ string) (string, error) {
	_, parts := c.agent.Meter.Fill()
	var rows [][2]string
	for _, part := range parts {
		rows = append(rows, [2]string{part.Name, fmt.Sprint(part.Tokens)})
	}
	return c.fillLine() + "\n" + Table(rows), nil
}

func jobs(_ context.Context, c *conversation, args string) (string, error) {
	verb, which := firstWord(args)
	if verb = cmp.Or(verb, "list"); verb != "list" && verb != "read" && verb != "stop" {
		return "", proto.Fail(proto.KindInvalidArgument, "/jobs did not understand that", "use /jobs, /jobs read N or /jobs stop N")
	}
	return c.tools.Jobs.Do(verb, which, false)
}

const maxListedSessions = 30

func sessions(_ context.Context, c *conversation, _ string) (string, error) {
	saved, err := c.host.store.List()
	if err != nil {
		return "", err
	}
	listed := saved[:min(len(saved), maxListedSessions)]
	c.host.store.Describe(listed)
	if more := len(saved) - len(listed); more > 0 {
		return fmt.Sprintf("%s\nand %d more; noob sessions lists them all", session.Table(listed), more), nil
	}
	return session.Table(listed), nil
}

func resume(_ context.Context, c *conversation, id string) (string, error) {
	saved, err := c.host.store.List()
	if err == nil && !slices.ContainsFunc(saved, func(s proto.SavedSession) bool { return s.ID == id }) {
		err = proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no saved session %.70q", id), "/sessions lists them")
	}
	if err != nil {
		return "", err
	}
	return "", c.host.reopen(id, c.project)
}

func withHelp(list proto.SlashCommands) proto.SlashCommands {
	for i, command := range list.Commands {
		_, rest, _ := strings.Cut(manual.Commands, "## "+command.Name+"\n")
		section, _, _ := strings.Cut(rest, "\n## ")
		list.Commands[i].Help = strings.TrimSpace(section)
	}
	return list
}
