package checkpoint

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"noob/core/textfile"
)

const formatVersion = 1

// A turn is one checkpoint: a folder with turn.json and a pack.
type turn struct {
	Version  int      `json:"v"`
	Sessions []string `json:"sessions"`          // the one that made it, and its branches
	Prompt   int      `json:"prompt"`            // which of the session's prompts, from 0
	Follows  int      `json:"follows,omitempty"` // the prompt of the checkpoint before it, from 1
	Changes  changes  `json:"changes"`
	Commands bool     `json:"commands,omitempty"` // it ran some
	Skipped  []string `json:"skipped,omitempty"`  // changed, but not kept

	dir string
}

// changes are by path. On disk the paths are escaped, since JSON cannot hold a name that is not UTF-8.
type changes map[string]*change

func (cs changes) MarshalJSON() ([]byte, error) {
	escaped := map[string]*change{}
	for path, c := range cs {
		escaped[strings.ReplaceAll(url.PathEscape(path), "%2F", "/")] = c
	}
	return json.Marshal(escaped)
}

func (cs *changes) UnmarshalJSON(data []byte) error {
	var escaped map[string]change
	err := json.Unmarshal(data, &escaped)
	*cs = changes{}
	for name, c := range escaped {
		path, badName := url.PathUnescape(name)
		(*cs)[path], err = &c, errors.Join(err, badName)
	}
	return err
}

// A change can be flipped: Saved goes to disk, and what was there is saved in its place.
type change struct {
	Saved    version `json:"saved"`
	Expected version `json:"expected"`            // what noob left on disk; it has no content
	Mixed    bool    `json:"mixed,omitempty"`     // someone else changed it during the turn, or may have
	UndoneAt int64   `json:"undone_at,omitempty"` // Unix nanoseconds; the same for all that one undo flipped
}

func (c *change) isFolder() bool {
	return (c.Saved.Mode.IsDir() || !c.Saved.exists()) && (c.Expected.Mode.IsDir() || !c.Expected.exists())
}

func (t *turn) openPack() (*pack, error) {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return nil, err
	}
	return openPack(filepath.Join(t.dir, "pack"))
}

func (t *turn) save() error {
	if len(t.Changes) == 0 {
		return os.RemoveAll(t.dir)
	}
	return t.saveAs(t.recordPath())
}

func (t *turn) recordPath() string { return filepath.Join(t.dir, "turn.json") }

func (t *turn) saveAs(path string) error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return textfile.Write(path, data, 0o600)
}

// loadTurns returns a project's checkpoints, oldest first.
func loadTurns(projectDir string) []*turn {
	var turns []*turn
	entries, _ := os.ReadDir(filepath.Join(projectDir, "turns"))
	for _, entry := range entries {
		t := &turn{dir: filepath.Join(projectDir, "turns", entry.Name())}
		data, err := os.ReadFile(t.recordPath())
		if errors.Join(err, json.Unmarshal(data, t)) == nil && t.Version == formatVersion {
			turns = append(turns, t)
		}
	}
	return turns
}

// Limits on what is kept for one project. The newest checkpoint always is.
const (
	maxTurns     = 100
	maxTurnBytes = 1 << 30
	maxAge       = 30 * 24 * time.Hour
)

// prune removes a project's oldest checkpoints, and all that is kept for projects left alone for a month.
func prune(projectDir string) {
	now := time.Now()
	_ = os.Chtimes(projectDir, now, now)
	projects, _ := os.ReadDir(filepath.Dir(projectDir))
	for _, project := range projects {
		if info, err := project.Info(); err == nil && now.Sub(info.ModTime()) > maxAge {
			os.RemoveAll(filepath.Join(filepath.Dir(projectDir), project.Name()))
		}
	}
	turns, _ := os.ReadDir(filepath.Join(projectDir, "turns"))
	slices.Reverse(turns)
	var size int64
	for i, entry := range turns {
		dir := filepath.Join(projectDir, "turns", entry.Name())
		info, err := os.Stat(filepath.Join(dir, "pack"))
		if err != nil {
			continue
		}
		if size += info.Size(); i > 0 && (i >= maxTurns || size > maxTurnBytes || now.Sub(info.ModTime()) > maxAge) {
			os.RemoveAll(dir)
		}
	}
}
