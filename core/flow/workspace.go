package flow

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"noob/core/policy"
)

func workspaceRoot(dir string) (string, *Error) {
	root, err := filepath.Abs(dir)
	if root = policy.Real(root); err != nil || !isFolder(root) {
		return "", fail(OptionsInvalid, "the workspace %s is not a folder; name one that exists", root)
	}
	return root, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// workingDir resolves a run's cwd, which must stay inside the workspace.
func workingDir(root, cwd string) (string, *Error) {
	dir := cwd
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	switch dir = policy.Real(dir); {
	case !policy.Within(dir, root):
		return "", fail(CwdInvalid, "cwd %q leads to %s, outside the workspace %s; name a folder inside it", cwd, dir, root)
	case !isFolder(dir):
		return "", fail(CwdInvalid, "cwd %q is not a folder in %s; create it, or name another", cwd, root)
	}
	return dir, nil
}

// Env is laid over an environment: a nil value removes the variable.
type Env map[string]*string

// Over returns environ with the changes made.
func (e Env) Over(environ []string) []string {
	kept := slices.DeleteFunc(append([]string{}, environ...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := e[name]
		return changed
	})
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if e[name] != nil {
			kept = append(kept, name+"="+*e[name])
		}
	}
	return kept
}

// Check refuses what no process could be given.
func (e Env) Check() *Error {
	for name, value := range e {
		if name == "" || strings.ContainsAny(name, "=\x00") || (value != nil && strings.Contains(*value, "\x00")) {
			name, _, _ = strings.Cut(name, "=") // what follows may be a secret
			return fail(OptionsInvalid, "env cannot hold %q: a name is not empty and has no =, and neither it nor a value has a NUL", name)
		}
	}
	return nil
}

func getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
