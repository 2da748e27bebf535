package checkpoint

import (
	"context"
	"errors"
	"slices"
	"time"

	"noob/core/policy"
	"noob/core/search"
)

// Prepare makes the first look at a large project, which WatchTree would otherwise wait for.
func (h *History) Prepare(ctx context.Context, skip []string) {
	if !(search.Tree{Root: h.project}).IsLarge(ctx) {
		return
	}
	_ = h.whileLooking(ctx, func() error { // WatchTree will meet the same error
		if h.looked { // a command may be running, whose changes this would swallow
			return nil
		}
		return h.refresh(ctx, skip)
	})
}

// While a command runs for longer than this, the user may well have saved a file.
const timeToEdit = 1500 * time.Millisecond

// WatchTree precedes a command, which may change anything that is not ignored
// or among the paths to skip. It returns nil if it cannot, and says why once.
func (h *History) WatchTree(ctx context.Context, skip []string) (Finish, error) {
	if h.gaveUp {
		return nil, nil
	}
	h.used = true
	if err := h.whileLooking(ctx, func() error { return h.refresh(ctx, skip) }); err != nil {
		h.gaveUp = errors.Is(err, errTreeTooLarge)
		return nil, err
	}
	started := time.Now()
	return func() ([]Changed, error) {
		slow := time.Since(started) > timeToEdit
		d := &differences{changed: map[string]difference{}, unknown: map[string]bool{}}
		// Even if the mirror could not take it all in, as on a full disk, what was found is recorded.
		lookErr := h.whileLooking(context.Background(), func() error { return h.look(context.Background(), d) })
		t, was := h.current, map[string]before{}
		t.Commands, t.Skipped = true, append(t.Skipped, d.vanished...)
		for rel := range d.changed {
			switch old, now, known := d.of(rel); {
			case !known:
			case old.name == "":
				// It may be all that is left of an ignored file that was moved.
				was[rel] = before{content: func() ([]byte, error) { return nil, nil }, doubtful: slow || d.vanished != nil}
			case old.version.exists():
				// A change that no watch was told of, such as one through a new hard link, is found late.
				late := old.stamp.inode == now.stamp.inode && now.stamp.changed < started.Add(-timeToEdit).UnixNano()
				was[rel] = before{old.version, func() ([]byte, error) { return h.mirror.pack.content(old.version) }, slow || late}
			case old.stamp != now.stamp:
				was[rel] = before{}
			}
		}
		changed, err := h.record(was)
		return changed, errors.Join(lookErr, err)
	}, nil
}

func (h *History) whileLooking(ctx context.Context, work func() error) error {
	select {
	case h.looking <- struct{}{}:
		defer func() { <-h.looking }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *History) refresh(ctx context.Context, skip []string) error {
	if h.tooBig {
		return errTreeTooLarge
	}
	skip = slices.DeleteFunc(slices.Clone(skip), func(path string) bool { return !policy.Within(path, h.project) })
	if !slices.Equal(skip, h.skip) {
		h.skip = skip
		h.mirror.changes.Close()
	}
	h.recheck.handOver(&h.mirror.changes)
	err := h.mirror.open()
	if err == nil {
		err = h.look(ctx, nil)
	}
	h.looked, h.tooBig = h.looked || err == nil, errors.Is(err, errTreeTooLarge)
	return err
}

func (h *History) look(ctx context.Context, into *differences) error {
	return (&look{mirror: &h.mirror, tree: h.tree(h.skip), differences: into}).run(ctx)
}

func (h *History) tree(skip []string) search.Tree {
	return search.Tree{Root: h.project, Keep: policy.IsEnvFile, Skip: func(path string) bool { return policy.Within(path, skip...) }}
}
