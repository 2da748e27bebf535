package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"noob/core/guard"
	"noob/core/mcp"
	"noob/core/plugin"
	"noob/core/sandbox"
	"noob/core/textfile"
	"noob/core/tool"
	"noob/proto"
)

// useServers reads the lists of servers into the pool. It may be called from any goroutine.
func (c *conversation) useServers(trusted bool, manifest plugin.Manifest) (problems []string) {
	servers, problems := mcp.Sources{
		ConfigDir: c.host.opts.Config.Dir, Project: c.project, Trusted: trusted,
		Extra: []mcp.Extra{{Origin: plugin.File, JSON: manifest.MCPServers}, {Origin: "editor", JSON: c.host.opts.MCPServers}},
	}.Load()
	c.tools.Servers.Use(servers, c.policy.Load())
	return problems
}

// reloadServers is for commands. It looks at the project's trust afresh, since its files may have changed after the last turn.
func (c *conversation) reloadServers() (problems []string) {
	var manifest plugin.Manifest
	trusted := c.project != "" && mcp.ProjectFile(c.host.opts.Config.Dir, c.project).InEffect(c.trustedAs())
	if trusted {
		manifest, _ = plugin.Load(filepath.Join(c.project, plugin.File))
	} else if c.project != "" && c.projectHasServers() {
		problems = []string{"this project's own servers are not in effect until you trust it: say yes at the next prompt, or run noob trust"}
	}
	problems = append(c.useServers(trusted, manifest), problems...)
	c.host.emitNow(&proto.MCPList{Names: append([]string{}, c.tools.Servers.Names()...)})
	return problems
}

func (c *conversation) projectHasServers() bool {
	manifest, _ := plugin.Load(filepath.Join(c.project, plugin.File))
	_, err := os.Stat(mcp.ProjectFile(c.host.opts.Config.Dir, c.project).Path)
	return err == nil || len(manifest.MCPServers) > len("{}")
}

// confineServer runs a server as a background job runs. It may be called from any goroutine.
func (c *conversation) confineServer(ctx context.Context, name string, command sandbox.Command) (sandbox.Exit, error) {
	box, settings := c.tools.Sandbox, c.host.opts.Config.Settings()
	if box.Tier(command.Policy) == sandbox.TierNone && !c.Ask(ctx, "This system has no sandbox. Start the MCP server "+name+", whose code the model can change?") {
		return sandbox.Exit{}, errors.New("this system has no sandbox, and the user did not let it run without")
	}
	command.Network, command.Background = networkMode(settings), true
	command.Loopback = c.applyNetworkRules(command.Policy, settings)
	command.Undone = func(report guard.Report) { tool.AnnounceUndone(c.host.emit, command.Policy, report) }
	return box.Run(ctx, command)
}

func (c *conversation) announceServer(s mcp.State) {
	c.host.emitNow(&proto.MCPState{Name: s.Name, Connected: s.Connected, Tools: s.Tools})
}

func manageServers(ctx context.Context, c *conversation, args string) (string, error) {
	verb, rest := firstWord(args)
	flag, afterFlag := firstWord(rest)
	own := verb == "add" && flag == "--user"
	if own {
		rest = afterFlag
	}
	switch _, spec := firstWord(rest); {
	case verb == "" || verb == "list" || verb == "reload":
		return c.listServers(), nil
	case verb == "add" && spec != "":
		return c.addServer(strings.TrimSuffix(rest, spec), spec, own)
	case (verb == "remove" || verb == "rm") && rest != "":
		return c.removeServer(rest)
	case (verb == "on" || verb == "off") && rest != "":
		return c.switchServer(rest, verb == "on")
	case verb == "connect" && rest != "":
		return c.connectServer(ctx, rest)
	}
	return "", proto.Fail(proto.KindInvalidArgument, "/mcp did not understand that", "use /mcp, /mcp add [--user] NAME URL|COMMAND, or /mcp remove|on|off|connect NAME")
}

func (c *conversation) listServers() string {
	problems := c.reloadServers()
	var rows [][2]string
	for _, s := range c.tools.Servers.States() {
		state := "not connected"
		if s.Off {
			state = "off"
		} else if s.Connected {
			state = fmt.Sprintf("connected, %d tools", len(s.Tools))
		}
		rows = append(rows, [2]string{s.Name, fmt.Sprintf("(%s; %s) %s", s.Origin, state, textfile.OneLine(s.Spec(), 100))})
	}
	return strings.Join(append([]string{cmp.Or(Table(rows), "no MCP servers; add one with /mcp add NAME URL|COMMAND")}, problems...), "\n")
}

func (c *conversation) addServer(name, spec string, own bool) (string, error) {
	name, file := strings.TrimSpace(name), mcp.UserFile(c.host.opts.Config.Dir)
	if !own && c.project != "" {
		file = mcp.ProjectFile(c.host.opts.Config.Dir, c.project)
	}
	return c.editServers(file, "added", name, func(f mcp.File) error { return f.Add(name, spec) })
}

func (c *conversation) removeServer(name string) (string, error) {
	return c.changeServer(name, "removed", func(f mcp.File) error { return f.Remove(name) })
}

func (c *conversation) switchServer(name string, on bool) (string, error) {
	done := "switched off"
	if on {
		done = "switched on"
	}
	return c.changeServer(name, done, func(f mcp.File) error { return f.Switch(name, on) })
}

// changeServer edits the project's file if that has the server, and otherwise the user's.
func (c *conversation) changeServer(name, done string, change func(mcp.File) error) (string, error) {
	dir := c.host.opts.Config.Dir
	file := mcp.UserFile(dir)
	if c.project != "" && mcp.ProjectFile(dir, c.project).Has(name) {
		file = mcp.ProjectFile(dir, c.project)
	}
	if states := c.tools.Servers.States(); !file.Has(name) {
		if at := slices.IndexFunc(states, func(s mcp.State) bool { return s.Name == name }); at >= 0 {
			return "", proto.Fail(proto.KindDenied, fmt.Sprintf("the MCP server %s comes from elsewhere (%s)", name, states[at].Origin), "change it there")
		}
		return "", proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no MCP server %.64q", name), "/mcp lists them")
	}
	return c.editServers(file, done, name, change)
}

func (c *conversation) editServers(file mcp.File, done, name string, change func(mcp.File) error) (text string, err error) {
	if c.tools.Sandbox.Approved(func() { err = change(file) }); err != nil {
		return "", proto.Fail(proto.KindInvalidArgument, err.Error(), "")
	}
	text = fmt.Sprintf("%s the MCP server %s in %s", done, name, c.policy.Load().Rel(file.Path))
	return strings.Join(append([]string{text}, c.reloadServers()...), "\n"), nil
}

func (c *conversation) connectServer(ctx context.Context, name string) (string, error) {
	if c.project == "" {
		return "", errNoProject
	}
	problems := c.reloadServers()
	catalog, err := c.tools.Servers.Connect(ctx, name)
	if failed, ok := errors.AsType[*mcp.Failure](err); ok {
		return "", proto.Fail(failed.Kind, strings.Join(append([]string{failed.Error()}, problems...), "\n"), "")
	} else if err != nil {
		return "", err
	}
	var names []string
	for _, t := range catalog.Tools {
		names = append(names, textfile.OneLine(t.Name, 80))
	}
	return fmt.Sprintf("%s is connected, with %d tools: %s", catalog.Server, len(names), cmp.Or(few(names), "none")), nil
}

func (c *conversation) mcpCatalog() proto.MCPServers {
	dir := c.host.opts.Config.Dir
	list := proto.MCPServers{File: mcp.UserFile(dir).Path, Servers: []proto.MCPServer{}, Problems: c.reloadServers()}
	files := map[string]string{mcp.FromUser: list.File, mcp.FromProject: mcp.ProjectFile(dir, c.project).Path}
	for _, s := range c.tools.Servers.States() {
		list.Servers = append(list.Servers, proto.MCPServer{Name: s.Name, Spec: s.Spec(), File: cmp.Or(files[s.Origin], s.Origin), Off: s.Off})
	}
	return list
}

func (c *conversation) testServer(name string) (proto.MCPTools, error) {
	c.reloadServers()
	states, result := c.tools.Servers.States(), proto.MCPTools{Tools: []string{}}
	at := slices.IndexFunc(states, func(s mcp.State) bool { return s.Name == name })
	if at < 0 {
		return result, proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no MCP server %.64q", name), "/mcp lists them")
	}
	tools, err := c.tools.Servers.Try(c.host.life, states[at].Server)
	for _, tool := range tools {
		result.Tools = append(result.Tools, tool.Name)
	}
	return result, err
}
