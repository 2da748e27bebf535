package search

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A Tracker walks one tree again and again, keeps a T for each folder, and
// passes over those that are quiet: nothing in them has changed since their
// last visit. That takes a watch from the kernel. A folder without one is never
// quiet, which costs only time. The zero value is ready for one walk at a time.
type Tracker[T any] struct {
	root  *node[T]
	large atomic.Bool
}

type node[T any] struct {
	mark
	path     string
	state    T
	children []*node[T] // by name

	watch *watch
	moved bool // the path may lead to another folder than the watched one
	again bool
}

// A mark is the part of a node that its watch sets, from any goroutine.
type mark struct {
	parent  *mark
	stirred atomic.Bool // something happened in the folder
	due     atomic.Bool // the next walk must come this way
}

func (m *mark) stir() {
	m.stirred.Store(true)
	m.summon()
}

// summon goes upward and a walk clears downward, so neither loses the other's work.
func (m *mark) summon() {
	for ; m != nil; m = m.parent {
		m.due.Store(true)
	}
}

// A watch stirs the marks of one folder.
type watch struct {
	id    int
	path  string
	blind bool // changes can happen there without an event
	marks []*mark
}

// A Visit is what a visitor found in a folder.
type Visit struct {
	Subfolders []string // the sorted names of those to walk
	Looked     int      // at how many entries
	Again      bool     // it is not to count as quiet next time
}

// A Visitor is called from several goroutines, for a folder before its
// subfolders. The root has no parent. It meets a quiet folder too, on the way to
// another or below one for which it returned a Visit. A nil result changes nothing.
type Visitor[T any] func(dir string, state, parent *T, quiet bool) *Visit

// Walk visits every folder that is not quiet. It misses no change that was made before it began.
func (k *Tracker[T]) Walk(ctx context.Context, root string, visit Visitor[T]) {
	if k.root == nil || k.root.path != root {
		k.Close()
		k.root = &node[T]{path: root}
	}
	local := isLocal(root)
	watches.catchUp()
	var pool Pool
	var looked atomic.Int64
	var walk func(n *node[T], parent *T)
	walk = func(n *node[T], parent *T) {
		if GiveWay(ctx); ctx.Err() != nil {
			n.summon()
			return
		}
		n.due.Store(false)
		still := n.renew(local && k.large.Load())
		v := visit(n.path, &n.state, parent, still && !n.again)
		if v != nil {
			n.adopt(v.Subfolders)
			if n.again = v.Again; looked.Add(int64(v.Looked)) > largeTree {
				k.large.Store(true)
			}
		}
		if n.again || n.watch == nil || n.watch.blind {
			n.summon()
		}
		for _, child := range n.children {
			if child.moved = child.moved || !still; child.moved || v != nil || child.due.Load() {
				pool.Do(func() { walk(child, &n.state) })
			}
		}
	}
	k.root.moved = true
	pool.Run(func() { walk(k.root, nil) })
}

// renew reports whether the folder's watch has been silent, and starts the next period. It comes before reading the folder.
func (n *node[T]) renew(mayWatch bool) (still bool) {
	was, stirred := n.watch, n.stirred.Swap(false)
	if mayWatch && (n.moved || stirred || was == nil) {
		n.watch = watches.add(n.path, &n.mark)
		watches.release(was, &n.mark)
	}
	n.moved = false
	return mayWatch && !stirred && was != nil && n.watch == was && !was.blind
}

func (n *node[T]) adopt(names []string) {
	dir, old := strings.TrimSuffix(n.path, "/")+"/", n.children
	if slices.EqualFunc(old, names, func(child *node[T], name string) bool { return child.path[len(dir):] == name }) {
		return
	}
	n.children = make([]*node[T], len(names))
	for i, name := range names {
		for ; len(old) > 0 && old[0].path[len(dir):] < name; old = old[1:] {
			old[0].release()
		}
		if len(old) > 0 && old[0].path[len(dir):] == name {
			n.children[i], old = old[0], old[1:]
		} else {
			n.children[i] = &node[T]{mark: mark{parent: &n.mark}, path: dir + name}
		}
	}
	for _, gone := range old {
		gone.release()
	}
}

func (n *node[T]) release() {
	watches.release(n.watch, &n.mark)
	for _, child := range n.children {
		child.release()
	}
}

// Stir has the next walk visit a folder, given from the root with a final slash, whatever its watch says.
func (k *Tracker[T]) Stir(rel string) {
	n := k.root
	for name, rest, more := strings.Cut(rel, "/"); n != nil && more; name, rest, more = strings.Cut(rest, "/") {
		at, found := slices.BinarySearchFunc(n.children, name, func(child *node[T], name string) int {
			return strings.Compare(filepath.Base(child.path), name)
		})
		if !found {
			break
		}
		n = n.children[at]
	}
	if n != nil {
		n.stir()
	}
}

// Watching reports whether the next walk may find a folder quiet.
func (k *Tracker[T]) Watching() bool { return k.root != nil && k.large.Load() }

// Close forgets the tree and gives its watches back. The next walk starts afresh.
func (k *Tracker[T]) Close() {
	if k.root != nil {
		go k.root.release() // no one need wait, least of all a process that is ending
		k.root = nil
	}
}

// Changes walks the folders of a Tree that may have changed since its last walk.
type Changes struct {
	Tracker[folderRules]
	top rules
}

type folderRules struct{ above, inForce rules }

// Walk calls visit from several goroutines. If that returns true the folder is
// visited next time as well. The tree must skip the same paths until Close.
func (c *Changes) Walk(ctx context.Context, t Tree, visit func(f *Folder) (again bool)) {
	if top := rulesAbove(t.Root); !top.equal(c.top) {
		c.top = top
	}
	c.Tracker.Walk(ctx, t.Root, func(dir string, state, parent *folderRules, quiet bool) *Visit {
		above := c.top
		if parent != nil {
			above = parent.inForce
		}
		if quiet && above.equal(state.above) {
			return nil
		}
		f := t.open(strings.TrimLeft(dir[len(t.Root):]+"/", "/"), above)
		defer f.file.Close()
		*state = folderRules{above, f.rules}
		v := &Visit{Looked: len(f.Entries), Again: visit(f) || f.Unreadable}
		for _, entry := range f.Entries {
			if entry.IsDir() {
				v.Subfolders = append(v.Subfolders, entry.Name())
			}
		}
		return v
	})
}

// Settled reports whether a change time, in Unix nanoseconds, is old enough
// that another change would get a different one.
func Settled(changed int64) bool {
	tick := 20 * time.Millisecond
	if changed%int64(time.Second) == 0 { // a file system that counts seconds
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, changed)) > tick
}
