package host

import (
	"path/filepath"
	"slices"

	"noob/core/mcp"
	"noob/core/plugin"
	"noob/core/policy"
	"noob/core/prompt"
	"noob/core/repomap"
	"noob/core/session"
	"noob/core/skill"
	"noob/core/tool"
	"noob/core/web"
	"noob/proto"
)

// extend takes the commands about sub-agents, skills and MCP servers.
func (h *Host) extend(cmd proto.Command) (taken bool) {
	c, ctx := h.conv.Load(), h.work.errand()
	var act func() (string, error)
	switch cmd := cmd.(type) {
	case *proto.AgentCancel:
		text, err := c.cancelAgent(cmd.AgentID)
		h.reply(cmd, proto.Output{Text: text}, err)
		return true
	case *proto.SkillAdd:
		act = func() (string, error) { return c.addSkill(ctx, cmd.Source) }
	case *proto.SkillRemove:
		act = func() (string, error) { return c.removeSkill(cmd.Name) }
	case *proto.MCPAdd:
		act = func() (string, error) { return c.addServer(cmd.Name, cmd.Spec, cmd.Own) }
	case *proto.MCPRemove:
		act = func() (string, error) { return c.removeServer(cmd.Name) }
	case *proto.MCPConnect:
		act = func() (string, error) { return c.connectServer(ctx, cmd.Name) }
	default:
		return false
	}
	h.query(cmd, func() (any, error) {
		text, err := act()
		if err == nil && cmd.Head().Req == "" {
			h.emitNow(&proto.Note{Line: text})
		}
		return output(text, worded(err))
	})
	return true
}

// loadExtensions reads what the user and the project have added. What the project can run needs it to be trusted.
func (c *conversation) loadExtensions(p *policy.Policy) (problems []string) {
	t := c.tools
	t.Plugin, t.Custom = plugin.Manifest{}, nil
	note := func(place string, found []string) {
		for _, problem := range found {
			problems = append(problems, place+": "+problem)
		}
	}
	var found []string
	if c.untrusted.Digest == "" {
		t.Plugin, found = plugin.Load(filepath.Join(p.Project, plugin.File))
		note(plugin.File, found)
		t.Custom, found = plugin.Tools(filepath.Join(p.Project, plugin.ToolsDir))
		note(plugin.ToolsDir, found)
	}
	t.Custom, found = plugin.WithOwn(t.Custom, c.host.opts.Config.Dir, p)
	note(filepath.Join(c.host.opts.Config.Dir, policy.OwnTools), found)
	if !t.Settings.Tasks.Roles {
		t.Plugin.Roles, t.Plugin.Dynamic.Enabled = nil, false
	}
	t.Skills = skill.Open(c.host.opts.Config.Dir, p, slices.Concat(t.Settings.SkillPaths, t.Plugin.SkillPaths()))
	c.skills.Store(t.Skills)
	if t.Servers == nil { // what follows lasts for the session
		t.Servers = &mcp.Pool{Mask: t.Mask, Changed: c.announceServer, Confine: c.confineServer}
		t.Map = &repomap.Index{CacheDir: filepath.Join(filepath.Dir(p.Cache), "maps")}
		t.BeforeWeb = func() { c.setNetworkRules(); c.noteAddresses() }
		if program, off := web.FindProgram(p); !off {
			t.Web = tool.Web{Client: new(web.Client), Program: program, ConfigDir: c.host.opts.Config.Dir}
		}
	}
	return append(problems, c.useServers(c.untrusted.Digest == "", t.Plugin)...)
}

// noteAddresses tells the web client of those that the user has typed.
func (c *conversation) noteAddresses() {
	if client := c.tools.Web.Client; client != nil {
		for _, it := range c.session.History() {
			if typed, ok := session.Prompt(it); ok {
				client.UserSaid(typed)
			}
		}
	}
}

// closeExtensions ends what they have running.
func (c *conversation) closeExtensions() {
	c.fleet.Close()
	c.tools.Servers.Close()
	c.takeReports()
}

// A listing is a part of the prompt that can change during a session.
type listing struct {
	prompt.Listing
	tool   string // without which it is of no use
	marker string // starts the message that tells of a change
}

func (c *conversation) listings() (all []listing, problems []string) {
	t := c.tools
	active, problems := t.ActiveSkills()
	return []listing{
		{prompt.Listing{Heading: "Skills", Tag: "available_skills", Lines: skill.Index(active)}, "skill", "[skills updated]"},
		{prompt.Listing{Heading: "MCP servers", Tag: "mcp_servers", Lines: t.ServerLines()}, "mcp_connect", "[mcp updated]"},
		{prompt.Listing{Heading: "Roles for subagent", Tag: "roles", Lines: t.Plugin.RoleLines()}, "subagent", "[note]"},
	}, append(problems, t.Plugin.MissingSkills(active)...)
}
