package browse

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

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
	newest  *listing
	whole   *listing // the one before it, if there was one
}

// A listing is a project's paths, in no order. A folder's ends in a slash.
type listing struct {
	done    chan struct{}
	staleAt time.Time // set before done is closed
	mu      sync.Mutex
	paths   []string
}

const (
	pathsFreshFor = 3 * time.Second
	listingLimit  = 20 * time.Second
	// After these waits, a part of a huge tree or an older listing will do.
	firstPatience = 2 * time.Second
	laterPatience = 100 * time.Millisecond
)

func list(p *policy.Policy) *listing {
	l := &listing{done: make(chan struct{})}
	go func() {
		defer close(l.done)
		began := time.Now()
		ctx, cancel := context.WithTimeout(context.Background(), listingLimit)
		defer cancel()
		_ = search.Visible(p, p.Project).Walk(ctx, func(rel string, entry search.Entry) error { // a part is better than none
			if entry.IsDir() {
				rel += "/"
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			l.paths = append(l.paths, rel)
			return nil
		})
		l.staleAt = time.Now().Add(max(pathsFreshFor, 20*time.Since(began)))
	}()
	return l
}

func (l *listing) isDone() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (f *Finder) paths(ctx context.Context, p *policy.Policy) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var patience time.Duration
	switch {
	case f.project != p.Project:
		f.project, f.whole, f.newest, patience = p.Project, nil, list(p), firstPatience
	case f.newest.isDone() && time.Now().After(f.newest.staleAt):
		f.whole, f.newest, patience = f.newest, list(p), laterPatience
	}
	select {
	case <-f.newest.done:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	l := f.whole
	if l == nil || f.newest.isDone() {
		l, f.whole = f.newest, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paths
}

// Search returns the paths that match best. A query that is itself a path comes first.
func (f *Finder) Search(ctx context.Context, p *policy.Policy, cmd *proto.FileSearch) proto.Paths {
	limit := cmd.Limit
	if limit <= 0 {
		limit = 50
	}
	found := proto.Paths{Paths: []string{}}
	if path, ok := exactly(p, cmd.Query); ok {
		if found.Paths = append(found.Paths, path); limit == 1 || !filepath.IsLocal(path) || path[0] == '~' {
			return found
		}
	}
	for _, path := range best(textfile.Head(strings.ReplaceAll(cmd.Query, "\x00", ""), 256), f.paths(ctx, p)) {
		if len(found.Paths) < limit && (len(found.Paths) == 0 || path != found.Paths[0]) {
			found.Paths = append(found.Paths, path)
		}
	}
	return found
}

// exactly takes a query for a path. That of a file may lead out of the project, as to a screenshot.
func exactly(p *policy.Policy, query string) (path string, ok bool) {
	resolved, err := p.CheckRead(query)
	if err != nil {
		return "", false
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
		return "", false
	case info.IsDir():
		return strings.TrimSuffix(query, "/") + "/", resolved != p.Project && policy.Within(resolved, p.Project)
	}
	return query, info.Mode().IsRegular()
}

// Scoring a path costs a hundred times as much as seeing whether it could match.
const maxScored = 2000

func best(query string, paths []string) (ranked []string) {
	if query == "" {
		for _, path := range paths {
			if !strings.Contains(strings.TrimSuffix(path, "/"), "/") {
				ranked = append(ranked, path)
			}
		}
		slices.Sort(ranked)
		return ranked
	}
	for _, match := range fuzzy.Find(query, candidates(query, paths)) {
		ranked = append(ranked, match.Str)
	}
	return ranked
}

// candidates picks the paths worth scoring: those that hold the query in the shortest stretch, nearest their end.
func candidates(query string, paths []string) (picked []string) {
	// Other letters are left to the scorer, which knows their cases.
	letters := slices.DeleteFunc([]byte(query), func(b byte) bool { return b >= utf8.RuneSelf })
	beyondASCII := len(letters) < len(query)
	var byCost [1024][]string
	for _, path := range paths {
		at, left, end := len(path), len(letters), 0
		for ; at > 0 && left > 0; at-- {
			if path[at-1]|caseBit == letters[left-1]|caseBit {
				end, left = max(end, at), left-1
			}
		}
		if cost := min(8*max(end-at-len(letters), 0)+len(path)-end+len(path)/4, len(byCost)-1); left == 0 && (!beyondASCII || utf8.RuneCountInString(path) < len(path)) {
			byCost[cost] = append(byCost[cost], path)
		}
	}
	for i := 0; i < len(byCost) && len(picked) < maxScored; i++ {
		slices.Sort(byCost[i])
		picked = append(picked, byCost[i][:min(len(byCost[i]), maxScored-len(picked))]...)
	}
	slices.Sort(picked)
	return picked
}

const caseBit = 'a' - 'A'
