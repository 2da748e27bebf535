package checkpoint

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"golang.org/x/sys/unix"

	"noob/core/policy"
)

// watched opens the history of a project that is large enough for its folders to be watched.
func watched(t *testing.T) (h *History, project string) {
	project = policy.Real(t.TempDir())
	for i := range 2100 {
		write(t, fmt.Sprint(project, "/ballast/", i), "")
	}
	h = Open(t.TempDir(), project, "s", false)
	t.Cleanup(h.Close)
	if h.Prepare(t.Context(), nil); !h.mirror.changes.Watching() {
		t.Fatal("the project is too small")
	}
	return h, project
}

func TestUndoInAWatchedProjectRestoresWhatTheUserLeft(t *testing.T) {
	h, project := watched(t)
	random, dir := rand.New(rand.NewPCG(1, 2)), project+"/work"
	for turn := range 100 {
		changeAtRandom(random, dir)
		before := filesIn(dir)
		command(t, h, turn, func() { changeAtRandom(random, dir) })
		plan := h.Rewind(turn)
		if conflicts, err := plan.Conflicts(), plan.Apply(); conflicts != nil || err != nil || !reflect.DeepEqual(filesIn(dir), before) {
			t.Fatalf("turn %d: conflicts %v, %v\ngot  %v\nwant %v", turn, conflicts, err, filesIn(dir), before)
		}
	}
}

func TestChangesThatAFoldersWatchIsNotToldOf(t *testing.T) {
	h, project := watched(t)
	outside, turn := t.TempDir(), 0
	changes := func(want string, change func()) {
		t.Helper()
		turn++
		command(t, h, turn, func() {})
		command(t, h, turn, change)
		if got := fmt.Sprint(h.Rewind(turn).Files()); got != want {
			t.Errorf("changed %s, want %s", got, want)
		}
	}
	for _, name := range []string{"a/linked", "b/plain", "c/deep/x.log", "d/other", "e/file"} {
		write(t, project+"/"+name, "old")
	}
	must(t, os.Link(project+"/a/linked", outside+"/linked"))
	changes("[a/linked]", func() { write(t, outside+"/linked", "new") })
	changes("[b/plain d/twin]", func() {
		must(t, os.Link(project+"/b/plain", project+"/d/twin"))
		write(t, project+"/d/twin", "new")
	})

	write(t, project+"/.gitignore", "*.log\n")
	changes("[]", func() { write(t, project+"/c/deep/x.log", "ignored") })
	changes("[.gitignore]", func() { write(t, project+"/.gitignore", "") })
	changes("[c/deep/x.log]", func() { write(t, project+"/c/deep/x.log", "in sight") })

	changes("[e/file]", func() {
		for i := range 9000 { // two events each: more than the kernel queues
			must(t, os.WriteFile(fmt.Sprint(project, "/ballast/", i%2), nil, 0o644))
		}
		write(t, project+"/e/file", "new")
	})
}

func TestARecheckFindsWhatNoWatchReports(t *testing.T) {
	h, project := watched(t)
	link := t.TempDir() + "/link"
	write(t, project+"/a/deep/linked", "old")
	write(t, project+"/b/mapped", "old")
	file, err := os.OpenFile(project+"/b/mapped", os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	mapped, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	defer func() { must(t, unix.Munmap(mapped)) }()
	command(t, h, 0, func() {})

	must(t, os.Link(project+"/a/deep/linked", link))
	write(t, link, "the user's")
	must(t, os.Remove(link))
	copy(mapped, "new")
	before := filesIn(project)
	h.Recheck(t.Context())
	command(t, h, 1, func() { must(t, errors.Join(os.RemoveAll(project+"/a"), os.RemoveAll(project+"/b"))) })
	if must(t, h.Undo(".").Apply()); !reflect.DeepEqual(filesIn(project), before) {
		t.Error(filesIn(project+"/a"), filesIn(project+"/b"))
	}
}

func TestAMoveIsRecordedWholeWhenTheMirrorCannotGrow(t *testing.T) {
	project := policy.Real(t.TempDir())
	h := Open(t.TempDir(), project, "s", false)
	defer h.Close()
	for i := range 4 * readsAtOnce {
		write(t, fmt.Sprint(project, "/z/", i, "/file"), "content")
	}
	before := filesIn(project)
	h.BeginTurn(0)
	finish, err := h.WatchTree(t.Context(), nil)
	must(t, err)
	for i := range 4 * readsAtOnce {
		must(t, os.Mkdir(fmt.Sprint(project, "/a", i), 0o755))
		must(t, os.Rename(fmt.Sprint(project, "/z/", i, "/file"), fmt.Sprint(project, "/a", i, "/file")))
	}
	h.mirror.saving.Wait()
	writable := h.mirror.pack.file
	defer writable.Close()
	h.mirror.pack.file, err = os.Open(writable.Name())
	must(t, err)
	if _, err := finish(); err == nil {
		t.Error("the failure was not reported")
	}
	h.EndTurn()
	if must(t, h.Undo(".").Apply()); !reflect.DeepEqual(filesIn(project), before) {
		t.Error(filesIn(project))
	}
}

func TestTwoSessionsShareAMirror(t *testing.T) {
	project, config := policy.Real(t.TempDir()), t.TempDir()
	write(t, project+"/f", "0")
	sessions := []*History{Open(config, project, "a", false), Open(config, project, "b", false)}
	for turn := range 6 {
		command(t, sessions[turn%2], turn, func() { write(t, project+"/f", fmt.Sprint(turn+1)) })
	}
	for turn := 5; turn >= 0; turn-- {
		must(t, sessions[turn%2].Undo(".").Apply())
		if data, _ := os.ReadFile(project + "/f"); string(data) != fmt.Sprint(turn) {
			t.Errorf("%s before turn %d", data, turn)
		}
	}
	sessions[0].Close()
	sessions[1].Close()
}

func FuzzListing(f *testing.F) {
	f.Add(encodeListing([]entry{{"caf\xe9", freshFile, stamp{1, 2, 3}, versionOf(0o644, []byte("x"))}, {name: "d", kind: ignored}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := decodeListing(data)
		if again, err := decodeListing(encodeListing(entries)); err != nil || !reflect.DeepEqual(again, entries) {
			t.Fatal(entries, again, err)
		}
	})
}
