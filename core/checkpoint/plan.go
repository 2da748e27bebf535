package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"

	"noob/core/policy"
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
