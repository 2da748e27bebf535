package checkpoint

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"os"
	"path/filepath"
	"sync"

	"noob/core/search"
	"noob/core/textfile"
)

// A mirror is a copy of the project, kept so that what a command changes can
// be known afterwards as it was before. Files and listings are in a pack, and
// memory holds a line for each folder. Processes share the pack, which only
// grows, and each goes on from the index that it found. It is a cache: losing
// it loses no checkpoint.
type mirror struct {
	dir     string
	pack    *pack
	changes search.Changes
	saving  sync.WaitGroup

	mu      sync.Mutex // held by a look's goroutines
	index   index
	live    int64 // bytes of the pack that the index uses
	unsaved int   // roughly, the work of copying what the index file lacks
	damaged bool
}

type index struct {
	Pack    string
	Folders map[string]mirrored // by search.Folder.Rel
}

type mirrored struct {
	Digest     uint64 // of its names and stamps; 0 if they prove nothing
	Listing    version
	Bytes      int64 // in its files
	Linked     int   // files that have other names too
	Unreadable bool
}

// The name holds the format's version.
func (m *mirror) indexPath() string { return filepath.Join(m.dir, "index-2") }

const slackBytes = 64 << 20

// open loads the index, and starts again if the mirror is missing, damaged or mostly stale.
func (m *mirror) open() (err error) {
	if m.pack == nil {
		m.load()
	}
	if m.pack != nil && !m.damaged && m.pack.size() <= 2*m.live+slackBytes {
		return nil
	}
	m.close()
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	old, _ := os.ReadDir(m.dir)
	for _, file := range old {
		os.Remove(filepath.Join(m.dir, file.Name())) // other processes keep their pack open
	}
	m.index, m.live, m.damaged = index{rand.Text() + ".pack", map[string]mirrored{}}, 0, false
	m.pack, err = openPack(filepath.Join(m.dir, m.index.Pack))
	return err
}

func (m *mirror) load() {
	m.index, m.live = index{}, 0
	data, err := os.ReadFile(m.indexPath())
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&m.index) != nil || m.index.Folders == nil {
		return
	}
	var end int64
	for _, f := range m.index.Folders {
		m.live, end = m.live+f.Bytes+f.Listing.Size, max(end, f.Listing.Offset+f.Listing.Size)
	}
	m.pack, err = openPack(filepath.Join(m.dir, filepath.Base(m.index.Pack)))
	m.damaged = err != nil || m.pack.size() < end
}

// save writes the index in the background. Copying a few files again in the next process is cheaper than that.
func (m *mirror) save() {
	if m.damaged {
		os.Remove(m.indexPath())
	}
	if m.damaged || m.unsaved <= min(len(m.index.Folders)/2, 1000) {
		return
	}
	m.saving.Wait()
	var data bytes.Buffer
	if m.unsaved = 0; gob.NewEncoder(&data).Encode(m.index) != nil {
		return
	}
	m.saving.Go(func() {
		if _, replaced := os.Stat(m.pack.file.Name()); replaced == nil && m.pack.sync() == nil {
			_ = textfile.Write(m.indexPath(), data.Bytes(), 0o600) // without it, the next process copies again
		}
	})
}

func (m *mirror) get(rel string) mirrored {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.index.Folders[rel]
}

// set records a folder, or with the zero value forgets it.
func (m *mirror) set(rel string, f mirrored, work int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.index.Folders[rel]
	m.live += f.Bytes + f.Listing.Size - old.Bytes - old.Listing.Size
	m.unsaved += work
	if m.index.Folders[rel] = f; f == (mirrored{}) {
		delete(m.index.Folders, rel)
	}
}

// listing returns a folder's entries, and whether they are known to be all.
func (m *mirror) listing(rel string) (entries []entry, complete bool) {
	f := m.get(rel)
	data, err := m.pack.content(f.Listing)
	if err == nil {
		entries, err = decodeListing(data)
	}
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.damaged = true
	}
	return entries, err == nil && !f.Unreadable
}

func (m *mirror) close() {
	m.saving.Wait()
	m.changes.Close()
	if m.pack != nil {
		m.pack.close()
		m.pack = nil
	}
}
