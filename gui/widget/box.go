package widget

import (
	"image"
	"image/color"
	"slices"

	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"
	"gioui.org/op/paint"
	"gioui.org/unit"

	"noob/gui/theme"
)

// Fill paints a rectangle with rounded corners.
func Fill(gtx layout.Context, r image.Rectangle, radius unit.Dp, c color.NRGBA) {
	if c.A == 0 || r.Empty() {
		return
	}
	straight := r
	if radius > 0 {
		straight = paintCurves(gtx, r, radius, func(shape clip.RRect) { paint.FillShape(gtx.Ops, c, shape.Op(gtx.Ops)) })
	}
	if !straight.Empty() {
		paint.FillShape(gtx.Ops, c, clip.Rect(straight).Op())
	}
}

// paintCurves draws the top and bottom of a tall rounded rectangle, or all of a low
// one, and returns what is left between. A curved shape costs the GPU several passes
// over its whole area, and a plain rectangle one.
func paintCurves(gtx layout.Context, r image.Rectangle, radius unit.Dp, draw func(clip.RRect)) (straight image.Rectangle) {
	corner := min(gtx.Dp(radius), r.Dx()/2, r.Dy()/2)
	shape := clip.UniformRRect(r, corner)
	if r.Dy() <= gtx.Dp(48) {
		draw(shape)
		return image.Rectangle{}
	}
	top, bottom, end := r, r, max(corner, gtx.Dp(1))
	top.Max.Y, bottom.Min.Y = r.Min.Y+end, r.Max.Y-end
	for _, strip := range [...]image.Rectangle{top, bottom} {
		area := clip.Rect(strip).Push(gtx.Ops)
		draw(shape)
		area.Pop()
	}
	r.Min.Y, r.Max.Y = top.Max.Y, bottom.Min.Y
	return r
}

// Outline draws a line of 1 dp just inside a rounded rectangle.
func Outline(gtx layout.Context, r image.Rectangle, radius unit.Dp, c color.NRGBA) {
	if c.A == 0 || r.Empty() {
		return
	}
	line := gtx.Dp(1)
	straight := paintCurves(gtx, r, radius, func(shape clip.RRect) {
		// The inner half of a double stroke lands on whole pixels.
		defer shape.Push(gtx.Ops).Pop()
		paint.FillShape(gtx.Ops, c, clip.Stroke{Path: shape.Path(gtx.Ops), Width: float32(2 * line)}.Op())
	})
	Fill(gtx, image.Rect(r.Min.X, straight.Min.Y, r.Min.X+line, straight.Max.Y), 0, c)
	Fill(gtx, image.Rect(r.Max.X-line, straight.Min.Y, r.Max.X, straight.Max.Y), 0, c)
}

// A Box is padding with an optional fill and border.
type Box struct {
	Fill, Border color.NRGBA
	Radius       unit.Dp
	Inset        layout.Inset
}

// Pad is an inset of x at the sides and y above and below.
func Pad(x, y unit.Dp) layout.Inset { return layout.Inset{Left: x, Right: x, Top: y, Bottom: y} }

// Layout draws the box around content.
func (b Box) Layout(gtx layout.Context, content layout.Widget) layout.Dimensions {
	call, dims := Measure(gtx, func(gtx layout.Context) layout.Dimensions { return b.Inset.Layout(gtx, content) })
	Fill(gtx, image.Rectangle{Max: dims.Size}, b.Radius, b.Fill)
	Outline(gtx, image.Rectangle{Max: dims.Size}, b.Radius, b.Border)
	call.Add(gtx.Ops)
	return dims
}

// Measure lays w out without drawing it. Add the call to draw it.
func Measure(gtx layout.Context, w layout.Widget) (op.CallOp, layout.Dimensions) {
	macro := op.Record(gtx.Ops)
	dims := w(gtx)
	return macro.Stop(), dims
}

// Place lays w out to fill r exactly.
func Place(gtx layout.Context, r image.Rectangle, w layout.Widget) {
	defer op.Offset(r.Min).Push(gtx.Ops).Pop()
	gtx.Constraints = layout.Exact(image.Pt(max(r.Dx(), 0), max(r.Dy(), 0)))
	w(gtx)
}

// Row sets children side by side, centred on one line, with gap between them.
func Row(gtx layout.Context, gap unit.Dp, children ...layout.FlexChild) layout.Dimensions {
	height := gtx.Constraints.Min.Y
	gtx.Constraints.Min.Y = 0
	call, dims := Measure(gtx, func(gtx layout.Context) layout.Dimensions {
		return layout.Flex{Alignment: layout.Middle, Gap: gtx.Dp(gap)}.Layout(gtx, children...)
	})
	height = max(height, dims.Size.Y)
	defer op.Offset(image.Pt(0, (height-dims.Size.Y)/2)).Push(gtx.Ops).Pop()
	call.Add(gtx.Ops)
	return layout.Dimensions{Size: image.Pt(dims.Size.X, height)}
}

// Column stacks children, each at its own height, with gap between them.
func Column(gtx layout.Context, gap unit.Dp, children ...layout.Widget) layout.Dimensions {
	rigid := make([]layout.FlexChild, len(children))
	for i, child := range children {
		rigid[i] = layout.Rigid(child)
	}
	return layout.Flex{Axis: layout.Vertical, Gap: gtx.Dp(gap)}.Layout(gtx, rigid...)
}

// Fixed is a child of a Row with a set width.
func Fixed(width unit.Dp, w layout.Widget) layout.FlexChild {
	return layout.Rigid(func(gtx layout.Context) layout.Dimensions {
		px := min(gtx.Dp(width), gtx.Constraints.Max.X)
		gtx.Constraints.Min.X, gtx.Constraints.Max.X = px, px
		return layout.Dimensions{Size: image.Pt(px, w(gtx).Size.Y)}
	})
}

// Ends is a row with one widget on the left and another, which has first call
// on the room, on the right.
func Ends(left, right layout.Widget) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		return Row(gtx, theme.S, layout.Flexed(1, left), layout.Rigid(right))
	}
}

// Grid sets cells in rows of equal columns, as many as can be minWidth wide,
// and as few as need no more rows.
func Grid(gtx layout.Context, minWidth unit.Dp, cells ...layout.Widget) layout.Dimensions {
	if len(cells) == 0 {
		return layout.Dimensions{}
	}
	gap := gtx.Dp(theme.S)
	most := max((gtx.Constraints.Max.X+gap)/(gtx.Dp(minWidth)+gap), 1)
	count := (len(cells) + most - 1) / most
	var rows []layout.Widget
	for row := range slices.Chunk(cells, (len(cells)+count-1)/count) {
		children := make([]layout.FlexChild, len(row))
		for i, cell := range row {
			children[i] = layout.Flexed(1, cell)
		}
		rows = append(rows, func(gtx layout.Context) layout.Dimensions { return layout.Flex{Gap: gap}.Layout(gtx, children...) })
	}
	return Column(gtx, theme.S, rows...)
}

// Blank draws nothing and takes the least room it may.
func Blank(gtx layout.Context) layout.Dimensions { return layout.Dimensions{Size: gtx.Constraints.Min} }

// Rule is a line across the available width.
func Rule(th *theme.Theme) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		size := image.Pt(gtx.Constraints.Max.X, gtx.Dp(1))
		Fill(gtx, image.Rectangle{Max: size}, 0, th.Border)
		return layout.Dimensions{Size: size}
	}
}

// Headed fills the room with a heading, a line, and a body that takes the rest.
func Headed(gtx layout.Context, th *theme.Theme, heading, body layout.Widget) layout.Dimensions {
	gtx.Constraints.Min = gtx.Constraints.Max
	return layout.Flex{Axis: layout.Vertical}.Layout(gtx, layout.Rigid(heading), layout.Rigid(Rule(th)), layout.Flexed(1, body))
}

// Chip is a word on a tint of its colour, for a state or a tag.
func Chip(th *theme.Theme, word string, c color.NRGBA) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		gtx.Constraints.Min = image.Point{}
		box := Box{Fill: theme.Mix(th.Surface, c, 0.12), Radius: theme.XS, Inset: Pad(6, 1)}
		return box.Layout(gtx, Caption(th, word).In(c).Layout)
	}
}

// DisabledIf lays w out disabled while a condition holds.
func DisabledIf(off bool, w layout.Widget) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		if off {
			gtx = gtx.Disabled()
		}
		return w(gtx)
	}
}

// Line is Row as a widget.
func Line(children ...layout.FlexChild) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions { return Row(gtx, theme.S, children...) }
}

// Stack is Column as a widget. It leaves out children that are nil.
func Stack(gap unit.Dp, children ...layout.Widget) layout.Widget {
	children = slices.DeleteFunc(children, func(w layout.Widget) bool { return w == nil })
	return func(gtx layout.Context) layout.Dimensions { return Column(gtx, gap, children...) }
}

// Padded is w with a margin of x at the sides and y above and below.
func Padded(x, y unit.Dp, w layout.Widget) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions { return Pad(x, y).Layout(gtx, w) }
}
