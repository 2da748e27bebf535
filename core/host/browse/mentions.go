package browse

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sahilm/fuzzy"

	"noob/core/policy"
	"noob/core/search"
	"noob/core/textfile"
	"noob/proto"
)

// A Finder keeps the project's paths while the user types a mention.
type Finder struct {
	mu      sync.Mutex
	project string
	listed  time.Time
	paths   []string
}

const (
	pathsFreshFor  = 3 * time.Second
	listingTimeout = 2 * time.Second
)

// Search returns the paths that match best.
func (f *Finder) Search(ctx context.Context, p *policy.Policy, cmd *proto.FileSearch) proto.Paths {
	// A whole path may lead out of the project, as to a screenshot.
	if strings.HasPrefix(cmd.Query, "/") || strings.HasPrefix(cmd.Query, "~/") {
		if path, err := p.CheckRead(cmd.Query); err == nil {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				return proto.Paths{Paths: []string{cmd.Query}}
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.project != p.Project || time.Since(f.listed) > pathsFreshFor {
		ctx, cancel := context.WithTimeout(ctx, listingTimeout) // a part of a huge tree is better than a wait
		defer cancel()
		var folders sync.Map
		f.paths, _ = search.Tree{Root: p.Project, Skip: p.IsHidden}.Files(ctx, func(rel string, entry fs.DirEntry) bool {
			if entry.IsDir() {
				folders.Store(rel, true)
			}
			return true
		})
		for i, path := range f.paths {
			if _, ok := folders.Load(path); ok {
				f.paths[i] += "/"
			}
		}
		f.project, f.listed = p.Project, time.Now()
	}
	limit := cmd.Limit
	if limit <= 0 {
		limit = 50
	}
	found := proto.Paths{Paths: []string{}}
	if cmd.Query == "" {
		for _, path := range f.paths {
			if !strings.Contains(strings.TrimSuffix(path, "/"), "/") && len(found.Paths) < limit {
				found.Paths = append(found.Paths, path)
			}
		}
		return found
	}
	matches := fuzzy.Find(textfile.Head(strings.ReplaceAll(cmd.Query, "\x00", ""), 256), f.paths)
	for _, match := range matches[:min(len(matches), limit)] {
		found.Paths = append(found.Paths, match.Str)
	}
	return found
}
