package policy

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// CodePaths are the variables that list where a program finds code.
var CodePaths = [...]string{"PATH", "PYTHONPATH", "NODE_PATH", "CLASSPATH", "RUBYLIB", "PERL5LIB", "LD_LIBRARY_PATH", "LD_PRELOAD", "BASH_ENV", "VIRTUAL_ENV"}

// InReach reports whether a command could decide what an absolute path holds, be it through a link on the way.
func (p *Policy) InReach(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if Within(Real(path), p.Writable...) {
			return true
		}
	}
	return false
}

// DropReachable is for a program that runs outside the sandbox. It takes the
// folders that commands can write, such as an active .venv, out of CodePaths.
func (p *Policy) DropReachable(vars map[string]string) {
	for _, name := range CodePaths {
		kept := slices.DeleteFunc(filepath.SplitList(vars[name]), func(dir string) bool { return !p.Unconfined && (!filepath.IsAbs(dir) || p.InReach(dir)) })
		if vars[name] = strings.Join(kept, ":"); len(kept) == 0 {
			delete(vars, name)
		}
	}
}

// OutsideEnviron is the environment for a program that runs outside the sandbox, as exec.Cmd takes it.
func (p *Policy) OutsideEnviron() []string {
	vars, environ := p.Env.Full(), []string{}
	p.DropReachable(vars)
	for name, value := range vars {
		environ = append(environ, name+"="+value)
	}
	return environ
}

// Installed finds a program on the user's PATH, and passes over any that a command could have written.
func (p *Policy) Installed(name string) (path string, found bool) {
	for _, folder := range filepath.SplitList(p.Env.User("PATH")) {
		path = filepath.Join(folder, name)
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) && (p.Unconfined || !p.InReach(path)) {
			return path, true
		}
	}
	return "", false
}
