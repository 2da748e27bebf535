package browse

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"noob/core/policy"
	"noob/proto"
)

// A Watcher tells the client when the files that it shows change on disk.
type Watcher struct {
	mu     sync.Mutex
	notify *fsnotify.Watcher
	done   chan struct{}
}

const (
	maxWatched = 256
	// A save is several events, and a log is endless ones.
	watchDelay = 50 * time.Millisecond
)

// Watch replaces the files that are watched.
func (w *Watcher) Watch(p *policy.Policy, paths []string, emit func(proto.Event)) error {
	w.Close()
	if len(paths) == 0 {
		return nil
	}
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return proto.Fail(proto.KindError, "cannot watch files: "+err.Error(), "raise fs.inotify.max_user_instances")
	}
	names := map[string]string{}
	for _, path := range paths[:min(len(paths), maxWatched)] {
		// The folder is watched, because editors replace a file rather than write to it.
		if resolved, err := p.CheckRead(path); err == nil && notify.Add(filepath.Dir(resolved)) == nil {
			names[resolved] = path
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notify, w.done = notify, make(chan struct{})
	go relayChanges(notify, names, emit, w.done)
	return nil
}

func relayChanges(notify *fsnotify.Watcher, names map[string]string, emit func(proto.Event), done chan<- struct{}) {
	defer close(done)
	pending := map[string]bool{}
	var due <-chan time.Time
	for {
		select {
		case event, open := <-notify.Events:
			if !open {
				return
			}
			if names[event.Name] != "" && event.Op != fsnotify.Chmod {
				if pending[event.Name] = true; due == nil {
					due = time.After(watchDelay)
				}
			}
		case <-notify.Errors: //nolint:errcheck // a lost event only leaves a view stale
		case <-due:
			for path := range pending {
				_, err := os.Stat(path)
				emit(&proto.FileChanged{Path: names[path], Removed: err != nil})
			}
			clear(pending)
			due = nil
		}
	}
}

// Close stops watching.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notify != nil {
		w.notify.Close()
		<-w.done
		w.notify = nil
	}
}
