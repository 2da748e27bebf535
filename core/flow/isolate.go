package flow

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"noob/core/config"
	"noob/core/flow/worktree"
)

// Work is what an isolated run changed.
type Work struct {
	worktree.Saved
	repo     *worktree.Repo
	c        *Context
	confined bool
}

// copying makes snapshots and applies take turns, so that they conflict only with runs.
var copying sync.Mutex

// AwaitApply returns once no Apply is under way. A program calls it before a
// forced exit, which could otherwise leave the workspace's files half written.
func AwaitApply() {
	copying.Lock()
	defer copying.Unlock()
}

// snapshot fixes what the run starts from, so that the workspace is free while it waits and works.
func (r *Run) snapshot() *Error {
	copying.Lock()
	defer copying.Unlock()
	release, failure := r.c.claim(false, r.head.Label)
	if failure != nil {
		return failure
	}
	defer release()
	cfg, err := config.Open(config.Flags{}, func(name string) string { return getenv(r.c.environ, name) })
	if err != nil {
		return because(OptionsInvalid, "noob's settings are faulty", err)
	}
	if r.repo, err = worktree.Open(r.c.Root, cfg, r.c.environ); err == nil {
		r.base, err = r.repo.Snapshot(r.ctx)
	}
	switch {
	case r.ctx.Err() != nil:
		return Stopped(r.ctx)
	case err != nil:
		return because(IsolationFailed, "an isolated run needs git, and a workspace that git tracks", err)
	}
	return nil
}

func (r *Run) turnInWorktree() *Error {
	parent, err := r.c.stateFolder("worktrees")
	var tree *worktree.Tree
	if err == nil {
		tree, err = r.repo.Add(parent, cmp.Or(r.head.Name, "run")+"-"+r.head.RunID[len("run_"):][:6], r.base)
	}
	if err != nil {
		return because(IsolationFailed, "cannot make a worktree", err)
	}
	var failure *Error
	if err = os.MkdirAll(tree.CopyOf(r.dir), 0o777); err != nil { // git keeps no empty folder
		failure = because(IsolationFailed, "cannot make cwd in the worktree", err)
	} else {
		failure = r.turn(tree.CopyOf(r.c.Root), tree.CopyOf(r.dir))
	}
	saved, err := tree.Save("Work of " + r.head.Label + " by " + r.head.Harness)
	r.result.Work = &Work{saved, r.repo, r.c, r.opts.Access != Full}
	if err != nil && failure == nil {
		return because(IsolationFailed, "the run's work is in "+tree.Dir+", but git could not commit it", err)
	}
	return failure
}

// Apply makes the same changes in the workspace's files, all of them or none,
// and then drops the branch. It stages and commits nothing.
func (w *Work) Apply() error {
	copying.Lock()
	defer copying.Unlock()
	release, failure := w.c.claim(true, "applying "+w.Branch)
	if failure != nil {
		return failure
	}
	defer release()
	switch err := w.repo.Apply(w.Saved, w.confined); {
	case errors.Is(err, worktree.ErrConflict):
		return &Error{Code: IsolationConflict, Message: "nothing was applied; the work is kept on " + w.Branch + " for you to merge", Cause: err, Work: w}
	case err != nil:
		return &Error{Code: IsolationFailed, Message: "cannot apply " + w.Branch, Cause: err, Work: w}
	}
	return nil
}

// Discard deletes the branch, and the folder if one was kept.
func (w *Work) Discard() error {
	if err := w.repo.Discard(w.Saved); err != nil {
		return because(IsolationFailed, "cannot discard "+w.Branch, err)
	}
	return nil
}
