// Package context is the panel that shows how full the model's window is, and with what.
package context

import (
	"fmt"
	"image"
	"image/color"

	"gioui.org/layout"
	"gioui.org/text"

	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// Panel shows the context window.
type Panel struct{ page widget.Page }

// New returns the panel.
func New() *Panel { return &Panel{} }

func percent(part, whole int) string {
	if part > 0 && part*200 < whole {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

// pressure is the colour of the fill: calm, close to compaction, or nearly full.
func pressure(th *theme.Theme, c view.Context, calm color.NRGBA) color.NRGBA {
	switch {
	case c.Used*100 >= c.Window*95:
		return th.Bad
	case c.CompactAt > 0 && c.Used*10 >= c.CompactAt*9:
		return th.Warn
	}
	return calm
}

// Badge is how full the window is.
func (p *Panel) Badge(th *theme.Theme, s *view.State) (string, color.NRGBA) {
	if s.Context.Window <= 0 {
		return "", th.Muted
	}
	return percent(s.Context.Used, s.Context.Window), pressure(th, s.Context, th.Muted)
}

// Layout implements panel.Panel.
func (p *Panel) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	c := s.Context
	if c.Window <= 0 {
		return widget.Empty(gtx, th, widget.IconContext, "Nothing in context yet", "How full the model's window is, and what fills it, appears here.")
	}
	parts := c.Parts
	if len(parts) == 0 {
		parts = []proto.Part{{Name: "in use", Tokens: c.Used}}
	}
	sum := 0
	for _, part := range parts {
		sum += max(part.Tokens, 0)
	}
	var segments []widget.Segment
	var legend []layout.Widget
	for i, part := range parts {
		// The parts are estimates; the bar's length is the server's own count.
		share := float64(part.Tokens) / float64(max(sum, 1)) * float64(c.Used) / float64(c.Window)
		hue := hueOf(th, i)
		segments = append(segments, widget.Segment{Share: share, Color: hue})
		legend = append(legend, legendRow(th, hue, part, c.Window))
	}
	legend = append(legend, legendRow(th, th.Track, proto.Part{Name: "free", Tokens: max(c.Window-c.Used, 0)}, c.Window))

	figure := widget.Code(th, percent(c.Used, c.Window)).Sized(th.FigureSize()).In(pressure(th, c, th.Text))
	counts := widget.Code(th, view.Count(c.Used)+" / "+view.Count(c.Window)+" tokens").In(th.Muted).Aligned(text.End)
	return p.page.Layout(gtx, th,
		func(gtx layout.Context) layout.Dimensions {
			return widget.Column(gtx, theme.XS, func(gtx layout.Context) layout.Dimensions {
				return layout.Flex{Alignment: layout.Baseline, Gap: gtx.Dp(theme.S)}.Layout(gtx, layout.Rigid(figure.Layout), layout.Flexed(1, counts.Layout))
			}, markedMeter(th, c, segments), compaction(th, c).Layout)
		},
		func(gtx layout.Context) layout.Dimensions { return widget.Column(gtx, 6, legend...) })
}

// hueOf tells the parts apart, though they outnumber the theme's gauges.
func hueOf(th *theme.Theme, part int) color.NRGBA {
	if part < len(th.Gauges) {
		return th.Gauges[part]
	}
	return theme.Mix(th.Muted, th.Gauges[part%len(th.Gauges)], min(float32(part-len(th.Gauges))*0.4, 0.6))
}

func markedMeter(th *theme.Theme, c view.Context, segments []widget.Segment) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		dims := widget.Pad(0, theme.XS).Layout(gtx, widget.Meter(th, theme.M, segments...))
		if c.CompactAt > 0 && c.CompactAt < c.Window {
			x := dims.Size.X * c.CompactAt / c.Window
			mark := image.Rect(x-gtx.Dp(1), 0, x+gtx.Dp(1), dims.Size.Y)
			widget.Fill(gtx, mark.Inset(-gtx.Dp(1)), 0, th.Surface)
			widget.Place(gtx, mark, func(gtx layout.Context) layout.Dimensions {
				widget.Fill(gtx, image.Rectangle{Max: mark.Size()}, 1, th.Text)
				widget.Describe(gtx, mark.Size(), "Compaction mark")
				return layout.Dimensions{}
			})
		}
		return dims
	}
}

func compaction(th *theme.Theme, c view.Context) widget.Label {
	note := fmt.Sprintf("Compacts at %s · %s to go", view.Count(c.CompactAt), view.Count(c.CompactAt-c.Used))
	switch {
	case c.CompactAt <= 0:
		note = "This agent does not say when it compacts"
	case c.Used >= c.CompactAt:
		note = fmt.Sprintf("Past %s, so compaction is due", view.Count(c.CompactAt))
	}
	return widget.Caption(th, note).In(pressure(th, c, th.Muted)).Aligned(text.End).Wrap(2)
}

func legendRow(th *theme.Theme, hue color.NRGBA, part proto.Part, window int) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		return widget.Row(gtx, theme.S,
			layout.Rigid(widget.Swatch(hue)),
			layout.Flexed(1, widget.Text(th, widget.Sentence(part.Name)).Layout),
			layout.Rigid(widget.Code(th, view.Count(part.Tokens)).Layout),
			widget.Fixed(th.Scaled(36), widget.Code(th, percent(part.Tokens, window)).In(th.Muted).Aligned(text.End).Layout))
	}
}
