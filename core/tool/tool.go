// Package tool holds what the model can call. A tool sees neither the screen
// nor the order of calls, and each of its errors says what to do next.
package tool

import (
	"context"
	"fmt"
	"sync/atomic"

	"noob/core/config"
	"noob/core/mcp"
	"noob/core/plugin"
	"noob/core/policy"
	"noob/core/repomap"
	"noob/core/sandbox"
	"noob/core/skill"
	"noob/core/subagent"
	"noob/proto"
)

type tool struct {
	name        string
	description string
	params      []param
	unlisted    []param // taken when a model sends them, but not worth their tokens
	readOnly    bool    // it may run beside its like
	late        bool    // though read-only, it must not run for a reply that may be thrown away
	brief       string  // the argument that says most about a call
	// offered, when set, says whether a session has the tool.
	offered func(s *Set) bool
	// vet, when set, looks at a call before any runs, and may set its Question and Target.
	vet func(s *Set, c *Call) error
	// start, when set, runs in the order of the calls, before neighbours overlap.
	start func(ctx context.Context, s *Set, c *Call) error
	run   func(ctx context.Context, s *Set, c *Call) (Result, error)
}

var tools []*tool

// Some tools look at the list, so it cannot be their initializer.
func init() {
	tools = []*tool{readTool, writeTool, editTool, bashTool, grepTool, globTool, lsTool, contextTool, planTool, skillTool, subagentTool(false), subagentTool(true)}
	tools = append(append(tools, webTools()...), mcpConnectTool, mcpCallTool)
}

// Extensions are what the user and the project have added. Sub-agents share them.
type Extensions struct {
	Skills        *skill.Library
	WithoutSkills []string
	Plugin        plugin.Manifest
	Custom        []plugin.Tool
	Servers       *mcp.Pool
	Web           Web
	Map           *repomap.Index
}

// A Set is the tools of one session, with what they remember between calls.
type Set struct {
	Sandbox *sandbox.Sandbox
	Mask    *policy.Mask
	Emit    func(proto.Event)
	// Fill reports the tokens used, the window's size and the point of compaction.
	Fill func() (used, window, compactAt int)
	// Sees reports whether the model can be shown images.
	Sees func(context.Context) bool

	// Unattended, when set, reports whether every question would get a no.
	Unattended func() bool

	// ReadOnly refuses every call that changes something, for good.
	ReadOnly bool
	// Only, when not nil, names the tools that may be offered.
	Only []string

	// These are replaced between turns only.
	Policy   *policy.Policy
	Settings *config.Settings
	Network  string
	Loopback bool
	Task     string // what the user last asked for
	Extensions

	// BeforeWeb, when set, readies the gate and the web client for a call.
	BeforeWeb func()

	// Delegate, when set, starts a job in Fleet.
	Delegate func(context.Context, Errand) (*subagent.Job, error)
	Fleet    *subagent.Fleet

	// Planning refuses every call that changes something.
	Planning atomic.Bool

	Jobs       Jobs
	seen       seenFiles
	parent     *Set
	lastFailed string // the last command that failed in the sandbox
}

// Without caps a result is still bounded, by about the largest window there is.
const uncapped = 4 << 20

func (s *Set) limit(usual int) int {
	if s.Settings.ToolCaps {
		return usual
	}
	return uncapped
}

// byteLimit scales a cap down for a small window, of which one result should not take much over a quarter.
func (s *Set) byteLimit(usual int) int {
	if _, window, _ := s.Fill(); s.Settings.ToolCaps && window < maxReadBytes {
		return usual * window / maxReadBytes
	}
	return s.limit(usual)
}

func fail(kind, message, remedy string) error { return proto.Fail(kind, message, remedy) }

func invalid(message, remedy string) error { return fail(proto.KindInvalidArgument, message, remedy) }

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
