package checkpoint

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// stagedPath holds, while changes are being flipped, the record as it will be afterwards.
func (t *turn) stagedPath() string { return filepath.Join(t.dir, "next.json") }

// settle records how far a flip had come when its process was killed.
func (t *turn) settle(project string) {
	var next turn
	if data, err := os.ReadFile(t.stagedPath()); err != nil || json.Unmarshal(data, &next) != nil {
		return
	}
	for path, c := range t.Changes {
		flipped := next.Changes[path]
		if flipped == nil || flipped.UndoneAt == c.UndoneAt {
			continue
		}
		now, _, err := readPath(filepath.Join(project, path))
		butForMode := now.Hash == c.Saved.Hash && now.Hash != flipped.Saved.Hash // the mode is set last
		if err == nil && (now.same(c.Saved) || butForMode) {
			*c = *flipped
		}
	}
	if t.save() == nil { // or the next start tries again
		os.Remove(t.stagedPath())
	}
}
