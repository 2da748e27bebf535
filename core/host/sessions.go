package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"noob/core/harness"
	"noob/core/host/browse"
	"noob/core/policy"
	"noob/core/session"
	"noob/proto"
)

// open loads a session into a project; an empty id makes a new one. Nothing is announced yet.
func (h *Host) open(id, workspace string, wish HarnessOptions) (*conversation, error) {
	project, err := projectPath(workspace)
	if err != nil {
		return nil, err
	}
	var notes []string
	if id = strings.TrimSpace(id); strings.EqualFold(id, session.Latest) {
		if id, err = h.store.Newest(project); err != nil {
			return nil, err
		}
		if id == "" {
			notes = append(notes, "this project has no saved session; starting a new one")
		}
	}
	s, err := h.opts.Shelf.Open(h.store, cmp.Or(id, session.NewID()), project)
	if err != nil {
		return nil, err
	}
	if id != "" && !s.Resumed() {
		notes = append(notes, "no saved session "+id+"; starting a new one of that name")
	}
	if h.opts.NoSave {
		s.Forget()
	}
	g, note, err := h.invite(s, project, wish)
	if note != "" {
		notes = append(notes, note)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	harness.RemoveStaleLinks(h.opts.Config.Dir, project)
	c := newConversation(h, s, project)
	c.agentNamed = wish.Name != "" || h.opts.Harness.Name != ""
	if c.guest = g; g != nil {
		c.tools.Sees = func(context.Context) bool { return false }
	}
	c.notes = append(notes, c.notes...)
	return c, nil
}

func projectPath(workspace string) (string, error) {
	if workspace == "" {
		return "", nil
	}
	path := policy.Real(browse.Abs(workspace))
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", proto.Fail(proto.KindNotFound, workspace+" is not a folder", "choose one that exists")
	}
	return path, nil
}

var capabilities = []string{proto.CapReq, proto.CapQueue, proto.CapPlan, proto.CapFiles, proto.CapFolders, proto.CapUndo, proto.CapModels, proto.CapAgents, proto.CapSettings}

func (c *conversation) capabilities() []string {
	if c.guest == nil {
		return capabilities
	}
	return slices.DeleteFunc(slices.Clone(capabilities), func(name string) bool { return name == proto.CapModels })
}

// start makes c the conversation, and tells the client.
func (h *Host) start(c *conversation) {
	s := c.session
	c.setupMu.Lock()
	h.conv.Store(c)
	c.setup = c.currentSetup()
	h.emitNow(&proto.SessionStart{ID: s.ID, Workspace: c.project, Resumed: s.Resumed(), Setup: c.setup, Harness: c.harnessName(), Harnesses: c.harnesses(), Capabilities: c.capabilities(), PID: os.Getpid()})
	c.setupMu.Unlock()
	if s.Resumed() {
		if h.opts.Interactive && !h.opts.NoReplay {
			h.emitMu.Lock()
			s.Replay(h.sink, h.opts.ReplayBytes)
			h.emitMu.Unlock()
		}
		h.emitNow(&proto.ReplayEnd{})
		c.announceUndo()
		c.fleet.Resume(s.History())
		c.takeReports()
	}
	for _, note := range c.notes {
		h.emitNow(&proto.Note{Line: note})
	}
	c.tellIgnored()
	c.announceFill(c.Emit)
	c.announceOffer()
}

func (h *Host) finish(c *conversation) {
	h.watcher.Close()
	c.close()
	h.emitNow(&proto.SessionEnd{ID: c.session.ID})
}

// replace ends the conversation only once the next has opened, so a failure loses nothing.
func (h *Host) replace(id, workspace string, wish HarnessOptions) error {
	return h.work.pause(func() error {
		next, err := h.open(id, workspace, wish)
		if err == nil {
			h.switchTo(next)
		}
		return err
	})
}

func (h *Host) switchTo(next *conversation) {
	h.finish(h.conv.Load())
	h.start(next)
	h.lookOnce(next)
}

func (h *Host) reopen(id, workspace string) error {
	if h.work.busy() {
		return errBusy
	}
	current := h.conv.Load()
	if id = strings.TrimSpace(id); id == current.session.ID {
		return nil
	}
	if err := session.CheckID(id); err != nil {
		return proto.Fail(proto.KindInvalidArgument, err.Error(), "")
	}
	if workspace == "" {
		saved := []proto.SavedSession{{ID: id}}
		h.store.Describe(saved)
		if workspace = cmp.Or(saved[0].Workspace, current.project); workspace == "" {
			return proto.Fail(proto.KindInvalidArgument, "session "+id+" names no project", "choose a folder for it")
		}
	}
	return h.replace(id, workspace, h.opts.Harness.Policies())
}

func (h *Host) newSession(cmd *proto.SessionNew) error {
	if h.work.busy() {
		return errBusy
	}
	if cmd.Create && cmd.Workspace != "" {
		if err := os.MkdirAll(browse.Abs(cmd.Workspace), 0o777); err != nil {
			return proto.Fail(proto.KindDenied, fmt.Sprintf("cannot create the folder: %v", err), "choose another place")
		}
	}
	return h.replace("", cmp.Or(cmd.Workspace, h.conv.Load().project), h.conv.Load().nextHarness(cmd.Harness))
}

const maxListedSessions = 30

func sessions(_ context.Context, c *conversation, _ string) (string, error) {
	saved, err := c.host.store.List()
	if err != nil {
		return "", err
	}
	listed := saved[:min(len(saved), maxListedSessions)]
	c.host.store.Describe(listed)
	if more := len(saved) - len(listed); more > 0 {
		return fmt.Sprintf("%s\nand %d more; noob sessions lists them all", session.Table(listed), more), nil
	}
	return session.Table(listed), nil
}

func resume(_ context.Context, c *conversation, id string) (string, error) {
	saved, err := c.host.store.List()
	if err == nil && !slices.ContainsFunc(saved, func(s proto.SavedSession) bool { return s.ID == id }) {
		err = proto.Fail(proto.KindNotFound, fmt.Sprintf("there is no saved session %.70q", id), "/sessions lists them")
	}
	if err != nil {
		return "", err
	}
	return "", c.host.reopen(id, c.project)
}
