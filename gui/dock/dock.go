// Package dock arranges panels as tabs in a tree of splits that the user
// rearranges, and keeps that arrangement in a file.
package dock

import (
	"errors"
	"image"
	"slices"

	"gioui.org/gesture"
	"gioui.org/io/event"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"

	"noob/gui/panel"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

// A Tab is a panel with its name.
type Tab struct {
	ID    string // names it in the layout file
	Title string
	Icon  widget.Icon
	Panel panel.Panel
}

type tab struct {
	Tab
	temporary bool // it is not saved, and closing it forgets it
	visible   bool // as its panel was last told
	hovered   bool
	close     gesture.Click
}

// A Dock belongs to the window's goroutine.
type Dock struct {
	OnError     func(error) // the layout file could not be read or written
	OnFocusFree func()      // the dock is done with the keyboard

	root    *node
	tabs    []*tab
	file    layoutFile
	loadErr error  // until OnError has been told
	current string // a tab in the group that the keyboard acts on
	zoomed  bool   // that group fills the dock
	hidden  bool
	changed bool // since the last save

	bounds  image.Rectangle
	drag    tabDrag
	menu    widget.Menu
	menuUp  bool // at the last frame
	restore widget.Button
}

// New returns a dock of the given panels, arranged as the file at path says.
// With no such file, or a damaged one, they are arranged as on a first launch.
// An empty path keeps nothing.
func New(path string, tabs ...Tab) *Dock {
	d := &Dock{file: layoutFile{path: path}}
	for _, t := range tabs {
		d.tabs = append(d.tabs, &tab{Tab: t})
	}
	d.root, d.loadErr = d.file.load()
	d.root = d.root.only(d.permanent)
	d.file.saved = encode(d.root)
	return d
}

func (d *Dock) tab(id string) *tab {
	if i := slices.IndexFunc(d.tabs, func(t *tab) bool { return t.ID == id }); i >= 0 {
		return d.tabs[i]
	}
	return nil
}

func (d *Dock) permanent(id string) bool {
	t := d.tab(id)
	return t != nil && !t.temporary
}

// Add shows a tab in the group of another. It is not saved with the layout,
// and closing it forgets it. A tab with the same ID is shown instead.
func (d *Dock) Add(t Tab, beside string) {
	if !d.Has(t.ID) {
		d.tabs = append(d.tabs, &tab{Tab: t, temporary: true})
		if g := d.root.groupOf(beside); g != nil {
			d.move(t.ID, endOf(g))
		}
	}
	d.Show(t.ID)
}

// Has reports whether the dock knows a tab, open or closed.
func (d *Dock) Has(id string) bool { return d.tab(id) != nil }

// Remove closes a tab.
func (d *Dock) Remove(id string) {
	g := d.root.groupOf(id)
	if g == nil {
		return
	}
	wasCurrent := g == d.currentGroup()
	g.take(id)
	d.root, d.changed = d.root.prune(), true
	if wasCurrent {
		d.current, d.zoomed = g.Active, d.zoomed && !g.empty()
	}
	if d.drag.id == id {
		d.drag = tabDrag{}
	}
	d.tellWatchers()
	d.tabs = slices.DeleteFunc(d.tabs, func(t *tab) bool { return t.ID == id && t.temporary })
}

// Show brings a tab to the front, opening it if it was closed.
func (d *Dock) Show(id string) {
	switch g := d.root.groupOf(id); {
	case g != nil:
		d.zoomed = d.zoomed && g == d.currentGroup()
		g.Active, d.current, d.changed = id, id, true
	case d.Has(id):
		d.move(id, d.root.home(id))
	}
}

func (d *Dock) move(id string, to place) {
	d.zoomed = d.zoomed && to.side == center && to.node == d.currentGroup()
	d.root, d.current, d.changed = d.root.put(id, to), id, true
}

// Visible reports whether a tab's panel is in front, SetHidden aside.
func (d *Dock) Visible(id string) bool {
	g := d.shown().groupOf(id)
	return g != nil && g.Active == id
}

// Maximised reports whether one group fills the dock.
func (d *Dock) Maximised() bool { return d.zoomed }

// Maximise shows a tab, with its group filling the dock or among the others.
func (d *Dock) Maximise(id string, on bool) {
	d.Show(id)
	d.zoomed = on
}

// SetHidden says whether the whole dock is out of sight, so that its panels can rest.
func (d *Dock) SetHidden(hidden bool) {
	d.hidden = hidden
	d.tellWatchers()
}

// Reset restores the first launch's layout. Added tabs join its first group.
func (d *Dock) Reset() {
	d.root, d.current, d.zoomed, d.changed = firstLaunch().only(d.permanent), "", false, true
	first := d.root.groups()[0]
	for _, t := range d.tabs {
		if t.temporary {
			first.Tabs = append(first.Tabs, t.ID)
			first.Active = first.Tabs[0]
		}
	}
}

func (d *Dock) currentGroup() *node {
	if g := d.root.groupOf(d.current); g != nil {
		return g
	}
	return d.root.groups()[0]
}

// shown is the part of the tree that is on screen.
func (d *Dock) shown() *node {
	if d.zoomed {
		return d.currentGroup()
	}
	return d.root
}

func (d *Dock) tellWatchers() {
	for _, t := range d.tabs {
		if watcher, ok := t.Panel.(panel.Watcher); ok && t.visible != (!d.hidden && d.Visible(t.ID)) {
			t.visible = !t.visible
			watcher.SetVisible(t.visible)
		}
	}
}

// Layout handles input and draws the dock over all the room it is given.
func (d *Dock) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	d.bounds = image.Rectangle{Max: gtx.Constraints.Max}
	d.update(gtx, th)
	d.tellWatchers()
	d.save()

	area := clip.Rect(d.bounds).Push(gtx.Ops)
	event.Op(gtx.Ops, d)
	d.shown().arrange(gtx, th, d.bounds.Inset(gtx.Dp(gutter)))
	for _, n := range d.shown().nodes() {
		if n.Split == "" {
			d.layoutGroup(gtx, th, s, n)
		} else {
			n.layoutDivider(gtx, th)
		}
	}
	d.layoutDrag(gtx, th)
	area.Pop()
	d.menu.Layout(gtx, th)

	if d.menuUp && !d.menu.IsOpen() {
		d.freeFocus()
	}
	if d.menuUp = d.menu.IsOpen(); d.changed { // by a panel, as it drew
		gtx.Execute(op.InvalidateCmd{})
	}
	return layout.Dimensions{Size: d.bounds.Max}
}

func (d *Dock) freeFocus() {
	if d.OnFocusFree != nil {
		d.OnFocusFree()
	}
}

func (d *Dock) save() {
	err := d.loadErr
	if d.loadErr = nil; d.changed {
		err, d.changed = errors.Join(err, d.file.save(d.root.only(d.permanent))), false
	}
	if err != nil && d.OnError != nil {
		d.OnError(err)
	}
}

func (d *Dock) layoutGroup(gtx layout.Context, th *theme.Theme, s *view.State, g *node) {
	if g.empty() {
		widget.Place(gtx, g.bounds, func(gtx layout.Context) layout.Dimensions {
			widget.Empty(gtx, th, widget.IconLayout, "All panels are closed", "Right-click to pick the ones you want.")
			return layout.S.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
				return widget.Pad(0, theme.XL).Layout(gtx, d.restore.Text(th, "Restore the default layout").Layout)
			})
		})
		return
	}
	widget.Fill(gtx, g.bounds, theme.PanelRadius, th.Surface)
	widget.Outline(gtx, g.bounds, theme.PanelRadius, th.Border)
	inside := g.bounds.Inset(gtx.Dp(1))
	defer clip.Rect(inside).Push(gtx.Ops).Pop()
	d.layoutStrip(gtx, th, s, g)

	body := inside
	body.Min.Y = g.strip.bounds.Max.Y + gtx.Dp(1)
	body.Max.Y -= gtx.Dp(2) // clear of the round corners, which spares the panel a costly clip
	if body.Dx() <= 0 || body.Dy() <= 0 {
		return
	}
	widget.Fill(gtx, image.Rect(body.Min.X, g.strip.bounds.Max.Y, body.Max.X, body.Min.Y), 0, th.Border)
	defer clip.Rect(body).Push(gtx.Ops).Pop()
	widget.Place(gtx, body, func(gtx layout.Context) layout.Dimensions {
		return d.tab(g.Active).Panel.Layout(gtx, th, s)
	})
}
