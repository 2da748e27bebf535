package repomap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"noob/core/search"
)

func plant(t *testing.T, root string, files map[string]string) search.Tree {
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return search.Tree{Root: root}
}

func outline(t testing.TB, x *Index, tree search.Tree, under, query string, limit int) string {
	t.Helper()
	m, err := x.Outline(t.Context(), tree, under, query, limit)
	if err != nil || len(m.Text) > limit {
		t.Fatalf("%d bytes within %d, %v", len(m.Text), limit, err)
	}
	return m.Text
}

func TestWhatIsUsedComesFirst(t *testing.T) {
	files := map[string]string{
		"lib/store.py":  "\ufeffdef idle(): pass\r\nclass Store:\r\n    def save_user(self): pass\r\ndef connect(url): pass\r\n",
		"lib/other.py":  "def open(): pass\n", // they all call open, but none imports this
		"tests/util.py": "def helper(): pass\n",
	}
	for i := range 9 {
		files[fmt.Sprintf("app/%d.py", i)] = "from lib.store import connect\nconnect() # idle"
		files[fmt.Sprintf("cli/%d.py", i)] = "open()\nopen()"
		files[fmt.Sprintf("cli/more%d.py", i)] = "open()"
		files[fmt.Sprintf("tests/%d.py", i)] = "from util import helper"
	}
	x, tree := new(Index), plant(t, t.TempDir(), files)
	for _, c := range []struct {
		under, query string
		limit        int
		want         string
	}{
		{".", "", 40, "lib/store.py\n 4: def connect(url)\n"},
		{"tests", "", 999, "tests/util.py\n 1: def helper()\n"},
		{".", "SaveUser", 999, "lib/store.py\n 2: class Store\n  3: def save_user(self)\n"},
		{".", "Store.save", 999, "lib/store.py\n 2: class Store\n  3: def save_user(self)\n"},
		{".", "where is the helper", 50, "tests/util.py\n 1: def helper()\n"},
		{"test", "", 999, ""},
	} {
		if got := outline(t, x, tree, c.under, c.query, c.limit); got != c.want {
			t.Errorf("%q under %s gave:\n%s", c.query, c.under, got)
		}
	}
}

func TestMapFollowsTheTree(t *testing.T) {
	root := t.TempDir()
	files := map[string]string{".gitignore": "built/\n", "built/a.go": "func Ignored()", "secret/a.go": "func Hidden()", "a.go": "func One()", "b.go": "func Two()"}
	for i := range worthSaving {
		files[fmt.Sprintf("many/%d.go", i)] = "package many"
	}
	tree, cache := plant(t, root, files), filepath.Join(t.TempDir(), "maps")
	if err := os.Symlink("secret/a.go", filepath.Join(root, "link.go")); err != nil {
		t.Fatal(err)
	}
	for written := time.Now().UnixNano(); !search.Settled(written); {
		time.Sleep(5 * time.Millisecond)
	}
	x := &Index{CacheDir: cache}
	want := func(x *Index, text string) {
		t.Helper()
		if got := outline(t, x, tree, ".", "", 999); got != text {
			t.Errorf("got:\n%s\nwant:\n%s", got, text)
		}
	}
	want(x, "a.go\n 1: func One()\nb.go\n 1: func Two()\nsecret/a.go\n 1: func Hidden()\n")

	tree.Skip = func(path string) bool { return strings.HasSuffix(path, "/secret") }
	plant(t, root, map[string]string{"a.go": "func Uno()"})
	os.Remove(filepath.Join(root, "b.go"))
	const now = "a.go\n 1: func Uno()\n"
	want(x, now)
	later := &Index{CacheDir: cache}
	if want(later, now); later.unsaved != 1 {
		t.Errorf("a later run read %d files", later.unsaved)
	}
	info, err := os.Stat(x.cacheFile(root))
	if err != nil || info.Mode().Perm() != 0o600 || os.Truncate(x.cacheFile(root), info.Size()/2) != nil {
		t.Fatal(info, err)
	}
	want(&Index{CacheDir: cache}, now)
}

func TestTheBestOfManyAreThoseOfAFullSort(t *testing.T) {
	var all []candidate
	for i := range 50000 {
		all = append(all, candidate{&file{}, i, float32(i * 7919 % 11)})
	}
	want := slices.SortedFunc(slices.Values(all), byScore)
	if got := best(all); len(got) == len(want) || !slices.Equal(got, want[:len(got)]) {
		t.Errorf("the %d best differ", len(got))
	}
}

func BenchmarkGoSource(b *testing.B) {
	tree, warm := search.Tree{Root: goSource(b)}, &Index{CacheDir: b.TempDir()}
	outline(b, warm, tree, ".", "", 6<<10)
	run := func(name, query string, index func() *Index) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				outline(b, index(), tree, ".", query, 6<<10)
			}
		})
	}
	run("first", "", func() *Index { return &Index{CacheDir: b.TempDir()} })
	run("new session", "", func() *Index { return &Index{CacheDir: warm.CacheDir} })
	run("same session", "", func() *Index { return warm })
	run("search", "serve mux", func() *Index { return warm })
}
