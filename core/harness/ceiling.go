package harness

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/guard"
	"noob/core/network"
	"noob/core/policy"
	"noob/core/sandbox"
	"noob/core/trust"
	"noob/proto"
)

// Sandboxed reports whether noob's sandbox keeps the request's ceiling, because the harness has nothing that does.
func (h Harness) Sandboxed(req Request) bool {
	r := run{Harness: h, Request: req.completed()}
	switch {
	case req.Access == Full || h.Name == Codex:
		return false
	case h.Name != ClaudeCode:
		return true
	}
	features := r.Features()
	if features.Tier() != sandbox.TierNone && features.Filter && r.hasClaudeSetup() {
		return true
	}
	// Claude Code's own sandbox holds only commands: an approved edit would get past it.
	path := r.getenv("PATH")
	canStart := runtime.GOOS == "darwin" || lookPath("bwrap", path) != "" && lookPath("socat", path) != "" && features.Tier() != sandbox.TierLandlock
	return req.Access != Read && (req.Approval == Auto || req.Approval == Ask || !canStart)
}

// hasClaudeSetup reports whether the project can give Claude Code hooks, servers or
// permissions. Headless, it takes those on trust, and they lie outside its own sandbox.
func (r *run) hasClaudeSetup() bool {
	for _, dir := range r.projectFolders() {
		for _, path := range under(dir, ".claude/settings.json .claude/settings.local.json .claude/skills .claude/agents .claude/commands .mcp.json") {
			if _, err := os.Stat(path); err == nil && dir != policy.Real(r.getenv("HOME")) {
				return true
			}
		}
	}
	return false
}

func (r *run) checkCeiling() (err error) {
	if r.Config == nil {
		if r.Config, err = config.Open(config.Flags{}, r.getenv); err != nil {
			return r.fail(ProcessFailed, "cannot start: "+err.Error(), "")
		}
	}
	if r.sandboxed = r.Sandboxed(r.Request); !r.sandboxed {
		return nil
	}
	held := "cannot be held to access " + string(r.Access)
	switch features := r.Features(); {
	case features.Tier() == sandbox.TierNone:
		return r.fail(Unsupported, held+": it has no sandbox for that, and this system offers noob none", "use access full, or a system with user namespaces or Landlock")
	case !features.Filter && r.Config.Settings().Sandbox.Network != config.NetworkOpen:
		return r.fail(Unsupported, held+": this system cannot limit its network to its model", "NOOB_NETWORK=open lifts that limit")
	case r.Access == Read && slices.ContainsFunc(r.footprint().state, func(dir string) bool { return policy.Within(r.Workspace, policy.Real(dir)) }):
		return r.fail(Unsupported, held+" inside its own state folder", "work in another folder")
	}
	return nil
}

// confine sets up how the run's processes start. All have a supervisor, which ends whatever they leave.
func (r *run) confine() (err error) {
	if r.temp, err = os.MkdirTemp("", "noob-harness-"); err != nil {
		return err
	}
	r.temp = policy.Real(r.temp)
	settings := *r.Config.Settings()
	settings.Unconfined = false // the request's access decides
	own := r.footprint()
	r.box = &sandbox.Sandbox{Features: r.Features, Gate: network.NewGate(), Mask: &policy.Mask{}}
	r.command = sandbox.Command{Dir: r.Dir, Outside: !r.sandboxed, Env: own.env, Undone: r.reportUndone}
	r.command.Policy = policy.New(r.Workspace, r.Config.Dir, &settings, r.Env)
	r.box.Mask.LearnOwn(r.command.Policy, &settings)
	if r.command.Outside {
		return nil
	}
	setup := own.setup(r.Env, r.Model)
	if r.command.Policy, err = r.ceiling(r.command.Policy, settings, setup); err != nil {
		return err
	}
	r.limitNetwork(settings.Sandbox, setup.endpoints())
	return nil
}

// ceiling is the usual policy, opened for what the harness needs of its own and narrowed to the access.
func (r *run) ceiling(usual *policy.Policy, settings config.Settings, own setup) (*policy.Policy, error) {
	var state []string
	for _, dir := range own.state {
		if _, err := os.Stat(dir); own.guessed && (err != nil || usual.IsHidden(policy.Real(dir)) || holdsHidden(usual, policy.Real(dir))) {
			continue // the folders of a program named ssh or docker are no agent's
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		state = append(state, policy.Real(dir))
	}
	if own.prepare != nil {
		own.prepare()
	}
	s := &settings.Sandbox
	s.Write, s.Show, s.PassEnv = slices.Concat(s.Write, state), slices.Concat(s.Show, state, own.shown), slices.Concat(s.PassEnv, r.Pass, own.variables())
	p := policy.New(r.Workspace, r.Config.Dir, &settings, r.Env)
	if r.Access == Read {
		p.Writable, p.GitDirs = slices.Concat(state, []string{p.Cache}), nil
		own.env["TMPDIR"] = r.temp
	}
	if p.Writable = append(p.Writable, r.temp); r.Name == ClaudeCode {
		own.env["CLAUDE_CODE_TMPDIR"] = r.temp // its usual one is shared with sessions outside the sandbox
	}
	p.Hidden = append(p.Hidden, own.hidden...)
	r.guard(p, own, state)
	return p, nil
}

// guard adds to a policy what the harness would later run or obey outside the sandbox.
func (r *run) guard(p *policy.Policy, own setup, state []string) {
	paths := append(r.projectSetup(), own.guarded...)
	for _, dir := range state {
		paths = slices.Concat(paths, under(dir, usualSetup), r.scripts(dir, own.text))
	}
	for _, path := range own.busy {
		if _, err := os.Stat(path); err != nil || r.Features().Namespaces {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		p.Guarded = append(p.Guarded, filepath.Join(policy.Real(filepath.Dir(path)), filepath.Base(path)), path, policy.Real(path))
	}
	for _, dir := range own.repos {
		p.GitDirs = append(p.GitDirs, policy.Real(dir))
	}
	// What it cannot write needs no guard, and a change there is the user's.
	needless := func(path string) bool { return !policy.Within(path, p.Writable...) || policy.Within(r.Workspace, path) }
	slices.Sort(p.Guarded)
	p.Guarded, p.Skills = slices.DeleteFunc(slices.Compact(p.Guarded), needless), slices.DeleteFunc(p.Skills, needless)
}

func holdsHidden(p *policy.Policy, dir string) bool {
	return slices.ContainsFunc(p.Hidden, func(path string) bool { return policy.Within(path, dir) })
}

func (r *run) limitNetwork(settings config.Sandbox, hosts []string) {
	if r.command.Network = settings.Network; settings.Network == config.NetworkOpen {
		return
	}
	r.command.Network = config.NetworkStrict // even with the network off it needs its model
	asks := settings.Network == config.Ask
	if settings.Network != config.NetworkOff {
		hosts = append(hosts, settings.Hosts...)
	}
	if asks {
		r.command.Network = config.Ask
		hosts = slices.Concat(hosts, []string{"localhost"}, network.PackageHosts(r.command.Policy.Home, r.getenv), trust.Load(r.Config.Dir, r.Workspace).Hosts)
	}
	r.command.Loopback = slices.Contains(hosts, "localhost")
	r.box.Gate.SetRules(network.Rules{Hosts: hosts, Ask: func(ctx context.Context, host string) bool {
		if asks && r.AskHost != nil && r.AskHost(ctx, host) {
			return true
		}
		if ctx.Err() == nil {
			r.note("the sandbox did not let %s reach %s; NOOB_NETWORK_ALLOW allows a host", r.Title(), host)
		}
		return false
	}})
}

func (r *run) reportUndone(report guard.Report) {
	var names []string
	for _, path := range report.Paths[:min(len(report.Paths), 10)] {
		names = append(names, r.shorten(path))
	}
	text := "The sandbox undid changes to " + strings.Join(names, ", ") + ", which would take effect outside it."
	if report.Kept != "" {
		text += " A copy is in " + report.Kept + "."
	}
	if report.Err != nil {
		r.emit(&proto.Error{Line: text + " Some could not be undone: " + report.Err.Error()})
	} else {
		r.note("%s", text)
	}
}
