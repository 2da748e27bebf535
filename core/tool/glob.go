package tool

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"noob/core/search"
)

var globTool = &tool{
	name:        "glob",
	description: "Find files by name. **/* is all.",
	params:      []param{{"pattern", text, true}},
	readOnly:    true,
	brief:       "pattern",
	run:         glob,
}

func glob(ctx context.Context, s *Set, c *Call) (Result, error) {
	base, pattern := s.splitGlob(strings.TrimSpace(c.args.text("pattern")))
	matches, err := globMatcher(pattern)
	if err != nil {
		return Result{}, err
	}
	root, _, err := s.statReadable(ctx, base)
	if err != nil {
		return Result{}, err
	}
	depth := math.MaxInt
	if strings.Contains(pattern, "/") && !strings.Contains(pattern, "**") {
		depth = strings.Count(pattern, "/")
	}
	found := newest{limit: s.limit(maxEntries)}
	err = s.tree(root).Walk(ctx, func(rel string, entry search.Entry) error {
		switch {
		case entry.IsDir() && strings.Count(rel, "/")+1 >= depth:
			return fs.SkipDir
		case !entry.IsDir() && matches(rel):
			if stat, err := entry.Stat(); err == nil {
				found.add(dated{rel, stat.Mtim.Nano()})
			}
		}
		return nil
	})
	if err != nil {
		return Result{}, s.fileError(ctx, root, err)
	}
	found.trim()
	text := listing(found.total, found.limit, func(i int) string { return s.Policy.Rel(filepath.Join(root, found.files[i].rel)) })
	return Result{
		Text:    cmp.Or(text, "no files match; try a wider pattern, or ls for ignored files"),
		Summary: fmt.Sprintf("glob %s (%s)", c.Brief, count(found.total, "file", "files")),
	}, nil
}

// splitGlob parts a pattern into the folder to walk and the rest. A folder that
// exists is taken by its name, even one such as [id].
func (s *Set) splitGlob(given string) (base, pattern string) {
	if !strings.Contains(given, "/") {
		return ".", given
	}
	base, pattern = doublestar.SplitPattern(given)
	for name, rest, more := strings.Cut(pattern, "/"); more; name, rest, more = strings.Cut(pattern, "/") {
		if info, err := os.Stat(s.Policy.Abs(filepath.Join(base, name))); err != nil || !info.IsDir() {
			break
		}
		base, pattern = filepath.Join(base, name), rest
	}
	return base, "/" + cmp.Or(pattern, "**")
}

type dated struct {
	rel      string
	modified int64
}

func newerFirst(a, b dated) int {
	if a.modified == b.modified {
		return strings.Compare(a.rel, b.rel)
	}
	return cmp.Compare(b.modified, a.modified)
}

// newest counts files and keeps the newest.
type newest struct {
	limit int
	mu    sync.Mutex
	total int
	files []dated
	last  *dated // no older one is wanted
}

func (n *newest) add(file dated) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.total++; n.last != nil && newerFirst(file, *n.last) > 0 {
		return
	}
	if n.files = append(n.files, file); len(n.files) > 4*n.limit {
		n.trim()
	}
}

func (n *newest) trim() {
	if slices.SortFunc(n.files, newerFirst); len(n.files) > n.limit {
		n.files, n.last = n.files[:n.limit], new(n.files[n.limit])
	}
}

// globMatcher reads a pattern as ignore files do: without a slash it matches a
// name at any depth. Brackets also stand for themselves, as in app/[id].tsx.
func globMatcher(pattern string) (func(rel string) bool, error) {
	pattern, negated := strings.CutPrefix(strings.TrimSpace(pattern), "!")
	if strings.Contains(pattern, ",*") && !strings.Contains(pattern, "{") { // a list, such as *.c,*.h
		pattern = "{" + pattern + "}"
	}
	anchored := strings.Contains(pattern, "/")
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	if name, ok := strings.CutPrefix(pattern, "**/"); ok && name != "" && !strings.Contains(name, "/") {
		pattern, anchored = name, false // the same, and quicker
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, invalid(fmt.Sprintf("%.80q is not a glob pattern", pattern), "close its brackets; examples: *.go, src/**/*.{ts,tsx}")
	}
	literal := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern)
	return func(rel string) bool {
		if !anchored {
			rel = path.Base(rel)
		}
		return pattern == "" || (doublestar.MatchUnvalidated(pattern, rel) || (literal != pattern && doublestar.MatchUnvalidated(literal, rel))) != negated
	}, nil
}
