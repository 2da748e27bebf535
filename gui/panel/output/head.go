package output

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"

	"gioui.org/io/pointer"
	"gioui.org/layout"
	"gioui.org/op/clip"

	"noob/gui/panel/agents"
	"noob/gui/text"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

func (c *card) layoutHead(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	call, hasBody := c.call, c.rows > 1
	if c.button.Clicked(gtx) {
		if c.folding == opened || hasBody && len(call.Edits) > 0 {
			c.fold(gtx, closed)
		} else {
			c.fold(gtx, opened)
		}
	}
	size := image.Pt(gtx.Constraints.Max.X, gtx.Dp(th.Scaled(30)))
	shape := image.Rectangle{Max: size}
	if hasBody {
		shape.Max.Y += gtx.Dp(theme.L)
	}
	return slab(gtx, th, &c.button, size, shape, func(gtx layout.Context) layout.Dimensions {
		icon := stateIcon(call)
		outcome, ink := c.outcome(gtx, th)
		if agent := c.started(); agent != nil {
			var word string
			icon, ink, word = agents.Condition(th, c.state, agent)
			outcome = widget.Caption(th, agent.ID+" "+word).Layout
		}
		return widget.Row(gtx, theme.S,
			layout.Rigid(widget.ToolIcon(call.Name).Sized(14, th.ToolInk(call.Name))),
			layout.Rigid(limited(size.X/4, widget.Text(th, call.Name).Layout)),
			layout.Flexed(1, widget.Code(th, widget.Subject(call)).In(th.Muted).Layout),
			layout.Rigid(limited(size.X*2/5, outcome)),
			layout.Rigid(icon.Sized(14, ink)))
	})
}

// started returns the sub-agent that goes on after this call has ended, if any.
func (c *card) started() *view.Agent {
	if id, ok := strings.CutPrefix(c.call.Summary, "started "); ok && c.agent == nil && c.call.Name == "subagent" {
		// Ids start again when a session is resumed, so the namesakes are counted.
		earlier := 0
		for _, call := range c.state.Calls[:max(slices.Index(c.state.Calls, c.call), 0)] {
			if call.Summary == c.call.Summary {
				earlier++
			}
		}
		if namesakes := slices.DeleteFunc(slices.Clone(c.state.Agents), func(a *view.Agent) bool { return a.ID != id }); earlier < len(namesakes) {
			c.agent = namesakes[earlier]
		}
	}
	return c.agent
}

func limited(width int, w layout.Widget) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		gtx.Constraints.Max.X = min(gtx.Constraints.Max.X, width)
		return w(gtx)
	}
}

func canceled(call *view.Call) bool {
	return call.Error != nil && call.Error.Kind == proto.KindCanceled
}

func stateIcon(call *view.Call) widget.Icon {
	switch {
	case call.Waiting:
		return widget.IconPending
	case !call.Done:
		return widget.IconRunning
	case canceled(call):
		return widget.IconCanceled
	case call.Error != nil:
		return widget.IconFailed
	}
	return widget.IconCheck
}

// outcome is the right-hand end of the line, and the colour of the call's state.
func (c *card) outcome(gtx layout.Context, th *theme.Theme) (layout.Widget, color.NRGBA) {
	call := c.call
	switch {
	case call.Waiting:
		return widget.Caption(th, "waiting").Layout, th.Muted
	case !call.Done:
		return widget.Code(th, widget.Stopwatch(gtx, call.StartedAt)).In(th.Muted).Layout, th.Accent
	case canceled(call):
		return widget.Caption(th, "stopped").Layout, th.Muted
	case call.Error != nil:
		return widget.Caption(th, cmp.Or(call.Error.Message, call.Summary)).In(th.Bad).Layout, th.Bad
	case len(call.Edits) > 0:
		return func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, 6,
				layout.Rigid(widget.Code(th, fmt.Sprint("+", c.added)).In(th.Good).Layout),
				layout.Rigid(widget.Code(th, fmt.Sprint("−", c.deleted)).In(th.Bad).Layout))
		}, th.Good
	case call.ElapsedMS < 1000 && tally(call) != "":
		return widget.Caption(th, tally(call)).Layout, th.Good
	case call.ElapsedMS < 100:
		return widget.Blank, th.Good
	}
	return widget.Code(th, view.Millis(call.ElapsedMS)).In(th.Muted).Layout, th.Good
}

// tally is how much a call found, which its summary ends in: "ls . (3 entries)".
func tally(call *view.Call) string {
	rest, about := strings.CutPrefix(call.Summary, call.Name+" "+call.Brief+" (")
	if rest, closed := strings.CutSuffix(rest, ")"); about && closed && call.Name != "bash" {
		return rest
	}
	return ""
}

func (c *card) moreButton(label string) text.Control {
	return func(gtx layout.Context, th *theme.Theme) layout.Dimensions {
		if c.more.Clicked(gtx) {
			c.fold(gtx, opened)
		}
		size := image.Pt(gtx.Constraints.Max.X, gtx.Dp(th.Scaled(26)))
		return slab(gtx, th, &c.more, size, image.Rect(0, -gtx.Dp(theme.L), size.X, size.Y), func(gtx layout.Context) layout.Dimensions {
			return layout.Center.Layout(gtx, widget.Caption(th, label).Layout)
		})
	}
}

// slab is a button across the card. It shows the part of a rounded shape that
// lies within size, so that it can be the card's top, its bottom or all of it.
func slab(gtx layout.Context, th *theme.Theme, button *widget.Button, size image.Point, shape image.Rectangle, content layout.Widget) layout.Dimensions {
	return button.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
		defer clip.Rect{Max: size}.Push(gtx.Ops).Pop()
		pointer.CursorPointer.Add(gtx.Ops)
		fill, border := theme.Mix(th.Surface, th.Raised, 0.6), th.Border
		if button.Hovered() {
			fill = th.Hover
		}
		if gtx.Focused(&button.Clickable) {
			border = th.Accent
		}
		widget.Fill(gtx, shape, theme.Radius, border)
		widget.Fill(gtx, shape.Inset(gtx.Dp(1)), theme.Radius-1, fill)
		widget.Place(gtx, image.Rect(gtx.Dp(theme.M), 0, size.X-gtx.Dp(theme.M), size.Y), content)
		return layout.Dimensions{Size: size}
	})
}
