// Package output shows a conversation: the main one, or a sub-agent's.
package output

import (
	"slices"
	"sort"

	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/unit"

	"noob/gui/text"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// MaxWidth keeps lines short enough to read in a wide panel.
const MaxWidth unit.Dp = 860

// A Panel lays the items of a state end to end in one document.
type Panel struct {
	text.Document

	state       *view.State
	generation  int
	entries     []*entry // one for each item
	live        []*entry // those that may have to be built again
	rows        int      // of all entries; the progress row follows them
	toggled     bool
	retractions int
	latest      widget.Button
}

// An entry is the rows of one item.
type entry struct {
	part
	item         *view.Item
	index        int
	first, count int
}

// A part turns one item into rows.
type part interface {
	// update reports a change: rows take the place of all but the first keep.
	update() (keep int, rows []*text.Row, changed bool)
	// live reports whether the item can still change.
	live() bool
}

// New returns a panel that follows the end of the conversation.
func New() *Panel {
	p := new(Panel)
	p.Document = text.Document{Follow: true, Margin: theme.L, MaxWidth: MaxWidth, Folds: folds{p}}
	return p
}

// Layout implements panel.Panel.
func (p *Panel) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	if p.latest.Clicked(gtx) {
		p.ToEnd()
	}
	if p.sync(s); p.Len() == 0 {
		return empty(gtx, th, s)
	}
	dims := p.Document.Layout(gtx, th)
	if p.Away() {
		gtx.Constraints = layout.Exact(dims.Size)
		layout.S.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return layout.Inset{Bottom: theme.S}.Layout(gtx, p.latest.Text(th, "Latest").With(widget.IconArrowDown).As(widget.Picked).Compact().Layout)
		})
	}
	return dims
}

func empty(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	title, hint := "What shall we work on?", "Ask a question or describe a change. Answers, tool calls and diffs appear here as they happen."
	if s.Session.Can(proto.CapReq) && s.Session.Endpoint == "" {
		title, hint = "No model server found yet", "Start one on this machine, or name it below with /model connect URL"
	}
	return widget.Empty(gtx, th, widget.IconChat, title, hint)
}

func (p *Panel) sync(s *view.State) {
	if s != p.state || s.Generation != p.generation {
		p.state, p.generation, p.retractions = s, s.Generation, -1
		p.keepShared(s.Items)
	}
	if p.retractions != s.Retractions {
		p.retractions = s.Retractions
		p.dropWithdrawn()
	}
	if p.toggled { // the row that was clicked stays where it is
		p.Hold()
		p.toggled = false
	}
	p.live = slices.DeleteFunc(p.live, func(e *entry) bool {
		p.refresh(e)
		return !e.live()
	})
	for i := len(p.entries); i < len(s.Items); i++ {
		e := &entry{item: s.Items[i], index: i, first: p.rows}
		e.part = p.partFor(e, s.Items)
		p.entries = append(p.entries, e)
		if p.refresh(e); e.live() {
			p.live = append(p.live, e)
		}
	}
	if shown := p.Len() > p.rows; shown && !s.Turn.Running {
		p.Splice(p.rows, 1, nil)
	} else if !shown && s.Turn.Running {
		p.Splice(p.rows, 0, []*text.Row{text.ControlRow(theme.M, progress(s))})
	}
}

// keepShared drops all entries but those that a state still has after going back to a mark.
func (p *Panel) keepShared(items []*view.Item) {
	n := sort.Search(min(len(p.entries), len(items)), func(i int) bool { return p.entries[i].item != items[i] })
	if n < len(p.entries) {
		p.rows = p.entries[n].first
	}
	p.entries = slices.Delete(p.entries, n, len(p.entries))
	p.live = slices.DeleteFunc(p.live, func(e *entry) bool { return e.index >= n })
	if n == 0 {
		p.Reset(nil)
	} else {
		p.Splice(p.rows, p.Len()-p.rows, nil)
		p.ToEnd()
	}
}

func (p *Panel) dropWithdrawn() {
	for _, e := range p.entries {
		if _, gone := e.part.(withdrawn); !gone && e.item.Withdrawn {
			e.part = withdrawn{}
			p.refresh(e)
		}
	}
}

func (p *Panel) refresh(e *entry) {
	keep, rows, changed := e.update()
	if !changed {
		return
	}
	p.Splice(e.first+keep, e.count-keep, rows)
	grown := keep + len(rows) - e.count
	e.count += grown
	p.rows += grown
	for _, later := range p.entries[e.index+1:] {
		later.first += grown
	}
}

func (p *Panel) partFor(e *entry, items []*view.Item) part {
	item, gap := e.item, theme.M
	toggled := func(gtx layout.Context) {
		p.live, p.toggled = append(p.live, e), true
		gtx.Execute(op.InvalidateCmd{})
	}
	if item.Withdrawn {
		return withdrawn{}
	}
	switch item.Kind {
	case view.Answer:
		return &answer{item: item, stream: text.Stream{Gap: gap}}
	case view.Reasoning:
		return &reasoning{item: item, toggled: toggled}
	case view.Tool:
		if e.index > 0 && items[e.index-1].Kind == view.Tool {
			gap = theme.XS
		}
		return &card{call: item.Call, state: p.state, gap: gap, toggled: toggled, revision: -1}
	}
	return &message{item: item}
}
