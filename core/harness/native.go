package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/policy"
	"noob/core/textfile"
)

// This file has a harness's own sandbox keep from commands what noob's would.

// existing leaves out what is missing, for which those sandboxes would put an empty file in place.
func existing(paths []string) []string {
	return slices.DeleteFunc(append([]string{}, paths...), func(path string) bool { _, err := os.Stat(path); return err != nil })
}

// withheld holds the variables that commands must not see as they are, each with what they may see of it.
func (r *run) withheld() map[string]string {
	env := r.command.Policy.Env
	vars, shown := env.Full(), env.Sandboxed()
	for name, value := range vars {
		if vars[name] = shown[name]; value == shown[name] || slices.Contains(r.Pass, name) {
			delete(vars, name)
		}
	}
	return vars
}

// claudeSandbox returns the settings that turn Claude Code's sandbox on.
func (r *run) claudeSandbox() string {
	variables := []object{}
	for _, name := range slices.Sorted(maps.Keys(r.withheld())) {
		variables = append(variables, object{"name": name, "mode": "deny"})
	}
	text, _ := json.Marshal(object{"sandbox": object{
		"enabled": true, "failIfUnavailable": true, "autoAllowBashIfSandboxed": true, "allowUnsandboxedCommands": false,
		"filesystem": object{"denyRead": existing(r.command.Policy.Hidden)}, "credentials": object{"envVars": variables},
	}})
	return string(text)
}

// codexSandbox returns the arguments that hold Codex to the access. Only a permission profile can hide a path.
func (r *run) codexSandbox(v version) []string {
	if r.Access == Full {
		return []string{"-s", "danger-full-access"}
	}
	p, rules := r.command.Policy, map[string]string{}
	rule := func(access string, paths []string) {
		for _, path := range existing(paths) {
			rules[policy.Real(path)] = access
		}
	}
	mode, base, online := "read-only", ":read-only", false
	if r.Access == WriteWorkspace {
		var writable []string
		writable, online = r.codexAllowances()
		mode, base = "workspace-write", ":workspace"
		rule("write", writable)
		rule("read", slices.DeleteFunc(slices.Concat(p.Guarded, p.Skills, r.projectSetup()), func(path string) bool { return policy.Within(path, p.Hidden...) }))
	}
	rule("deny", r.codexHidden(v))
	return []string{
		"-c", `sandbox_mode="` + mode + `"`, // the profile wins; -s would turn it off
		"-c", `default_permissions="noob"`,
		"-c", fmt.Sprintf(`permissions.noob={extends=%q,network={enabled=%t},filesystem=%s}`, base, online, tomlTable(rules)),
		"-c", "shell_environment_policy.set=" + tomlTable(r.withheld()), // its exclude list would replace the user's
	}
}

// codexHidden gives an older Codex only the folders: with two files to deny, it can run no command.
func (r *run) codexHidden(v version) []string {
	hidden := existing(r.command.Policy.Hidden)
	if fixed := (version{0, 163, 0}); v.before(fixed) {
		hidden = slices.DeleteFunc(hidden, func(path string) bool { info, err := os.Stat(path); return err != nil || !info.IsDir() })
		if r.Resume.ID == "" {
			r.note("warning: Codex %s cannot hide single files such as ~/.netrc from its commands; update it to %s or later", v, fixed)
		}
	}
	return hidden
}

var (
	codexSection = textfile.Pattern(`(?m)^\s*\[sandbox_workspace_write\].*(\n\s*[^\[\s].*)*|^\s*sandbox_workspace_write\b.*`)
	codexComment = textfile.Pattern(`(?m)(^|\s)#.*`)
	codexOnline  = textfile.Pattern(`network_access\s*=\s*true`)
	codexRoot    = textfile.Pattern(`["']([/~][^"']*)["']`)
)

// codexAllowances adds to noob's settings the user's sandbox_workspace_write, which Codex ignores under a profile.
func (r *run) codexAllowances() (writable []string, online bool) {
	own := r.Config.Settings().Sandbox
	theirs := strings.Join(codexSection().FindAllString(codexComment().ReplaceAllString(r.codexConfig(), ""), -1), "\n")
	paths := slices.Clone(own.Write)
	for _, match := range codexRoot().FindAllStringSubmatch(theirs, -1) {
		paths = append(paths, match[1])
	}
	for _, path := range paths {
		writable = append(writable, r.command.Policy.Abs(path))
	}
	return writable, own.Network == config.NetworkOpen || codexOnline().MatchString(theirs)
}

func (r *run) codexConfig() string {
	home := cmp.Or(r.getenv("CODEX_HOME"), filepath.Join(r.getenv("HOME"), ".codex"))
	file, err := textfile.Read(filepath.Join(home, "config.toml"))
	if err != nil {
		return ""
	}
	return file.Text
}

// tomlTable writes its strings as JSON does, which TOML reads too.
func tomlTable(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key, _ := json.Marshal(name)
		value, _ := json.Marshal(values[name])
		pairs = append(pairs, string(key)+"="+string(value))
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
