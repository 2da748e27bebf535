package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"noob/core/checkpoint"
	"noob/core/config"
	"noob/core/doctor"
	"noob/core/host/preferences"
	"noob/core/prompt"
	"noob/core/session"
	"noob/proto"
)

// takeForSettings takes the commands of the settings pages. None needs the conversation to itself.
func (h *Host) takeForSettings(cmd proto.Command) (taken bool) {
	c, dir := h.conv.Load(), h.opts.Config.Dir
	switch cmd := cmd.(type) {
	case *proto.ConfigSet:
		text, err := preferences.Save(h.opts.Config, cmd.Key, cmd.Value)
		c.settingsChanged()
		h.reply(cmd, proto.Output{Text: text}, err)
	case *proto.ConfigUnset:
		text, err := preferences.Change(h.opts.Config, cmd.Key, "", false)
		c.settingsChanged()
		h.reply(cmd, proto.Output{Text: text}, err)
	case *proto.ConfigList:
		h.query(cmd, func() (any, error) { return preferences.List(h.opts.Config), nil })
	case *proto.ModelList:
		h.query(cmd, func() (any, error) {
			defer func() { h.conv.Load().announceEndpoint() }() // it may be another by then
			return preferences.Servers(h.life, h.finder, h.opts.Config.Settings()), nil
		})
	case *proto.ModelUse:
		h.query(cmd, func() (any, error) {
			defer func() { h.conv.Load().settingsChanged() }()
			return nil, preferences.UseModel(h.life, h.finder, h.opts.Config.Settings(), cmd)
		})
	case *proto.ModelTest:
		h.trial(cmd, func() (any, error) { return c.testModel(cmd.Call) })
	case *proto.InstructionsRead:
		h.query(cmd, func() (any, error) { return c.withRuntime(preferences.Instructions(dir)) })
	case *proto.InstructionsWrite:
		h.query(cmd, func() (any, error) { return c.withRuntime(preferences.WriteInstructions(dir, cmd)) })
	case *proto.SessionDelete:
		h.query(cmd, func() (any, error) { return DeleteSessions(dir, cmd.IDs), nil })
	case *proto.TrustList:
		h.query(cmd, func() (any, error) { return preferences.Grants(dir), nil })
	case *proto.TrustRevoke:
		h.query(cmd, func() (any, error) { return preferences.Revoke(dir, cmd) })
	case *proto.SkillCatalog:
		h.query(cmd, func() (any, error) { return c.skillCatalog(), nil })
	case *proto.SkillRead:
		h.query(cmd, func() (any, error) { return c.readSkill(cmd.Name) })
	case *proto.SkillSwitch:
		h.query(cmd, func() (any, error) { return nil, c.switchSkill(cmd) })
	case *proto.SkillAdd:
		if !cmd.Own {
			return false
		}
		ctx := h.work.errand()
		h.query(cmd, func() (any, error) { return output(c.installSkill(ctx, cmd.Source, true)) })
	case *proto.MCPCatalog:
		h.query(cmd, func() (any, error) { return c.mcpCatalog(), nil })
	case *proto.MCPSwitch:
		h.query(cmd, func() (any, error) { return output(c.switchServer(cmd.Name, cmd.On)) })
	case *proto.MCPTest:
		h.trial(cmd, func() (any, error) { return c.testServer(cmd.Name) })
	default:
		return false
	}
	return true
}

// trial is a query that can take minutes, and that leaving cuts short.
func (h *Host) trial(cmd proto.Command, answer func() (any, error)) {
	h.looking.Go(func() {
		result, err := answer()
		h.reply(cmd, result, err)
	})
}

// DeleteSessions removes saved sessions, and their checkpoints.
func DeleteSessions(configDir string, ids []string) proto.Deleted {
	gone, problems := session.NewStore(configDir).Delete(ids)
	if err := checkpoint.Forget(configDir, gone); err != nil {
		problems = append(problems, fmt.Errorf("some checkpoints stay: %w", err))
	}
	result := proto.Deleted{IDs: append([]string{}, gone...)}
	for _, problem := range problems {
		result.Problems = append(result.Problems, problem.Error())
	}
	return result
}

func (c *conversation) settingsChanged() {
	c.announceEndpoint()
	c.tellIgnored()
	c.host.work.whenIdle(c.warm)
}

// SettingsTable lists the settings in force, with a label for each secret.
func SettingsTable(cfg *config.Config) string { return Table(preferences.Rows(cfg)) }

func configure(_ context.Context, c *conversation, args string) (string, error) {
	verb, rest := firstWord(args)
	name, value := firstWord(rest)
	if before, _, joined := strings.Cut(name, "="); joined { // as in the file
		_, value, _ = strings.Cut(rest, "=")
		name = before
	}
	switch {
	case verb == "" || verb == "list":
		return SettingsTable(c.host.opts.Config), nil
	case verb == "unset" && name != "":
		defer c.settingsChanged()
		return preferences.Change(c.host.opts.Config, name, "", false)
	case verb == "set" && name != "":
		if setting, err := config.Find(name); err == nil && setting.Secret {
			return "", proto.Fail(proto.KindDenied, "a key typed here would stay in your history", "put "+setting.Key+" in "+c.host.opts.Config.File())
		}
		values, _ := config.ParseEnv("V=" + value) // quotes mean what they do in the file
		defer c.settingsChanged()
		return preferences.Change(c.host.opts.Config, name, cmp.Or(values["V"], value), true)
	}
	return "", proto.Fail(proto.KindInvalidArgument, "/config did not understand that", "use /config list, /config set NAME VALUE or /config unset NAME")
}

// withRuntime adds the rest of the prompt that a new session would have.
func (c *conversation) withRuntime(now proto.Instructions, err error) (proto.Instructions, error) {
	if c.project == "" || err != nil {
		return now, err
	}
	built, _, err := c.inspect()
	if err == nil {
		now.Runtime = strings.TrimSpace(strings.TrimPrefix(built.System(), built.Head))
	}
	return now, err
}

// inspect builds the prompt of a new session apart from this one, which may be in a turn.
func (c *conversation) inspect() (*prompt.Prompt, json.RawMessage, error) {
	o := c.host.opts
	return Inspect(Options{Config: o.Config, Environ: o.Environ, Workspace: c.project, Features: o.Features, MCPServers: o.MCPServers, Detach: o.Detach})
}

func (c *conversation) testModel(call bool) (any, error) {
	built, tools, err := c.inspect()
	if err != nil {
		return nil, err
	}
	h := c.host
	return preferences.TestModel(h.life, doctor.Visit{Config: h.opts.Config, Prompt: built, Tools: tools, Finder: h.finder, Features: h.opts.Features, CallModel: call}), nil
}
