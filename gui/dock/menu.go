package dock

import (
	"image"
	"slices"
	"strconv"

	"noob/gui/widget"
)

// OpenMenu shows the list of panels to tick, at a point in the dock.
func (d *Dock) OpenMenu(at image.Point) { d.menu.Open(at, d.panelItems()) }

// openTabMenu puts what can be done with one tab ahead of the list of panels.
func (d *Dock) openTabMenu(at image.Point, g *node, id string) {
	if g.empty() {
		d.OpenMenu(at)
		return
	}
	var items []widget.MenuItem
	for _, other := range g.Tabs {
		if !slices.ContainsFunc(g.strip.faces, func(f face) bool { return f.ID == other }) {
			t := d.tab(other)
			items = append(items, widget.MenuItem{Label: "Show " + t.Title, Icon: t.Icon, Do: func() { d.Show(other) }})
		}
	}
	// The tree may change while the menu is up, so each item looks its group up again.
	mover := func(possible bool, to func(g *node) place) func() {
		if !possible {
			return nil
		}
		return func() {
			if g := d.root.groupOf(id); g != nil {
				d.move(id, to(g))
			}
		}
	}
	splitter := func(s side) func() {
		return mover(len(g.Tabs) > 1, func(g *node) place { return place{node: g, side: s, share: 0.5} })
	}
	zoom := widget.MenuItem{Label: "Maximise", Hint: "Ctrl+Shift+M", Divided: len(items) > 0, Do: func() { d.Maximise(id, !d.zoomed) }}
	if d.zoomed {
		zoom.Label = "Restore"
	}
	items = append(items, zoom,
		widget.MenuItem{Label: "Split right", Do: splitter(right)},
		widget.MenuItem{Label: "Split down", Do: splitter(bottom)},
		widget.MenuItem{Label: "Move to next dock", Do: mover(d.root.Split != "", func(g *node) place {
			groups := d.root.groups()
			return endOf(groups[(slices.Index(groups, g)+1)%len(groups)])
		})},
		widget.MenuItem{Label: "Close " + d.tab(id).Title, Icon: widget.IconClose, Do: func() { d.Remove(id) }},
	)
	panels := d.panelItems()
	panels[0].Divided = true
	d.menu.Open(at, append(items, panels...))
}

func (d *Dock) panelItems() []widget.MenuItem {
	var items []widget.MenuItem
	for i, t := range d.tabs {
		item := widget.MenuItem{Label: t.Title, Do: func() { d.Show(t.ID) }}
		if item.Checked = d.root.groupOf(t.ID) != nil; item.Checked {
			item.Do = func() { d.Remove(t.ID) }
		}
		if i < numberedTabs {
			item.Hint = "Alt+" + strconv.Itoa(i+1)
		}
		items = append(items, item)
	}
	return append(items, widget.MenuItem{Label: "Reset layout", Icon: widget.IconLayout, Divided: true, Do: d.Reset})
}
