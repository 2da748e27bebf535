package widget

import (
	"cmp"
	"image"

	"gioui.org/io/key"
	"gioui.org/layout"
	giowidget "gioui.org/widget"

	"noob/gui/theme"
)

// A Field is one line of editable text. To take keys such as the arrows for
// yourself, range over Presses with Focus: &f.Editor before calling Changed.
type Field struct {
	giowidget.Editor
	Name string // for assistive tools, where the hint does not say what it is
	Bad  bool   // its text was refused

	disabled bool // at the last Layout
}

// Changed handles input, and reports whether the text was edited and whether
// Enter was pressed. Call it before Layout.
func (f *Field) Changed(gtx layout.Context) (edited, submitted bool) {
	if f.SingleLine, f.Submit = true, true; f.disabled {
		return false, false
	}
	for {
		e, ok := f.Update(gtx)
		if !ok {
			return edited, submitted
		}
		switch e.(type) {
		case giowidget.ChangeEvent:
			edited = true
		case giowidget.SubmitEvent:
			submitted = true
		}
	}
}

// Focus gives the field the keyboard.
func (f *Field) Focus(gtx layout.Context) { gtx.Execute(key.FocusCmd{Tag: &f.Editor}) }

// Replace sets the text and puts the caret at its end.
func (f *Field) Replace(text string) {
	f.SetText(text)
	f.SetCaret(f.Len(), f.Len())
}

// Layout draws the field across the available width. The hint shows while it
// is empty, and names it. The icon may be empty.
func (f *Field) Layout(gtx layout.Context, th *theme.Theme, icon Icon, hint string) layout.Dimensions {
	f.SingleLine, f.Submit, f.disabled = true, true, !gtx.Enabled()
	box := Box{Fill: th.Sunken, Border: th.Track, Radius: theme.Radius, Inset: Pad(theme.S, 0)}
	if f.Bad {
		box.Border = th.Bad
	} else if gtx.Focused(&f.Editor) {
		box.Border = th.Accent
	}
	ink := th.Text
	if !gtx.Enabled() {
		ink, box.Fill, box.Border = th.Muted, th.Raised, th.Border
	}
	children := []layout.FlexChild{layout.Flexed(1, func(gtx layout.Context) layout.Dimensions {
		dims := f.Editor.Layout(gtx, th.Shaper, theme.Sans, th.UISize(), Ink(gtx, ink), Ink(gtx, th.Selection))
		if f.Len() == 0 {
			dims = Text(th, hint).In(th.Muted).Layout(gtx)
		}
		Describe(gtx, dims.Size, cmp.Or(f.Name, hint))
		return dims
	})}
	if icon != "" {
		children = append([]layout.FlexChild{layout.Rigid(icon.In(th.Muted))}, children...)
	}
	gtx.Constraints.Min = gtx.Constraints.Constrain(image.Pt(gtx.Constraints.Max.X, gtx.Dp(th.Scaled(32))))
	return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions { return Row(gtx, theme.S, children...) })
}

// An Area is several lines of editable monospace text.
type Area struct{ giowidget.Editor }

// Layout fills the room with the area, under a name for assistive tools.
func (a *Area) Layout(gtx layout.Context, th *theme.Theme, name string) layout.Dimensions {
	box := Box{Fill: th.Sunken, Border: th.Track, Radius: theme.Radius, Inset: Pad(theme.M, theme.S)}
	if gtx.Focused(&a.Editor) {
		box.Border = th.Accent
	}
	gtx.Constraints.Min, a.LineHeightScale = gtx.Constraints.Max, 1.5
	return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
		Describe(gtx, gtx.Constraints.Max, name)
		return a.Editor.Layout(gtx, th.Shaper, theme.Mono, th.CodeSize(), Ink(gtx, th.Text), Ink(gtx, th.Selection))
	})
}
