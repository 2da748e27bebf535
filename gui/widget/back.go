package widget

import (
	"gioui.org/io/key"
	"gioui.org/layout"
	"gioui.org/op"

	"noob/gui/theme"
)

// A Maximiser lets a panel fill the window.
type Maximiser interface {
	Maximised() bool
	Maximise(on bool)
}

// Back is the way from an opened row back to its list. It carries the focus
// there and back for someone who is using the keyboard.
type Back struct {
	// Dock, if set, adds a button that gives the opened row the whole window.
	Dock Maximiser

	button, maximise Button
	maximised        bool // by that button, so going back restores
}

// Opened is called when a row of list has been opened in its place.
func (b *Back) Opened(gtx layout.Context, list *Choices) {
	if gtx.Focused(list) {
		gtx.Execute(key.FocusCmd{Tag: &b.button.Clickable})
	}
}

// Taken reports whether the button was clicked, or Escape pressed on it.
func (b *Back) Taken(gtx layout.Context, list *Choices) bool {
	taken := b.button.Clicked(gtx)
	for range Keys(gtx, &b.button.Clickable, key.NameEscape) {
		taken = true
	}
	if b.maximise.Clicked(gtx) || taken && b.maximised {
		b.maximised = !taken && !b.Dock.Maximised()
		b.Dock.Maximise(b.maximised)
		gtx.Execute(op.InvalidateCmd{})
	}
	if taken && gtx.Focused(&b.button.Clickable) {
		gtx.Execute(key.FocusCmd{Tag: list})
	}
	if taken {
		b.button = Button{} // or it would come back hovered
	}
	return taken
}

// Layout draws a bar of the buttons and the heading, and the body under it.
func (b *Back) Layout(gtx layout.Context, th *theme.Theme, body layout.Widget, heading ...layout.FlexChild) layout.Dimensions {
	heading = append([]layout.FlexChild{layout.Rigid(b.button.Icon(th, IconBack, "Back").Compact().Layout)}, heading...)
	if b.Dock != nil {
		button := b.maximise.Icon(th, IconMaximise, "Fill the window")
		if b.Dock.Maximised() {
			button = b.maximise.Icon(th, IconRestore, "Show the other panels")
		}
		heading = append(heading, layout.Rigid(button.Compact().Layout))
	}
	return Headed(gtx, th, Padded(theme.S, 6, func(gtx layout.Context) layout.Dimensions { return Row(gtx, 6, heading...) }), body)
}
