package checkpoint

import (
	"context"
	"path"
	"sync"
	"time"

	"noob/core/search"
)

// A recheck finds the changes that no watch reports: those made through a new hard link or a memory map.
type recheck struct {
	running sync.Mutex // held for since
	since   time.Time  // when the last complete one began
	folders sync.Map   // that the next look must read, by search.Folder.Rel
}

// Some file systems round a change time down by this much.
const coarsestTick = 2 * time.Second

// Recheck goes over every file of a watched project. It leaves the mirror alone, so no command waits for it.
func (h *History) Recheck(ctx context.Context) {
	r := &h.recheck
	if !r.running.TryLock() {
		return
	}
	defer r.running.Unlock()
	var tree *search.Tree
	_ = h.whileLooking(ctx, func() error {
		if h.mirror.changes.Watching() {
			watched := h.tree(h.skip)
			tree = &watched
		}
		return nil
	})
	if tree == nil {
		return
	}
	began, since := time.Now(), r.since.Add(-coarsestTick).UnixNano()
	err := tree.Walk(ctx, func(rel string, entry search.Entry) error {
		if entry.IsDir() {
			return nil
		}
		if stat, err := entry.Stat(); err == nil && stat.Ctim.Nano() >= since {
			folder, _ := path.Split(rel)
			r.folders.Store(folder, true)
		}
		return nil
	})
	if err == nil {
		r.since = began
	}
}

// handOver is for a look ahead of a command. The look after one would put these changes down to it.
func (r *recheck) handOver(to *search.Changes) {
	for folder := range r.folders.Range {
		r.folders.Delete(folder)
		to.Stir(folder.(string))
	}
}
