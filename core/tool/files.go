package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"noob/core/patch"
	"noob/core/search"
	"noob/core/textfile"
	"noob/proto"
)

// seenFiles remembers each file as the model last saw it.
type seenFiles struct {
	mu    sync.Mutex
	files map[string]sighting
}

type sighting struct {
	hash      uint64
	whole     bool // all of it is in the conversation
	written   bool // by the model, and not read since
	forgotten bool // none of it is
}

var hashSeed = maphash.MakeSeed()

func hashOf(data []byte) uint64 { return maphash.Bytes(hashSeed, data) }

func (f *seenFiles) get(path string) (sighting, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s, ok := f.files[path]
	return s, ok
}

func (f *seenFiles) set(path string, s sighting) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.files == nil {
		f.files = map[string]sighting{}
	}
	f.files[path] = s
}

// Forget follows a rewrite of the conversation: no file counts as shown whole
// any more. It returns those that are not kept at all.
func (s *Set) Forget(kept func(name string) bool) (names []string) {
	s.seen.mu.Lock()
	defer s.seen.mu.Unlock()
	for path, seen := range s.seen.files {
		name := s.Policy.Rel(path)
		if seen.whole = false; !seen.forgotten && !kept(name) {
			seen.forgotten, names = true, append(names, name)
		}
		s.seen.files[path] = seen
	}
	slices.Sort(names)
	return names
}

func (s *Set) tree(root string) search.Tree { return search.Visible(s.Policy, root) }

// fileError words a failure to use a path.
func (s *Set) fileError(ctx context.Context, path string, err error) error {
	name := s.Policy.Rel(path)
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		remedy := "find it with glob or ls, or create it with write"
		if similar := s.similarPaths(ctx, path); len(similar) > 0 {
			remedy = "did you mean " + strings.Join(similar, " or ") + "?"
		}
		return fail(proto.KindNotFound, name+" does not exist", remedy)
	case errors.Is(err, textfile.ErrFolder):
		return invalid(name+" is a folder", "list it with ls, or name a file in it")
	case errors.Is(err, syscall.ENOTDIR):
		return invalid("a part of "+name+" is a file, not a folder", "check the path with ls")
	case errors.Is(err, textfile.ErrTooLarge):
		return invalid(name+" "+err.Error(), "look at parts of it with bash: head, tail, grep or sed -n")
	case errors.Is(err, textfile.ErrBinary), errors.Is(err, textfile.ErrSpecial):
		return invalid(name+" "+err.Error(), "inspect it with bash, for instance with file or stat")
	case errors.Is(err, fs.ErrPermission):
		return fail(proto.KindDenied, name+": permission denied", "tell the user, or work on another file")
	case errors.Is(err, context.Canceled):
		return err
	}
	return fail(proto.KindError, fmt.Sprintf("%s: %v", name, err), "check the path and try again; if it persists, tell the user")
}

const suggestionPatience = 50 * time.Millisecond

// similarPaths looks for a mistyped name beside the path, and for the same name elsewhere.
func (s *Set) similarPaths(ctx context.Context, missing string) []string {
	ctx, cancel := context.WithTimeout(ctx, suggestionPatience)
	defer cancel()
	name := filepath.Base(missing)
	found, _ := s.tree(s.Policy.Project).Files(ctx, func(_ string, entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), name) })
	likeName, likePath := patch.Likeness(name), patch.Likeness(s.Policy.Rel(missing))
	siblings, _ := os.ReadDir(filepath.Dir(missing))
	for _, entry := range siblings {
		if path := s.Policy.Rel(filepath.Join(filepath.Dir(missing), entry.Name())); likeName(entry.Name()) >= 0.5 && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(likePath(b), likePath(a)) })
	return found[:min(len(found), 3)]
}
