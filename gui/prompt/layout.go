package prompt

import (
	"cmp"
	"image"
	"strings"
	"time"

	"gioui.org/io/event"
	"gioui.org/io/pointer"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"

	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

const popupRows = 8

// Layout draws the editor across the width, with whatever waits on the user
// above it. It takes no more than it needs of gtx.Constraints.Max.Y.
func (p *Prompt) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	room := gtx.Constraints.Max.Y
	gtx.Constraints.Min = image.Pt(gtx.Constraints.Max.X, 0)
	gtx.Constraints.Max.Y = 1 << 16
	var parts []layout.Widget
	if len(s.Queue) > 0 {
		parts = append(parts, func(gtx layout.Context) layout.Dimensions { return p.layoutQueue(gtx, th, s.Queue) })
	}
	if p.asking(s) {
		parts = append(parts, func(gtx layout.Context) layout.Dimensions { return p.layoutAsk(gtx, th, s.Ask, room/4) })
	}
	if p.problem != "" {
		parts = append(parts, widget.Notice(th, p.problem, true))
	}
	return widget.Column(gtx, theme.S, append(parts, func(gtx layout.Context) layout.Dimensions {
		p.layoutPopup(gtx, th, room)
		return p.layoutBox(gtx, th, s, room/3)
	})...)
}

func (p *Prompt) layoutBox(gtx layout.Context, th *theme.Theme, s *view.State, room int) layout.Dimensions {
	box := widget.Box{Fill: th.Sunken, Border: th.Track, Radius: theme.PanelRadius, Inset: layout.Inset{Top: 10, Left: theme.M, Right: theme.S, Bottom: theme.S}}
	if gtx.Focused(&p.editor) {
		box.Border = theme.Mix(th.Track, th.Accent, 0.6)
	}
	content, dims := widget.Measure(gtx, func(gtx layout.Context) layout.Dimensions {
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return widget.Column(gtx, theme.XS,
				func(gtx layout.Context) layout.Dimensions { return p.layoutEditor(gtx, th, s, room) },
				func(gtx layout.Context) layout.Dimensions { return p.layoutActions(gtx, th, s) })
		})
	})
	defer clip.Rect{Max: dims.Size}.Push(gtx.Ops).Pop()
	p.frame.Add(gtx.Ops)
	content.Add(gtx.Ops)
	return dims
}

func (p *Prompt) layoutEditor(gtx layout.Context, th *theme.Theme, s *view.State, room int) layout.Dimensions {
	line := gtx.Sp(th.TextSize * 1.5)
	most := min(max(room/line, 1), max(th.PromptRows, 12))
	gtx.Constraints.Min.Y, gtx.Constraints.Max.Y = min(max(th.PromptRows, 1), most)*line, most*line
	dims := p.editor.Layout(gtx, th.Shaper, theme.Sans, th.TextSize, widget.Ink(gtx, th.Text), widget.Ink(gtx, th.Selection))
	widget.Describe(gtx, dims.Size, "Prompt")
	if p.editor.Len() == 0 {
		agent := cmp.Or(s.Session.Harness, "noob")
		hint := "Ask " + agent + " to explain, fix or build something"
		if s.Turn.Running {
			hint = "Write the next message; it waits for this turn"
		} else if s.Session.Mode == proto.ModePlan {
			hint = "Describe the task; " + agent + " plans it and changes nothing"
		}
		widget.Text(th, hint).Sized(th.TextSize).In(th.Muted).Layout(gtx)
	}
	return dims
}

func (p *Prompt) layoutActions(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	draft := p.editor.Text()
	note := []layout.FlexChild{layout.Flexed(1, func(gtx layout.Context) layout.Dimensions {
		hints := widget.Caption(th, "/ commands     @ files, images     Shift+Enter new line")
		if cmp.Or(s.Session.Harness, "noob") != "noob" { // another agent gets only text
			hints.Text = strings.Replace(hints.Text, ", images", "", 1)
		}
		if p.searchDrags(gtx) {
			hints.Text = "Looking through the project's files…"
		}
		if hints.Width(gtx) > gtx.Constraints.Max.X {
			hints.Text, _, _ = strings.Cut(hints.Text, "     Shift")
		}
		return hints.Layout(gtx)
	})}
	if files := p.catalog.attached(draft); len(files) > 0 {
		note = []layout.FlexChild{
			layout.Rigid(widget.IconFile.Sized(14, th.Accent)),
			layout.Flexed(1, widget.Caption(th, "Attaches "+strings.Join(files, ", ")).In(th.Accent).Layout),
		}
	}
	if !s.Turn.Running && s.Session.Mode != "" {
		note = append(note, p.modeButtons(th, s)...)
	}
	if s.Turn.Running {
		note = append(note, layout.Rigid(p.stop.Text(th, "Stop").With(widget.IconStop).As(widget.Danger).Layout))
	}
	return widget.Row(gtx, 6, append(note, layout.Rigid(func(gtx layout.Context) layout.Dimensions {
		if strings.TrimSpace(draft) == "" {
			gtx = gtx.Disabled()
		}
		return p.send.Icon(th, widget.IconArrowUp, "Send").As(widget.Primary).Layout(gtx)
	}))...)
}

// searchDrags reports a search for files that is slow enough to notice, as the
// first in a large project is. Enter waits for it.
func (p *Prompt) searchDrags(gtx layout.Context) bool {
	if p.catalog.searches == 0 {
		return false
	}
	if p.catalog.slowFrom.IsZero() {
		p.catalog.slowFrom = gtx.Now.Add(300 * time.Millisecond)
	}
	if gtx.Now.Before(p.catalog.slowFrom) {
		gtx.Execute(op.InvalidateCmd{At: p.catalog.slowFrom})
		return false
	}
	return true
}

// layoutPopup floats the completions above the editor.
func (p *Prompt) layoutPopup(gtx layout.Context, th *theme.Theme, room int) {
	pop := &p.popup
	if len(pop.options) == 0 {
		return
	}
	rowHeight := gtx.Dp(th.Scaled(18))
	height := min(len(pop.options), popupRows)*(rowHeight+2*gtx.Dp(6)) + 2*gtx.Dp(theme.XS)
	area := image.Rect(0, 0, gtx.Constraints.Max.X, min(height, room*2/3))

	macro := op.Record(gtx.Ops)
	offset := op.Offset(image.Pt(0, -area.Dy()-gtx.Dp(6))).Push(gtx.Ops)
	widget.Shadow(gtx, area)
	widget.Fill(gtx, area, theme.PanelRadius, th.Raised)
	widget.Outline(gtx, area, theme.PanelRadius, th.Track)
	inside := clip.Rect(area).Push(gtx.Ops)
	event.Op(gtx.Ops, pop)
	pointer.CursorDefault.Add(gtx.Ops)
	gtx.Constraints, pop.list.Marked = layout.Exact(area.Max), true
	pop.list.Layout(gtx, th, len(pop.options), func(gtx layout.Context, i int) layout.Dimensions {
		o := pop.options[i]
		gtx.Constraints.Min.Y = rowHeight
		if o.icon != "" {
			return widget.Row(gtx, theme.S, layout.Rigid(o.icon.Sized(14, th.Muted)), layout.Flexed(1, widget.Code(th, o.label).Layout))
		}
		return widget.Row(gtx, theme.S,
			widget.Fixed(th.Scaled(96), widget.Code(th, o.label).Layout),
			layout.Flexed(1, widget.Caption(th, strings.TrimSuffix(o.summary+"  ·  "+o.args, "  ·  ")).Layout))
	})
	inside.Pop()
	offset.Pop()
	op.Defer(gtx.Ops, macro.Stop())
}
