package harness

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"noob/core/config"
	"noob/core/policy"
	"noob/core/sandbox"
	"noob/core/textfile"
	"noob/proto"
)

// A Request is one turn. Its functions may be nil. Emit and Native are called
// one at a time, and hold up the harness while they run.
type Request struct {
	Prompt    string
	Workspace string   // what WriteWorkspace may change; Dir when empty
	Dir       string   // where the harness runs; Workspace when empty
	Env       []string // its whole environment, in which a later entry wins
	Pass      []string // variables that noob's sandbox lets through though they look secret
	Access    Access
	Approval  Approval
	Resume    Session         // from the Result before; zero for a new session
	Schema    json.RawMessage // a JSON Schema for the answer, where the harness TakesSchema
	Skills    []string        // the skills that the model is told to load

	Emit      func(proto.Event)
	Native    func(json.RawMessage) // each record of the harness's own stream
	OnSession func(Session)         // as soon as the native session is known
	Ask       func(ctx context.Context, question string) bool
	AskHost   func(ctx context.Context, host string) bool // about a host that noob's sandbox would refuse

	Config   *config.Config          // found from Env when nil
	Features func() sandbox.Features // sandbox.Probe when nil
}

// A Session is a harness's own conversation.
type Session struct {
	ID    string       `json:"id"`
	Total proto.Tokens `json:"total,omitzero"`  // so far, for a harness that only reports totals
	Final bool         `json:"final,omitempty"` // the agent cannot resume it
}

// A Result is what a turn came to. With an error it holds what is known.
type Result struct {
	Text    string          // the final message
	Output  json.RawMessage // the native structured answer, not validated; nil if none came
	Session Session
	Usage   *proto.Tokens // of this turn; nil when unknown
}

// A run is a Request under way.
type run struct {
	Harness
	Request
	frames
	result      Result
	path        string   // of the program
	interpreter []string // if it is a script that would look for one on PATH
	temp        string   // a private folder that goes with the run
	box         *sandbox.Sandbox
	command     sandbox.Command // how each of its processes is confined

	sandboxed                bool // in noob's sandbox
	namedAgents, namedClaude bool // a call of OpenCode's named AGENTS.md, or CLAUDE.md
}

// Run takes one turn. Nothing that it started is left running when it returns,
// or when this process dies. Every error is an *Error.
func (h Harness) Run(ctx context.Context, req Request) (Result, error) {
	r, err := h.prepare(req)
	if err != nil {
		return Result{Session: req.Resume}, err
	}
	defer r.close()
	err = r.take(ctx)
	r.abandonCalls()
	if r.result.Usage != nil {
		sum := *r.result.Usage
		sum.Rewritten = true // a sum over many requests says nothing about cache misses
		r.emit(&proto.Usage{Usage: sum})
	}
	return r.result, h.explain(ctx, err)
}

func (r *run) take(ctx context.Context) error {
	if err := r.confine(); err != nil {
		return err
	}
	if r.sandboxed {
		defer r.watchStateFiles()()
	}
	switch r.Name {
	case Codex:
		return r.codex(ctx)
	case ClaudeCode:
		return r.claude(ctx)
	case OpenCode:
		return r.opencode(ctx)
	}
	return r.acp(ctx)
}

// Ready refuses a request that could not run, without starting the harness.
func (h Harness) Ready(req Request) error {
	_, err := h.prepare(req)
	return err
}

// completed fills in the defaults.
func (req Request) completed() Request {
	req.Approval = cmp.Or(req.Approval, Deny)
	req.Workspace, req.Dir = policy.Real(cmp.Or(req.Workspace, req.Dir, "/")), policy.Real(cmp.Or(req.Dir, req.Workspace, "/"))
	if req.Features == nil {
		req.Features = sync.OnceValue(sandbox.Probe)
	}
	return req
}

func (h Harness) prepare(req Request) (*run, error) {
	if err := h.Supports(req.Access, req.Approval); err != nil {
		return nil, err
	}
	req = req.completed()
	r := &run{Harness: h, Request: req, result: Result{Session: req.Resume}}
	r.frames = frames{sink: req.Emit, native: req.Native, workspace: req.Workspace, dir: req.Dir}
	if r.path = lookPath(h.program(), r.getenv("PATH")); r.path == "" {
		return nil, h.notInstalled()
	}
	if strings.HasPrefix(req.Resume.ID, "-") {
		return nil, h.lost(req.Resume.ID)
	}
	if req.Schema != nil && !h.TakesSchema() {
		return nil, h.fail(Unsupported, "has no structured output of its own", "put the schema in the prompt")
	}
	if err := r.checkCeiling(); err != nil || r.sandboxed {
		return r, err
	}
	return r, r.avoidPlanted()
}

// avoidPlanted passes over a program, or its interpreter, that a sandboxed command could have put on PATH.
func (r *run) avoidPlanted() error {
	p := policy.New(r.Workspace, r.Config.Dir, r.Config.Settings(), r.Env)
	if p.Broad() { // which holds every place that it could be installed in
		return nil
	}
	if first, found := r.path, false; !strings.Contains(r.program(), "/") {
		if r.path, found = p.Installed(r.program()); !found {
			return r.fail(NotFound, "is only at "+first+", where sandboxed commands can write", "install it outside the project and temp")
		}
	}
	file, _, err := textfile.Open(r.path)
	if err != nil {
		return nil //nolint:nilerr // what cannot be read is no script
	}
	defer file.Close()
	line, _, _ := bufio.NewReader(file).ReadLine()
	if words := strings.Fields(string(line)); len(words) == 2 && words[0] == "#!/usr/bin/env" {
		interpreter, found := p.Installed(words[1])
		if !found {
			return r.fail(NotFound, "needs "+words[1]+", which is not on PATH outside the project and temp", "install that")
		}
		r.interpreter = []string{interpreter}
	}
	return nil
}

func (h Harness) notInstalled() error {
	if h.Executable != "" {
		return h.fail(NotFound, "is not installed: there is no program "+h.Executable, "check that name")
	}
	from := map[string]string{OpenCode: "@opencode/cli", Codex: "@openai/codex", ClaudeCode: "@anthropic-ai/claude-code", KimiCode: "@moonshot-ai/kimi-code"}[h.Name]
	return h.fail(NotFound, fmt.Sprintf("is not installed: %s is not on PATH", h.program()), "npm install -g "+from+" installs it")
}

func (h Harness) explain(ctx context.Context, err error) error {
	var known *Error
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		known, err = h.fail(TimedOut, "ran out of time and was stopped", ""), ctx.Err()
	case ctx.Err() != nil:
		known, err = h.fail(Cancelled, "was cancelled", ""), ctx.Err()
	case errors.As(err, &known):
		return known
	default:
		known = h.fail(ProcessFailed, "could not run: "+err.Error(), "")
	}
	known.Cause = err
	return known
}

func (r *run) close() {
	if r.box != nil {
		r.box.Close()
	}
	if r.temp != "" {
		os.RemoveAll(r.temp)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sink = nil // the proxy may still be refusing something
}

func (r *run) getenv(name string) string {
	for _, entry := range slices.Backward(r.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// noteSession takes the id that the stream gives, which on a resume must be the one asked for.
func (r *run) noteSession(id string) error {
	switch known := r.result.Session.ID; {
	case id == "" || id == known:
	case known == "":
		if r.result.Session.ID = id; r.OnSession != nil {
			r.OnSession(r.result.Session)
		}
	case r.Resume.ID != "":
		return r.lost(known)
	}
	return nil
}

// permit decides about something for which the harness wants permission.
func (r *run) permit(ctx context.Context, what string) bool {
	if r.Approval == Ask && r.Ask != nil {
		return r.Ask(ctx, r.Title()+" asks for permission. Allow this?\n"+what)
	}
	r.noteRefusal(what)
	return false
}

func (r *run) noteRefusal(what string) {
	r.note("%s asked for permission, which approval %s refuses: %s", r.Title(), r.Approval, textfile.OneLine(what, 120))
}

func (r *run) prompt() string { return WithSkills(r.Prompt, r.Skills) }

// WithSkills has a prompt tell the model to load skills first.
func WithSkills(prompt string, skills []string) string {
	var text strings.Builder
	for _, name := range skills {
		fmt.Fprintf(&text, "Before you start, load the skill %q with your skill tool, and follow it.\n\n", name)
	}
	return text.String() + prompt
}
