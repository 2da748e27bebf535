package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"noob/core/gitdir"
	"noob/core/policy"
)

// A footprint is what a harness needs outside the workspace.
type footprint struct {
	env     map[string]string // set for each of its processes
	state   []string          // folders that it writes
	guessed bool              // state comes from the program's name alone
	prepare func()            // makes what it would create where it may only read
	shown   []string          // what else it reads of its own, which the policy hides
	hidden  []string          // in state, what leads out of the sandbox

	// In state, what takes effect outside the sandbox.
	guarded []string // beside usualSetup
	busy    []string // the same, but too large or too much in use to be put back after a turn
	repos   []string // folders of git repositories
	profile string   // a file that holds both its own notes and MCP servers

	configs     []string // the user's files that name its model's endpoint and key
	signIns     string   // a JSON object of providers
	prefixes    []string // of its own variables
	hosts       []string // its maker's
	anyProvider bool     // it uses whichever provider has a key in the environment
}

// usualSetup is what agents commonly run or obey from their state folders.
const usualSetup = "config.toml config.json config.yaml settings.json settings.local.json mcp.json .env AGENTS.md CLAUDE.md bin local hooks extensions agents commands skills rules"

// launchers start an agent, but their folders and variables are not its own.
const launchers = "npx npm pnpm pnpx yarn bun bunx deno node uv uvx pipx python python3 go cargo mise nix conda docker podman ssh gh aws sh bash zsh env"

// maker names the agent behind a harness, also when it is run as any ACP agent.
func (h Harness) maker() string {
	if h.Name == ACP {
		return filepath.Base(h.Executable)
	}
	return strings.TrimSuffix(h.Name, "-code")
}

func (r *run) footprint() footprint {
	home, name := r.getenv("HOME"), r.maker()
	in := func(variable, usual string, names ...string) string {
		return filepath.Join(append([]string{cmp.Or(r.getenv(variable), filepath.Join(home, usual))}, names...)...)
	}
	settings, data, state := in("XDG_CONFIG_HOME", ".config", name), in("XDG_DATA_HOME", ".local/share", name), in("XDG_STATE_HOME", ".local/state", name)
	switch name {
	case "opencode":
		f := footprint{
			env:   map[string]string{"OPENCODE_DISABLE_AUTOUPDATE": "1"},
			state: []string{data, state}, prepare: func() { r.prepareOpenCode(settings) },
			hidden:  slices.Concat(under(settings, "service.json"), under(state, "service.json")), // the password of its background service
			guarded: under(data, "plugins"), busy: under(data, "snapshot worktree"), repos: under(data, "snapshot repos"),
			configs: append(under(settings, "opencode.json opencode.jsonc config.json"), r.getenv("OPENCODE_CONFIG")), signIns: filepath.Join(data, "auth.json"),
			prefixes: []string{"OPENCODE_"}, anyProvider: true,
			hosts: []string{"localhost", "opencode.ai", "*.opencode.ai", "models.dev"}, // it talks to a server of its own
		}
		included, _ := filepath.Glob(filepath.Join(data, "snapshot/*/*/opencode.gitconfig"))
		f.guarded = append(f.guarded, included...)
		// Its snapshots are git repositories, whose settings could name a program. noob's checkpoints stand in.
		if given, isObject := strings.CutPrefix(strings.TrimSpace(cmp.Or(r.getenv("OPENCODE_CONFIG_CONTENT"), "{}")), "{"); isObject && r.sandboxed {
			f.env["OPENCODE_CONFIG_CONTENT"] = `{"snapshot":false,` + given // it reads JSON with trailing commas
		}
		return f
	case "kimi":
		dir := in("KIMI_CODE_HOME", ".kimi-code")
		return footprint{
			env: map[string]string{"KIMI_CODE_NO_AUTO_UPDATE": "1"}, state: []string{dir},
			guarded: under(dir, "plugins tui.toml SYSTEM.md workspace-trust updates"), busy: under(dir, "worktrees server"),
			configs: under(dir, "config.toml"), prefixes: []string{"KIMI_", "MOONSHOT_"},
			hosts: []string{"*.kimi.com", "*.kimi.ai", "api.moonshot.ai", "api.moonshot.cn"},
		}
	case "claude":
		dir := in("CLAUDE_CONFIG_DIR", ".claude")
		return footprint{
			env: map[string]string{"DISABLE_AUTOUPDATER": "1"}, state: []string{dir}, shown: under(home, ".claude.json"),
			guarded: slices.Concat(
				under(dir, ".config.json remote-settings.json daemon.json output-styles workflows dev-mods seed-admin"),
				under(dir+"/plugins", "installed_plugins.json known_marketplaces.json cache marketplaces repos"), // it keeps data of its own beside these
				recent(dir+"/shell-snapshots", r.Resume.ID), recent(dir+"/session-env", r.Resume.ID)),            // which its other sessions run before each command
			busy: under(dir, "jobs daemon bridge-spawn ssh .claude.json"), profile: filepath.Join(dir, ".claude.json"), // there with CLAUDE_CONFIG_DIR
			configs: under(dir, "settings.json"), prefixes: []string{"CLAUDE_", "ANTHROPIC_"},
			hosts: []string{"*.anthropic.com", "claude.ai", "*.claude.com"},
		}
	}
	f := footprint{env: map[string]string{}, guessed: true, anyProvider: true}
	if slices.Contains(strings.Fields(launchers), name) {
		return f
	}
	const configs = "config.toml config.json config.yaml settings.json"
	f.state, f.prefixes = []string{filepath.Join(home, "."+name), data, state}, []string{strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_"}
	f.configs = append(under(f.state[0], configs), under(settings, configs)...)
	for _, dir := range f.state {
		f.guarded = append(f.guarded, under(dir, "plugins "+strings.ToUpper(name)+".md")...)
	}
	return f
}

func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// recent lists the entries of a folder that a session still open may use, but for one.
func recent(dir, except string) (paths []string) {
	entries, _ := os.ReadDir(dir) // none, then
	times := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != except && time.Since(info.ModTime()) < 7*24*time.Hour {
			path := filepath.Join(dir, entry.Name())
			paths, times[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return times[b].Compare(times[a]) })
	return paths[:min(len(paths), 50)]
}

// prepareOpenCode writes the one file that version 1 puts into each folder of settings, and will not start without.
func (r *run) prepareOpenCode(settings string) {
	_ = os.MkdirAll(settings, 0o700) // it says so itself if it cannot do without
	dirs := []string{settings, filepath.Join(r.getenv("HOME"), ".opencode"), r.getenv("OPENCODE_CONFIG_DIR")}
	for _, dir := range r.projectFolders() {
		if own := filepath.Join(dir, ".opencode"); policy.Real(own) == own {
			dirs = append(dirs, own)
		}
	}
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }) {
		if file, err := os.OpenFile(filepath.Join(dir, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_, _ = file.WriteString("node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore")
			file.Close()
		}
	}
}

// scripts lists what the user keeps in a state folder to be run: programs, and what the settings or PATH lead to.
func (r *run) scripts(dir, settings string) (paths []string) {
	entries, _ := os.ReadDir(dir) // none, then
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		isProgram := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !strings.Contains(entry.Name(), ".db") && !strings.Contains(entry.Name(), ".json")
		isScript := slices.Contains(strings.Fields(".sh .bash .zsh .py .js .mjs .cjs .ts .rb"), filepath.Ext(path))
		holds := func(other string) bool { return policy.Within(other, path) }
		if isProgram || isScript || holds(policy.Real(r.path)) || slices.ContainsFunc(filepath.SplitList(r.getenv("PATH")), holds) {
			paths = append(paths, path)
		}
	}
	for _, rest := range strings.Split(settings, "/"+filepath.Base(dir)+"/")[1:] {
		name := rest[:strings.IndexAny(rest+" ", " \t\r\n\"\\;)`")]
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() && !slices.Contains(strings.Fields(".log .json .jsonl .txt"), filepath.Ext(name)) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// projectSetup lists what, in a project, a harness would later run or obey outside the sandbox.
func (r *run) projectSetup() (paths []string) {
	for _, dir := range r.projectFolders() {
		paths = append(paths, under(dir, ".opencode opencode.json opencode.jsonc .codex .kimi-code .gemini/settings.json .qwen/settings.json .agents/agents .mcp.json "+
			".claude/settings.json .claude/settings.local.json .claude/hooks .claude/agents .claude/commands")...)
	}
	return paths
}

// projectFolders lists where a harness looks for a project's setup: from where it runs up to the top of the repository.
func (r *run) projectFolders() (dirs []string) {
	top := cmp.Or(gitdir.Root(r.Workspace), r.Workspace)
	for dir := r.Dir; filepath.IsAbs(dir) && dir != "/" && policy.Within(dir, top); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
