package policy

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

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
