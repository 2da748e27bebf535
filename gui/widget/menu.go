package widget

import (
	"cmp"
	"image"
	"image/color"

	"gioui.org/io/event"
	"gioui.org/io/key"
	"gioui.org/io/pointer"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"
	"gioui.org/unit"

	"noob/gui/theme"
)

// MenuWidth is the usual width of a Menu at the default text size.
const MenuWidth unit.Dp = 248

// A MenuItem is one row of a Menu.
type MenuItem struct {
	Label   string
	Hint    string // on the right, such as a shortcut
	Icon    Icon
	Checked bool
	Divided bool   // a line goes above it
	Do      func() // nil disables the item
}

// A Menu pops up over everything else until an item is chosen, Escape is
// pressed, or the pointer is pressed outside it.
type Menu struct {
	// Width is at the default text size, and MenuWidth if zero.
	Width unit.Dp

	items   []MenuItem
	at      image.Point
	cursor  int // -1 until the pointer or a key picks a row
	rows    []Button
	list    List
	opening bool
	outside bool // its address is the tag of the area around the menu
}

// Open shows the menu at a point, in the coordinates that Layout is called in.
func (m *Menu) Open(at image.Point, items []MenuItem) {
	*m = Menu{Width: m.Width, items: items, at: at, cursor: -1, rows: make([]Button, len(items)), opening: true}
}

// Point puts the cursor on an item, and brings it into view.
func (m *Menu) Point(item int) {
	m.cursor = item
	m.list.ScrollTo(max(item-3, 0))
}

// IsOpen reports whether the menu is showing.
func (m *Menu) IsOpen() bool { return len(m.items) > 0 }

// Update handles input and runs a chosen item. Layout calls it; call it earlier
// too if the items change what is drawn under the menu.
func (m *Menu) Update(gtx layout.Context) {
	if !m.IsOpen() {
		return
	}
	chosen, closed := -1, false
	for name := range Keys(gtx, m, key.NameUpArrow, key.NameDownArrow, key.NameTab, key.NameReturn, key.NameEnter, key.NameSpace, key.NameEscape) {
		switch name {
		case key.NameUpArrow:
			m.step(-1)
		case key.NameDownArrow, key.NameTab:
			m.step(1)
		case key.NameEscape:
			closed = true
		default:
			chosen = m.cursor
		}
	}
	for {
		e, ok := gtx.Event(pointer.Filter{Target: &m.outside, Kinds: pointer.Press})
		if !ok {
			break
		}
		if e, ok := e.(pointer.Event); ok && e.Kind == pointer.Press {
			closed = true
		}
	}
	for i := range m.rows {
		hovered := m.rows[i].Hovered()
		if m.rows[i].Clicked(gtx) {
			chosen = i
		}
		if !hovered && m.rows[i].Hovered() {
			m.cursor = i
		}
	}
	if chosen >= 0 && m.items[chosen].Do != nil {
		defer m.items[chosen].Do()
		closed = true
	}
	if closed {
		m.items = nil
		gtx.Execute(op.InvalidateCmd{})
	}
}

func (m *Menu) step(by int) {
	n := len(m.items)
	if m.cursor < 0 && by < 0 {
		m.cursor = 0
	}
	for range n {
		if m.cursor = (m.cursor + by + n) % n; m.items[m.cursor].Do != nil {
			break
		}
	}
	m.list.Reveal(m.cursor)
}

// Layout draws the menu if it is open, kept within gtx.Constraints.Max.
func (m *Menu) Layout(gtx layout.Context, th *theme.Theme) {
	if m.Update(gtx); !m.IsOpen() {
		return
	}
	if m.opening {
		m.opening = false
		gtx.Execute(key.FocusCmd{Tag: m})
	}
	room := image.Rectangle{Max: gtx.Constraints.Max}.Inset(gtx.Dp(theme.XS))
	width := min(gtx.Dp(th.Scaled(cmp.Or(m.Width, MenuWidth))), room.Dx())
	gtx.Constraints = layout.Constraints{Min: image.Pt(width, 0), Max: image.Pt(width, room.Dy())}
	body, dims := Measure(gtx, func(gtx layout.Context) layout.Dimensions {
		box := Box{Fill: th.Raised, Border: th.Track, Radius: theme.PanelRadius, Inset: Pad(theme.XS, theme.XS)}
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return m.list.Layout(gtx, th, len(m.items), func(gtx layout.Context, i int) layout.Dimensions {
				return m.layoutItem(gtx, th, i)
			})
		})
	})
	at := image.Pt(max(min(m.at.X, room.Max.X-dims.Size.X), room.Min.X), max(min(m.at.Y, room.Max.Y-dims.Size.Y), room.Min.Y))

	macro := op.Record(gtx.Ops)
	everywhere := clip.Rect(image.Rect(-1<<15, -1<<15, 1<<15, 1<<15)).Push(gtx.Ops)
	event.Op(gtx.Ops, &m.outside)
	everywhere.Pop()
	offset := op.Offset(at).Push(gtx.Ops)
	Shadow(gtx, image.Rectangle{Max: dims.Size})
	area := clip.Rect{Max: dims.Size}.Push(gtx.Ops)
	event.Op(gtx.Ops, m)
	body.Add(gtx.Ops)
	area.Pop()
	offset.Pop()
	op.Defer(gtx.Ops, macro.Stop())
}

func (m *Menu) layoutItem(gtx layout.Context, th *theme.Theme, i int) layout.Dimensions {
	item := m.items[i]
	box, ink, soft := Box{Radius: theme.XS, Inset: Pad(theme.S, 5)}, th.Text, th.Muted
	if item.Do == nil {
		gtx, ink, soft = gtx.Disabled(), th.Disabled(), th.Disabled()
	} else if i == m.cursor {
		box.Fill = th.Selection
	}
	mark := item.Icon.In(soft)
	if item.Checked {
		mark = IconCheck.In(th.Accent)
	}
	row := func(gtx layout.Context) layout.Dimensions {
		return m.rows[i].Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
				return Row(gtx, theme.S, layout.Rigid(mark), layout.Flexed(1, Text(th, item.Label).In(ink).Layout),
					layout.Rigid(Caption(th, item.Hint).In(soft).Layout))
			})
		})
	}
	if !item.Divided {
		return row(gtx)
	}
	return layout.Inset{Top: theme.XS}.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
		return Column(gtx, theme.XS, Rule(th), row)
	})
}

// Shadow lifts a floating rectangle off what lies under it.
func Shadow(gtx layout.Context, r image.Rectangle) {
	for spread := 1; spread <= 4; spread++ {
		halo := r.Inset(-spread * gtx.Dp(2)).Add(image.Pt(0, gtx.Dp(3)))
		Fill(gtx, halo, theme.L, color.NRGBA{A: 14})
	}
}
