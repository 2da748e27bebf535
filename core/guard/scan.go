package guard

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"noob/core/gitdir"
	"noob/core/policy"
	"noob/core/search"
	"noob/core/textfile"
)

// A Scanner finds the repositories and .env files in a tree, ignored folders
// included. It lists again only the folders that changed since its last scan.
// The zero value is ready, and it is safe for concurrent use.
type Scanner struct {
	mu       sync.Mutex
	trackers map[string]*search.Tracker[listing] // by root
}

// Close gives back what the scanner holds of the system's.
func (s *Scanner) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tracker := range s.trackers {
		tracker.Close()
	}
}

type listing struct {
	changed  int64  // the folder's change time; 0 if that proves nothing
	inode    uint64 // folders made together share a change time, and keep it when their parents are swapped
	folders  []string
	envFiles []string
	hasHead  bool
	pointer  bool // .git is a file or a link
}

type findings struct {
	mu       sync.Mutex
	repos    map[string]string // git folder to its identity
	pointers []string
	envFiles []string
}

func (s *Scanner) scan(ctx context.Context, roots, skip []string) *findings {
	found := &findings{repos: map[string]string{}}
	visit := func(dir string, l, _ *listing, quiet bool) *search.Visit {
		if policy.Within(dir, skip...) {
			return &search.Visit{Again: true}
		}
		if quiet {
			return nil
		}
		looked := l.update(dir)
		isRepo := strings.EqualFold(filepath.Base(dir), ".git") || (l.hasHead && gitdir.Is(dir))
		v := &search.Visit{Subfolders: l.folders, Looked: looked, Again: isRepo || l.hasHead || l.pointer || l.envFiles != nil}
		if v.Again { // so that every scan finds it
			found.add(dir, l, isRepo)
		}
		if isRepo {
			v.Subfolders = slices.DeleteFunc(slices.Clone(l.folders), isBulk)
		}
		return v
	}
	for !s.mu.TryLock() { // a cancel does not wait for the first scan of a large project
		select {
		case <-ctx.Done():
			return found
		case <-time.After(2 * time.Millisecond):
		}
	}
	defer s.mu.Unlock()
	if s.trackers == nil {
		s.trackers = map[string]*search.Tracker[listing]{}
	}
	for _, root := range roots {
		if s.trackers[root] == nil {
			s.trackers[root] = &search.Tracker[listing]{}
		}
		s.trackers[root].Walk(ctx, root, visit)
	}
	return found
}

// isBulk names the parts of a repository that are large and hold nothing that runs.
func isBulk(name string) bool { return name == "objects" || name == "refs" || name == "logs" }

func (f *findings) add(dir string, l *listing, isRepo bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !dependencies().MatchString(dir) { // their samples are nobody's secrets
		f.envFiles = append(f.envFiles, l.envFiles...)
	}
	if l.pointer {
		f.pointers = append(f.pointers, filepath.Join(dir, ".git"))
	}
	if isRepo {
		f.repos[dir] = identify(dir)
		f.pointers = append(f.pointers, filepath.Join(dir, "commondir"))
	}
}

var dependencies = textfile.Pattern(`/(node_modules|vendor|site-packages)/`)

// update lists the folder if its entries have changed, and returns how many it looked at.
func (l *listing) update(dir string) int {
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) == nil && l.changed != 0 && stat.Ctim.Nano() == l.changed && stat.Ino == l.inode {
		return 1
	}
	if *l = (listing{inode: stat.Ino}); search.Settled(stat.Ctim.Nano()) {
		l.changed = stat.Ctim.Nano()
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed is looked at when it can
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			l.folders = append(l.folders, name)
		case name == "HEAD":
			l.hasHead = true
		case name == ".git":
			l.pointer = true
		case policy.IsEnvFile(name):
			l.envFiles = append(l.envFiles, filepath.Join(dir, name))
		}
	}
	return len(entries)
}
