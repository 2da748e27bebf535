// Package repomap outlines a tree of code: its files and what they define, the most used first.
package repomap

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"noob/core/search"
	"noob/core/textfile"
)

const (
	maxFiles    = 200000
	maxAround   = 20000 // files that are read to rank one folder by what uses it
	maxFileSize = 1 << 20
)

// ErrTooMany means that a tree is too large to map, or to read for the sake of one folder.
var ErrTooMany = errors.New("holds too many source files to outline")

// ErrNotCode means that a file is in no language that is known here.
var ErrNotCode = errors.New("is not in a language that can be outlined")

// A file is what is known of one source file. Its exported fields are saved in the cache.
type file struct {
	Path      string // from the root
	Size      int64
	Changed   int64 // zero if a change could go unnoticed
	Generated bool
	Symbols   []symbol
	Uses      []uint32 // the hashes of its words

	scores []float32 // of each symbol
}

// An Index remembers the tree that it last mapped. The zero value is ready, and safe for concurrent use.
type Index struct {
	// CacheDir, when set, keeps the maps of large trees between runs.
	CacheDir string

	mu      sync.Mutex
	root    string
	files   []*file // by path
	unsaved int     // files read since the cache was written
}

// Outline maps the part of a tree under a folder, given from its root, in at most
// limit bytes. A query keeps the definitions that have its words.
func (x *Index) Outline(ctx context.Context, tree search.Tree, under, query string, limit int) (Map, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	most := maxFiles
	if under != "." {
		most = maxAround
	}
	if err := x.refresh(ctx, tree, most); err != nil {
		return Map{}, err
	}
	files := x.files
	if under != "." {
		files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !strings.HasPrefix(f.Path, under+"/") })
	}
	return render(files, query, limit), nil
}

// OutlineFile maps one file, whose name in the map is name.
func OutlineFile(path, name, query string, limit int) (Map, error) {
	if languageOf(path) == nil {
		return Map{}, ErrNotCode
	}
	f := &file{Path: name}
	if err := f.read(path, new(stripper)); err != nil {
		return Map{}, err
	}
	rank([]*file{f})
	return render([]*file{f}, query, limit), nil
}

func (f *file) read(path string, s *stripper) error {
	source, err := textfile.Read(path)
	if err != nil {
		return err
	}
	l, head := languageOf(path), textfile.Head(source.Text, 1<<10)
	f.Generated = strings.Contains(head, "DO NOT EDIT") || strings.Contains(head, "@generated")
	var code string
	code, f.Uses = s.strip(l, textfile.LF(source.Text))
	f.Symbols = l.extract(code)
	return nil
}

// refresh reads the files that are new or changed, and ranks again if there were any.
func (x *Index) refresh(ctx context.Context, tree search.Tree, most int) error {
	files, err := sources(ctx, tree, most)
	if err != nil {
		return err
	}
	known, ranked := x.files, x.root == tree.Root
	if !ranked {
		known = x.load(tree.Root)
	}
	var stale []*file
	for i, f := range files {
		if at, found := slices.BinarySearchFunc(known, f, byPath); found && f.Changed != 0 && known[at].Changed == f.Changed && known[at].Size == f.Size {
			files[i] = known[at]
		} else {
			stale = append(stale, f)
		}
	}
	if err := readAll(ctx, tree.Root, stale); err != nil || (ranked && stale == nil && len(files) == len(known)) {
		return err
	}
	rank(files)
	x.root, x.files = tree.Root, files
	if x.unsaved += len(stale); x.unsaved >= worthSaving {
		x.save()
	}
	return nil
}

// sources lists a tree's source files by path, unread.
func sources(ctx context.Context, tree search.Tree, most int) (files []*file, _ error) {
	var mu sync.Mutex
	err := tree.Walk(ctx, func(rel string, entry search.Entry) error {
		if !entry.Type().IsRegular() || languageOf(rel) == nil {
			return nil
		}
		stat, err := entry.Stat()
		if err != nil || stat.Size > maxFileSize {
			return nil //nolint:nilerr // it is gone
		}
		f := &file{Path: rel, Size: stat.Size}
		if search.Settled(stat.Ctim.Nano()) {
			f.Changed = stat.Ctim.Nano()
		}
		mu.Lock()
		defer mu.Unlock()
		if files = append(files, f); len(files) > most {
			return ErrTooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(files, byPath)
	return files, nil
}

func byPath(a, b *file) int { return cmp.Compare(a.Path, b.Path) }

func readAll(ctx context.Context, root string, files []*file) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			s := new(stripper)
			for i := next.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				_ = files[i].read(filepath.Join(root, files[i].Path), s) // what cannot be read defines nothing
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}
