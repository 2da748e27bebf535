package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func TestOnlyChangedFoldersAreReadAgain(t *testing.T) {
	files := map[string]string{"a/deep/down/f": "", "b/deep/down/f": "", "c/f": ""}
	for i := range largeTree + 1 {
		files[fmt.Sprint("ballast/", i)] = ""
	}
	root := plant(t, files)
	if runtime.GOOS != "linux" || !isLocal(root) {
		t.Skip("this file system is not watched")
	}
	var changes Changes
	defer changes.Close()
	read := func(ctx context.Context) string {
		var mu sync.Mutex
		var folders []string
		changes.Walk(ctx, Tree{Root: root}, func(f *Folder) bool {
			mu.Lock()
			defer mu.Unlock()
			folders = append(folders, "/"+f.Rel)
			return false
		})
		slices.Sort(folders)
		return fmt.Sprint(folders)
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	// Something else on the machine may mount a file system, after which all is read again.
	settlesOn := func(want string, change func() error) {
		t.Helper()
		var got string
		for try := 0; try < 5 && got != want; try++ {
			read(t.Context())
			if err := change(); err != nil {
				t.Fatal(err)
			}
			read(canceled)
			got = read(t.Context())
		}
		if got != want {
			t.Errorf("read %s, want %s", got, want)
		}
	}
	settlesOn("[]", func() error { return nil })
	settlesOn("[/a/deep/down/]", func() error { return os.WriteFile(root+"/a/deep/down/f", []byte("x"), 0o644) })
	settlesOn("[/ /a/ /a/deep/ /a/deep/down/ /b/ /b/deep/ /b/deep/down/]", func() error {
		return errors.Join(os.Rename(root+"/a", root+"/swap"), os.Rename(root+"/b", root+"/a"), os.Rename(root+"/swap", root+"/b"))
	})
}
