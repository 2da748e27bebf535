package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"noob/core/patch"
	"noob/core/textfile"
	"noob/proto"
)

var writeTool = &tool{
	name:        "write",
	description: "Create a file, or replace one you have read.",
	params:      []param{{"path", text, true}, {"content", text, true}},
	brief:       "path",
	vet:         vetChange,
	run: func(ctx context.Context, s *Set, c *Call) (Result, error) {
		return s.change(ctx, c, true, func(name, before string) (string, Result, error) {
			if now, _ := s.seen.get(c.Target); before != "" && !now.written && now.hash != c.known {
				return "", Result{}, fail(proto.KindError, "you wrote this before you had seen what "+name+" holds", "use edit, or send it again with all that must stay")
			}
			content, err := s.unmask(c.args.text("content"), before)
			if err != nil {
				return "", Result{}, err
			}
			summary := fmt.Sprintf("wrote %s (%s)", name, count(lineCount(content), "line", "lines"))
			return patch.Rewrite(before, content), Result{Text: summary, Summary: summary}, nil
		})
	},
}

func vetChange(s *Set, c *Call) error {
	if strings.TrimSpace(c.args.text("path")) == "" || strings.HasSuffix(c.args.text("path"), "/") {
		return invalid("the path names no file", "give the file's path, ending in its name")
	}
	path, isSkill, err := s.Policy.CheckWrite(c.args.text("path"))
	seen, _ := s.seen.get(path)
	if c.Target, c.known = path, seen.hash; isSkill {
		c.Question = fmt.Sprintf("Let the model change %s? Skills are instructions that later sessions follow.", s.Policy.Rel(path))
	}
	return err
}

// A larger edit, such as one made all over a data file, is announced without its text.
const maxShownEdit = 2 << 20

// change is the one way that tools alter a file: under the lease, only if the
// model has seen it as it is, and in one step.
func (s *Set) change(ctx context.Context, c *Call, mayCreate bool, edit func(name, before string) (string, Result, error)) (Result, error) {
	path, isSkill, err := s.Policy.CheckWrite(c.args.text("path"))
	if err != nil {
		return Result{}, err
	}
	if path != c.Target || (isSkill && !c.Approved) {
		return Result{}, fail(proto.KindDenied, c.args.text("path")+" leads somewhere else since an earlier call", "send this call again")
	}
	release, err := textfile.LockFolder(ctx, s.Policy.Project)
	if errors.Is(err, textfile.ErrBusy) {
		return Result{}, fail(proto.KindError, "another noob process is changing files in this project", "send this call again")
	} else if err != nil {
		return Result{}, s.fileError(ctx, s.Policy.Project, err)
	}
	defer release()

	name := s.Policy.Rel(path)
	file, err := textfile.Read(path)
	switch {
	case mayCreate && errors.Is(err, fs.ErrNotExist):
		file, err = &textfile.File{}, nil
	case err != nil:
		err = s.fileError(ctx, path, err)
	default:
		err = s.checkSeen(path, file)
	}
	if err != nil {
		return Result{}, err
	}
	after, r, err := edit(name, file.Text)
	if err != nil {
		return Result{Text: r.Text}, err
	}
	data, err := file.Encode(after)
	if err != nil {
		return Result{}, invalid(name+" "+err.Error(), "use only characters that it can hold, or convert it with iconv first")
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		err = textfile.Write(path, data, 0o666)
	}
	if err != nil {
		return Result{}, s.fileError(ctx, path, err)
	}
	s.seen.set(path, sighting{hash: hashOf(data), whole: mayCreate, written: true})
	s.Mask.LearnFile(path) // a secret may have a new name
	event := patch.Changed(file.Text, after)
	if len(event.Before)+len(event.After) > maxShownEdit {
		r.Events = []proto.Event{&proto.FileChanged{Path: name, CallID: c.ID}}
		return r, nil
	}
	event.Path, event.CallID, event.Before, event.After = name, c.ID, s.Mask.Hide(event.Before), s.Mask.Hide(event.After)
	r.Events = []proto.Event{event}
	return r, nil
}

func (s *Set) checkSeen(path string, file *textfile.File) error {
	name := s.Policy.Rel(path)
	if info, err := os.Stat(path); err == nil && info.Mode()&0o222 == 0 {
		return fail(proto.KindDenied, name+" is read-only", "if it is meant to change, run chmod u+w on it first")
	}
	switch seen, ok := s.seen.get(path); {
	case len(file.Raw) == 0:
	case !ok:
		return fail(proto.KindError, name+" exists and you have not read it", "read it, then send this call again")
	case seen.hash != hashOf(file.Raw):
		return fail(proto.KindError, name+" has changed since you read it", "read it again, then redo your change")
	}
	return nil
}

func (s *Set) unmask(text, file string) (string, error) {
	text, stray := s.Mask.Restore(text, file)
	if stray != "" {
		return "", invalid(stray+" stands for a secret that this file does not hold", "have the code read the variable, or ask the user to put the value in")
	}
	return text, nil
}
