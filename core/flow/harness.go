package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"noob/core/flow/schema"
	"noob/core/harness"
	"noob/proto"
)

// Access is the most that a run may change.
type Access = harness.Access

// Approval says what happens when a harness wants permission. Nobody is asked.
type Approval = harness.Approval

// The levels of Access and the kinds of Approval.
const (
	Read           = harness.Read
	WriteWorkspace = harness.WriteWorkspace
	Full           = harness.Full

	Deny = harness.Deny
	Auto = harness.Auto
)

const headless = "You are running unattended, and nobody can answer a question. If you lack something, say so in your final answer."

// A Harness is an agent that can take a turn: Noob, or an External one.
type Harness interface {
	Name() string
	// Check refuses what the harness cannot guarantee. It starts nothing.
	Check(Access, Approval) error
	// Run leaves nothing running when it returns.
	Run(context.Context, Turn) (Reply, error)
}

// A Turn is a run as its harness sees it.
type Turn struct {
	Prompt   string
	Output   *schema.Schema
	Skills   []string
	Access   Access
	Approval Approval
	Root     string // the workspace, or its copy in a worktree
	Dir      string
	Origin   string // what Dir is a copy of, or Dir
	Environ  []string
	Pass     []string // the variables that the workflow set
	Resume   harness.Session
	OnFrame  func(proto.Event)
	OnNative func(json.RawMessage) // nil when nobody listens
}

// A Reply is how a turn ended.
type Reply struct {
	Text    string
	Answer  json.RawMessage // what should fit Turn.Output; it is not yet checked
	Session harness.Session
}

// External is another maker's agent, driven through its own program.
type External struct{ harness.Harness }

// Name implements Harness.
func (x External) Name() string { return x.Harness.Name }

// Check implements Harness.
func (x External) Check(access Access, approval Approval) error {
	return x.explain(x.Supports(access, approval))
}

// Run implements Harness.
func (x External) Run(ctx context.Context, t Turn) (Reply, error) {
	req := harness.Request{
		Prompt: t.Prompt, Workspace: t.Root, Dir: t.Dir, Env: t.Environ, Pass: t.Pass, Access: t.Access, Approval: t.Approval,
		Resume: t.Resume, Skills: t.Skills, Emit: t.OnFrame, Native: t.OnNative,
	}
	// Structured output takes only an object at the top.
	wrapped := t.Output != nil && x.TakesSchema() && t.Output.Kind != schema.KindObject
	switch {
	case wrapped:
		required := *t.Output
		required.MayBeAbsent = false
		req.Schema = schema.Object(required.Named("result")).Strict()
	case t.Output != nil && x.TakesSchema():
		req.Schema = t.Output.Strict()
	case t.Output != nil:
		req.Prompt += fmt.Sprintf("\n\nYour final message must be one JSON value that fits this JSON Schema, with no other text and no code fence:\n%s", t.Output.JSONSchema())
	}
	result, err := x.Harness.Run(ctx, req)
	reply := Reply{Text: result.Text, Answer: result.Output, Session: result.Session}
	if reply.Answer == nil {
		reply.Answer = json.RawMessage(result.Text)
	}
	var wrapper map[string]json.RawMessage
	if wrapped && json.Unmarshal(reply.Answer, &wrapper) == nil && len(wrapper) == 1 && wrapper["result"] != nil {
		reply.Answer = wrapper["result"]
	}
	return reply, x.explain(err)
}

func (x External) explain(err error) error {
	if known, ok := errors.AsType[*harness.Error](err); ok {
		return &Error{Code: Code(known.Code), Cause: known}
	}
	return err
}
