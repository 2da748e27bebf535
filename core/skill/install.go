package skill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"noob/core/policy"
	"noob/proto"
)

const (
	maxBytes = 64 << 20
	maxFiles = 10_000
)

// Install copies a skill into root, which is l.Project or l.Own. It appears whole or not at all.
func (l *Library) Install(ctx context.Context, source Source, root string) (Skill, error) {
	if source.Path != "" && l.policy.IsHidden(policy.Real(source.Path)) {
		return Skill{}, proto.Fail(proto.KindDenied, source.Path+" holds credentials or private data", "keep the skill in another folder")
	}
	if root == l.Project && !policy.Within(policy.Real(root), l.policy.Project) {
		return Skill{}, proto.Fail(proto.KindDenied, l.policy.Rel(root)+" leads out of the project", "make it a folder of its own")
	}
	top, lone := policy.Real(source.Path), ""
	if source.Git != "" {
		scratch, err := os.MkdirTemp("", "noob-skill-")
		if err != nil {
			return Skill{}, err
		}
		defer os.RemoveAll(scratch)
		repository := filepath.Join(policy.Real(scratch), strings.TrimSuffix(path.Base("/skill/"+source.Git), ".git"))
		if err := l.clone(ctx, source, repository); err != nil {
			return Skill{}, err
		}
		if top = policy.Real(filepath.Join(repository, source.within)); !policy.Within(top, repository) {
			return Skill{}, proto.Fail(proto.KindDenied, source.String()+" leads out of its repository", "name the skill's own folder")
		}
	} else if info, err := os.Stat(top); err == nil && !info.IsDir() {
		if top, lone = filepath.Dir(top), top; !strings.EqualFold(filepath.Base(lone), "SKILL.md") {
			return Skill{}, proto.Fail(proto.KindInvalidArgument, source.Path+" is not a SKILL.md", "rename it, or name the skill's folder")
		}
	}
	// A link must not bring the user's other files in among those that the model reads.
	inside := func(path string) bool {
		path = policy.Real(path)
		return policy.Within(path, top) && !l.policy.IsHidden(path)
	}
	s, err := source.pickIn(top, inside)
	if err != nil {
		return Skill{}, err
	}
	if lone != "" && Normal(filepath.Base(top)) != s.Name { // its neighbours, as among downloads, are not its files
		inside = func(path string) bool { return path == top || path == lone }
	}
	target := filepath.Join(root, s.Name)
	if _, err := os.Lstat(target); err == nil {
		return Skill{}, proto.Fail(proto.KindDenied, "the skill "+s.Name+" is installed already", "to replace it, first run /skills remove "+s.Name)
	}
	if err := copyWhole(ctx, s.Dir, target, inside); err != nil {
		return Skill{}, fmt.Errorf("the skill %s was not installed: %w", s.Name, err)
	}
	_ = os.Remove(filepath.Join(l.off, s.Name)) // only if it is empty: the mark of a namesake that was switched off
	s.Dir, s.File = target, filepath.Join(target, filepath.Base(s.File))
	return s, nil
}

func copyWhole(ctx context.Context, from, target string, inside func(string) bool) error {
	root := filepath.Dir(target)
	if err := os.MkdirAll(root, 0o755); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(root, ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	staged, bytes, files := filepath.Join(stage, "skill"), int64(0), 0
	err = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir() && (entry.Name() == ".git" || path == policy.Real(root) || !inside(path)):
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(staged+path[len(from):], 0o755)
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || !inside(path) || policy.IsEnvFile(path) || entry.Name() == ".git" {
			return nil //nolint:nilerr // a link to nowhere is no part of a skill
		}
		if bytes, files = bytes+info.Size(), files+1; bytes > maxBytes || files > maxFiles {
			return fmt.Errorf("it has over %d files or %d MiB; keep it in a folder of its own", maxFiles, maxBytes>>20)
		}
		return copyFile(path, staged+path[len(from):], 0o644|info.Mode()&0o111)
	})
	if err != nil {
		return err
	}
	return os.Rename(staged, target)
}

func copyFile(from, to string, perm fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
