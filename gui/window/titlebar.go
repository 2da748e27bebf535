package window

import (
	"image"

	"gioui.org/io/system"
	"gioui.org/layout"
	"gioui.org/op/clip"

	"noob/gui/theme"
	"noob/gui/widget"
)

// A titleBar stands in for the desktop's where that draws none, as GNOME on
// Wayland. Gio's own does not follow the theme.
type titleBar struct {
	maximised                 bool
	minimise, maximise, close widget.Button
}

// Layout draws the bar above body, and returns what the user asks of the desktop.
func (t *titleBar) Layout(gtx layout.Context, th *theme.Theme, title string, body func(layout.Context, *theme.Theme)) (asked system.Action) {
	resize, icon, name := system.ActionMaximize, widget.IconMaximise, "Maximise the window"
	if t.maximised {
		resize, icon, name = system.ActionUnmaximize, widget.IconRestore, "Restore the window"
	}
	switch {
	case t.minimise.Clicked(gtx):
		asked = system.ActionMinimize
	case t.maximise.Clicked(gtx):
		asked = resize
	case t.close.Clicked(gtx):
		asked = system.ActionClose
	}
	size, height := gtx.Constraints.Max, gtx.Dp(th.Scaled(30))
	widget.Fill(gtx, image.Rect(0, 0, size.X, height), 0, th.Surface)
	handle := func(gtx layout.Context) layout.Dimensions {
		gtx.Constraints.Min.Y = height
		defer clip.Rect{Max: gtx.Constraints.Min}.Push(gtx.Ops).Pop()
		system.ActionInputOp(system.ActionMove).Add(gtx.Ops)
		return widget.Pad(theme.L, 0).Layout(gtx, widget.Line(layout.Flexed(1, widget.Caption(th, title).Layout)))
	}
	widget.Place(gtx, image.Rect(0, 0, size.X-gtx.Dp(theme.S), height), widget.Line(layout.Flexed(1, handle),
		layout.Rigid(t.minimise.Icon(th, widget.IconMinus, "Minimise the window").Compact().Layout),
		layout.Rigid(t.maximise.Icon(th, icon, name).Compact().Layout),
		layout.Rigid(t.close.Icon(th, widget.IconClose, "Close the window").Compact().Layout)))
	widget.Place(gtx, image.Rect(0, height, size.X, size.Y), func(gtx layout.Context) layout.Dimensions {
		body(gtx, th)
		return layout.Dimensions{}
	})
	return asked
}
