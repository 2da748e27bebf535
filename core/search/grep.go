package search

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"noob/core/textfile"
)

// A Match is one matching line.
type Match struct {
	Path   string // from the tree's root
	Number int
	Line   string
}

// Found is the outcome of a search.
type Found struct {
	Matches  []Match // by path and line
	More     bool    // the limit cut the list
	Files    int     // searched
	TooLarge int     // files left out for their size
}

// A Grep finds the first Limit matches, the same on every run, and reads little
// beyond them. It passes over binary and unreadable files.
type Grep struct {
	Pattern *Pattern
	Limit   int
	MaxSize int64

	buffers  sync.Pool
	files    atomic.Int64
	last     atomic.Pointer[string] // no later path can be among the first matches
	mu       sync.Mutex
	matches  []Match
	tooLarge []string
}

// Tree searches the files that wanted accepts, in parallel.
func (g *Grep) Tree(ctx context.Context, t Tree, wanted func(rel string) bool) (Found, error) {
	err := t.Walk(ctx, func(rel string, entry Entry) error {
		if last := g.last.Load(); last != nil && rel > *last {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && wanted(rel) {
			g.search(ctx, entry.folder, entry.Name(), rel)
		}
		return nil
	})
	return g.found(), err
}

// File searches one file, whose matches have no Path.
func (g *Grep) File(ctx context.Context, path string) (Found, error) {
	g.search(ctx, unix.AT_FDCWD, path, "")
	return g.found(), ctx.Err()
}

func (g *Grep) search(ctx context.Context, folder int, name, rel string) {
	g.files.Add(1)
	buf, _ := g.buffers.Get().(*[]byte)
	if buf == nil {
		buf = new([]byte)
	}
	defer g.buffers.Put(buf)
	text, tooLarge := g.read(buf, folder, name)
	var matches []Match
	g.Pattern.Lines(decode(text, g.Pattern.beyondASCII), func() bool { return ctx.Err() == nil }, func(number int, line []byte) bool {
		matches = append(matches, Match{rel, number, string(line)})
		return len(matches) <= g.Limit
	})
	if matches == nil && !tooLarge {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if tooLarge {
		g.tooLarge = append(g.tooLarge, rel)
	}
	if g.matches = append(g.matches, matches...); len(g.matches) > g.Limit+g.Limit/4 {
		g.trim()
	}
}

// trim keeps the first matches, and one more to show that there are more.
func (g *Grep) trim() {
	slices.SortFunc(g.matches, func(a, b Match) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Number-b.Number) })
	if len(g.matches) > g.Limit {
		g.matches = g.matches[:g.Limit+1]
		last := g.matches[g.Limit].Path
		g.last.Store(&last)
		g.tooLarge = slices.DeleteFunc(g.tooLarge, func(rel string) bool { return rel > last })
	}
}

func (g *Grep) found() Found {
	g.trim()
	return Found{g.matches[:min(len(g.matches), g.Limit)], len(g.matches) > g.Limit, int(g.files.Load()), len(g.tooLarge)}
}

const partSize = 64 << 10

// read returns a file's content, or nothing if it cannot match. It uses raw
// system calls: os.Open's extra work is a third of a search's time.
func (g *Grep) read(buf *[]byte, folder int, name string) (text []byte, tooLarge bool) {
	fd, err := unix.Openat(folder, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, false
	}
	defer unix.Close(fd)
	readAt := func(offset int64, size int) []byte {
		*buf = slices.Grow((*buf)[:0], size)
		n, _ := unix.Pread(fd, (*buf)[:size], offset)
		return (*buf)[:max(n, 0)]
	}
	text = readAt(0, partSize)
	if !hasMark(text) && bytes.IndexByte(text, 0) >= 0 {
		return nil, false
	}
	if len(text) < partSize {
		return text, false
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Size > g.MaxSize {
		return nil, true
	}
	// Parts stay in the processor's cache, and most files are done with after those.
	if !hasMark(text) && !g.Pattern.beyondASCII {
		for offset := int64(0); !g.Pattern.mayMatch(text); text = readAt(offset, partSize) {
			if offset += partSize - longestNeedle; len(text) < partSize {
				return nil, false
			}
		}
	}
	return readAt(0, int(stat.Size)), false
}

func hasMark(text []byte) bool { return len(text) > 2 && (text[0] == 0xef || text[0] >= 0xfe) }

// decode gives UTF-8 where the file's encoding could change what matches.
func decode(text []byte, beyondASCII bool) []byte {
	if !hasMark(text) && (!beyondASCII || utf8.Valid(text)) {
		return text
	}
	file, err := textfile.Decode(text)
	if err != nil {
		return nil
	}
	return []byte(file.Text)
}
