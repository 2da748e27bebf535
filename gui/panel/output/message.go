package output

import (
	"strings"

	"gioui.org/io/pointer"
	"gioui.org/layout"

	"noob/gui/text"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

// A message is plain text that arrives whole.
type message struct{ item *view.Item }

func (m *message) live() bool { return false }

func (m *message) update() (keep int, rows []*text.Row, changed bool) {
	body := strings.TrimRight(m.item.Text(), "\n")
	switch m.item.Kind {
	case view.User:
		rows = text.Plain(body, text.Style{})
		if len(m.item.Files) > 0 {
			attached := "Attached: " + strings.Join(m.item.Files, ", ")
			rows = append(rows, text.Plain(attached, text.Style{Face: text.Small, Ink: text.Muted})...)
		}
		rows = text.Boxed(text.Raised, theme.XL, rows)
	case view.Error:
		rows = text.Boxed(text.Alarm, theme.M, text.Plain(body, text.Style{Face: text.Small}))
	case view.Interrupted:
		rows = append(rows, text.ControlRow(theme.M, func(gtx layout.Context, th *theme.Theme) layout.Dimensions {
			return widget.Row(gtx, theme.S, layout.Rigid(widget.IconCanceled.Sized(14, th.Muted)), layout.Rigid(widget.Caption(th, "Stopped").Layout))
		}))
	default:
		rows = note(body, m.item.Diff)
	}
	return 0, rows, true
}

// note is a quiet line, or a box for a command's output, which may be in columns.
func note(body string, diff bool) []*text.Row {
	switch {
	case diff:
		return text.Boxed(text.Sunken, theme.M, text.Snippet("diff", body))
	case body == "" || strings.Contains(body, "\n"):
		return text.Boxed(text.Sunken, theme.M, text.Snippet("", body))
	}
	rows := text.Plain(body, text.Style{Face: text.Small, Ink: text.Muted})
	rows[0].Gap = theme.M
	return rows
}

// withdrawn is text that a later attempt has replaced.
type withdrawn struct{}

func (withdrawn) live() bool { return false }

func (withdrawn) update() (keep int, rows []*text.Row, changed bool) { return 0, nil, true }

// An answer is Markdown that streams.
type answer struct {
	item     *view.Item
	stream   text.Stream
	seen     int
	finished bool
}

func (a *answer) live() bool { return !a.finished }

func (a *answer) update() (keep int, rows []*text.Row, changed bool) {
	source := a.item.Text()
	switch {
	case a.finished || a.item.Open && len(source) == a.seen:
		return 0, nil, false
	case a.item.Open:
		keep, rows = a.stream.Update(source)
	default:
		keep, rows = a.stream.Finish(source)
	}
	a.seen, a.finished = len(source), !a.item.Open
	return keep, rows, true
}

// reasoning is folded to one line, and is not even parsed until it is opened.
type reasoning struct {
	item    *view.Item
	toggled func(layout.Context)
	button  widget.Button
	body    *answer // nil while folded
}

func (r *reasoning) live() bool { return r.body != nil && r.body.live() }

func (r *reasoning) update() (keep int, rows []*text.Row, changed bool) {
	if r.body != nil {
		keep, rows, changed = r.body.update()
		return 1 + keep, rows, changed
	}
	return 0, []*text.Row{text.ControlRow(theme.S, r.layout)}, true
}

func (r *reasoning) toggle(gtx layout.Context) {
	if r.toggled(gtx); r.body != nil {
		r.body = nil
	} else {
		r.body = &answer{item: r.item, stream: text.Stream{Gap: theme.XS, Aside: true}}
	}
}

func (r *reasoning) layout(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	if r.button.Clicked(gtx) {
		r.toggle(gtx)
	}
	ink, chevron, glimpse := th.Muted, widget.IconChevronDown, ""
	if r.body == nil {
		chevron, glimpse = widget.IconChevronRight, glimpseOf(r.item)
	}
	if r.button.Hovered() {
		ink = th.Text
	}
	box := widget.Box{Radius: theme.Radius, Inset: widget.Pad(0, theme.XS)}
	if gtx.Focused(&r.button.Clickable) {
		box.Border = th.Accent
	}
	return r.button.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
		pointer.CursorPointer.Add(gtx.Ops)
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, 6,
				layout.Rigid(chevron.Sized(14, ink)),
				layout.Rigid(widget.Caption(th, "Reasoning").Bold().In(ink).Layout),
				layout.Flexed(1, widget.Caption(th, glimpse).Layout))
		})
	})
}

// glimpseOf is the newest sentence while the model thinks, and the opening afterwards.
func glimpseOf(item *view.Item) string {
	const most = 240
	s := strings.TrimSpace(item.Text())
	if !item.Open {
		s, _, _ = strings.Cut(s[:min(len(s), most)], "\n")
		return strings.ToValidUTF8(s, "")
	}
	s = s[max(len(s)-most, 0):]
	s = s[max(strings.LastIndex(s, "\n"), strings.LastIndex(s, ". "))+1:]
	return strings.TrimSpace(strings.ToValidUTF8(s, ""))
}
