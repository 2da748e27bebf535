package tool

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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
