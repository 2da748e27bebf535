package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"noob/core/search"
)

const (
	maxTreeEntries = 1_000_000
	maxTreeBytes   = 1 << 30
)

var errTreeTooLarge = errors.New("the project has over a million files or 1 GiB that are not ignored")

// A look brings the mirror up to date: it finds the folders that differ, and then copies them.
type look struct {
	*mirror
	tree search.Tree
	// differences, when set, collects what was different.
	differences *differences
	dry         bool // the mirror stays as it is

	found   sync.Mutex
	stale   map[string]*sighting
	entries int
	growth  int64
	newLink bool
}

// A sighting is a folder as it is now.
type sighting struct {
	mirrored
	entries []entry // by name
}

func (l *look) run(ctx context.Context) error {
	err := l.survey(ctx)
	if err == nil && l.newLink { // the file's other name may be in a folder that looks quiet
		l.changes.Close()
		err = l.survey(ctx)
	}
	if l.dry = l.growth > maxTreeBytes; err == nil {
		err = l.updateAll(ctx)
	}
	if err != nil || l.dry {
		l.changes.Close() // it has seen what the mirror has not
	} else {
		l.save()
	}
	return err
}

// updateAll goes on past a full disk after a command: knowing only where a file was moved to, undo would just delete it.
func (l *look) updateAll(ctx context.Context) error {
	var first sync.Once
	var failed error
	err := inParallel(ctx, readsAtOnce, slices.Sorted(maps.Keys(l.stale)), func(rel string) error {
		err := l.update(rel)
		if err != nil && l.differences != nil {
			first.Do(func() { failed = err })
			return nil
		}
		return err
	})
	return cmp.Or(err, failed)
}

func (l *look) survey(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	l.stale, l.entries, l.growth = map[string]*sighting{}, 0, 0
	watched := l.changes.Watching()
	l.changes.Walk(ctx, l.tree, func(f *search.Folder) (again bool) {
		now, was := sight(f), l.get(f.Rel)
		l.found.Lock()
		defer l.found.Unlock()
		if now.Digest == 0 || now.Digest != was.Digest {
			l.stale[f.Rel] = now
			l.growth += max(now.Bytes-was.Bytes, 0)
			l.newLink = l.newLink || (watched && now.Linked > was.Linked)
		}
		// What a command has done is recorded however large it is.
		if l.entries += len(f.Entries); l.entries > maxTreeEntries || (l.growth > maxTreeBytes && l.differences == nil) {
			fail(errTreeTooLarge)
		}
		return now.Linked > 0 // a change through another name tells only that name's folder
	})
	return context.Cause(ctx)
}

func sight(f *search.Folder) *sighting {
	s := &sighting{mirrored{Unreadable: f.Unreadable}, make([]entry, 0, len(f.Entries)+len(f.Ignored))}
	sure := !f.Unreadable
	for _, found := range f.Entries {
		e := entry{name: found.Name(), kind: folder}
		if !found.IsDir() {
			stat, err := found.Stat()
			if err != nil {
				s.Unreadable, sure = s.Unreadable || !errors.Is(err, unix.ENOENT), false
				continue
			}
			if e.kind, e.stamp = settledFile, stampOf(&stat); !search.Settled(e.stamp.changed) {
				e.kind, sure = freshFile, false
			}
			e.version.Mode = plainMode(&stat)
			if stat.Size <= MaxFileSize {
				s.Bytes += stat.Size
			}
			if stat.Nlink > 1 {
				s.Linked++
			}
		}
		s.entries = append(s.entries, e)
	}
	for _, name := range f.Ignored {
		s.entries = append(s.entries, entry{name: name, kind: ignored})
	}
	if f.Ignored != nil {
		slices.SortFunc(s.entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	}
	digest, seen := fnv.New64a(), make([]byte, 0, 128)
	for i := range s.entries {
		digest.Write(s.entries[i].appendSeen(seen))
	}
	if sure {
		s.Digest = digest.Sum64()
	}
	return s
}

// update mirrors one folder.
func (l *look) update(rel string) error {
	now := l.stale[rel]
	old, complete := l.listing(rel)
	if !complete {
		l.differences.noteUnknown(rel)
	}
	var changed []*entry
	for i := range now.entries {
		e, was := &now.entries[i], entry{}
		for ; len(old) > 0 && old[0].name < e.name; old = old[1:] {
			l.replaced(rel, old[0], entry{})
		}
		if len(old) > 0 && old[0].name == e.name {
			was, old = old[0], old[1:]
		}
		if was.name != "" && was.kind == e.kind && was.kind != freshFile && was.stamp == e.stamp {
			e.version = was.version
			continue
		}
		if l.replaced(rel, was, *e); e.kind != ignored {
			e.version.Hash, e.version.Offset = was.version.Hash, was.version.Offset // for copy to keep if it can
			changed = append(changed, e)
		}
	}
	for _, was := range old {
		l.replaced(rel, was, entry{})
	}
	if l.dry {
		return nil
	}
	size, err := l.pack.copyFiles(filepath.Join(l.tree.Root, rel), changed)
	if err != nil {
		return err
	}
	data := encodeListing(now.entries)
	if now.Listing, err = l.pack.add(versionOf(0, data), data); err == nil {
		l.set(rel, now.mirrored, 1+len(changed)+int(size>>16))
	}
	now.entries = nil
	return err
}

// replaced notes that a name in a folder stands for something else now, and forgets what was below it.
func (l *look) replaced(dir string, was, now entry) {
	l.differences.note(dir, was, now)
	if was.kind != folder {
		return
	}
	rel := dir + was.name + "/"
	below, complete := l.listing(rel)
	if !complete {
		l.differences.note(dir, entry{name: was.name, kind: ignored}, entry{}) // what it held is not known
	}
	for _, e := range below {
		l.replaced(rel, e, entry{})
	}
	if !l.dry {
		l.set(rel, mirrored{}, 1)
	}
}
