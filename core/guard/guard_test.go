package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"noob/core/config"
	"noob/core/policy"
)

// In a large project the scanner goes by watches, and reads few folders.
func TestHooksAreFoundDeepInALargeProject(t *testing.T) {
	project := policy.Real(t.TempDir())
	t.Setenv("TMPDIR", t.TempDir()) // for the copies of what is undone
	write := func(name, content string) {
		path := filepath.Join(project, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 2100 {
		write(fmt.Sprint("ballast/", i), "")
	}
	write("libs/old/.git/hooks/pre-push", "the user's")
	write("libs/plain/deep/.env", "")
	write("libs/bare/HEAD", "not a repository yet")
	p := policy.New(project, t.TempDir(), &config.Settings{}, nil)
	var s Scanner
	defer s.Close()
	s.Prepare(t.Context(), p)
	for _, step := range []struct{ file, content, undone string }{
		{"libs/plain/deep/code.go", "package deep", ""},
		{"libs/plain/deep/new/.git/hooks/pre-commit", "echo", "libs/plain/deep/new/.git/hooks/pre-commit"},
		{"libs/old/.git/hooks/pre-push", "echo", "libs/old/.git/hooks/pre-push"},
		{"libs/bare/hooks/update", "echo", ""},
		{"libs/bare/HEAD", "ref: refs/heads/main", "libs/bare/hooks/update"},
	} {
		before, err := s.Take(t.Context(), p, nil)
		write(step.file, step.content)
		report, undone := s.Restore(before), ""
		for _, path := range report.Paths {
			undone += p.Rel(path)
		}
		if err != nil || report.Err != nil || undone != step.undone || len(report.EnvFiles) != 1 {
			t.Errorf("after %s: %+v, %v", step.file, report, err)
		}
	}
}

func TestAFolderIsNotTakenForAnotherOfTheSameChangeTime(t *testing.T) {
	dir := t.TempDir()
	var stat unix.Stat_t
	if err := errors.Join(os.Mkdir(dir+"/.git", 0o755), unix.Lstat(dir, &stat)); err != nil {
		t.Fatal(err)
	}
	l := listing{changed: stat.Ctim.Nano(), inode: stat.Ino + 1}
	if l.update(dir); len(l.folders) != 1 {
		t.Errorf("%+v", l)
	}
}
