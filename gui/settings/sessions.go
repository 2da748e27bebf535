package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"gioui.org/layout"
	giotext "gioui.org/text"

	"noob/gui/panel"
	"noob/gui/saved"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

type sessionsPage struct {
	core     panel.Core
	deleted  answer[proto.Deleted]
	sessions saved.List
	bytes    int64           // of those shown
	marked   map[string]bool // only ever among those shown

	filter widget.Field
	rows   widget.Choices
	all    widget.Button
	remove confirm
}

func (p *sessionsPage) show() {
	p.deleted.value, p.deleted.err = proto.Deleted{}, nil
	p.reload()
}

func (p *sessionsPage) reload() {
	p.sessions.Load(p.core, proto.SessionList{Context: true}, p.refilter)
}

func (p *sessionsPage) refilter() {
	p.sessions.Filter(p.filter.Text())
	marked := map[string]bool{}
	p.bytes = 0
	for _, session := range p.sessions.Shown {
		if p.bytes += session.Bytes; p.marked[session.ID] {
			marked[session.ID] = true
		}
	}
	p.marked, p.remove.asking = marked, false
}

func (p *sessionsPage) update(gtx layout.Context, open string) {
	if edited, _ := p.filter.Changed(gtx); edited {
		p.refilter()
	}
	mark := func(id string, on bool) {
		if delete(p.marked, id); on && id != open {
			p.marked[id] = true
		}
		p.remove.asking = false
	}
	if i, chosen := p.rows.Update(gtx, len(p.sessions.Shown)); chosen {
		mark(p.sessions.Shown[i].ID, !p.marked[p.sessions.Shown[i].ID])
	}
	if p.all.Clicked(gtx) {
		on := len(p.marked) == 0
		for _, session := range p.sessions.Shown {
			mark(session.ID, on)
		}
	}
	if p.remove.confirmed(gtx) {
		p.deleted.ask(p.core, &proto.SessionDelete{IDs: slices.Sorted(maps.Keys(p.marked))}, p.reload)
	}
}

func (p *sessionsPage) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	p.update(gtx, s.Session.ID)
	summary, all := view.Plural(len(p.sessions.Shown), "session")+" · "+view.Bytes(p.bytes), "Mark all"
	if len(p.marked) > 0 {
		summary, all = view.Count(len(p.marked))+" of "+view.Count(len(p.sessions.Shown))+" marked", "Mark none"
	}
	if p.deleted.waiting {
		summary = "Deleting…"
	} else if !p.sessions.Complete {
		summary = "Counting…"
	}
	remove := p.remove.layout(th, "Delete", "Delete "+view.Plural(len(p.marked), "session")+" for good")
	head := widget.Stack(theme.S,
		func(gtx layout.Context) layout.Dimensions {
			return p.filter.Layout(gtx, th, widget.IconSearch, "Filter by first message, folder or id")
		},
		widget.Line(layout.Rigid(widget.DisabledIf(len(p.sessions.Shown) == 0 || !p.sessions.Complete, p.all.Text(th, all).Layout)), layout.Flexed(1, widget.Caption(th, summary).Layout),
			layout.Rigid(widget.DisabledIf(len(p.marked) == 0 || p.deleted.waiting, remove))),
		complaint(th, p.deleted.err), problems(th, p.deleted.value.Problems))
	return widget.Headed(gtx, th, widget.Padded(theme.L, theme.M, head), func(gtx layout.Context) layout.Dimensions {
		if len(p.sessions.Shown) == 0 {
			return p.sessions.Empty(gtx, th)
		}
		return p.rows.Layout(gtx, th, len(p.sessions.Shown), func(gtx layout.Context, i int) layout.Dimensions {
			return p.layoutSession(gtx, th, p.sessions.Shown[i], p.sessions.Shown[i].ID == s.Session.ID)
		})
	})
}

func (p *sessionsPage) layoutSession(gtx layout.Context, th *theme.Theme, session *proto.SavedSession, open bool) layout.Dimensions {
	tick, when := widget.Tick(th, p.marked[session.ID]), view.Age(time.UnixMilli(session.ModifiedMS), gtx.Now)
	if open {
		tick, when = widget.IconRunning.In(th.Accent), "open now"
	}
	context := widget.Blank
	if session.ContextTotal > 0 {
		share := float64(session.ContextUsed) / float64(session.ContextTotal)
		context = widget.Stack(theme.XS, widget.Code(th, fmt.Sprintf("%.0f%% of %s", 100*share, view.Short(session.ContextTotal))).In(th.Muted).Layout,
			widget.Meter(th, theme.XS, widget.Segment{Share: share, Color: th.Accent}))
	} else if session.ContextUsed > 0 {
		context = widget.Code(th, view.Short(session.ContextUsed)+" tokens").In(th.Muted).Layout
	}
	return widget.Pad(theme.XS, 0).Layout(gtx, func(gtx layout.Context) layout.Dimensions {
		return widget.Row(gtx, theme.M, layout.Rigid(tick),
			layout.Flexed(1, widget.Stack(2, widget.Text(th, saved.Title(session)).Layout,
				widget.Caption(th, when+" · "+cmp.Or(session.Workspace, "folder unknown")).Layout)),
			widget.Fixed(th.Scaled(92), context),
			widget.Fixed(th.Scaled(64), widget.Code(th, view.Bytes(session.Bytes)).In(th.Muted).Aligned(giotext.End).Layout))
	})
}
