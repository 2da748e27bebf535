package settings

import (
	"encoding/json"
	"image"
	"slices"

	"gioui.org/io/key"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/unit"

	"noob/gui/panel"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// An answer is the newest result of a request. The last one stays while the next is on its way.
type answer[T any] struct {
	value   T
	err     error
	arrived bool
	waiting bool
	serial  int
}

// ask sends cmd, and runs then, if any, unless another request has been made since.
func (a *answer[T]) ask(core panel.Core, cmd proto.Command, then ...func()) {
	a.serial++
	serial := a.serial
	a.waiting = true
	panel.Request(core, cmd, func(value T, err error) {
		if serial != a.serial {
			return
		}
		if a.err, a.waiting = err, false; err == nil {
			a.value, a.arrived = value, true
		}
		for _, do := range then {
			do()
		}
	})
}

// A deed is a request that has no result.
type deed = answer[json.RawMessage]

const (
	pageWidth    unit.Dp = 800
	controlWidth unit.Dp = 340
)

// scroll stacks the sections that are not nil in a column of readable width.
func scroll(gtx layout.Context, th *theme.Theme, page *widget.Page, sections ...layout.Widget) layout.Dimensions {
	sections = slices.DeleteFunc(sections, func(w layout.Widget) bool { return w == nil })
	return page.Rows(gtx, th, len(sections), func(gtx layout.Context, i int) layout.Dimensions {
		room := gtx.Constraints.Max.X
		width := max(min(room-2*gtx.Dp(theme.XS), gtx.Dp(th.Scaled(pageWidth))), 0)
		gtx.Constraints.Min.X, gtx.Constraints.Max.X = width, width
		defer op.Offset(image.Pt((room-width)/2, 0)).Push(gtx.Ops).Pop()
		return layout.Dimensions{Size: image.Pt(room, sections[i](gtx).Size.Y+gtx.Dp(theme.XS))}
	})
}

// section is a titled card of rows with a line between them. It is nil without rows.
func section(th *theme.Theme, title string, rows []layout.Widget, actions ...layout.FlexChild) layout.Widget {
	var lined []layout.Widget
	for _, row := range rows {
		if row != nil {
			lined = append(lined, widget.Rule(th), widget.Padded(theme.M, 10, row))
		}
	}
	if lined == nil {
		return nil
	}
	heading := widget.Line(append([]layout.FlexChild{layout.Flexed(1, widget.Text(th, title).Bold().Layout)}, actions...)...)
	return widget.Stack(theme.S, heading, func(gtx layout.Context) layout.Dimensions {
		return widget.Box{Border: th.Track, Radius: theme.PanelRadius}.Layout(gtx, widget.Stack(0, lined[1:]...))
	})
}

// labelled sets a control beside its name, or under it where there is little room.
func labelled(th *theme.Theme, name, about string, control layout.Widget, below ...layout.Widget) layout.Widget {
	label := widget.Stack(2, widget.Text(th, name).Layout, remark(th, about))
	return widget.Stack(theme.S, append([]layout.Widget{func(gtx layout.Context) layout.Dimensions {
		if gtx.Constraints.Max.X < gtx.Dp(th.Scaled(controlWidth+200)) {
			return widget.Column(gtx, theme.S, label, control)
		}
		return widget.Row(gtx, theme.L, layout.Flexed(1, label), layout.Rigid(control))
	}}, below...)...)
}

// remark is muted text, or nil if there is none.
func remark(th *theme.Theme, text string) layout.Widget {
	if text == "" {
		return nil
	}
	return widget.Caption(th, text).Wrap(5).Layout
}

// complaint is the notice of the first error, or nil if there is none.
func complaint(th *theme.Theme, errs ...error) layout.Widget {
	for _, err := range errs {
		if err != nil {
			return widget.Notice(th, err.Error(), true)
		}
	}
	return nil
}

const maxProblems = 4

// problems is a notice for each of the first few, or nil if there are none.
func problems(th *theme.Theme, texts []string) layout.Widget {
	var notices []layout.Widget
	for _, text := range texts[:min(len(texts), maxProblems)] {
		notices = append(notices, widget.Notice(th, text, true))
	}
	if more := len(texts) - maxProblems; more > 0 {
		notices = append(notices, remark(th, "and "+view.Count(more)+" more"))
	}
	if notices == nil {
		return nil
	}
	return widget.Stack(theme.XS, notices...)
}

// A confirm is a button for what cannot be taken back, which asks once more.
type confirm struct {
	button, yes, no widget.Button
	asking          bool
}

// confirmed handles input, and reports the second click.
func (c *confirm) confirmed(gtx layout.Context) bool {
	toggle := func(asking bool, from, to *widget.Button) {
		if gtx.Focused(&from.Clickable) {
			gtx.Execute(key.FocusCmd{Tag: &to.Clickable})
		}
		c.asking, *from = asking, widget.Button{} // or it would come back hovered
	}
	switch {
	case !c.asking && c.button.Clicked(gtx):
		toggle(true, &c.button, &c.no)
	case c.asking && c.no.Clicked(gtx):
		toggle(false, &c.no, &c.button)
	case c.asking && c.yes.Clicked(gtx):
		toggle(false, &c.yes, &c.button)
		return true
	}
	return false
}

// layout puts the way out where the first button was, so that a double click destroys nothing.
func (c *confirm) layout(th *theme.Theme, verb, sure string) layout.Widget {
	if !c.asking {
		return c.button.Text(th, verb).With(widget.IconTrash).Layout
	}
	return widget.Line(layout.Rigid(c.yes.Text(th, sure).As(widget.Danger).Layout), layout.Rigid(c.no.Text(th, "Cancel").With(widget.IconClose).Layout))
}

// beside sets a list to the left of what its current row stands for.
func beside(gtx layout.Context, th *theme.Theme, list, detail layout.Widget) layout.Dimensions {
	size := gtx.Constraints.Max
	x := min(size.X*2/5, gtx.Dp(th.Scaled(300)))
	widget.Place(gtx, image.Rect(0, 0, x, size.Y), list)
	widget.Fill(gtx, image.Rect(x, 0, x+gtx.Dp(1), size.Y), 0, th.Border)
	widget.Place(gtx, image.Rect(x+gtx.Dp(1), 0, size.X, size.Y), detail)
	return layout.Dimensions{Size: size}
}

// keyed holds the widgets of a list's rows by name, so that they outlast a new answer.
type keyed[T any] map[string]*T

func (k *keyed[T]) of(name string) *T {
	if *k == nil {
		*k = keyed[T]{}
	}
	if (*k)[name] == nil {
		(*k)[name] = new(T)
	}
	return (*k)[name]
}
