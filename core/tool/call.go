package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"noob/core/config"
	"noob/core/model"
	"noob/core/subagent"
	"noob/core/textfile"
	"noob/proto"
)

// A Call is a request from the model, checked and ready to run.
type Call struct {
	ID       string
	Name     string
	Brief    string
	Args     json.RawMessage // always an object
	ReadOnly bool            // it changes nothing, which holds for a call that is bound to fail
	Target   string          // the one file that it changes, if it is known
	Question string          // when set, it runs only if Approved
	Approved bool

	known      uint64 // the hash of Target as the model had seen it when it made the call
	tool       *tool
	args       args
	err        error
	job        *subagent.Job
	keptInside bool // it asked to leave the sandbox, with nobody to say yes
}

// A Result is the outcome of a Call.
type Result struct {
	Text    string      // what the model reads, already bounded
	Image   model.Image // shown with the text, if its Type is set
	Summary string
	Failure *proto.Failure
	Events  []proto.Event // announced once the result is saved
	// EndsTurn says that there is nothing to do but wait. That holds if all results of a reply say so.
	EndsTurn bool

	readPath string
	read     sighting
}

// Images returns what goes into the conversation beside the text.
func (r Result) Images() []model.Image {
	if r.Image.Type == "" {
		return nil
	}
	return []model.Image{r.Image}
}

// Prepare checks a call. Whatever is wrong with it comes out when it is run.
func (s *Set) Prepare(request model.Call, cutOff bool) *Call {
	c := &Call{ID: request.ID, Name: request.Name, Args: json.RawMessage("{}")}
	if model.IsObject(request.Args) {
		c.Args = json.RawMessage(strings.ToValidUTF8(request.Args, "\ufffd"))
	}
	if cutOff { // even if it parses: some servers close the JSON themselves
		c.err = invalid("the reply was cut off before this call was complete, so it did not run", "send less at once, for instance a large file in several edits")
	}
	if c.err == nil {
		c.err = s.check(c, request.Args)
	}
	if c.ReadOnly = c.err != nil || (c.tool.readOnly && c.Target == ""); c.err != nil {
		c.Question = ""
	}
	return c
}

func (s *Set) check(c *Call, rawArgs string) (err error) {
	if c.Name == "todo" {
		c.Name = planTool.name
	}
	if !slices.ContainsFunc(tools, func(t *tool) bool { return t.name == c.Name }) {
		if name, args, ok := s.meant(c.Name, rawArgs); ok {
			c.Name, c.Args, rawArgs = name, json.RawMessage(args), args
		}
	}
	at := slices.IndexFunc(tools, func(t *tool) bool { return t.name == c.Name && s.offers(t) })
	if at < 0 {
		return fail(proto.KindNotFound, fmt.Sprintf("there is no tool %.60q", c.Name), "use one of: "+strings.Join(s.Names(), ", "))
	}
	c.tool = tools[at]
	if c.args, err = c.tool.parse(rawArgs); err != nil {
		return err
	}
	c.Brief = textfile.OneLine(c.args.text(c.tool.brief), 120)
	rule := cmp.Or(s.Settings.ToolRules[c.Name], s.Settings.ToolRules["*"])
	if !c.tool.readOnly {
		if err := s.mayChange(c.Name); err != nil {
			return err
		}
		if allowed := s.Plugin.AllowedTools; len(allowed) > 0 && !slices.Contains(allowed, c.Name) && rule != config.Deny {
			rule = config.Ask
		}
	}
	switch rule {
	case config.Deny:
		return fail(proto.KindDenied, "the user's settings forbid "+c.Name, "do without it, or say why you need it")
	case config.Ask:
		c.Question = strings.TrimSpace("Allow " + c.Name + "?\n" + c.args.text(c.tool.brief))
	}
	if c.tool.vet != nil {
		return c.tool.vet(s, c)
	}
	return nil
}

func (s *Set) mayChange(what string) error {
	switch {
	case s.ReadOnly:
		return fail(proto.KindDenied, what+" is refused: this run may only read", "look with read, grep, glob and ls, then answer")
	case s.Planning.Load():
		return fail(proto.KindDenied, what+" is refused in plan mode", "look with read, grep, glob and ls, then answer with your plan")
	case s.parent != nil:
		return s.parent.mayChange(what)
	}
	return nil
}

// Start does the part of a call that must keep the order of the reply. It comes before Try.
func (s *Set) Start(ctx context.Context, c *Call) {
	if c.err == nil && c.tool.start != nil && ctx.Err() == nil && (c.Question == "" || c.Approved) {
		c.err = c.tool.start(ctx, s, c)
	}
}

// RunsEarly reports whether the call may run before its reply is complete, and be thrown away.
func (c *Call) RunsEarly() bool {
	return c.err == nil && c.ReadOnly && c.Question == "" && !c.tool.late
}

// Run gives a call its one result.
func (s *Set) Run(ctx context.Context, c *Call) Result {
	s.Start(ctx, c)
	r := s.Try(ctx, c)
	s.Shown(r)
	return r
}

// Shown notes that a result has entered the conversation.
func (s *Set) Shown(r Result) {
	if r.readPath != "" {
		s.seen.set(r.readPath, r.read)
	}
}

// Try is Run without Shown.
func (s *Set) Try(ctx context.Context, c *Call) Result {
	r, err := s.attempt(ctx, c)
	r.Text, r.Summary = strings.ToValidUTF8(s.Mask.Hide(r.Text), "\ufffd"), s.Mask.Hide(r.Summary)
	if err == nil {
		return r
	}
	var failure *proto.Failure
	switch {
	case errors.As(err, &failure):
	case errors.Is(err, context.Canceled):
		failure = &proto.Failure{Kind: proto.KindCanceled, Message: "canceled by the user", Remedy: "wait for their next message"}
	default:
		failure = &proto.Failure{Kind: proto.KindError, Message: err.Error(), Remedy: "try another way, or tell the user"}
	}
	failure.Message = s.Mask.Hide(failure.Message)
	r.Text = strings.TrimSuffix(failure.Error()+"\n"+r.Text, "\n")
	r.Summary, r.Failure, failure.Detail = cmp.Or(r.Summary, textfile.OneLine(failure.Message, 160)), failure, r.Text
	return r
}

func (s *Set) attempt(ctx context.Context, c *Call) (r Result, err error) {
	switch {
	case ctx.Err() != nil && c.job == nil: // one that has started must be accounted for
		return r, context.Canceled
	case c.err != nil:
		return r, c.err
	case c.Question != "" && !c.Approved && c.args.boolean("unsandboxed") && c.args.text("cmd") != s.lastFailed:
		return r, fail(proto.KindDenied, "the user did not allow this command outside the sandbox", "send the same call without unsandboxed")
	case c.Question != "" && !c.Approved:
		return r, fail(proto.KindDenied, "the user did not allow this call", "do without it, or say why you need it")
	}
	defer func() {
		if p := recover(); p != nil {
			err = fail(proto.KindInternal, fmt.Sprintf("%s failed inside noob: %v", c.Name, p), "try another way, and tell the user")
		}
	}()
	// Only a yes to leaving the sandbox or to changing a skill has the guard over other commands look away.
	if !c.Approved || (c.Target == "" && !c.args.boolean("unsandboxed")) {
		return c.tool.run(ctx, s, c)
	}
	s.Sandbox.Approved(func() { r, err = c.tool.run(ctx, s, c) })
	return r, err
}
