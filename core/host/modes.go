package host

import (
	"context"
	"strings"

	"noob/core/agent"
	"noob/proto"
)

// warm has a local engine compute the conversation while the user types.
func (c *conversation) warm() {
	if !c.worksAhead() {
		return
	}
	if to := c.host.finder.Known(c.Settings()); to.BaseURL != "" {
		c.agent.Warm(to)
	}
}

// worksAhead reports whether a next message is likely, and the settings let a local engine prepare for it.
func (c *conversation) worksAhead() bool {
	h := c.host
	return h.opts.Interactive && c.project != "" && c.guest == nil && !h.asks.nobodyIsThere() && c.Settings().WarmUp
}

func (c *conversation) mode() string {
	if c.agent.Planning() {
		return proto.ModePlan
	}
	return proto.ModeBuild
}

func (c *conversation) setPlanning(on bool) {
	c.agent.SetPlanning(on)
	c.announceSetup()
}

func planMode(_ context.Context, c *conversation, task string) (string, error) {
	if strings.EqualFold(task, "off") {
		c.setPlanning(false)
		return "plan mode is off", nil
	}
	c.setPlanning(true)
	return "plan mode: the model can look but change nothing, until /go", c.host.submit(task, nil)
}

func carryOut(_ context.Context, c *conversation, remark string) (string, error) {
	if !c.agent.Planning() {
		return "", proto.Fail(proto.KindInvalidArgument, "plan mode is not on", "/plan turns it on")
	}
	if c.setPlanning(false); len(c.session.Prompts()) == 0 && remark == "" {
		return "plan mode is off", nil
	}
	return "", c.host.submit(strings.TrimSpace(agent.CarryOut+" "+remark), nil)
}

func clearPlan(_ context.Context, c *conversation, _ string) (string, error) {
	defer c.session.Sync()
	if !c.agent.ClearPlan() {
		return "there is no plan", nil
	}
	return "cleared the plan", nil
}

func compact(ctx context.Context, c *conversation, focus string) (string, error) {
	defer c.session.Sync()
	err := c.agent.Compact(ctx, focus)
	if ctx.Err() != nil {
		return "stopped compacting; the conversation is kept whole", nil
	}
	return "", err
}
