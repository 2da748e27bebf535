package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"noob/core/agent"
	"noob/core/checkpoint"
	"noob/core/config"
	"noob/core/host/guest"
	"noob/core/network"
	"noob/core/policy"
	"noob/core/sandbox"
	"noob/core/session"
	"noob/core/skill"
	"noob/core/subagent"
	"noob/core/tool"
	"noob/core/trust"
	"noob/proto"
)

// A conversation is a session at work in a project. It is the agent's Host.
type conversation struct {
	host    *Host
	project string // empty when there is none
	session *session.Session
	agent   *agent.Agent
	guest   *guest.Guest // nil unless a harness does the work
	tools   *tool.Set
	notes   []string // to show when it starts, and shown since
	built   string   // the system prompt as last made here

	settings   atomic.Pointer[config.Settings]
	policy     atomic.Pointer[policy.Policy]
	probed     atomic.Bool // what the sandbox can do is known, or worth finding out
	fresh      bool        // the policy was made a moment ago
	rulesSet   bool
	untrusted  trust.Setup
	declined   string // the digest of a project setup that the user did not trust
	toldOfMove bool
	agentNamed bool // so the next session keeps its agent, whatever the default

	history  *checkpoint.History
	undoable proto.UndoState // as last announced
	recorder recorder

	fleet             *subagent.Fleet
	reportDue         bool // a report waits for the model
	halted            bool // the last turn was stopped or failed, so the next move is the user's
	skills            atomic.Pointer[skill.Library]
	extensionProblems []string

	setupMu  sync.Mutex
	setup    proto.Setup // as last announced
	problems []string    // with the settings, as last announced
}

func newConversation(h *Host, s *session.Session, project string) *conversation {
	c := &conversation{host: h, project: project, session: s, notes: s.Problems, fresh: !h.opts.Interactive}
	c.probed.Store(h.opts.Interactive || h.opts.EmitLog != "")
	mask := &policy.Mask{}
	c.tools = &tool.Set{
		Sandbox:    &sandbox.Sandbox{Features: h.opts.Features, Gate: network.NewGate(), Mask: mask, Ask: c.Ask},
		Mask:       mask,
		ReadOnly:   h.opts.ReadOnly,
		Emit:       h.emit,
		Unattended: h.asks.nobodyIsThere,
		Sees:       c.seesImages,
	}
	c.fleet = &subagent.Fleet{Emit: h.emit, Ready: h.work.wake}
	c.configure()
	if depth, _ := strconv.Atoi(c.tools.Policy.Env.User("NOOB_DEPTH")); depth < maxDepth {
		c.tools.Delegate, c.tools.Fleet = c.delegate, c.fleet
	}
	c.notes = append(c.notes, c.extensionProblems...)
	if s.Prefix == nil {
		built, prefix := c.buildPrefix()
		s.Prefix, c.toldOfMove = &prefix, true
		c.notes = append(c.notes, built.Problems...)
	}
	s.OnTrouble = func(err error) {
		if err == nil {
			h.emitNow(&proto.Note{Line: "the session is being saved again, with nothing missing"})
		} else {
			h.emitNow(&proto.Note{Line: fmt.Sprintf("the session cannot be saved (%v); it goes on in memory, and is written out once there is room", err)})
		}
	}
	c.agent = agent.New(c, h.finder.Client, s, c.tools)
	c.agent.Admit, c.tools.Fill = c.admit(c.agent, true), c.agent.Fill
	c.history = checkpoint.Open(h.opts.Config.Dir, project, s.ID, s.Resumed())
	return c
}

// configure gives the tools the settings and the policy of this moment.
func (c *conversation) configure() {
	opts, t := c.host.opts, c.tools
	project := cmp.Or(c.project, "/nonexistent") // with no project nothing runs
	c.untrusted = trust.Apply(opts.Config, project, c.trustedAs())
	settings := c.readSettings()
	p := policy.New(project, opts.Config.Dir, settings, opts.Environ)
	c.policy.Store(p)
	t.Policy, t.Settings, t.Network, c.rulesSet = p, settings, networkMode(settings), false
	t.Mask.LearnOwn(p, settings)
	c.extensionProblems = c.loadExtensions(p)
}

func networkMode(settings *config.Settings) string {
	if settings.Unconfined && settings.Sandbox.Network == config.Ask {
		return config.NetworkOpen
	}
	return settings.Sandbox.Network
}

// announceFill leaves a harness to report its own context.
func (c *conversation) announceFill(emit func(proto.Event)) {
	if c.guest == nil {
		c.agent.Meter.Announce(c.Window(), emit)
	}
}

func (c *conversation) close() {
	c.endLookAhead()
	c.agent.Cool()
	c.closeExtensions()
	c.tools.Jobs.Close()
	c.tools.Sandbox.Close()
	c.checkpoints().Close()
	c.host.opts.Shelf.Close(c.session)
}

// Emit sends an event of this conversation.
func (c *conversation) Emit(event proto.Event) {
	// The sandbox is named before the first command, whether or not it was known at the start.
	if start, ok := event.(*proto.ToolStart); ok && start.Name == "bash" && !c.probed.Swap(true) {
		c.announceSetup()
	}
	c.host.emit(event)
}

// Ask puts a question to the user.
func (c *conversation) Ask(ctx context.Context, question string) bool {
	return c.host.asks.ask(ctx, question)
}

// Settings returns them as last read, which is done for each turn, request and command.
func (c *conversation) Settings() *config.Settings { return c.settings.Load() }

func (c *conversation) readSettings() *config.Settings {
	settings := c.host.opts.Config.Settings()
	c.settings.Store(settings)
	return settings
}

// tellIgnored tells the user once about each setting that is ignored.
func (c *conversation) tellIgnored() {
	c.setupMu.Lock()
	defer c.setupMu.Unlock()
	problems := c.Settings().Problems
	for _, problem := range problems {
		if !slices.Contains(c.problems, problem) {
			c.host.emitNow(&proto.Note{Line: problem})
		}
	}
	c.problems = problems
}

func (c *conversation) currentSetup() proto.Setup {
	settings := c.Settings()
	if c.guest != nil {
		setup := c.guest.Setup(settings, c.agent.Planning() || c.host.opts.ReadOnly)
		setup.Mode = c.mode()
		return setup
	}
	to := c.host.finder.Profile(settings)
	setup := proto.Setup{Model: to.Model, Endpoint: config.Redact(to.BaseURL), Mode: c.mode()}
	if !c.probed.Load() {
		return setup
	}
	if setup.Sandbox, setup.Network = sandbox.TierOff, networkMode(settings); !settings.Unconfined {
		setup.Sandbox = c.host.opts.Features().Tier()
	}
	if setup.Network != config.NetworkOpen && !c.host.opts.Features().Filter {
		if setup.Network == config.Ask {
			setup.Network = "ask-once"
		} else {
			setup.Network = config.NetworkOff
		}
	}
	return setup
}

func (c *conversation) announceSetup() {
	c.setupMu.Lock()
	defer c.setupMu.Unlock()
	if setup := c.currentSetup(); setup != c.setup {
		c.setup = setup
		c.host.emitNow(&proto.SessionState{Setup: setup})
	}
}
