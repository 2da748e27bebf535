package checkpoint

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"noob/core/policy"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, content string) {
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

// command runs a turn in which something changes the project as a shell command would.
func command(t testing.TB, h *History, prompt int, change func()) {
	t.Helper()
	h.BeginTurn(prompt)
	finish, err := h.WatchTree(t.Context(), nil)
	must(t, err)
	change()
	_, err = finish()
	must(t, err)
	h.EndTurn()
}

func filesIn(project string) map[string]string {
	files := map[string]string{}
	_ = filepath.Walk(project, func(path string, info os.FileInfo, _ error) error {
		if v, data, _ := readPath(path); !info.IsDir() {
			files[path] = fmt.Sprint(v.Mode, string(data))
		}
		return nil
	})
	return files
}

func changeAtRandom(random *rand.Rand, dir string) {
	somewhere := func() string {
		return filepath.Join(dir, []string{"a", "b", "c", "a/a", "a/b", "b/a", "b/a/c", "a/a/c"}[random.IntN(8)])
	}
	for range 1 + random.IntN(4) {
		switch path := somewhere(); random.IntN(7) {
		case 0:
			os.RemoveAll(path)
		case 1:
			_ = os.Rename(path, somewhere())
		case 2:
			_ = os.Symlink("/nonexistent/target", path)
		case 3:
			_ = os.Chmod(path, 0o755)
		case 4:
			_, _, _ = os.Rename(dir+"/a", dir+"/swap"), os.Rename(dir+"/b", dir+"/a"), os.Rename(dir+"/swap", dir+"/b")
		default:
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, fmt.Append(nil, random.IntN(10)), 0o644) // the same size, within one clock tick
		}
	}
}

func TestRandomTurnsUndoAndRedoExactly(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		project, config := policy.Real(t.TempDir()), t.TempDir()
		states := []map[string]string{{}}
		for turn := range 8 {
			h := Open(config, project, "s", true) // as after a restart
			command(t, h, turn, func() { changeAtRandom(random, project) })
			if h.Close(); !reflect.DeepEqual(filesIn(project), states[len(states)-1]) {
				states = append(states, filesIn(project))
			}
		}
		h := Open(config, project, "s", true)
		step := func(plan Plan, to int) {
			if conflicts, err := plan.Conflicts(), plan.Apply(); conflicts != nil || err != nil || !reflect.DeepEqual(filesIn(project), states[to]) {
				t.Fatalf("seed %d, state %d: conflicts %v, %v\ngot  %v\nwant %v", seed, to, conflicts, err, filesIn(project), states[to])
			}
		}
		for to := len(states) - 2; to >= 0; to-- {
			step(h.Undo("."), to)
		}
		for to := 1; to < len(states); to++ {
			step(h.Redo("."), to)
		}
		step(h.Rewind(0), 0)
	}
}

func TestDamageNeverReachesTheProject(t *testing.T) {
	project, config := policy.Real(t.TempDir()), t.TempDir()
	write(t, project+"/f", "original")
	h := Open(config, project, "s", false)
	command(t, h, 0, func() { write(t, project+"/f", "changed") })
	h.Close()
	write(t, h.turns[0].dir+"/pack", "garbage!")
	write(t, h.mirror.indexPath(), "garbage")

	h = Open(config, project, "s", true)
	defer h.Close()
	if err := h.Undo(".").Apply(); err == nil || !strings.Contains(fmt.Sprint(filesIn(project)), "changed") {
		t.Errorf("a damaged copy was restored: %v", err)
	}
	command(t, h, 1, func() { write(t, project+"/f", "again") })
	if must(t, h.Undo(".").Apply()); !strings.Contains(fmt.Sprint(filesIn(project)), "changed") {
		t.Error(filesIn(project))
	}
}

func TestOldCheckpointsArePruned(t *testing.T) {
	project, config := policy.Real(t.TempDir()), t.TempDir()
	abandoned := filepath.Join(config, "checkpoints", "abandoned")
	must(t, errors.Join(os.MkdirAll(abandoned, 0o700), os.Chtimes(abandoned, time.Time{}, time.Now().Add(-maxAge-time.Hour))))
	h := Open(config, project, "s", false)
	defer h.Close()
	for turn := range maxTurns + 3 {
		command(t, h, turn, func() { write(t, project+"/f", fmt.Sprint(turn)) })
	}
	kept := Open(config, project, "s", true).turns
	if _, err := os.Stat(abandoned); err == nil || len(kept) != maxTurns || len(h.turns) != maxTurns || kept[0].Prompt != 3 || !h.Pruned(2) || h.Pruned(3) {
		t.Errorf("%d kept; the abandoned project: %v", len(kept), err)
	}
}
