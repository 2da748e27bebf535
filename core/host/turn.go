package host

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"noob/core/model"
	"noob/core/session"
	"noob/proto"
)

// turn answers a prompt or, given an empty one, the reports of sub-agents.
func (c *conversation) turn(ctx context.Context, number int, prompt proto.Queued) (announce func()) {
	fresh := c.fresh
	if c.fresh = false; !fresh {
		c.configure()
		c.tellOnce(c.extensionProblems)
	}
	text := prompt.Text
	if key := c.tools.Settings.Key(); len(key) >= 16 {
		text = strings.ReplaceAll(text, key, "<secret:NOOB_API_KEY>")
	}
	c.tools.Task = cmp.Or(text, c.tools.Task)
	start := &proto.TurnStart{EventHead: proto.EventHead{TS: time.Now().UnixMilli()}, Turn: number, Prompt: text, Files: prompt.Files}
	err := c.session.Claim()
	if err != nil {
		c.Emit(start)
	} else {
		c.beginCheckpoint(text != "")
		if c.takeReports(); c.guest == nil && (!fresh || c.session.Resumed()) {
			c.catchUp()
		}
		c.begin(ctx, start)
		if err = c.checkTrust(ctx); err == nil {
			c.lookAhead()
			err = c.answer(ctx)
		}
	}
	interrupted := err != nil && ctx.Err() != nil
	if err != nil && !interrupted {
		c.Emit(&proto.Error{Line: err.Error()})
		if tell := c.host.opts.OnFailure; tell != nil {
			tell(err)
		}
	}
	c.reportDue, c.halted = false, err != nil
	c.endCheckpoint(interrupted)
	c.session.Sync()
	if err == nil && c.worksAhead() && c.host.finder.Profile(c.Settings()).IsLocalEngine() {
		c.compactAhead(ctx)
	}
	c.announceFill(c.Emit)
	return func() { c.Emit(&proto.TurnEnd{Turn: number, Interrupted: interrupted}) }
}

// compactAhead compacts while the user reads the answer, and gives up if they leave.
func (c *conversation) compactAhead(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-c.host.asks.closed:
			cancel()
		case <-ctx.Done():
		}
	}()
	c.agent.CompactAhead(ctx)
}

const maxAttachments = 20

// begin saves the prompt with its attachments, then announces the turn.
func (c *conversation) begin(ctx context.Context, start *proto.TurnStart) {
	if start.Prompt == "" {
		c.Emit(start)
		return
	}
	c.fleet.NewMessage()
	var attached strings.Builder
	var events []proto.Event
	var images []model.Image
	for i, path := range start.Files {
		if i == maxAttachments {
			events = append(events, &proto.Note{Line: fmt.Sprintf("only the first %d files were attached; mention their folder instead", maxAttachments)})
			break
		}
		r := c.tools.Attach(ctx, path)
		if events = append(events, r.Events...); r.Failure != nil {
			events = append(events, &proto.Note{Line: "not attached: " + r.Failure.Message})
		} else {
			attached.WriteString("\n\n<attached>\n" + strings.TrimSuffix(r.Text, "\n") + "\n</attached>")
			images = append(images, r.Images()...)
		}
	}
	if !c.toldOfMove && c.session.Workspace != c.project {
		c.agent.Tell("The project is now in " + c.project + ".")
	}
	c.toldOfMove = true
	item := session.PromptItem(start.Prompt, attached.String())
	item.Images = images
	if c.agent.Append(item); c.guest != nil {
		c.guest.Claim()
	}
	c.session.Record(&proto.UserEcho{EventHead: start.EventHead, Text: start.Prompt})
	c.Emit(start)
	for _, event := range events {
		c.Emit(event)
	}
}
