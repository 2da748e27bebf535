package flow

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"noob/core/policy"
)

// A claim is one use of a workspace. Any number may read, or one may write, among all of a user's processes.
type claim struct {
	root   string
	writes bool
	holder string
	board  *board // nil where there is no state folder, which leaves this process's own claims
}

var claims struct {
	sync.Mutex
	held   []*claim
	boards map[string]*board // by path
}

func (c *Context) claim(writes bool, holder string) (release func(), _ *Error) {
	claims.Lock()
	defer claims.Unlock()
	mine := &claim{c.Root, writes, holder, openBoard(c.environ)}
	for _, other := range claims.held {
		if (writes || other.writes) && (policy.Within(c.Root, other.root) || policy.Within(other.root, c.Root)) {
			return nil, conflict(other.holder, other.writes, other.root)
		}
	}
	if failure := mine.board.post(mine); failure != nil {
		return nil, failure
	}
	claims.held = append(claims.held, mine)
	return func() {
		claims.Lock()
		defer claims.Unlock()
		claims.held = slices.DeleteFunc(claims.held, func(held *claim) bool { return held == mine })
		mine.board.withdraw(mine)
	}, nil
}

func conflict(holder string, writes bool, root string) *Error {
	doing := map[bool]string{false: "reading", true: "writing to"}[writes]
	return fail(WorkspaceConflict, "%s is %s %s, and writing needs it alone; wait for that first, or isolate the runs that write", holder, doing, root)
}

// A board shows claims to other processes, as shared locks on single bytes of an empty
// file. The kernel drops them with their process, so none goes stale. It is used under claims.
type board struct {
	file  *os.File      // never closed, which would drop every lock
	users map[int64]int // of each byte
}

func openBoard(environ []string) *board {
	dir, err := stateHome(environ)
	if err != nil {
		return nil
	}
	path := filepath.Join(dir, "workspaces-1.lock")
	if claims.boards[path] == nil {
		_ = os.MkdirAll(dir, 0o700) // or the file cannot be opened
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil
		}
		if claims.boards == nil {
			claims.boards = map[string]*board{}
		}
		claims.boards[path] = &board{file, map[int64]int{}}
	}
	return claims.boards[path]
}

// A mark says that a folder, or one below it, is being read or written.
type mark struct {
	dir           string
	below, writes bool
}

func (m mark) offset() int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%t %t %s", m.below, m.writes, m.dir))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 2)
}

func (c *claim) marks() []mark {
	all := []mark{{c.root, false, c.writes}}
	for _, dir := range parents(c.root) {
		all = append(all, mark{dir, true, c.writes})
	}
	return all
}

// rivals lists the marks of the claims that this one cannot stand beside.
func (c *claim) rivals() (all []mark) {
	for _, writes := range []bool{true, false} {
		if !writes && !c.writes {
			break
		}
		all = append(all, mark{c.root, false, writes}, mark{c.root, true, writes})
		for _, dir := range parents(c.root) {
			all = append(all, mark{dir, false, writes})
		}
	}
	return all
}

func parents(dir string) (all []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		all = append(all, filepath.Dir(dir))
	}
	return all
}

// lock fails only on a file system without locks, where no other process shows either.
func (b *board) lock(command int, kind int16, offset int64) (found syscall.Flock_t, ok bool) {
	found = syscall.Flock_t{Type: kind, Start: offset, Len: 1}
	err := syscall.FcntlFlock(b.file.Fd(), command, &found)
	return found, err == nil
}

func (b *board) post(c *claim) *Error {
	if b == nil {
		return nil
	}
	// Marking comes before looking, so of two that come at once at least one sees the other.
	for _, m := range c.marks() {
		if b.users[m.offset()]++; b.users[m.offset()] == 1 {
			b.lock(syscall.F_SETLK, syscall.F_RDLCK, m.offset())
		}
	}
	for _, m := range c.rivals() {
		if other, ok := b.lock(syscall.F_GETLK, syscall.F_WRLCK, m.offset()); ok && other.Type != syscall.F_UNLCK {
			b.withdraw(c)
			return conflict(fmt.Sprint("the workflow in process ", other.Pid), m.writes, map[bool]string{true: "a folder in "}[m.below]+m.dir)
		}
	}
	return nil
}

func (b *board) withdraw(c *claim) {
	if b == nil {
		return
	}
	for _, m := range c.marks() {
		if b.users[m.offset()]--; b.users[m.offset()] == 0 {
			delete(b.users, m.offset())
			b.lock(syscall.F_SETLK, syscall.F_UNLCK, m.offset())
		}
	}
}
