package widget

import (
	"gioui.org/gesture"
	"gioui.org/io/event"
	"gioui.org/io/key"
	"gioui.org/io/pointer"
	"gioui.org/io/semantic"
	"gioui.org/layout"
	"gioui.org/op/clip"

	"noob/gui/theme"
)

// RowPadding is the space above and below what a row of Choices draws.
const RowPadding = 6

// Choices is a List whose rows are opened by a click, or by the arrow keys and
// Enter. It is one stop for Tab however many rows it has.
type Choices struct {
	List
	Cursor int // the row that Enter opens
	// Marked shows the cursor even without the focus, for a list that is steered
	// from a text field or whose cursor row is open beside it.
	Marked bool
	// Heading, if set, gives the caption that goes above a row, or none.
	Heading func(row int) string

	clicks map[int]*gesture.Click // for the rows in view
}

// Update reports a row that was opened, out of n. Call it before Layout.
func (c *Choices) Update(gtx layout.Context, n int) (row int, opened bool) {
	c.Cursor = max(min(c.Cursor, n-1), 0)
	for name := range Keys(gtx, c, append([]key.Name{key.NameReturn, key.NameEnter, key.NameSpace}, listKeys...)...) {
		if !c.Steer(name, n) && n > 0 {
			opened = true
		}
	}
	for i, click := range c.clicks {
		for {
			e, ok := click.Update(gtx.Source)
			if !ok {
				break
			}
			if e.Kind == gesture.KindClick && i < n {
				c.Cursor, opened = i, true
			}
		}
	}
	return c.Cursor, opened
}

// Steer moves the cursor as a navigation key would, and reports whether name is one.
func (c *Choices) Steer(name key.Name, n int) bool {
	page := max(c.Position.Count-2, 1)
	step, ok := map[key.Name]int{
		key.NameUpArrow: -1, key.NameDownArrow: 1, key.NamePageUp: -page, key.NamePageDown: page,
		key.NameHome: -n, key.NameEnd: n,
	}[name]
	if ok {
		c.Cursor = max(min(c.Cursor+step, n-1), 0)
		c.Reveal(c.Cursor)
	}
	return ok
}

// Layout draws the rows in view, each padded and on its hover or cursor fill.
func (c *Choices) Layout(gtx layout.Context, th *theme.Theme, n int, row layout.ListElement) layout.Dimensions {
	size := gtx.Constraints.Max
	defer clip.Rect{Max: size}.Push(gtx.Ops).Pop()
	event.Op(gtx.Ops, c)
	inView := make(map[int]*gesture.Click, len(c.clicks))
	c.List.Layout(gtx, th, n, func(gtx layout.Context, i int) layout.Dimensions {
		if inView[i] = c.clicks[i]; inView[i] == nil {
			inView[i] = new(gesture.Click)
			inView[i].Update(gtx.Source) // asks for its events from this frame on
		}
		margin := Pad(theme.XS, 0)
		if i == 0 {
			margin.Top = theme.XS
		}
		if i == n-1 {
			margin.Bottom = theme.XS
		}
		gtx.Constraints.Min.X = gtx.Constraints.Max.X
		return margin.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			choice := func(gtx layout.Context) layout.Dimensions { return c.layoutRow(gtx, th, i, inView[i], row) }
			if c.Heading == nil || c.Heading(i) == "" {
				return choice(gtx)
			}
			return Column(gtx, 0, func(gtx layout.Context) layout.Dimensions {
				return layout.Inset{Left: theme.S, Right: theme.S, Top: theme.S, Bottom: theme.XS}.Layout(gtx, Caption(th, c.Heading(i)).Layout)
			}, choice)
		})
	})
	c.clicks = inView
	return layout.Dimensions{Size: size}
}

func (c *Choices) layoutRow(gtx layout.Context, th *theme.Theme, i int, click *gesture.Click, row layout.ListElement) layout.Dimensions {
	box := Box{Radius: theme.Radius, Inset: Pad(theme.S, RowPadding)}
	current := i == c.Cursor && (c.Marked || gtx.Focused(c))
	switch {
	case current:
		if box.Fill = th.Selection; gtx.Focused(c) {
			box.Border = th.Accent
		}
	case click.Hovered():
		box.Fill = th.Hover
	}
	call, dims := Measure(gtx, func(gtx layout.Context) layout.Dimensions {
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions { return row(gtx, i) })
	})
	defer clip.Rect{Max: dims.Size}.Push(gtx.Ops).Pop()
	click.Add(gtx.Ops)
	pointer.CursorPointer.Add(gtx.Ops)
	semantic.SelectedOp(current).Add(gtx.Ops)
	call.Add(gtx.Ops)
	return dims
}
