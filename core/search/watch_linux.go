package search

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A watcher is the process's inotify instance. Nothing reads it in the
// background: the kernel queues an event before the change returns, so emptying
// the queue before a walk finds them all.
type watcher struct {
	mu      sync.Mutex
	started bool
	events  int // the instance
	mounts  int // polls ready when something is mounted or unmounted
	limit   int // 0 when there is no instance
	byID    map[int]*watch
	paths   map[string]bool // where those began
}

var watches watcher

const (
	// Closing is there for files that are written through a memory map.
	anyChange = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_MOVE_SELF
	// The user's editor and dev servers draw on the same allowance, and fail without it.
	shareOfWatches = 4
)

func (w *watcher) start() {
	w.started, w.byID, w.paths = true, map[int]*watch{}, map[string]bool{}
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowance, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	var err error
	if w.events, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return
	}
	if w.mounts, err = unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		w.limit = allowance / shareOfWatches
	}
}

// add has the folder that is at path now stir m. It returns nil if that cannot be.
func (w *watcher) add(path string, m *mark) *watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.started {
		w.start()
	}
	if w.limit == 0 || (len(w.byID) >= w.limit && !w.paths[path]) {
		return nil
	}
	id, err := unix.InotifyAddWatch(w.events, path, anyChange|unix.IN_MASK_ADD|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW|unix.IN_EXCL_UNLINK)
	switch {
	case errors.Is(err, unix.ENOSPC): // the allowance is spent, so other programs need these more
		w.stirAll()
		w.limit, w.byID = 0, nil
		unix.Close(w.events)
		return nil
	case err != nil:
		return nil
	case w.byID[id] == nil:
		w.byID[id], w.paths[path] = &watch{id: id, path: path, blind: !isLocal(path)}, true
	}
	w.byID[id].marks = append(w.byID[id].marks, m)
	return w.byID[id]
}

func (w *watcher) release(one *watch, m *mark) {
	if one == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	at := slices.Index(one.marks, m)
	if one.marks = slices.Delete(one.marks, at, at+1); len(one.marks) == 0 && w.byID[one.id] == one {
		delete(w.byID, one.id)
		delete(w.paths, one.path)
		_, _ = unix.InotifyRmWatch(w.events, uint32(one.id)) // the folder may be gone
	}
}

// catchUp passes on the events so far.
func (w *watcher) catchUp() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.limit == 0 {
		return
	}
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(w.mounts), Events: unix.POLLPRI}}, 0); ready != 0 {
		w.stirAll()
	}
	// One read of what is there now, so that a program that never stops writing cannot keep this going.
	queued, err := unix.IoctlGetInt(w.events, unix.TIOCINQ)
	buf := make([]byte, queued)
	if err == nil && queued > 0 {
		queued, err = unix.Read(w.events, buf)
	}
	if err != nil || queued < len(buf) {
		w.stirAll()
		return
	}
	for field := binary.NativeEndian.Uint32; len(buf) > 0; buf = buf[unix.SizeofInotifyEvent+field(buf[12:]):] {
		if field(buf[4:])&unix.IN_Q_OVERFLOW != 0 {
			w.stirAll()
		} else if one := w.byID[int(int32(field(buf)))]; one != nil {
			one.stir()
		}
	}
}

func (w *watcher) stirAll() {
	for _, one := range w.byID {
		one.stir()
	}
}

func (w *watch) stir() {
	for _, m := range w.marks {
		m.stir()
	}
}

// isLocal reports whether every change to path's file system goes through this kernel.
func isLocal(path string) bool {
	const zfs = 0x2fc12fc1
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}
