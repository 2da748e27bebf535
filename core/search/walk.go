// Package search lists a project's files the way git sees them, notices which
// of its folders change, and finds text in them.
package search

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"noob/core/policy"
)

// A Tree is a folder to walk. A walk leaves out .git and what ignore files name, and follows no links.
type Tree struct {
	Root string // absolute, without symbolic links
	// Skip, when set, leaves out an absolute path and all below it.
	Skip func(path string) bool
	// Keep, when set, names files that are wanted even if they are ignored.
	Keep func(name string) bool
}

// Visible returns the tree at root, less what a policy hides.
func Visible(p *policy.Policy, root string) Tree {
	holdsHidden := slices.ContainsFunc(p.Hidden, func(path string) bool { return policy.Within(path, root) })
	if !holdsHidden && !p.IsHidden(root) && root != "/" && !policy.Within(root, "/proc") {
		return Tree{Root: root} // asking about each path is a tenth of a search's time
	}
	return Tree{Root: root, Skip: p.IsHidden}
}

// A Folder is one folder of a tree, valid while it is being visited.
type Folder struct {
	Rel        string  // from the root, with a final slash; empty for the root
	Entries    []Entry // by name
	Ignored    []string
	Unreadable bool

	file  *os.File
	rules rules // in force in it
}

// An Entry is a file, folder or link, valid while it is being visited.
type Entry struct {
	fs.DirEntry
	rel    string
	folder int
}

// Stat is twice as fast as Info, since the kernel need not follow the whole path again.
func (e Entry) Stat() (stat unix.Stat_t, err error) {
	err = unix.Fstatat(e.folder, e.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat, err
}

// open lists the folder at rel, given the rules in force above it.
func (t Tree) open(rel string, above rules) *Folder {
	root := strings.TrimSuffix(t.Root, "/") + "/"
	dir := root + rel
	f := &Folder{Rel: rel, rules: above, Unreadable: true}
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return f
	}
	f.file = os.NewFile(uintptr(fd), dir)
	entries, err := f.file.ReadDir(-1)
	if f.Unreadable = err != nil; rel != "" && slices.ContainsFunc(entries, isIgnoreFile) {
		f.rules = above.withThoseIn(dir[:len(dir)-1])
	}
	f.Entries = make([]Entry, 0, len(entries))
	for _, entry := range entries {
		switch path := dir + entry.Name(); {
		case entry.Name() == ".git" || (t.Skip != nil && t.Skip(path)):
		case f.rules.ignore(path, entry.IsDir()) && (t.Keep == nil || entry.IsDir() || !t.Keep(entry.Name())):
			f.Ignored = append(f.Ignored, entry.Name())
		default:
			f.Entries = append(f.Entries, Entry{entry, path[len(root):], fd})
		}
	}
	slices.SortFunc(f.Entries, func(a, b Entry) int { return strings.Compare(a.rel[len(rel):], b.rel[len(rel):]) })
	return f
}

// A large folder is shared out in batches of this many entries.
const batchSize = 64

// Walk calls visit, from several goroutines and roughly in order, with each
// entry's path from the root. If visit returns fs.SkipDir it leaves out what
// is below that entry. Any other error ends the walk.
func (t Tree) Walk(ctx context.Context, visit func(rel string, entry Entry) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if ctx.Value(spareTimeKey{}) == nil {
		walks.Add(1)
		defer walks.Add(-1)
	}
	var pool Pool
	var walk func(rel string, above rules)
	visitAll := func(entries []Entry, inForce rules) {
		for i := 0; i < len(entries) && ctx.Err() == nil; i++ {
			switch err := visit(entries[i].rel, entries[i]); {
			case err == nil && entries[i].IsDir():
				pool.Do(func() { walk(entries[i].rel+"/", inForce) })
			case err != nil && !errors.Is(err, fs.SkipDir):
				fail(err)
			}
		}
	}
	walk = func(rel string, above rules) {
		GiveWay(ctx)
		f := t.open(rel, above)
		var users atomic.Int32
		release := func() {
			if users.Add(-1) < 0 {
				f.file.Close()
			}
		}
		defer release()
		entries := f.Entries
		for ; len(entries) > batchSize; entries = entries[batchSize:] {
			batch := entries[:batchSize]
			users.Add(1)
			pool.Do(func() { visitAll(batch, f.rules); release() })
		}
		visitAll(entries, f.rules)
	}
	pool.Run(func() { walk("", rulesAbove(t.Root)) })
	return context.Cause(ctx)
}

// A tree with fewer entries is looked over in a few milliseconds, less than it takes to give watches back.
const largeTree = 2000

// IsLarge reports whether a walk takes long enough to be noticed.
func (t Tree) IsLarge(ctx context.Context) bool {
	var entries atomic.Int64
	_ = t.Walk(ctx, func(string, Entry) error {
		if entries.Add(1) > largeTree {
			return fs.SkipAll
		}
		return nil
	})
	return entries.Load() > largeTree
}

// Files returns the sorted paths of the entries that keep accepts.
func (t Tree) Files(ctx context.Context, keep func(rel string, entry fs.DirEntry) bool) ([]string, error) {
	var mu sync.Mutex
	var files []string
	err := t.Walk(ctx, func(rel string, entry Entry) error {
		if keep(rel, entry.DirEntry) {
			mu.Lock()
			files = append(files, rel)
			mu.Unlock()
		}
		return nil
	})
	slices.Sort(files)
	return files, err
}
