// Package widget is the kit of labels, controls and gauges that the window is
// built from. A control's zero value is ready to use. To disable one, lay it
// out with gtx.Disabled().
package widget

import (
	"cmp"
	"image"
	"image/color"
	"strings"

	"gioui.org/font"
	"gioui.org/io/semantic"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"
	"gioui.org/op/paint"
	"gioui.org/text"
	"gioui.org/unit"
	giowidget "gioui.org/widget"

	"noob/gui/theme"
	"noob/proto"
	"noob/proto/view"
)

// Shaping costs time for every character, shown or not.
const maxBytesPerLine = 400

// A Label is short text in one style, cut with an ellipsis where it does not
// fit. Control characters are made visible, so it is safe for any text.
type Label struct {
	Text  string
	Color color.NRGBA
	Font  font.Font
	Size  unit.Sp
	Lines int // at most
	Align text.Alignment

	shaper *text.Shaper
}

// Text is one line at the size of rows and controls.
func Text(th *theme.Theme, s string) Label {
	return Label{Text: s, Color: th.Text, Font: theme.Sans, Size: th.UISize(), Lines: 1, shaper: th.Shaper}
}

// Caption is one small, muted line.
func Caption(th *theme.Theme, s string) Label { return Text(th, s).In(th.Muted).Sized(th.SmallSize()) }

// Code is one small monospace line, for figures, paths and commands.
func Code(th *theme.Theme, s string) Label { return Text(th, s).Mono().Sized(th.SmallSize()) }

// Title is a heading.
func Title(th *theme.Theme, s string) Label { return Text(th, s).Bold().Sized(th.TitleSize()) }

// In sets the colour.
func (l Label) In(c color.NRGBA) Label { l.Color = c; return l }

// Sized sets the size.
func (l Label) Sized(size unit.Sp) Label { l.Size = size; return l }

// Wrap lets the text take up to n lines.
func (l Label) Wrap(n int) Label { l.Lines = n; return l }

// Aligned places the text within the minimum width.
func (l Label) Aligned(a text.Alignment) Label { l.Align = a; return l }

// Mono sets the monospace face.
func (l Label) Mono() Label { l.Font.Typeface = theme.Mono.Typeface; return l }

// Bold sets the heavier weight.
func (l Label) Bold() Label { l.Font.Weight = font.SemiBold; return l }

// Layout draws the label.
func (l Label) Layout(gtx layout.Context) layout.Dimensions {
	shown := l.shown()
	label := giowidget.Label{MaxLines: l.Lines, Alignment: l.Align, LineHeightScale: 1.4}
	if l.Lines == 1 {
		label.WrapPolicy = text.WrapGraphemes
	}
	gtx.Constraints.Min.Y = 0
	dims := label.Layout(gtx, l.shaper, l.Font, l.Size, shown, Ink(gtx, l.Color))
	Describe(gtx, dims.Size, shown)
	return dims
}

// Width is how wide the label would be with all the room it wants.
func (l Label) Width(gtx layout.Context) int {
	gtx.Constraints = layout.Constraints{Max: image.Pt(1<<16, 1<<16)}
	_, dims := Measure(gtx, l.Layout)
	return dims.Size.X
}

// Ink is the material that Gio's labels and editors draw text in.
func Ink(gtx layout.Context, c color.NRGBA) op.CallOp {
	macro := op.Record(gtx.Ops)
	Prime(gtx.Ops, c)
	return macro.Stop()
}

// Prime sets the colour for the glyphs in the present clip, ahead of painting them.
// Dark ones get a first coat: blended in linear light, one coat leaves them thin and pale.
func Prime(ops *op.Ops, c color.NRGBA) {
	if (paint.ColorOp{Color: c}).Add(ops); theme.IsDark(c) {
		paint.PaintOp{}.Add(ops)
	}
}

var flattener = strings.NewReplacer("\n", " ", "\t", " ")

func (l Label) shown() string {
	s := l.Text
	if limit := maxBytesPerLine * l.Lines; limit > 0 && len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "") + "…"
	}
	if s = proto.Plain(s); l.Lines == 1 {
		return flattener.Replace(s)
	}
	return strings.ReplaceAll(s, "\t", "    ")
}

// Annotated is a label and then, in whatever room is left, a caption.
func Annotated(th *theme.Theme, label Label, note string) layout.Widget {
	return func(gtx layout.Context) layout.Dimensions {
		return Row(gtx, theme.S, layout.Rigid(label.Layout), layout.Flexed(1, func(gtx layout.Context) layout.Dimensions {
			if gtx.Constraints.Max.X < gtx.Dp(theme.XL) {
				return Blank(gtx)
			}
			return Caption(th, note).Layout(gtx)
		}))
	}
}

// Describe names an area for assistive tools and for tests.
func Describe(gtx layout.Context, size image.Point, name string) {
	defer clip.Rect{Max: size}.Push(gtx.Ops).Pop()
	semantic.DescriptionOp(name).Add(gtx.Ops)
}

// Subject is what a call is about, to follow its tool's name.
func Subject(call *view.Call) string {
	return cmp.Or(call.Brief, strings.TrimPrefix(strings.TrimPrefix(call.Summary, call.Name+": "), call.Name+" "))
}
