package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"noob/core/agent"
)

func (c *conversation) fillLine() string {
	used, _ := c.agent.Meter.Fill()
	window := c.Window()
	return fmt.Sprintf("about %d of %d tokens (%d%%); it is compacted into a summary at %d", used, window, 100*used/window, agent.CompactAt(window))
}

func status(_ context.Context, c *conversation, _ string) (string, error) {
	c.probed.Store(true)
	setup := c.currentSetup()
	prefilled, generated := c.session.Totals()
	where := [][2]string{{"session", c.session.ID}, {"project", cmp.Or(c.project, "none")}}
	limits := [][2]string{{"mode", setup.Mode}, {"sandbox", setup.Sandbox}, {"network", setup.Network}}
	computed := [2]string{"computed", fmt.Sprintf("%d tokens prefilled, %d generated", prefilled, generated)}
	if c.guest != nil {
		return Table(append(slices.Concat(where, c.guest.Rows(), limits), computed)), nil
	}
	server := [][2]string{{"endpoint", cmp.Or(setup.Endpoint, "none yet")}, {"model", setup.Model}}
	work := [][2]string{{"context", c.fillLine()}, {"warm-up", c.warmUpState()}, computed}
	return Table(slices.Concat(where, server, limits, work, c.account().State().Rows())), nil
}

func contextFill(_ context.Context, c *conversation, _ string) (string, error) {
	_, parts := c.agent.Meter.Fill()
	var rows [][2]string
	for _, part := range parts {
		rows = append(rows, [2]string{part.Name, fmt.Sprint(part.Tokens)})
	}
	return c.fillLine() + "\n" + Table(rows), nil
}

func (c *conversation) warmUpState() string {
	switch settings := c.Settings(); {
	case !settings.WarmUp || !c.host.opts.Interactive:
		return "off"
	case !c.host.finder.Profile(settings).IsLocalEngine():
		return "off, as the server is not known to be a local engine"
	}
	return "on"
}
