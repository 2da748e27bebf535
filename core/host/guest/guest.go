// Package guest has another agent, a harness, do the work of a session that noob keeps.
package guest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"noob/core/config"
	"noob/core/harness"
	"noob/core/sandbox"
	"noob/core/session"
	"noob/proto"
)

// Own names noob's own agent among the harnesses.
const Own = "noob"

// Options choose another agent to do the work.
type Options struct {
	Name          string // as harness.Parse reads it; empty for noob, or for whichever holds a resumed session
	Model, Effort string
	Access        harness.Access // write-workspace when empty, or full without the sandbox
	Approval      harness.Approval
	Skills        []string // to load with the first prompt
}

// A state is a harness's part of a session. Its JSON is kept in the transcript.
type state struct {
	Version int             `json:"v"`
	Harness harness.Harness `json:"harness"`
	Session harness.Session `json:"session,omitzero"`
	Access  harness.Access  `json:"access"`

	approval harness.Approval
}

const format = 1

// A Guest is a harness at work in a conversation.
type Guest struct {
	session *session.Session
	base    harness.Request // what every turn has in common
	skills  []string

	mu    sync.Mutex
	state state
}

func (g *Guest) now() state {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

// update changes the state, and saves it once the session has its files.
func (g *Guest) update(change func(*state)) {
	g.mu.Lock()
	change(&g.state)
	text, _ := json.Marshal(g.state)
	g.mu.Unlock()
	if s := g.session; len(s.Prompts()) > 0 && string(text) != string(s.Harness) {
		s.SetHarness(text)
	}
}

func isOwn(name string) bool { return strings.EqualFold(strings.TrimSpace(name), Own) }

// Invite works out which harness holds a session: nil for noob itself.
func Invite(s *session.Session, wish Options, base harness.Request) (*Guest, error) {
	held := state{Version: format, Harness: harness.Harness{Name: Own}}
	if wish.Name != "" && !isOwn(wish.Name) {
		var err error
		if held.Harness, err = harness.Parse(wish.Name); err != nil {
			return nil, err
		}
	}
	if len(s.Prompts()) > 0 {
		named := held.Harness.String()
		if held.Harness = (harness.Harness{Name: Own}); s.Harness != nil && (json.Unmarshal(s.Harness, &held) != nil || held.Version > format) {
			return nil, fmt.Errorf("session %s names its harness in a form that this noob cannot read; upgrade to open it", s.ID)
		}
		if holder := held.Harness.String(); wish.Name != "" && named != holder {
			return nil, fmt.Errorf("session %s belongs to %s, not to %s; resume it without --harness, or start a new one", s.ID, holder, named)
		}
	}
	if held.Harness.Name == Own {
		return nil, nil
	}
	// Of the access that it had, only a limit carries over.
	if held.Access != harness.Read {
		if held.Access = harness.WriteWorkspace; base.Config.Settings().Unconfined {
			held.Access = harness.Full
		}
	}
	held.Harness.Model, held.Harness.Effort = cmp.Or(wish.Model, held.Harness.Model), cmp.Or(wish.Effort, held.Harness.Effort)
	held.Access, held.approval = cmp.Or(wish.Access, held.Access), cmp.Or(wish.Approval, harness.Deny)
	g := &Guest{session: s, base: base, state: held, skills: wish.Skills}
	if s.Resumed() { // it can be read even if the harness has gone
		return g, held.Harness.Supports(held.Access, held.approval)
	}
	return g, held.Harness.Ready(g.request(held, false))
}

// SuitNoob refuses options that noob's own agent would ignore.
func (o Options) SuitNoob() error {
	if o.Effort != "" || o.Access != "" || o.Approval != "" || o.Skills != nil {
		return proto.Fail(proto.KindInvalidArgument, "--effort, --access, --approval and --skill are for another agent", "name one with --harness")
	}
	return nil
}

// Policies keeps only what holds for whichever harness a session has.
func (o Options) Policies() Options { return Options{Access: o.Access, Approval: o.Approval} }

// Options returns those that give a new session this harness as it is now.
func (g *Guest) Options() Options {
	now := g.now()
	return Options{Name: now.Harness.String(), Model: now.Harness.Model, Effort: now.Harness.Effort, Access: now.Access, Approval: now.approval}
}

// Title is the harness's name as people write it.
func (g *Guest) Title() string { return g.now().Harness.Title() }

// Claim has the session name its harness, which it does from its first prompt on.
func (g *Guest) Claim() { g.update(func(*state) {}) }

func (g *Guest) request(now state, readOnly bool) harness.Request {
	req := g.base
	if req.Access, req.Approval, req.Resume = now.Access, now.approval, now.Session; readOnly {
		req.Access = harness.Read
	}
	return req
}

// Setup describes the harness and what confines it, all but the mode.
func (g *Guest) Setup(settings *config.Settings, readOnly bool) proto.Setup {
	now := g.now()
	req := g.request(now, readOnly)
	setup := proto.Setup{Model: cmp.Or(now.Harness.Model, "default"), Endpoint: now.Harness.Title(), Sandbox: "native", Network: "native"}
	switch {
	case req.Access == harness.Full:
		setup.Sandbox, setup.Network = sandbox.TierOff, config.NetworkOpen
	case now.Harness.Sandboxed(req):
		setup.Sandbox, setup.Network = req.Features().Tier(), settings.Sandbox.Network
	}
	return setup
}

// Rows describes the harness for /status.
func (g *Guest) Rows() [][2]string {
	now := g.now()
	return [][2]string{
		{"harness", now.Harness.String()},
		{"its session", cmp.Or(now.Session.ID, "none yet")},
		{"model", cmp.Or(now.Harness.Model, "default")},
		{"effort", cmp.Or(now.Harness.Effort, "default")},
		{"access", string(now.Access)},
		{"approval", string(cmp.Or(now.approval, harness.Deny))},
	}
}

// Set changes the model, effort, access or approval, unless value is empty, and returns what is then in force.
func (g *Guest) Set(option, value string) (string, error) {
	next := g.now()
	field := map[string]*string{
		"model": &next.Harness.Model, "effort": &next.Harness.Effort, "access": (*string)(&next.Access), "approval": (*string)(&next.approval),
	}[option]
	if option != "model" {
		value = strings.ToLower(value)
	}
	if value != "" {
		if *field = value; value == "default" {
			*field = ""
		}
		if err := next.Harness.Ready(g.request(next, false)); err != nil {
			return "", proto.Fail(proto.KindInvalidArgument, err.Error(), "")
		}
		g.update(func(s *state) { *s = next })
	}
	return cmp.Or(*field, "default"), nil
}
