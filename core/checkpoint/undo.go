package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"noob/core/policy"
	"noob/core/textfile"
)

// A Plan is a set of changes to flip, turn by turn.
type Plan struct {
	project string
	parts   []part
}

type part struct {
	turn  *turn
	paths []string // sorted
}

func (h *History) plan(turns []*turn, keep func(path string, c *change) bool) Plan {
	plan := Plan{project: h.project}
	for _, t := range turns {
		p := part{turn: t}
		for _, path := range slices.Sorted(maps.Keys(t.Changes)) {
			if keep(path, t.Changes[path]) {
				p.paths = append(p.paths, path)
			}
		}
		if len(Plan{parts: []part{p}}.Files()) > 0 {
			plan.parts = append(plan.parts, p)
		}
	}
	return plan
}

func inside(path, scope string) bool { return scope == "." || policy.Within(path, scope) }

// Rewind plans to undo every turn from a prompt on.
func (h *History) Rewind(prompt int) Plan {
	return h.plan(h.newestFirst(prompt), func(_ string, c *change) bool { return c.UndoneAt == 0 })
}

// Undo plans to take back the newest turn that changed something in scope: a file, a folder, or ".".
func (h *History) Undo(scope string) Plan {
	for _, t := range h.newestFirst(0) {
		if plan := h.plan([]*turn{t}, func(path string, c *change) bool { return c.UndoneAt == 0 && inside(path, scope) }); plan.parts != nil {
			return plan
		}
	}
	return Plan{}
}

// Redo plans to reverse the newest undo in scope.
func (h *History) Redo(scope string) Plan {
	var newest int64
	for _, t := range h.turns {
		for path, c := range t.Changes {
			if inside(path, scope) && !c.isFolder() {
				newest = max(newest, c.UndoneAt)
			}
		}
	}
	return h.plan(h.turns, func(path string, c *change) bool { return newest != 0 && c.UndoneAt == newest && inside(path, scope) })
}

func (h *History) newestFirst(fromPrompt int) []*turn {
	turns := slices.DeleteFunc(slices.Clone(h.turns), func(t *turn) bool { return t.Prompt < fromPrompt })
	slices.Reverse(turns)
	return turns
}

// Files returns the files that the plan changes.
func (p Plan) Files() []string {
	files := []string{}
	for _, part := range p.parts {
		for _, path := range part.paths {
			if !part.turn.Changes[path].isFolder() {
				files = append(files, path)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Skipped returns the files that the plan's turns changed but could not keep.
func (p Plan) Skipped() (paths []string) {
	for _, part := range p.parts {
		paths = append(paths, part.turn.Skipped...)
	}
	return paths
}

// ByCommand reports whether the plan's turns ran commands, whose changes checkpoints see only in part.
func (p Plan) ByCommand() bool {
	return slices.ContainsFunc(p.parts, func(pt part) bool { return pt.turn.Commands })
}

// Conflicts returns the files in which the plan would overwrite someone else's edit.
func (p Plan) Conflicts() []string {
	var conflicts []string
	ahead := map[string]version{} // as the parts before leave each path
	for _, part := range p.parts {
		for _, path := range part.paths {
			c := part.turn.Changes[path]
			now, known := ahead[path]
			if !known {
				now, _, _ = readPath(filepath.Join(p.project, path))
			}
			if ahead[path] = c.Saved; !c.isFolder() && !now.same(c.Saved) && (c.Mixed || !now.same(c.Expected)) {
				conflicts = append(conflicts, path)
			}
		}
	}
	slices.Sort(conflicts)
	return slices.Compact(conflicts)
}

// Apply flips the changes. What it replaces is saved first, so it can always be reversed.
func (p Plan) Apply() (err error) {
	at := time.Now().UnixNano()
	for _, part := range p.parts {
		if err = part.apply(p.project, at); err != nil {
			return err
		}
	}
	return nil
}

func (pt part) apply(project string, at int64) error {
	p, err := pt.turn.openPack()
	if err != nil {
		return err
	}
	defer p.close()
	replaced := map[string]version{}
	for _, path := range pt.paths {
		now, data, err := readPath(filepath.Join(project, path))
		if err == nil {
			_, err = p.content(pt.turn.Changes[path].Saved)
		}
		if err == nil {
			replaced[path], err = p.add(now, data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := p.sync(); err != nil {
		return err
	}
	for _, path := range slices.Backward(pt.paths) { // a folder is emptied before it is removed
		if want, now := pt.turn.Changes[path].Saved, replaced[path]; now.exists() && (!want.exists() || want.Mode.Type() != now.Mode.Type() || now.Mode&fs.ModeSymlink != 0) && isDirect(project, path) {
			_ = os.Remove(filepath.Join(project, path)) // a folder stays if the user has put something in it
		}
	}
	for _, path := range pt.paths {
		c := pt.turn.Changes[path]
		if putErr := put(project, path, c.Saved, p); putErr != nil && !c.isFolder() {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, putErr))
			continue
		}
		c.Saved, c.Expected, c.Mixed = replaced[path], c.Saved, false
		if c.UndoneAt == 0 {
			c.UndoneAt = at
		} else {
			c.UndoneAt = 0
		}
	}
	return errors.Join(err, pt.turn.save())
}

// isDirect guards against a folder that has become a link, through which a write would leave the project.
func isDirect(project, rel string) bool {
	dir := filepath.Dir(filepath.Join(project, rel))
	return filepath.IsLocal(rel) && policy.Real(dir) == dir
}

func put(project, rel string, v version, p *pack) error {
	path := filepath.Join(project, rel)
	if !isDirect(project, rel) && v.exists() {
		return errors.New("its folder is now a link")
	}
	if !v.exists() {
		if _, err := os.Lstat(path); err == nil && isDirect(project, rel) {
			return errors.New("it could not be removed")
		}
		return nil
	}
	data, err := p.content(v)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	switch {
	case err != nil:
		return err
	case v.Mode.IsDir():
		return os.MkdirAll(path, v.Mode.Perm()|0o700)
	case v.Mode&fs.ModeSymlink != 0:
		return os.Symlink(string(data), path)
	}
	if err := textfile.Write(path, data, v.Mode.Perm()); err != nil {
		return err
	}
	return os.Chmod(path, v.Mode)
}

const (
	maxDiff     = 1 << 20
	maxDiffFile = 512 << 10
)

// Diff shows how the files of an Undo plan differ now from what it would restore.
func (p Plan) Diff() (string, error) {
	var out strings.Builder
	for _, part := range p.parts {
		pack, err := part.turn.openPack()
		if err != nil {
			return "", err
		}
		defer pack.close()
		for _, path := range part.paths {
			c := part.turn.Changes[path]
			if c.isFolder() {
				continue
			}
			if out.Len() > maxDiff {
				out.WriteString("[more files follow; name one to see it]\n")
				break
			}
			old, oldErr := pack.content(c.Saved)
			now, data, nowErr := readPath(filepath.Join(p.project, path))
			if err := errors.Join(oldErr, nowErr); err != nil {
				fmt.Fprintf(&out, "%s: %v\n", path, err)
				continue
			}
			out.WriteString(diffOf(path, c.Saved, now, old, data))
		}
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

func diffOf(path string, was, now version, old, data []byte) string {
	label := func(side string, v version) string {
		if !v.exists() {
			return os.DevNull
		}
		return side + path
	}
	head := fmt.Sprintf("--- %s\n+++ %s\n", label("a/", was), label("b/", now))
	switch both := slices.Concat(old, data); {
	case was.same(now):
		return ""
	case len(both) == 0 && was.exists() != now.exists():
		return head + "an empty file\n"
	case bytes.Equal(old, data):
		return head + fmt.Sprintf("mode %v, now %v\n", was.Mode, now.Mode)
	case len(both) > 2*maxDiffFile || !utf8.Valid(both) || bytes.IndexByte(both, 0) >= 0:
		return head + fmt.Sprintf("%d bytes, now %d; too large or not UTF-8 text, so not shown\n", len(old), len(data))
	}
	return udiff.Unified(label("a/", was), label("b/", now), string(old), string(data))
}
