// Package guard undoes what a command planted to run later outside the
// sandbox. Mounts and Landlock cannot do that alone: they cannot protect a path
// that does not exist yet, nor tell git remote add from git config core.pager.
package guard

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"noob/core/gitdir"
	"noob/core/policy"
)

// A Baseline is the guarded state before a command. It can be sent as JSON.
type Baseline struct {
	Project  string
	Roots    []string // where repositories are looked for
	Skip     []string
	ReadOnly []string        // mounted so for the command: a change there is the user's
	Trees    map[string]tree // guarded paths
	Folders  []string        // on the way to those; they must not become links
	Repos    map[string]repo // by identity, so that a moved repository keeps its hooks
	Pointers map[string]entry
	Targets  []string // where Pointers lead

	// EnvFiles are those that the scan came across.
	EnvFiles []string `json:"-"`
}

type repo struct {
	Hooks   tree
	Configs map[string]entry
}

var configNames = []string{"config", "config.worktree"}

// reach returns where repositories are looked for, and what is left out there.
func reach(p *policy.Policy) (roots, skip []string) {
	roots = append([]string{p.Project}, p.GitDirs...)
	for _, path := range slices.Concat(p.Hidden, []string{p.Cache, "/proc", "/sys", "/dev", "/run"}) {
		if policy.Within(path, roots...) && path != p.Project {
			skip = append(skip, path)
		}
	}
	return roots, skip
}

// Prepare makes the next Take quick.
func (s *Scanner) Prepare(ctx context.Context, p *policy.Policy) {
	roots, skip := reach(p)
	s.scan(ctx, roots, skip)
}

// Take records what the policy guards, less the paths that the command sees read-only.
func (s *Scanner) Take(ctx context.Context, p *policy.Policy, readOnly []string) (*Baseline, error) {
	b := &Baseline{
		Project: p.Project, ReadOnly: readOnly,
		Trees: map[string]tree{}, Repos: map[string]repo{}, Pointers: map[string]entry{},
	}
	b.Roots, b.Skip = reach(p)
	for _, path := range slices.Concat(p.Guarded, p.Skills) {
		b.guardPath(path, p)
	}
	found := s.scan(ctx, b.Roots, b.Skip)
	b.EnvFiles = found.envFiles
	for dir, id := range found.repos {
		r := repo{readHooks(dir), map[string]entry{}}
		for _, name := range configNames {
			r.Configs[name], _ = readEntry(filepath.Join(dir, name))
		}
		b.Repos[id] = r
	}
	for _, path := range found.pointers {
		if e, ok := readEntry(path); ok {
			b.Pointers[path], b.Targets = e, append(b.Targets, gitdir.Follow(path))
		}
	}
	return b, ctx.Err()
}

func (b *Baseline) guardPath(path string, p *policy.Policy) {
	_, err := os.Lstat(path)
	if outOfReach := err == nil && policy.Within(path, p.Hidden...); outOfReach || policy.Within(path, b.ReadOnly...) {
		return
	}
	b.Trees[path] = readTree(path)
	for dir := filepath.Dir(path); policy.Within(dir, p.Writable...) && !policy.Within(p.Project, dir); dir = filepath.Dir(dir) {
		if isLink(dir) {
			b.Trees[dir] = readTree(dir)
		} else if !slices.Contains(b.Folders, dir) {
			b.Folders = append(b.Folders, dir)
		}
	}
}

// A Report lists what Restore undid.
type Report struct {
	Paths    []string
	Kept     string // a folder with a copy of what was taken away
	Err      error  // what could not be undone
	EnvFiles []string

	onlyLook bool
}

func (r *Report) note(path string) {
	if !policy.Within(path, r.Paths...) {
		r.Paths = append(r.Paths, path)
	}
}

// Restore undoes every change to guarded state since the baseline.
func (s *Scanner) Restore(b *Baseline) Report { return s.compare(b, Report{}) }

// Changed lists what Restore would undo.
func (s *Scanner) Changed(b *Baseline) []string { return s.compare(b, Report{onlyLook: true}).Paths }

func (s *Scanner) compare(b *Baseline, r Report) Report {
	for _, dir := range b.Folders {
		if isLink(dir) {
			r.remove(dir)
		}
	}
	var tops []string
	for top := range b.Trees {
		tops = append(tops, top)
	}
	slices.Sort(tops) // a link is put back before what lies behind it
	for _, top := range tops {
		r.restoreTree(top, b.Trees[top], readTree(top))
	}
	found := s.scan(context.Background(), b.Roots, b.Skip)
	r.EnvFiles = found.envFiles
	for dir, id := range found.repos {
		if !policy.Within(dir, b.ReadOnly...) {
			r.restoreRepo(dir, b.Repos[id], b)
		}
	}
	for _, path := range found.pointers {
		now, exists := readEntry(path)
		was, existed := b.Pointers[path]
		if !exists || (existed && was.equal(now)) || policy.Within(path, b.ReadOnly...) {
			continue
		}
		if target := gitdir.Follow(path); target == "" || (found.repos[target] == "" && !slices.Contains(b.Targets, target)) {
			if r.remove(path); existed {
				r.put(path, was)
			}
		}
	}
	slices.Sort(r.Paths)
	return r
}

func (r *Report) restoreRepo(dir string, before repo, b *Baseline) {
	if hooks := filepath.Join(dir, "hooks"); !policy.Within(hooks, b.ReadOnly...) {
		r.restoreTree(hooks, before.Hooks, readHooks(dir))
	}
	for _, name := range configNames {
		path, was := filepath.Join(dir, name), before.Configs[name]
		now, exists := readEntry(path)
		if !exists || now.equal(was) {
			continue
		}
		if now.Mode.IsRegular() && now.Mtime == 0 {
			filtered := filterConfig(string(was.Data), string(now.Data), dir, b.Project)
			if filtered == string(now.Data) {
				continue
			}
			was = entry{Mode: now.Mode, Data: []byte(filtered)}
		}
		if r.remove(path); was.Mode != 0 {
			r.put(path, was)
		}
	}
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
