package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/harness"
	"noob/core/host/guest"
	"noob/core/session"
	"noob/core/tool"
	"noob/proto"
)

// HarnessOptions choose another agent to do the work.
type HarnessOptions = guest.Options

// invite finds the harness of a session, which for a new one may be the default.
func (h *Host) invite(s *session.Session, project string, wish HarnessOptions) (g *guest.Guest, note string, err error) {
	base := harness.Request{Workspace: project, Env: h.opts.Environ, Config: h.opts.Config, Features: h.opts.Features}
	chosen := wish
	if h.opts.DefaultHarness && len(s.Prompts()) == 0 {
		chosen = withDefault(wish, h.opts.Config.Settings().Harness)
	}
	if g, err = guest.Invite(s, chosen, base); err == nil || chosen.Name == wish.Name {
		return g, "", err
	}
	// The window has no other way to its settings, and the user reads this before typing.
	if h.opts.Interactive && wish.SuitNoob() == nil && wish.Model == "" {
		return nil, fmt.Sprintf("this session has noob's own agent, since NOOB_HARNESS cannot be used: %v", err), nil
	}
	return nil, "", fmt.Errorf("%w (NOOB_HARNESS chose it; --harness noob gives noob's own agent)", err)
}

// withDefault fills in what a wish leaves open, unless it is for another agent.
func withDefault(wish HarnessOptions, usual config.Harness) HarnessOptions {
	wish.Name = cmp.Or(wish.Name, usual.Name)
	named, _ := harness.Parse(wish.Name)
	if saved, err := harness.Parse(usual.Name); err == nil && named.String() == saved.String() {
		wish.Model, wish.Effort = cmp.Or(wish.Model, usual.Model), cmp.Or(wish.Effort, usual.Effort)
	}
	return wish
}

// nextHarness is the choice for a new session: the current one, or another under the policies of the command line.
func (c *conversation) nextHarness(name string) HarnessOptions {
	if named, _ := harness.Parse(name); c.guest != nil && (name == "" || named.String() == c.harnessName()) {
		return c.guest.Options()
	}
	wish := c.host.opts.Harness.Policies()
	if wish.Name = name; name == "" && c.agentNamed {
		wish.Name = guest.Own
	}
	return wish
}

func (c *conversation) harnessName() string {
	if c.guest == nil {
		return guest.Own
	}
	return c.guest.Options().Name
}

// harnesses lists those that a new session can have.
func (c *conversation) harnesses() []string {
	if !c.host.opts.Interactive { // only a picker needs them, and a script should not wait for the search
		return nil
	}
	return append([]string{guest.Own}, harness.Installed(c.policy.Load().Env.User("PATH"))...)
}

// answer has noob's own agent, or the harness, work on the newest message.
func (c *conversation) answer(ctx context.Context) error {
	if c.guest == nil {
		return c.agent.Answer(ctx)
	}
	turn := guest.Turn{
		Planning: c.agent.Planning(), ReadOnly: c.host.opts.ReadOnly, Schema: c.host.opts.AnswerSchema, Emit: c.Emit, Ask: c.Ask,
		Note:   func(line string) { c.tellOnce([]string{line}) },
		Change: func(run func()) { c.Change(ctx, &tool.Call{}, run) },
	}
	if !c.host.asks.nobodyIsThere() {
		turn.AskHost = c.askHost
	}
	return c.guest.Answer(ctx, turn)
}

// commands lists the slash commands of this session.
func (c *conversation) commands() []slashCommand {
	all := append(slashCommands(), slashCommand{
		SlashCommand: proto.SlashCommand{Name: "/harness", Args: "[NAME]", Summary: "List the agents, or start a new session with one"}, run: chooseHarness,
	})
	if c.guest == nil {
		return all
	}
	// The others act on a model and a context that are the harness's own.
	shared := strings.Fields("/help /status /config /budget /plan /go /diff /undo /redo /skills /sessions /resume /new /quit /harness")
	all = slices.DeleteFunc(all, func(command slashCommand) bool { return !slices.Contains(shared, command.Name) })
	return slices.Insert(all, 2, guestCommands()...)
}

func guestCommands() []slashCommand {
	return []slashCommand{
		guestOption("model", "[NAME | default]", "Show or change the harness's model"),
		guestOption("effort", "[LEVEL | default]", "Show or change how hard it thinks"),
		guestOption("access", "[read | write-workspace | full]", "Show or change what it may change"),
		guestOption("approval", "[deny | auto | ask]", "Show or change who answers its requests"),
	}
}

func guestOption(name, args, summary string) slashCommand {
	run := func(_ context.Context, c *conversation, value string) (string, error) {
		if value = strings.Trim(value, `"'`); strings.ContainsAny(value, " \t") {
			return "", proto.Fail(proto.KindInvalidArgument, "/"+name+" takes one word here", "use /"+name+" "+args)
		}
		value, err := c.guest.Set(name, value)
		if err != nil {
			return "", err
		}
		c.announceSetup()
		return name + ": " + value, nil
	}
	return slashCommand{SlashCommand: proto.SlashCommand{Name: "/" + name, Args: args, Summary: summary}, alone: true, run: run}
}

// misplaced explains a command that exists, but not in this kind of session. It is nil for any other.
func (c *conversation) misplaced(name string) error {
	has := func(commands []slashCommand) bool {
		return slices.ContainsFunc(commands, func(command slashCommand) bool { return command.Name == name })
	}
	switch {
	case c.guest == nil && has(guestCommands()):
		return proto.Fail(proto.KindDenied, name+" is for a session with another agent", "/harness lists them")
	case c.guest != nil && has(slashCommands()):
		return proto.Fail(proto.KindDenied, fmt.Sprintf("%s is for noob's own agent, and %s holds this session", name, c.guest.Title()), "/help lists what works here")
	}
	return nil
}

func chooseHarness(_ context.Context, c *conversation, name string) (string, error) {
	if name != "" {
		return "", c.host.newSession(&proto.SessionNew{Harness: name})
	}
	return fmt.Sprintf("this session: %s\ninstalled: %s\n/harness NAME starts a new session with one, and acp:COMMAND names any ACP agent", c.harnessName(), strings.Join(c.harnesses(), ", ")), nil
}
