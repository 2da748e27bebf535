package session

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"noob/core/textfile"
	"noob/proto"
)

// Latest stands for the project's newest session wherever an id is taken.
const Latest = "latest"

const (
	transcriptSuffix = ".jsonl"
	recordSuffix     = ".frames.jsonl"
)

// A Store is a folder of sessions.
type Store struct {
	Dir string
	// Index is the file in which noob-cli's window noted each session's folder.
	Index string
}

// NewStore returns the store of a config directory.
func NewStore(configDir string) Store {
	userConfig, _ := os.UserConfigDir()
	return Store{filepath.Join(configDir, "sessions"), filepath.Join(userConfig, "noob", "no0b.sessions")}
}

func (st Store) path(id string) string { return filepath.Join(st.Dir, id+transcriptSuffix) }

func (st Store) recordPath(id string) string { return filepath.Join(st.Dir, id+recordSuffix) }

// CheckID refuses what could not be a session's name.
func CheckID(id string) error {
	if !isID(id) {
		return fmt.Errorf("%.80q is not a session id, which is up to 64 letters, digits, - and _; noob sessions lists them", id)
	}
	return nil
}

// Find refuses an id that no saved session has.
func (st Store) Find(id string) error {
	if err := CheckID(id); err != nil {
		return err
	}
	if _, err := os.Lstat(st.path(id)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no session %s; noob sessions lists them", id)
	}
	return nil
}

func isID(id string) bool {
	return id != "" && len(id) <= 64 && !strings.ContainsFunc(id, func(c rune) bool {
		return (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && c != '-' && c != '_'
	})
}

var idCounter atomic.Int64

// NewID makes a name that no other session has.
func NewID() string {
	return fmt.Sprintf("%x-%x-%x-%08x", time.Now().UnixMilli(), os.Getpid(), idCounter.Add(1)-1, rand.Uint32())
}

// List returns the saved sessions, newest first, without opening them.
func (st Store) List() ([]proto.SavedSession, error) {
	type listed struct {
		id          string
		size, nanos int64
	}
	dir, err := os.Open(st.Dir)
	var names []string
	if err == nil {
		defer dir.Close()
		names, err = dir.Readdirnames(0)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the sessions: %w; check that folder's permissions", err)
	}
	var files []listed
	for _, name := range names {
		var stat unix.Stat_t
		if id, ok := strings.CutSuffix(name, transcriptSuffix); ok && isID(id) && unix.Fstatat(int(dir.Fd()), name, &stat, 0) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
			files = append(files, listed{id, stat.Size, stat.Mtim.Nano()})
		}
	}
	slices.SortFunc(files, func(a, b listed) int { return cmp.Or(cmp.Compare(b.nanos, a.nanos), strings.Compare(b.id, a.id)) })
	sessions := make([]proto.SavedSession, len(files))
	for i, file := range files {
		sessions[i] = proto.SavedSession{ID: file.id, Bytes: file.size, ModifiedMS: file.nanos / 1e6}
	}
	return sessions, nil
}

// Describe fills in the project and the title of each session.
func (st Store) Describe(sessions []proto.SavedSession) {
	folderOf := st.Folders()
	inParallel(sessions, func(part []proto.SavedSession) {
		buf := make([]byte, readSize)
		for i := range part {
			st.describe(&part[i], 8, buf, folderOf)
		}
	})
}

// readSize is enough for most sessions' first prompt, and for their last usage.
const readSize = 8 << 10

// inParallel gives each core a part of the items.
func inParallel[T any](items []T, visit func(part []T)) {
	var workers sync.WaitGroup
	for part := range slices.Chunk(items, len(items)/runtime.GOMAXPROCS(0)+1) {
		workers.Go(func() { visit(part) })
	}
	workers.Wait()
}

// describe reads up to so many lines. The first names the project.
func (st Store) describe(saved *proto.SavedSession, most int, buf []byte, folderOf func(id string) string) {
	if file, _, err := textfile.Open(st.path(saved.ID)); err == nil {
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(buf, proto.MaxLine)
		for read := 0; read < most && saved.Title == "" && lines.Scan(); read++ {
			if prompt, ok := promptIn(lines.Bytes()); ok {
				saved.Title = textfile.OneLine(prompt, 200)
			} else if read == 0 {
				meta, _ := parseLine(lines.Bytes()) // a damaged line names nothing
				saved.Workspace = meta.Workspace
			}
		}
	}
	if saved.Workspace == "" {
		saved.Workspace = folderOf(saved.ID)
	}
}

// Placed yields the sessions with their projects, which is quicker to learn than their titles.
func (st Store) Placed(sessions []proto.SavedSession) iter.Seq[proto.SavedSession] {
	return func(yield func(proto.SavedSession) bool) {
		folderOf, buf := st.Folders(), make([]byte, 512)
		for _, saved := range sessions {
			if st.describe(&saved, 1, buf, folderOf); !yield(saved) {
				return
			}
		}
	}
}

// Newest returns the id of a project's newest session. Failing that it takes
// the newest that names no project, as noob-cli's do, and failing that "".
func (st Store) Newest(project string) (string, error) {
	sessions, err := st.List()
	unplaced := ""
	for s := range st.Placed(sessions) {
		if s.Workspace == project {
			return s.ID, nil
		}
		if s.Workspace == "" {
			unplaced = cmp.Or(unplaced, s.ID)
		}
	}
	return unplaced, err
}

// Table lists sessions as noob sessions prints them, with what Describe has added.
func Table(sessions []proto.SavedSession) string {
	var rows []string
	for i, s := range sessions {
		if i == 0 {
			s.ID += " (latest)"
		}
		row := fmt.Sprintf("%s · %.1f KiB", s.ID, float64(s.Bytes)/1024)
		if s.Workspace != "" {
			row += " · " + textfile.OneLine(filepath.Base(s.Workspace), 30)
		}
		if s.Title != "" {
			row += " · " + textfile.OneLine(s.Title, 60)
		}
		rows = append(rows, row)
	}
	return cmp.Or(strings.Join(rows, "\n"), "no saved sessions")
}
