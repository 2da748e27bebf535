package checkpoint

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// A pack is a file of contents, one after another. Goroutines and processes may add to it at once.
type pack struct {
	file   *os.File
	adding sync.Mutex
}

func openPack(path string) (*pack, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &pack{file: file}, nil
}

func (p *pack) sync() error { return p.file.Sync() }
func (p *pack) close()      { p.file.Close() }

func (p *pack) size() int64 {
	info, err := p.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// add stores a version's content, and returns the version with its place.
func (p *pack) add(v version, data []byte) (_ version, err error) {
	if len(data) == 0 {
		return v, nil
	}
	p.adding.Lock()
	defer p.adding.Unlock()
	if _, err = p.file.Write(data); err == nil {
		v.Offset, err = p.file.Seek(0, io.SeekCurrent)
		v.Offset -= int64(len(data))
	}
	return v, err
}

// The longest content is the listing of a folder with all of a project's files.
const maxContent = 256 << 20

func (p *pack) content(v version) ([]byte, error) {
	data := make([]byte, min(max(v.Size, 0), maxContent))
	if _, err := p.file.ReadAt(data, v.Offset); err != nil || (v.exists() && hashOf(data) != v.Hash) {
		return nil, fmt.Errorf("its copy in %s is damaged", p.file.Name())
	}
	return data, nil
}

var batches = sync.Pool{New: func() any { return new([]byte) }}

const batchBytes = 256 << 10

// copyFiles gives each of a folder's entries its version, in few writes. One
// whose hash is right already keeps its place. It returns the bytes added.
func (p *pack) copyFiles(dir string, entries []*entry) (added int64, err error) {
	folder, _ := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) // if it has gone, so have they
	defer unix.Close(folder)
	batch := batches.Get().(*[]byte)
	defer batches.Put(batch)
	var pending []*entry
	*batch = (*batch)[:0]
	for i, e := range entries {
		known, start := e.version, len(*batch)
		if e.version, *batch = appendEntry(*batch, folder, dir, e); e.version.Hash == known.Hash {
			e.version.Offset, *batch = known.Offset, (*batch)[:start]
		} else if e.version.Size > 0 {
			e.version.Offset, pending = int64(start), append(pending, e)
		}
		if len(*batch) < batchBytes && i < len(entries)-1 {
			continue
		}
		at, err := p.add(version{}, *batch)
		if err != nil {
			return added, err
		}
		for _, e := range pending {
			e.version.Offset += at.Offset
		}
		added, pending, *batch = added+int64(len(*batch)), pending[:0], (*batch)[:0]
	}
	return added, nil
}

// plainMode is the mode of a file that appendEntry can read the quick way, and 0 for anything else.
func plainMode(stat *unix.Stat_t) fs.FileMode {
	if stat.Mode&^0o777 != unix.S_IFREG || stat.Size > MaxFileSize {
		return 0
	}
	return fs.FileMode(stat.Mode).Perm()
}

// appendEntry is readPath in three system calls for a plain file that is as it was seen.
func appendEntry(batch []byte, folder int, dir string, e *entry) (version, []byte) {
	if size := int(e.stamp.size); e.version.Mode != 0 {
		if fd, err := unix.Openat(folder, e.name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err == nil {
			defer unix.Close(fd)
			batch = slices.Grow(batch, size+1)
			room := batch[len(batch):][:size+1]
			if n, _ := unix.Read(fd, room); n == size {
				return versionOf(e.version.Mode, room[:n]), batch[:len(batch)+n]
			}
		}
	}
	v, data, _ := readPath(filepath.Join(dir, e.name)) // the zero version says that it was not kept
	return v, append(batch, data...)
}
