package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"noob/core/policy"
	"noob/core/textfile"
)

// Apply flips the changes. What it replaces is saved first, so it can always be reversed.
func (p Plan) Apply() (err error) {
	at := time.Now().UnixNano()
	for _, part := range p.parts {
		if err = part.apply(p.project, at); err != nil {
			return err
		}
	}
	return nil
}

func (pt part) apply(project string, at int64) error {
	p, err := pt.turn.openPack()
	if err != nil {
		return err
	}
	defer p.close()
	replaced := map[string]version{}
	for _, path := range pt.paths {
		now, data, err := readPath(filepath.Join(project, path))
		if err == nil {
			_, err = p.content(pt.turn.Changes[path].Saved)
		}
		if err == nil {
			replaced[path], err = p.add(now, data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := p.sync(); err != nil {
		return err
	}
	// On a full disk this fails now, and not once only the record knows where the replaced files are.
	staged, next := pt.turn.stagedPath(), *pt.turn
	defer os.Remove(staged)
	next.Changes = maps.Clone(next.Changes)
	for _, path := range pt.paths {
		next.Changes[path] = next.Changes[path].flipped(replaced[path], at)
	}
	if err := next.saveAs(staged); err != nil {
		return err
	}
	for _, path := range slices.Backward(pt.paths) { // a folder is emptied before it is removed
		if want, now := pt.turn.Changes[path].Saved, replaced[path]; now.exists() && (!want.exists() || want.Mode.Type() != now.Mode.Type() || now.Mode&fs.ModeSymlink != 0) && isDirect(project, path) {
			_ = os.Remove(filepath.Join(project, path)) // a folder stays if the user has put something in it
		}
	}
	failed := pt.putAll(project, p)
	for i, path := range pt.paths {
		c := pt.turn.Changes[path]
		if failed[i] != nil && !c.isFolder() {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, failed[i]))
			continue
		}
		*c = *next.Changes[path]
	}
	if err == nil {
		return os.Rename(staged, pt.turn.recordPath())
	}
	os.Remove(staged) // which makes room
	return errors.Join(err, pt.turn.save())
}

func (c *change) flipped(replaced version, at int64) *change {
	if c.UndoneAt != 0 {
		at = 0
	}
	return &change{Saved: replaced, Expected: c.Saved, UndoneAt: at}
}

// putAll returns each path's error. Folders and links go first, since files may lie behind them.
func (pt part) putAll(project string, p *pack) []error {
	failed := make([]error, len(pt.paths))
	putOne := func(i int) error {
		failed[i] = put(project, pt.paths[i], pt.turn.Changes[pt.paths[i]].Saved, p)
		return nil
	}
	var files []int
	for i, path := range pt.paths {
		if v := pt.turn.Changes[path].Saved; v.exists() && v.Mode.IsRegular() {
			files = append(files, i)
		} else {
			_ = putOne(i)
		}
	}
	_ = inParallel(context.Background(), syncsAtOnce, files, putOne)
	return failed
}

// isDirect guards against a folder that has become a link, through which a write would leave the project.
func isDirect(project, rel string) bool {
	dir := filepath.Dir(filepath.Join(project, rel))
	return filepath.IsLocal(rel) && policy.Real(dir) == dir
}

func put(project, rel string, v version, p *pack) error {
	path := filepath.Join(project, rel)
	if !isDirect(project, rel) && v.exists() {
		return errors.New("its folder is now a link")
	}
	if !v.exists() {
		if _, err := os.Lstat(path); err == nil && isDirect(project, rel) {
			return errors.New("it could not be removed")
		}
		return nil
	}
	data, err := p.content(v)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	switch {
	case err != nil:
		return err
	case v.Mode.IsDir():
		return os.MkdirAll(path, v.Mode.Perm()|0o700)
	case v.Mode&fs.ModeSymlink != 0:
		return os.Symlink(string(data), path)
	}
	if err := textfile.Write(path, data, v.Mode.Perm()); err != nil {
		return err
	}
	return os.Chmod(path, v.Mode)
}
