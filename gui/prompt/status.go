package prompt

import (
	"fmt"
	"image"
	"image/color"
	"net/url"
	"slices"
	"strings"

	"gioui.org/layout"

	"noob/gui/panel/agents"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// Health is whether there is a core to talk to. Any other word says how a tapped log stands.
type Health string

// The states of a core.
const (
	Running      Health = ""
	Starting     Health = "Starting"
	Reconnecting Health = "Reconnecting"
	Stopped      Health = "Not running"
)

// Status draws one line: the state of the agent, its model, mode and sandbox,
// how full the context is, and the speed of the last request.
func Status(gtx layout.Context, th *theme.Theme, s *view.State, health Health) layout.Dimensions {
	word, ink := condition(th, s, health)
	dot := func(gtx layout.Context) layout.Dimensions {
		size := image.Pt(gtx.Dp(7), gtx.Dp(7))
		widget.Fill(gtx, image.Rectangle{Max: size}, theme.XS, ink)
		return layout.Dimensions{Size: size}
	}
	width := gtx.Constraints.Max.X
	var fields []layout.FlexChild
	add := func(icon layout.Widget, label widget.Label) {
		if label.Text == "" {
			return
		}
		fields = append(fields, layout.Rigid(func(gtx layout.Context) layout.Dimensions {
			gtx.Constraints.Max.X = min(gtx.Constraints.Max.X, width/4)
			return widget.Row(gtx, 6, layout.Rigid(icon), layout.Rigid(label.Layout))
		}))
	}
	icon := func(i widget.Icon) layout.Widget { return i.Sized(13, th.Muted) }
	named := func(name, value string) widget.Label {
		if value != "" {
			value = name + ": " + value
		}
		return widget.Caption(th, value)
	}
	add(dot, widget.Caption(th, word))
	if s.Session.Harness != "noob" {
		add(icon(widget.IconAgents), widget.Caption(th, s.Session.Harness).In(th.Text))
	}
	add(icon(widget.IconSpark), widget.Caption(th, s.Session.Model))
	if u, err := url.Parse(s.Session.Endpoint); err == nil && width >= gtx.Dp(th.Scaled(1100)) {
		add(icon(widget.IconChip), widget.Caption(th, u.Host))
	}
	add(icon(widget.IconPlan), named("mode", s.Session.Mode))
	add(icon(widget.IconShield), named("sandbox", s.Session.Sandbox))
	if width >= gtx.Dp(th.Scaled(900)) {
		add(icon(widget.IconGlobe), named("network", s.Session.Network))
	}
	fields = append(fields, layout.Flexed(1, widget.Blank))
	if c := s.Context; c.Window > 0 {
		add(icon(widget.IconContext), widget.Code(th, fmt.Sprintf("%.0f%% of %s", 100*float64(c.Used)/float64(c.Window), view.Short(c.Window))).In(th.Muted))
	}
	for _, request := range slices.Backward(s.Requests) { // a very short reply has no speed
		if rate := request.DecodeRate(); rate > 0 {
			add(icon(widget.IconActivity), widget.Code(th, view.Rate(rate)+" tok/s").In(th.Muted))
			break
		}
	}
	return widget.Row(gtx, theme.L, fields...)
}

func condition(th *theme.Theme, s *view.State, health Health) (string, color.NRGBA) {
	switch {
	case health == Stopped:
		return string(health), th.Bad
	case health == Reconnecting:
		return string(health), th.Warn
	case health != Running:
		return string(health), th.Muted
	case s.Session.Replaying:
		return "Loading", th.Muted
	case s.Ask != nil:
		return "Asking", th.Warn
	case s.Loading != nil:
		return "Preparing the model", th.Accent
	case s.Turn.Retry != nil:
		return "Retrying", th.Warn
	case s.Turn.Running:
		return "Working", th.Accent
	case agents.AtWork(s) > 0:
		return view.Plural(agents.AtWork(s), "sub-agent") + " at work", th.Accent
	case s.Prefill != nil:
		return strings.TrimSuffix(fmt.Sprintf("Warming up %.0f%%", 100*s.Prefill.Fraction()), " 0%"), th.Accent
	case s.Session.Can(proto.CapReq) && s.Session.Endpoint == "":
		return "No endpoint", th.Warn
	case s.Turn.Failed:
		return "Failed", th.Bad
	}
	return "Ready", th.Good
}
