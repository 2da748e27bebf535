package host

import (
	"errors"
	"fmt"
	"strings"

	"noob/core/host/browse"
	"noob/core/policy"
	"noob/core/session"
	"noob/proto"
)

// MaxPrompt is the size of the longest prompt.
const MaxPrompt = 8 << 20

// Send takes one command. It never waits for a turn, and of slow things only for a change of session.
func (h *Host) Send(cmd proto.Command) {
	c := h.conv.Load()
	var result any
	var err error
	switch cmd := cmd.(type) {
	case *proto.PromptSubmit:
		err = h.submit(cmd.Text, cmd.Files)
	case *proto.PromptQueue:
		err = h.submit(cmd.Text, cmd.Files)
	case *proto.PromptRetract:
		result, err = h.work.retract(cmd.ID)
	case *proto.TurnCancel:
		h.work.interrupt()
	case *proto.DraftState:
		h.work.setComposing(cmd.Composing)
	case *proto.AskAnswer:
		if !h.asks.settle(cmd.AskID, cmd.Yes) && cmd.Req != "" {
			err = proto.Fail(proto.KindNotFound, fmt.Sprintf("ask %d is not open", cmd.AskID), "answer the newest ask")
		}
	case *proto.ModelConnect:
		if err = h.connect(cmd); err == nil {
			return
		}
	case *proto.SessionOpen:
		err = h.openSession(cmd)
	case *proto.SessionNew:
		err = h.newSession(cmd)
	case *proto.CommandList:
		result = c.listCommands()
	case *proto.FileWatch:
		if c.project != "" {
			err = h.watcher.Watch(c.policy.Load(), cmd.Paths, h.emitNow)
		}
	case *proto.CommandRun:
		h.runSlash(cmd)
		return
	case *proto.SessionList:
		h.query(cmd, func() (any, error) { return h.listSessions(cmd) })
		return
	case *proto.PromptHistory:
		h.query(cmd, func() (any, error) {
			prompts, err := h.store.RecentPrompts(c.project)
			return proto.Prompts{Prompts: append([]string{}, prompts...)}, err
		})
		return
	case *proto.FileRead:
		h.queryProject(cmd, func(p *policy.Policy) (any, error) { return browse.Read(p, c.tools.Mask, cmd.Path) })
		return
	case *proto.FileSearch:
		h.queryProject(cmd, func(p *policy.Policy) (any, error) { return h.paths.Search(h.life, p, cmd), nil })
		return
	case *proto.FolderList:
		h.query(cmd, func() (any, error) { return browse.Folders(cmd.Path) })
		return
	default:
		if h.takeForSettings(cmd) || h.extend(cmd) {
			return
		}
		err = proto.Fail(proto.KindInvalidArgument, fmt.Sprintf("this version of noob does not act on %.60q", proto.TypeOf(cmd)), "docs/protocol.md lists the commands")
	}
	h.reply(cmd, result, err)
}

// query answers a command in the background.
func (h *Host) query(cmd proto.Command, answer func() (any, error)) {
	h.queries.Go(func() {
		result, err := answer()
		h.reply(cmd, result, err)
	})
}

func (h *Host) queryProject(cmd proto.Command, answer func(*policy.Policy) (any, error)) {
	if c := h.conv.Load(); c.project == "" {
		h.reply(cmd, nil, errNoProject)
	} else {
		h.query(cmd, func() (any, error) { return answer(c.policy.Load()) })
	}
}

func (h *Host) openSession(cmd *proto.SessionOpen) error {
	if cmd.TakeOver && !h.work.busy() {
		h.store.TakeOver(cmd.ID, 0)
	}
	err := h.reopen(cmd.ID, cmd.Workspace)
	if held, ok := errors.AsType[*session.HeldError](err); ok {
		return proto.Fail(proto.KindHeld, held.Error(), "")
	}
	return err
}

func output(text string, err error) (any, error) { return proto.Output{Text: text}, err }

var errNoProject = proto.Fail(proto.KindDenied, "no project is open", "choose a folder first")

func (h *Host) submit(text string, files []string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return nil
	case len(text) > MaxPrompt:
		return proto.Fail(proto.KindInvalidArgument, "the prompt is over 8 MiB", "save the text in a file and name that")
	case h.conv.Load().project == "":
		return errNoProject
	}
	return h.work.submit(proto.Queued{Text: strings.ToValidUTF8(text, "\ufffd"), Files: files})
}

func (h *Host) listSessions(cmd *proto.SessionList) (any, error) {
	sessions, err := h.store.List()
	if cmd.Limit > 0 {
		sessions = sessions[:min(len(sessions), cmd.Limit)]
	}
	if cmd.Req == "" && err == nil {
		h.emitNow(&proto.Note{Line: session.Table(sessions)})
		return nil, nil
	}
	if h.store.Describe(sessions); cmd.Context {
		h.store.Measure(sessions)
	}
	return proto.Sessions{Sessions: sessions}, err
}
