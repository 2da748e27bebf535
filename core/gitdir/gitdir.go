// Package gitdir finds git's folders without running git.
package gitdir

import (
	"os"
	"path/filepath"
	"strings"

	"noob/core/textfile"
)

// Root returns the top of the work tree that holds dir, or "" outside a repository.
func Root(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Of returns a work tree's own git folder, and the one it shares with its
// sibling work trees, which is usually the same. Both are "" if there is none.
func Of(root string) (own, common string) {
	if root == "" {
		return "", ""
	}
	if own = Follow(filepath.Join(root, ".git")); !Is(own) {
		return "", ""
	}
	if common = Follow(filepath.Join(own, "commondir")); !Is(common) {
		common = own
	}
	return own, common
}

// Follow returns the real folder that a .git entry or a commondir file leads to, or "".
func Follow(path string) string {
	if text := start(path); text != "" {
		target := strings.TrimRight(strings.TrimPrefix(text, "gitdir: "), "\r\n")
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + "/" + target // not Join: ".." must follow links
		}
		path = target
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	return resolved
}

var head = textfile.Pattern(`^(ref:\s*refs/|[0-9a-fA-F]{40})`)

// Is reports whether git could take dir for a repository, whatever its name.
func Is(dir string) bool {
	if dir == "" {
		return false
	}
	path := filepath.Join(dir, "HEAD")
	if target, err := os.Readlink(path); err == nil {
		return strings.HasPrefix(target, "refs/")
	}
	return head().MatchString(start(path))
}

func start(path string) string {
	f, _, err := textfile.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	buf := make([]byte, 4096)
	n, _ := f.Read(buf)
	return string(buf[:n])
}
