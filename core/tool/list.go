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
	description: "Find files, such as src/**/*.ts.",
	params:      []param{{"pattern", text, true}},
	readOnly:    true,
	brief:       "pattern",
	run:         glob,
}

var lsTool = &tool{
	name:        "ls",
	description: "List a folder. outline (* or words) maps its code.",
	params:      []param{{"path", text, false}, {"outline", text, false}},
	readOnly:    true,
	brief:       "path",
	run:         ls,
}

const (
	maxEntries           = 200
	entriesBesideOutline = 30
)

func glob(ctx context.Context, s *Set, c *Call) (Result, error) {
	base, pattern := doublestar.SplitPattern(strings.TrimSpace(c.args.text("pattern")))
	if strings.Contains(c.args.text("pattern"), "/") {
		pattern = "/" + cmp.Or(pattern, "**")
	}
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

// globMatcher reads a pattern as ignore files do: without a slash it matches a name at any depth.
func globMatcher(pattern string) (func(rel string) bool, error) {
	pattern, negated := strings.CutPrefix(strings.TrimSpace(pattern), "!")
	anchored := strings.Contains(pattern, "/")
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	if name, ok := strings.CutPrefix(pattern, "**/"); ok && name != "" && !strings.Contains(name, "/") {
		pattern, anchored = name, false // the same, and quicker
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, invalid(fmt.Sprintf("%.80q is not a glob pattern", pattern), "close its brackets; examples: *.go, src/**/*.{ts,tsx}")
	}
	return func(rel string) bool {
		if !anchored {
			rel = path.Base(rel)
		}
		return pattern == "" || doublestar.MatchUnvalidated(pattern, rel) != negated
	}, nil
}

func ls(ctx context.Context, s *Set, c *Call) (Result, error) {
	dir, info, err := s.statReadable(ctx, c.args.text("path"))
	if err != nil {
		return Result{}, err
	}
	query, wanted := outlineQuery(c.args.text("outline"))
	if !wanted {
		return s.list(ctx, dir, info, s.limit(maxEntries))
	}
	r, err := s.outline(ctx, dir, info.IsDir(), query)
	if err == nil && info.IsDir() { // small models fill in every argument, and would not learn of the other files
		if names, err := s.list(ctx, dir, info, entriesBesideOutline); err == nil {
			r.Text = join(r.Text, names.Text)
		}
	}
	return r, err
}

func (s *Set) list(ctx context.Context, dir string, info fs.FileInfo, limit int) (Result, error) {
	name := s.Policy.Rel(dir)
	if !info.IsDir() {
		return Result{}, invalid(name+" is a file, not a folder", "use read")
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Result{}, s.fileError(ctx, dir, err)
	}
	text := listing(len(entries), limit, func(i int) string {
		if info, err := os.Stat(filepath.Join(dir, entries[i].Name())); err == nil && info.IsDir() {
			return entries[i].Name() + "/"
		}
		return entries[i].Name()
	})
	return Result{Text: name + ":\n" + cmp.Or(text, "(empty)"), Summary: fmt.Sprintf("ls %s (%s)", name, count(len(entries), "entry", "entries"))}, nil
}

func listing(total, limit int, entry func(i int) string) string {
	lines := make([]string, min(total, limit))
	for i := range lines {
		lines[i] = entry(i)
	}
	if len(lines) < total {
		lines = append(lines, fmt.Sprintf("[%d of %d; use glob with a narrower pattern for the rest]", len(lines), total))
	}
	return strings.Join(lines, "\n")
}

func (s *Set) statReadable(ctx context.Context, given string) (string, fs.FileInfo, error) {
	resolved, err := s.Policy.CheckRead(given)
	if err != nil {
		return "", nil, err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return "", nil, s.fileError(ctx, resolved, err)
	}
	return resolved, info, nil
}
