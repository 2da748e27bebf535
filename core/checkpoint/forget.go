package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// Forget removes the checkpoints of deleted sessions, but for those that a branch still shares.
func Forget(configDir string, sessions []string) (err error) {
	gone := map[string]bool{}
	for _, id := range sessions {
		gone[id] = true
	}
	projects, _ := os.ReadDir(filepath.Join(configDir, "checkpoints"))
	for _, project := range projects {
		for _, t := range loadTurns(filepath.Join(configDir, "checkpoints", project.Name())) {
			owners := len(t.Sessions)
			switch t.Sessions = slices.DeleteFunc(t.Sessions, func(id string) bool { return gone[id] }); len(t.Sessions) {
			case owners:
			case 0:
				err = errors.Join(err, os.RemoveAll(t.dir))
			default:
				err = errors.Join(err, t.save())
			}
		}
	}
	return err
}
