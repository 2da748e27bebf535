package text

import (
	"fmt"
	"image"

	"gioui.org/io/event"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"

	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

// outlineMatch marks a control row that holds a match.
func (d *Document) outlineMatch(gtx layout.Context, th *theme.Theme, p placed) {
	f := &d.find
	if i := f.index(position{row: p.row}); i < len(f.matches) && f.matches[i].row == p.row {
		ink := theme.Mix(th.Match, th.Warn, 0.25)
		if f.matches[i] == f.current {
			ink = th.Warn
		}
		widget.Outline(gtx, image.Rect(0, 0, d.pen.width, p.height), theme.Radius, ink)
	}
}

func (d *Document) paintMatches(gtx layout.Context, th *theme.Theme, p placed) {
	f := &d.find
	for _, match := range f.matches[f.index(position{row: p.row}):] {
		if match.row != p.row {
			break
		}
		for _, r := range p.rects(match.offset, match.offset+len(f.query)) {
			r = r.Inset(-gtx.Dp(1))
			r.Min.Y, r.Max.Y = r.Min.Y+gtx.Dp(2), r.Max.Y-gtx.Dp(2)
			if widget.Fill(gtx, r, 3, th.Match); match == f.current {
				widget.Outline(gtx, r, 3, th.Warn)
			}
		}
	}
}

func (d *Document) layoutFind(gtx layout.Context, th *theme.Theme) {
	f := &d.find
	if !f.open {
		return
	}
	count := widget.Caption(th, "")
	if f.query != "" && f.searched < len(d.rows) {
		count.Text = "Searching…"
	} else if n := len(f.matches); n > 0 {
		count.Text = fmt.Sprintf("%s of %s", view.Count(min(f.index(f.current)+1, n)), view.Count(n))
	} else if f.query != "" {
		count.Text, count.Color = "No matches", th.Warn
	}
	stepper := func(b *widget.Button, icon widget.Icon, name string) layout.FlexChild {
		return layout.Rigid(func(gtx layout.Context) layout.Dimensions {
			if len(f.matches) == 0 {
				gtx = gtx.Disabled()
			}
			return b.Icon(th, icon, name).Compact().Layout(gtx)
		})
	}
	width := max(min(gtx.Dp(th.Scaled(360)), d.size.X-2*gtx.Dp(theme.M)), 0)
	defer op.Offset(image.Pt(d.size.X-width-gtx.Dp(theme.M), gtx.Dp(6))).Push(gtx.Ops).Pop()
	gtx.Constraints = layout.Constraints{Min: image.Pt(width, 0), Max: image.Pt(width, d.size.Y)}
	box := widget.Box{Fill: th.Raised, Border: th.Track, Radius: theme.PanelRadius, Inset: widget.Pad(theme.XS, theme.XS)}
	bar, dims := widget.Measure(gtx, func(gtx layout.Context) layout.Dimensions {
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, theme.XS,
				layout.Flexed(1, func(gtx layout.Context) layout.Dimensions { return f.field.Layout(gtx, th, widget.IconSearch, "Find") }),
				layout.Rigid(func(gtx layout.Context) layout.Dimensions { return widget.Pad(theme.XS, 0).Layout(gtx, count.Layout) }),
				stepper(&f.previous, widget.IconChevronUp, "Previous match"),
				stepper(&f.next, widget.IconChevronDown, "Next match"),
				layout.Rigid(f.close.Icon(th, widget.IconClose, "Close the search").Compact().Layout))
		})
	})
	widget.Shadow(gtx, image.Rectangle{Max: dims.Size})
	defer clip.Rect{Max: dims.Size}.Push(gtx.Ops).Pop()
	event.Op(gtx.Ops, f) // keeps the pointer from the text beneath
	bar.Add(gtx.Ops)
}
