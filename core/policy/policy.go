// Package policy decides what the model may read, write and see. One Policy
// governs the file tools, the shell and the core's own reads for the model.
package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"noob/core/config"
)

// A Policy is fixed once made. Its paths are absolute.
type Policy struct {
	Project    string
	Home       string
	Cache      string // where toolchains keep their downloads
	Unconfined bool

	Writable []string
	Hidden   []string // neither read nor written
	Open     []string // folders inside hidden ones that may be read all the same
	Guarded  []string // run later outside the sandbox, so never written; may not exist
	Skills   []string // guarded too, but file tools may write there after a yes
	GitDirs  []string // the project's repository, where it lies outside the project

	// WholeRepository, set when the project is a part of one, makes the policy for all of it.
	WholeRepository func() *Policy

	Env *Environment

	shown   []string
	folders map[string]location // those followed so far, while the policy is being made
}

// New works out the policy for a project, whose path has no symbolic links.
func New(project, configDir string, settings *config.Settings, environ []string) *Policy {
	env := newEnvironment(environ, settings.Sandbox)
	p := &Policy{Project: project, Unconfined: settings.Unconfined, Env: env, folders: map[string]location{}}
	defer func() { p.folders = nil }()
	p.Home = p.realOf(filepath.Clean(cmp.Or(env.User("HOME"), "/nonexistent")))
	p.Cache = p.realOf(filepath.Join(cmp.Or(env.User("XDG_CACHE_HOME"), filepath.Join(p.Home, ".cache")), "noob", "toolchains"))
	configDir = p.realOf(configDir)

	p.Writable = append(p.resolve(project, "/tmp", env.User("TMPDIR"), "/dev/shm", p.Cache), p.resolve(settings.Sandbox.Write...)...)
	if root := p.addRepository(); root != "" && root != project && root != p.Home {
		p.WholeRepository = func() *Policy {
			whole := New(root, configDir, settings, environ)
			whole.Guarded = slices.Concat(whole.Guarded, p.Guarded, p.Skills)
			return whole
		}
	}

	hidden := slices.Concat(under(p.Home, credentialStores), systemSecrets, []string{configDir}, under(configDir, configSecrets))
	hidden = append(hidden, env.User("GNUPGHOME"), env.User("XAUTHORITY"), env.User("GOOGLE_APPLICATION_CREDENTIALS"), env.User("AWS_SHARED_CREDENTIALS_FILE"))
	hidden = append(hidden, filepath.Join(cmp.Or(env.User("XDG_STATE_HOME"), filepath.Join(p.Home, ".local", "state")), "noob", "run-journals"))
	for _, store := range movedStores {
		if dir := env.User(store[0]); dir != "" {
			hidden = append(hidden, filepath.Join(dir, store[1]))
		}
	}
	if xdg := env.User("XDG_CONFIG_HOME"); xdg != "" {
		for _, store := range credentialStores {
			if name, ok := strings.CutPrefix(store, ".config/"); ok {
				hidden = append(hidden, filepath.Join(xdg, name))
			}
		}
	}
	p.shown = p.resolve(settings.Sandbox.Show...)
	p.Hidden = outermost(slices.DeleteFunc(p.resolve(append(hidden, settings.Sandbox.Hide...)...), p.isLifted))
	// A skill's instructions refer to its other files, and a tool runs in the sandbox.
	for _, own := range under(configDir, []string{"skills", OwnTools}) {
		if Within(own, p.Hidden...) && p.realOf(own) == own && !Within(own, p.resolve(settings.Sandbox.Hide...)...) {
			p.Open = append(p.Open, own)
		}
	}

	p.Skills = p.withTargets(slices.Concat(under(project, SkillRoots), under(p.Home, SkillRoots), []string{filepath.Join(configDir, "skills")}, settings.SkillPaths))
	guarded := slices.Concat([]string{filepath.Join(project, ".noob"), filepath.Join(configDir, "AGENTS.md")}, under(p.Home, startupFiles), systemStartup, p.Hidden, withLinksIn(filepath.Join(configDir, OwnTools)))
	p.Guarded = append(p.Guarded, p.withTargets(guarded)...)
	return p
}

// withLinksIn lists a folder and the links in it, so that what they lead to is guarded too.
func withLinksIn(dir string) []string {
	paths := []string{dir}
	entries, _ := os.ReadDir(dir) // few users have one
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// isLifted reports whether a path that would be hidden must stay in sight.
func (p *Policy) isLifted(path string) bool {
	return Within(path, p.shown...) || slices.ContainsFunc(p.Writable, func(w string) bool { return Within(w, path) })
}

// Sockets finds the sockets that commands must not connect to, as they are now.
func (p *Policy) Sockets() []string {
	sockets := []string{p.Env.User("SSH_AUTH_SOCK"), p.Env.User("XDG_RUNTIME_DIR"), "~/.docker/run", "~/.docker/desktop"}
	if docker, ok := strings.CutPrefix(p.Env.User("DOCKER_HOST"), "unix://"); ok {
		sockets = append(sockets, docker)
	}
	for _, pattern := range desktopSockets {
		matches, _ := filepath.Glob(pattern)
		sockets = append(sockets, matches...)
	}
	return outermost(slices.DeleteFunc(p.resolve(sockets...), p.isLifted))
}

// Broad reports whether the project holds the whole home folder or system.
func (p *Policy) Broad() bool { return Within(p.Home, p.Project) }

// Abs makes a path absolute from the project, and expands a leading ~.
func (p *Policy) Abs(path string) string { return p.from(p.Project, path) }

// Rel shortens a path inside the project, for showing.
func (p *Policy) Rel(path string) string {
	if rel, err := filepath.Rel(p.Project, path); err == nil && Within(path, p.Project) {
		return rel
	}
	return path
}

func (p *Policy) from(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(p.Home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (p *Policy) resolve(paths ...string) []string {
	resolved := make([]string, 0, len(paths))
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, p.realOf(p.Abs(path)))
		}
	}
	return resolved
}

// withTargets keeps the paths that a command could change, and adds where their links lead.
func (p *Policy) withTargets(paths []string) []string {
	var kept []string
	for _, path := range paths {
		path = p.Abs(path)
		for _, form := range []string{path, p.realOf(path)} {
			if Within(form, p.Writable...) && !Within(p.Project, form) && !slices.Contains(kept, form) {
				kept = append(kept, form)
			}
		}
	}
	return kept
}
