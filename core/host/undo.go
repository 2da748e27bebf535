package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"noob/core/checkpoint"
	"noob/core/textfile"
	"noob/proto"
)

const coverage = "checkpoints leave out .git, files over 8 MiB, background jobs, and ignored files that a command changed"

func notCovered(paths []string) string {
	return "/undo does not cover " + few(paths) + ": ignored, over 8 MiB, unreadable, or not a regular file"
}

func (c *conversation) announceUndo() {
	now := proto.UndoState{Undo: c.history.Undo(".").Files(), Redo: c.history.Redo(".").Files(), Each: c.history.Rewind(0).Files()}
	if was := c.undoable; !slices.Equal(now.Undo, was.Undo) || !slices.Equal(now.Redo, was.Redo) || !slices.Equal(now.Each, was.Each) {
		c.undoable = now
		c.Emit(&now)
	}
}

func (c *conversation) scope(path string) string {
	p := c.policy.Load()
	return p.Rel(p.Abs(path))
}

func diff(_ context.Context, c *conversation, path string) (string, error) {
	plan := c.checkpoints().Undo(c.scope(path))
	text, err := plan.Diff()
	if text == "" && err == nil {
		return "no changes to show; " + coverage, nil
	}
	return c.tools.Mask.Hide(text), err
}

func undo(ctx context.Context, c *conversation, path string) (string, error) {
	return c.flip(ctx, c.checkpoints().Undo(c.scope(path)), "undo", "undid")
}

func redo(ctx context.Context, c *conversation, path string) (string, error) {
	return c.flip(ctx, c.checkpoints().Redo(c.scope(path)), "redo", "brought back")
}

func (c *conversation) flip(ctx context.Context, plan checkpoint.Plan, verb, past string) (string, error) {
	files := plan.Files()
	if len(files) == 0 {
		return "nothing to " + verb + "; " + coverage, nil
	}
	if err := c.confirm(ctx, plan); err != nil {
		return "", err
	}
	if err := c.apply(ctx, plan); err != nil {
		return "", err
	}
	c.agent.Tell(fmt.Sprintf("The user %s your changes to %s. Read them again before you rely on them.", past, few(files)))
	c.session.Sync()
	text := past + " the changes to " + few(files)
	if skipped := plan.Skipped(); len(skipped) > 0 {
		text += "\n" + notCovered(skipped)
	} else if plan.ByCommand() {
		text += "\n" + coverage
	}
	return text, nil
}

func (c *conversation) confirm(ctx context.Context, plan checkpoint.Plan) error {
	if conflicts := plan.Conflicts(); len(conflicts) > 0 {
		if !c.Ask(ctx, "These files may hold changes that the agent did not make. Overwrite them? They are saved first, so this can be reversed.\n"+few(conflicts)) {
			return proto.Fail(proto.KindDenied, "nothing was changed, to keep the edits in "+few(conflicts), "name one of the other files to take only that back")
		}
	}
	return nil
}

func (c *conversation) apply(ctx context.Context, plan checkpoint.Plan) error {
	release, err := textfile.LockFolder(ctx, c.project)
	if err != nil {
		return proto.Fail(proto.KindError, err.Error(), "try again")
	}
	defer release()
	c.tools.Sandbox.Approved(func() { err = plan.Apply() })
	files := plan.Files()
	for _, path := range files[:min(len(files), maxAnnouncedChanges)] {
		_, statErr := os.Lstat(filepath.Join(c.project, path))
		c.Emit(&proto.FileChanged{Path: path, Removed: statErr != nil})
	}
	c.announceUndo()
	if err != nil {
		return proto.Fail(proto.KindError, "not everything could be restored: "+strings.ReplaceAll(err.Error(), "\n", "; "), "clear that up and try again")
	}
	return nil
}

func rewind(ctx context.Context, c *conversation, args string) (string, error) {
	prompts := c.session.Prompts()
	turns, err := strconv.Atoi(cmp.Or(args, "1"))
	if err != nil || turns < 1 || turns > len(prompts) {
		return "", proto.Fail(proto.KindInvalidArgument, fmt.Sprintf("cannot rewind %q turns of %d", cmp.Or(args, "1"), len(prompts)), "give the number of turns to take back")
	}
	keep := len(prompts) - turns
	plan := c.checkpoints().Rewind(keep)
	if err := c.confirm(ctx, plan); err != nil {
		return "", err
	}
	// The branch comes first, so that the files stay if it cannot be made.
	h := c.host
	c.session.Sync()
	branch, err := h.store.Branch(c.session, keep)
	if err != nil {
		return "", err
	}
	if err := c.apply(ctx, plan); err != nil {
		branch.Close()
		h.store.Delete([]string{branch.ID})
		return "", err
	}
	notShared := c.history.ShareWith(branch.ID)
	hadJobs := c.tools.Jobs.Running() > 0
	next := newConversation(h, branch, c.project)
	next.agent.SetPlanning(c.agent.PlannedAt(keep))
	h.switchTo(next)
	text := fmt.Sprintf("back to before %q; session %s keeps the rest", textfile.OneLine(prompts[keep], 80), c.session.ID)
	if files := plan.Files(); len(files) > 0 {
		text += "\nundid the changes to " + few(files)
	}
	if c.history.Pruned(keep) {
		text += "\nthe oldest of those turns' checkpoints are no longer kept, so their changes to files stay"
	}
	if notShared != nil {
		text += fmt.Sprintf("\nsome checkpoints stay with session %s alone: %v", c.session.ID, notShared)
	}
	if hadJobs {
		text += "\nstopped the background jobs"
	}
	return text, nil
}
