package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"noob/core/agent"
	"noob/core/config"
	"noob/core/model"
	"noob/core/subagent"
	"noob/core/tool"
	"noob/proto"
)

// A program that is this far down a chain of agents starts no more.
const maxDepth = 2

func manageAgents(_ context.Context, c *conversation, args string) (string, error) {
	switch verb, which := firstWord(args); {
	case verb == "" || verb == "list":
		return c.fleet.List(), nil
	case (verb == "cancel" || verb == "stop") && which != "":
		return c.cancelAgent(which)
	}
	return "", proto.Fail(proto.KindInvalidArgument, "/agents did not understand that", "use /agents, /agents cancel agent-N or /agents cancel all")
}

func (c *conversation) cancelAgent(id string) (string, error) {
	return c.fleet.Cancel(id, "canceled by the user")
}

// delegate starts a sub-agent for the model.
func (c *conversation) delegate(ctx context.Context, errand tool.Errand) (*subagent.Job, error) {
	task, err := c.taskFor(errand)
	if err != nil {
		return nil, err
	}
	if _, err := c.Endpoint(ctx); err != nil { // which surveys its slots
		return nil, err
	}
	if task.Tools == config.AllTools {
		c.session.Sync() // no change without a record of why
	}
	child, settings := c.newChild(task, false), c.tools.Settings
	return c.fleet.Start(subagent.Order{
		Prompt: task.Prompt, Tools: cmp.Or(task.role.Name, task.Tools),
		Detached: c.host.opts.Detach && task.role.Name == "", // advice is wanted now
		Changes:  task.Tools == config.AllTools,
		Lanes:    subagent.Lanes(settings, c.host.finder.Profile(settings)),
		Limit:    settings.Tasks.WallClock,
		Work: func(ctx context.Context, id string, lane int) (string, error) {
			relay := &childRelay{c: c, id: id}
			child.id, child.emit = id, relay.emit
			report, err := child.run(ctx, lane)
			return report.Text, err
		},
	})
}

func (c *conversation) taskFor(errand tool.Errand) (Task, error) {
	t := c.tools
	task := Task{Prompt: errand.Prompt, Tools: cmp.Or(errand.Tools, t.Settings.Tasks.Tools)}
	if errand.Role != "" && t.Plugin.HasRoles() {
		role, err := t.Plugin.Consult(errand.Role, errand.Instructions, errand.Prompt)
		if err != nil {
			return task, err
		}
		if c.fleet.Ordered(role.Name) >= role.MaxInvocations {
			return task, proto.Fail(proto.KindDenied, fmt.Sprintf("the role %s may be consulted %d times for one message", role.Name, role.MaxInvocations), "go on with the advice that you have")
		}
		return Task{Prompt: errand.Prompt, Tools: config.ReadOnly, MaxTurns: role.MaxTurns, role: role}, nil
	}
	web := slices.Contains(t.Names(), "websearch")
	switch {
	case web && c.isResearchBrief(errand.Prompt):
		task.Tools = config.Web
	case task.Tools == config.Web && !web:
		return task, proto.Fail(proto.KindDenied, "there is no way to reach the web here", "use read-only or all")
	case task.Tools == config.AllTools && (t.ReadOnly || t.Planning.Load()):
		task.Tools = config.ReadOnly
	}
	return task, nil
}

// isResearchBrief recognises the research skill's investigation, which small models hand every tool.
func (c *conversation) isResearchBrief(prompt string) bool {
	prompt = strings.ToLower(prompt)
	return (strings.Contains(prompt, "contrarian") || strings.Contains(prompt, "zero prior context")) &&
		slices.Contains(agent.LoadedSkills(c.session.History()), "research")
}

// takeReports moves the reports that are ready into the conversation, and notes whether they call for a turn.
func (c *conversation) takeReports() {
	reports := c.fleet.Reports()
	if reports == nil {
		return
	}
	for _, report := range reports {
		c.agent.Append(c.tools.Report(report).Item())
	}
	c.session.Sync()
	c.agent.Meter.Announce(c.Window(), c.Emit)
	c.reportDue = !slices.ContainsFunc(reports, func(r subagent.Report) bool { return r.Status != subagent.OK })
}

// admit holds a request back while it would overfill a window that the server's slots share.
func (c *conversation) admit(a *agent.Agent, isParent bool) func(context.Context) (func(), error) {
	return func(ctx context.Context) (leave func(), err error) {
		server := c.host.finder.Profile(c.Settings())
		if server.Kind != model.KindLlamaCpp {
			return func() {}, nil
		}
		used, _ := a.Meter.Fill()
		return subagent.RoomOf(server.BaseURL).Enter(ctx, used, server.Window, isParent)
	}
}
