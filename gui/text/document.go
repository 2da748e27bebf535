package text

import (
	"image"
	"slices"

	"gioui.org/io/event"
	"gioui.org/io/semantic"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"
	giotext "gioui.org/text"
	"gioui.org/unit"

	"noob/gui/theme"
	"noob/gui/widget"
)

// A Document shows rows, and lets the user scroll, select, copy and search
// them. The zero value is ready to use.
type Document struct {
	// Follow keeps the end in view until the user scrolls away from it.
	Follow bool
	// Margin goes around the rows; theme.M if zero.
	Margin unit.Dp
	// MaxWidth, if set, keeps the rows in a centred column.
	MaxWidth unit.Dp
	// Yield, if set, is called when the keyboard belongs elsewhere: the search
	// was closed, or text was typed while the document had the focus. Enter
	// is a newline in it.
	Yield func(gtx layout.Context, typed string)
	// Open replaces the desktop's way of opening a link.
	Open func(url string)
	// Folds, if set, lets a search see into control rows.
	Folds Folds

	rows      []*Row
	marked    [2]int // first and last line number
	scroll    scroll
	selection selection
	find      finder

	gtx     layout.Context // of the frame being laid out
	pen     pen
	set     typesetter
	setting setting
	frame   int
	shapes  map[*Row]*shape
	tables  map[*table][]int
	inView  []placed
	column  int // its left edge
	size    image.Point
}

// A setting is all that shapes depend on besides their rows.
type setting struct {
	look   theme.Look
	metric unit.Metric
	shaper *giotext.Shaper
	width  int
}

type placed struct {
	row, y int // y is below the gap
	*shape
}

// Len is the number of rows.
func (d *Document) Len() int { return len(d.rows) }

// Reset shows other rows, from the top, or from the end if it follows.
func (d *Document) Reset(rows []*Row) {
	d.Set(nil)
	d.scroll.top, d.scroll.offset, d.scroll.away, d.marked = 0, 0, false, [2]int{}
	d.Set(rows)
}

// Set replaces the rows with a newer version of them, keeping the scroll position.
func (d *Document) Set(rows []*Row) { d.Splice(0, len(d.rows), rows) }

// Splice replaces count rows from index at. The view and the selection stay
// with the rows around them.
func (d *Document) Splice(at, count int, rows []*Row) {
	for i := 0; i < min(count, len(rows)) && i < 500; i++ {
		old := d.rows[at+i]
		if s := d.shapes[old]; s != nil && old.looksLike(rows[i]) {
			d.shapes[rows[i]] = s
		}
	}
	d.rows = slices.Replace(d.rows, at, at+count, rows...)
	moved := func(row int) int {
		if row >= at+count && (count > 0 || at < len(d.rows)-len(rows)) {
			return row + len(rows) - count
		}
		return max(min(row, at+len(rows)-1), min(row, at-1), 0)
	}
	d.scroll.top = moved(d.scroll.top)
	d.selection.move(moved, d.rows)
	d.find.forget(max(at-1, 0)) // the row above may be the fold that these come out of
	d.find.current.row = moved(d.find.current.row)
	d.inView = d.inView[:0]
}

// Mark tints the lines of Code or Diff with these numbers, and scrolls to the first.
func (d *Document) Mark(first, last int) {
	d.marked = [2]int{first, last}
	if i := slices.IndexFunc(d.rows, func(r *Row) bool { return r.digits != 0 && r.Line() >= first }); i >= 0 && first > 0 {
		d.Reveal(i)
	}
}

// Layout draws the rows in view, filling gtx.Constraints.Max.
func (d *Document) Layout(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	d.prepare(gtx, th)
	d.updateKeys(gtx)
	d.updateFind(gtx)
	d.updatePointer(gtx)
	d.updateScroll(gtx)

	defer clip.Rect{Max: d.size}.Push(gtx.Ops).Pop()
	area := clip.Rect{Max: d.size}.Push(gtx.Ops)
	event.Op(gtx.Ops, d)
	event.Op(gtx.Ops, &d.scroll)
	d.selection.cursor.Add(gtx.Ops)
	d.place()
	for _, p := range d.inView {
		d.paintRow(gtx, th, p)
	}
	area.Pop()
	d.layoutScrollbar(gtx, th)
	d.layoutAddress(gtx, th)
	d.layoutFind(gtx, th)
	if gtx.Focused(d) && !d.selection.byPointer {
		widget.Outline(gtx, image.Rectangle{Max: d.size}.Inset(gtx.Dp(2)), theme.Radius, th.Accent)
	}
	for row, s := range d.shapes {
		if s.frame != d.frame {
			delete(d.shapes, row)
		}
	}
	if len(d.tables) > 32 {
		clear(d.tables)
	}
	d.gtx = layout.Context{}
	return layout.Dimensions{Size: d.size}
}

func (d *Document) margin() int {
	if d.Margin == 0 {
		return d.gtx.Dp(theme.M)
	}
	return d.gtx.Dp(d.Margin)
}

func (d *Document) prepare(gtx layout.Context, th *theme.Theme) {
	d.gtx, d.size = gtx, gtx.Constraints.Max
	d.frame++
	width := max(d.size.X-2*d.margin(), gtx.Dp(40))
	if d.MaxWidth > 0 {
		width = min(width, gtx.Dp(d.MaxWidth))
	}
	d.column = (d.size.X - width) / 2
	if now := (setting{th.Look, gtx.Metric, th.Shaper, width}); now != d.setting {
		if now.shaper != d.setting.shaper {
			d.set = typesetter{shaper: th.Shaper}
		}
		d.setting, d.shapes, d.tables = now, map[*Row]*shape{}, map[*table][]int{}
	}
	d.pen = pen{gtx: layout.Context{Metric: gtx.Metric}, th: th, set: &d.set, width: width}
}

// shapeOf returns row i's shape, making it if it has none that is still good.
func (d *Document) shapeOf(i int) *shape {
	r := d.rows[i]
	s := d.shapes[r]
	if s != nil && s.frame == d.frame {
		return s
	}
	spans := r.spans
	if r.chunk != nil {
		spans = r.chunk.spansOf(r.line)
	}
	columns := d.tables[r.table]
	if r.table != nil && columns == nil {
		columns = d.pen.columns(r.table)
		d.tables[r.table] = columns
	}
	switch {
	case r.kind == controlRow:
		gtx := d.gtx
		gtx.Constraints = layout.Constraints{Min: image.Pt(d.pen.width, 0), Max: image.Pt(d.pen.width, 1<<16)}
		call, dims := widget.Measure(gtx, func(gtx layout.Context) layout.Dimensions { return r.control(gtx, d.pen.th) })
		s = &shape{control: call, height: dims.Size.Y}
	case s == nil || !slices.Equal(s.spans, spans) || !slices.Equal(s.columns, columns):
		s = d.pen.shape(r, spans, columns)
	}
	s.frame, d.shapes[r] = d.frame, s
	return s
}

func (d *Document) paintRow(gtx layout.Context, th *theme.Theme, p placed) {
	r := d.rows[p.row]
	defer op.Offset(image.Pt(d.column, p.y)).Push(gtx.Ops).Pop()
	for depth := range int(r.quote) {
		bar := image.Rect(0, 0, gtx.Dp(2), p.height).Add(image.Pt(depth*gtx.Dp(quoteStep), 0))
		if p.row > 0 && int(d.rows[p.row-1].quote) > depth && (r.Gap < theme.M || r.Face == Small) {
			bar.Min.Y -= gtx.Dp(r.Gap)
		}
		widget.Fill(gtx, bar, 0, th.Track)
	}
	if r.kind == controlRow {
		p.control.Add(gtx.Ops)
		d.outlineMatch(gtx, th, p)
		return
	}
	p.under.Add(gtx.Ops)
	if line := r.Line(); r.digits != 0 && r.sign == 0 && d.marked[0] <= line && line <= d.marked[1] {
		widget.Fill(gtx, image.Rect(-d.column, 0, d.size.X, p.height), 0, th.Raised)
		widget.Fill(gtx, image.Rect(-d.column, 0, gtx.Dp(2)-d.column, p.height), 0, th.Accent)
	}
	d.paintMatches(gtx, th, p)
	d.paintSelection(gtx, th, p)
	p.over.Add(gtx.Ops)
	if r.kind == headerRow {
		d.layoutHeader(gtx, th, p)
	} else if len(p.glyphs) > 0 {
		visible := image.Rect(p.textLeft, 0, d.pen.width, p.height).Intersect(image.Rect(0, -p.y, d.pen.width, d.size.Y-p.y))
		defer clip.Rect(visible).Push(gtx.Ops).Pop()
		semantic.DescriptionOp(r.Text).Add(gtx.Ops)
	}
}
