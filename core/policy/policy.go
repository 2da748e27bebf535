// Package policy decides what the model may read, write and see. One Policy
// governs the file tools, the shell and the core's own reads for the model.
package policy

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	if own := filepath.Join(configDir, "skills"); Within(own, p.Hidden...) && p.realOf(own) == own && !Within(own, p.resolve(settings.Sandbox.Hide...)...) {
		p.Open = []string{own} // a skill's instructions refer to its other files
	}

	p.Skills = p.withTargets(slices.Concat(under(project, SkillRoots), under(p.Home, SkillRoots), []string{filepath.Join(configDir, "skills")}, settings.SkillPaths))
	guarded := slices.Concat([]string{filepath.Join(project, ".noob"), filepath.Join(configDir, "AGENTS.md")}, under(p.Home, startupFiles), systemStartup, p.Hidden)
	p.Guarded = append(p.Guarded, p.withTargets(guarded)...)
	return p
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

// A location is where a path leads.
type location struct {
	path    string
	missing bool
}

// realOf is Real for a clean path, with one system call at most: a policy has some hundred and fifty, and is made at start-up.
func (p *Policy) realOf(path string) string {
	if p.folders == nil || !filepath.IsAbs(path) {
		return Real(path)
	}
	return p.locate(path).path
}

func (p *Policy) locate(path string) location {
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 {
		return location{}
	}
	above := path[:slash]
	folder, known := p.folders[above]
	if !known {
		folder = p.locate(above)
		p.folders[above] = folder
	}
	if folder.path != above {
		path = filepath.Join(folder.path, path[slash:])
	}
	if folder.missing {
		return location{path, true}
	}
	_, err := syscall.Readlink(path, make([]byte, 1))
	if err == nil {
		path = Real(path)
	}
	return location{path, errors.Is(err, syscall.ENOENT)}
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

// Real follows the symbolic links in an absolute path, also when its end does not exist yet.
func Real(path string) string {
	missing := ""
	for links := 0; links < 40; {
		if _, err := os.Lstat(path); err == nil || path == "/" {
			if resolved, err := filepath.EvalSymlinks(path); err == nil {
				return filepath.Join(resolved, missing)
			}
			if target, err := os.Readlink(path); err == nil { // it dangles
				if !filepath.IsAbs(target) {
					target = filepath.Join(Real(filepath.Dir(path)), target)
				}
				path, links = target, links+1
				continue
			}
			break
		}
		path, missing = filepath.Dir(path), filepath.Join(filepath.Base(path), missing)
	}
	return filepath.Join(path, missing)
}

// Within reports whether path is one of dirs or lies below one.
func Within(path string, dirs ...string) bool {
	for _, dir := range dirs {
		if rest, ok := strings.CutPrefix(path, dir); ok && (rest == "" || rest[0] == '/' || dir == "/") {
			return true
		}
	}
	return false
}

func under(dir string, names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// outermost drops each path that lies within another.
func outermost(paths []string) []string {
	slices.Sort(paths)
	var kept []string
	for _, path := range paths {
		if !Within(path, kept...) {
			kept = append(kept, path)
		}
	}
	return kept
}
