// Package checkpoint records what each turn changes in a project, so that it
// can be undone. It looks only while a tool is running, so the user's own edits
// in between are never taken for the agent's. It keeps nothing in the project
// and does not use git.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"noob/core/trust"
)

// A History is one session's checkpoints. One goroutine uses it at a time, and Prepare and Recheck may run beside it.
type History struct {
	project string
	session string
	dir     string
	turns   []*turn // oldest first
	current *turn
	used    bool // it has kept something, if only the mirror
	gaveUp  bool // on commands, and has said so

	looking chan struct{} // held for the fields below
	mirror  mirror
	skip    []string
	looked  bool
	tooBig  bool

	recheck recheck
}

// Open finds a session's checkpoints. It writes only to record an undo that was killed.
func Open(configDir, project, session string, resumed bool) *History {
	dir := filepath.Join(configDir, "checkpoints", trust.Key(project))
	h := &History{project: project, session: session, dir: dir, looking: make(chan struct{}, 1), mirror: mirror{dir: filepath.Join(dir, "mirror")}}
	if h.recheck.since = time.Now(); resumed {
		h.turns = slices.DeleteFunc(loadTurns(dir), func(t *turn) bool { return !slices.Contains(t.Sessions, session) })
	}
	for _, t := range h.turns {
		t.settle(project)
	}
	return h
}

// Close releases the mirror. Prepare and Recheck must have returned.
func (h *History) Close() { h.mirror.close() }

// BeginTurn starts the checkpoint for a session's prompt, counted from 0.
func (h *History) BeginTurn(prompt int) {
	name := fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())
	h.current = &turn{Version: formatVersion, Sessions: []string{h.session}, Prompt: prompt, Changes: map[string]*change{}, dir: filepath.Join(h.dir, "turns", name)}
	if len(h.turns) > 0 {
		h.current.Follows = h.turns[len(h.turns)-1].Prompt + 1
	}
}

// EndTurn prunes old checkpoints, and returns the changed files that this one could not keep.
func (h *History) EndTurn() (skipped []string) {
	t := h.current
	if h.current = nil; t == nil {
		return nil
	}
	if len(t.Changes) > 0 || h.used {
		prune(h.dir)
	}
	h.turns = slices.DeleteFunc(h.turns, func(t *turn) bool {
		_, err := os.Stat(t.dir)
		return err != nil
	})
	slices.Sort(t.Skipped)
	return slices.Compact(t.Skipped)
}

// A Changed is a file that a tool altered.
type Changed struct {
	Path    string
	Removed bool
}

// Finish records what happened since the watch began.
type Finish func() ([]Changed, error)

// A before is a path's state ahead of a change.
type before struct {
	version
	content  func() ([]byte, error) // nil if it was not kept
	doubtful bool                   // the change may not be the tool's
}

// WatchFile precedes a change to one file, given from the project's top.
func (h *History) WatchFile(rel string) Finish {
	was := map[string]before{}
	for path := rel; path != "."; path = filepath.Dir(path) { // folders may be made for it
		v, data, err := readPath(filepath.Join(h.project, path))
		if was[path] = (before{version: v}); err == nil {
			was[path] = before{version: v, content: func() ([]byte, error) { return data, nil }}
		}
		if v.exists() || err != nil {
			break
		}
	}
	return func() ([]Changed, error) { return h.record(was) }
}

func (h *History) record(was map[string]before) (changed []Changed, err error) {
	t := h.current
	var p *pack
	for _, rel := range slices.Sorted(maps.Keys(was)) {
		old := was[rel]
		now, _, readErr := readPath(filepath.Join(h.project, rel))
		if old.content != nil && readErr == nil && now.same(old.version) {
			continue
		}
		if !now.Mode.IsDir() && !old.Mode.IsDir() {
			changed = append(changed, Changed{rel, readErr == nil && !now.exists()})
		}
		if old.content == nil || readErr != nil {
			t.Skipped = append(t.Skipped, rel)
			continue
		}
		if p == nil {
			if p, err = t.openPack(); err != nil {
				return changed, err
			}
			defer p.close()
		}
		if t.note(p, rel, old, now) != nil {
			t.Skipped = append(t.Skipped, rel)
		}
	}
	if p == nil {
		return changed, nil
	}
	if !slices.Contains(h.turns, t) {
		h.turns = append(h.turns, t)
	}
	return changed, errors.Join(p.sync(), t.save())
}

func (t *turn) note(p *pack, rel string, old before, now version) error {
	c := t.Changes[rel]
	if c == nil {
		data, err := old.content()
		if err != nil {
			return err
		}
		c = &change{}
		if c.Saved, err = p.add(old.version, data); err != nil {
			return err
		}
		t.Changes[rel] = c
	} else if !c.Expected.same(old.version) {
		c.Mixed = true
	}
	c.Mixed = c.Mixed || old.doubtful
	if c.Expected = now; c.Saved.same(now) {
		delete(t.Changes, rel)
	}
	return nil
}

// ShareWith gives a branch these checkpoints. The rewound ones go too, so that it can redo them.
func (h *History) ShareWith(branch string) error {
	return inParallel(context.Background(), syncsAtOnce, h.turns, func(t *turn) error {
		t.Sessions = append(t.Sessions, branch)
		return t.save()
	})
}

// Pruned reports whether a checkpoint from this prompt on is no longer kept.
func (h *History) Pruned(prompt int) bool { return len(h.turns) > 0 && h.turns[0].Follows > prompt }
