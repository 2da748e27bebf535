package text

import (
	"image"
	"image/color"

	"gioui.org/f32"
	"gioui.org/op"
	"gioui.org/op/clip"
	"gioui.org/op/paint"
	giotext "gioui.org/text"

	"noob/gui/theme"
	"noob/gui/widget"
)

// maxRun is the most glyphs in one path. The shaper keeps its last thousand
// paths, and a streaming line makes a new one on every frame.
const maxRun = 32

func (i Ink) color(th *theme.Theme) color.NRGBA {
	s := &th.Syntax
	return [...]color.NRGBA{
		th.Text, th.Muted, th.Accent, th.Good, th.Bad,
		s.Keyword, s.String, s.Number, s.Comment, s.Function, s.Type, s.Operator,
	}[i]
}

func (b Box) colors(th *theme.Theme) (fill, border color.NRGBA) {
	switch b {
	case Raised:
		return theme.Mix(th.Raised, th.Accent, 0.07), theme.Mix(th.Border, th.Accent, 0.14)
	case Alarm:
		return th.Deleted, theme.Mix(th.Deleted, th.Bad, 0.25)
	}
	return th.Sunken, th.Border
}

func (p *pen) paintGlyphs(glyphs []glyph, base Ink, m measure) {
	inkOf := func(g *glyph) Ink {
		if g.style != nil && g.style.ink != 0 {
			return g.style.ink
		}
		return base
	}
	baseline := m.lineHeight/2 + (m.size * 36 / 100).Round()
	run := make([]giotext.Glyph, 0, maxRun)
	for i := 0; i < len(glyphs); {
		first := &glyphs[i]
		if first.blank {
			i++
			continue
		}
		for run = run[:0]; i < len(glyphs) && len(run) < maxRun; i++ {
			if g := &glyphs[i]; !g.blank {
				if g.Y != first.Y || inkOf(g) != inkOf(first) {
					break
				}
				run = append(run, g.Glyph)
			}
		}
		ops := p.gtx.Ops
		at := op.Affine(f32.AffineId().Offset(f32.Pt(float32(first.X)/64, float32(int(first.Y)+baseline)))).Push(ops)
		outline := clip.Outline{Path: p.set.shaper.Shape(run)}.Op().Push(ops)
		widget.Prime(ops, inkOf(first).color(p.th))
		paint.PaintOp{}.Add(ops)
		outline.Pop()
		if last := &glyphs[i-1]; int(last.to-first.from) != len(run) {
			p.set.shaper.Bitmaps(run).Add(ops)
		}
		at.Pop()
	}
}

func (p *pen) paintUnder(s *shape, r *Row) {
	gtx, th := p.gtx, p.th
	area, line := image.Rect(s.left, 0, p.width, s.height), gtx.Dp(1)
	if r.Box != 0 {
		p.paintBox(area, r)
		area.Min.X, area.Max.X = area.Min.X+line, area.Max.X-line
	}
	switch {
	case r.kind == ruleRow:
		widget.Fill(gtx, image.Rect(area.Min.X, s.height/2, area.Max.X, s.height/2+line), 0, th.Border)
	case r.table != nil:
		p.paintCells(s, r)
	case r.sign == '+' || r.sign == '-':
		tint, ink := th.Added, th.Good
		if r.sign == '-' {
			tint, ink = th.Deleted, th.Bad
		}
		widget.Fill(gtx, area, 0, tint)
		for _, at := range s.rects(int(r.changed[0]), int(r.changed[1])) {
			widget.Fill(gtx, at, 0, theme.Mix(tint, ink, 0.11))
		}
	}
	for _, style := range s.spans {
		if style.mark&(literal|struck) == 0 && style.url == "" {
			continue
		}
		for _, at := range s.rects(int(style.start), int(style.end)) {
			if style.mark&literal != 0 {
				widget.Fill(gtx, image.Rect(at.Min.X, at.Min.Y+gtx.Dp(2), at.Max.X, at.Max.Y-gtx.Dp(1)), theme.XS, th.Hover)
			}
			if y := at.Min.Y + at.Dy()*54/100; style.mark&struck != 0 {
				widget.Fill(gtx, image.Rect(at.Min.X, y, at.Max.X, y+line), 0, th.Muted)
			}
			if y := at.Max.Y - gtx.Dp(3); style.url != "" {
				widget.Fill(gtx, image.Rect(at.Min.X, y, at.Max.X, y+line), 0, theme.Mix(th.Surface, th.Accent, 0.4))
			}
		}
	}
}

// paintBox draws this row's slice of a box.
func (p *pen) paintBox(area image.Rectangle, r *Row) {
	fill, border := r.Box.colors(p.th)
	line := p.gtx.Dp(1)
	if r.kind == textRow || r.kind == ruleRow || r.kind == spaceRow {
		widget.Fill(p.gtx, area, 0, fill)
		widget.Fill(p.gtx, image.Rect(area.Min.X, 0, area.Min.X+line, area.Max.Y), 0, border)
		widget.Fill(p.gtx, image.Rect(area.Max.X-line, 0, area.Max.X, area.Max.Y), 0, border)
		return
	}
	defer clip.Rect(area).Push(p.gtx.Ops).Pop()
	if r.kind == bottomRow {
		area.Min.Y -= p.gtx.Dp(theme.L)
	} else {
		area.Max.Y += p.gtx.Dp(theme.L)
	}
	widget.Fill(p.gtx, area, theme.Radius, border)
	widget.Fill(p.gtx, area.Inset(line), theme.Radius-1, fill)
}
