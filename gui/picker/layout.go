package picker

import (
	"cmp"
	"image"
	"path"
	"slices"
	"time"

	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/unit"

	"noob/gui/saved"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

const (
	maxWidth  unit.Dp = 1040
	maxHeight unit.Dp = 720
)

// Layout handles input and draws the picker over all the room it is given.
func (p *Picker) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	size, v := gtx.Constraints.Max, p.visit
	if v == nil {
		return layout.Dimensions{Size: size}
	}
	if p.update(gtx); !p.IsOpen() {
		gtx.Execute(op.InvalidateCmd{}) // for what lies behind
	}
	margin := 2 * gtx.Dp(theme.XL)
	page := image.Pt(min(size.X-margin, gtx.Dp(th.Scaled(maxWidth))), min(size.Y-margin, gtx.Dp(th.Scaled(maxHeight))))

	parts := []layout.FlexChild{
		layout.Rigid(p.header(th, v, s.Turn.Running)),
		layout.Rigid(func(gtx layout.Context) layout.Dimensions {
			return v.field.Layout(gtx, th, widget.IconSearch, "Filter folders and sessions, or type a path")
		}),
	}
	if harnesses := p.harnesses(); len(harnesses) > 1 && v.adopting == nil {
		parts = append(parts, layout.Rigid(widget.Line(layout.Rigid(widget.Caption(th, "A new session is run by").Layout),
			layout.Rigid(func(gtx layout.Context) layout.Dimensions {
				return v.harnesses.Layout(gtx, th, harnesses, slices.Index(harnesses, v.harness))
			}))))
	}
	if v.failure != nil {
		notice := widget.Notice(th, v.failure.Error(), true)
		if v.held != nil {
			notice = widget.Ends(notice, v.takeOver.Text(th, "End that one and resume here").As(widget.Danger).Layout)
		}
		parts = append(parts, layout.Rigid(notice))
	}
	parts = append(parts, layout.Flexed(1, func(gtx layout.Context) layout.Dimensions {
		if v.opening {
			gtx = gtx.Disabled()
		}
		return layout.Flex{Gap: gtx.Dp(theme.M)}.Layout(gtx,
			layout.Flexed(0.45, card(th, widget.IconFolder, "Start in a folder", "", !v.onSessions, v.folders(th))),
			layout.Flexed(0.55, card(th, widget.IconChat, "Resume a session", v.sessionCount(), v.onSessions, v.savedSessions(th, p.session.ID))))
	}), layout.Rigid(v.hints(th)))
	widget.Place(gtx, image.Rectangle{Max: page}.Add(size.Sub(page).Div(2)), func(gtx layout.Context) layout.Dimensions {
		return layout.Flex{Axis: layout.Vertical, Gap: gtx.Dp(theme.M)}.Layout(gtx, parts...)
	})
	return layout.Dimensions{Size: size}
}

func (p *Picker) header(th *theme.Theme, v *visit, running bool) layout.Widget {
	title, subtitle := "Where shall we work?", widget.Text(th, "Pick a folder for a new session, or carry on with a saved one.").In(th.Muted)
	if p.Host != "" {
		title = "Where on " + p.Host + " shall we work?"
	}
	button, settings := widget.Blank, widget.Blank
	if p.OnSettings != nil {
		settings = v.settings.Text(th, "Settings").With(widget.IconSettings).As(widget.Quiet).Layout
	}
	if p.dismissible() {
		button = v.close.Text(th, "Back to the session").With(widget.IconBack).Layout
	}
	if running {
		subtitle = widget.Text(th, "Opening another session stops the turn that is running.").In(th.Warn)
	}
	if v.adopting != nil {
		title, subtitle.Text = "Which folder is this session for?", saved.Title(v.adopting)
		button = v.close.Text(th, "Cancel").Layout
	}
	mark := func(gtx layout.Context) layout.Dimensions {
		box := widget.Box{Fill: theme.Mix(th.Window, th.Accent, 0.14), Radius: 10, Inset: widget.Pad(10, 10)}
		return box.Layout(gtx, widget.IconTerminal.Sized(theme.XL, th.Accent))
	}
	return func(gtx layout.Context) layout.Dimensions {
		return layout.Inset{Bottom: theme.XS}.Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, theme.M, layout.Rigid(mark), layout.Flexed(1, func(gtx layout.Context) layout.Dimensions {
				return widget.Column(gtx, 2, widget.Title(th, title).Sized(th.FigureSize()).Layout, subtitle.Layout)
			}), layout.Rigid(settings), layout.Rigid(button))
		})
	}
}

func card(th *theme.Theme, icon widget.Icon, title, note string, active bool, body layout.Widget) layout.Widget {
	box, ink := widget.Box{Fill: th.Surface, Border: th.Border, Radius: theme.PanelRadius, Inset: widget.Pad(1, 2)}, th.Muted
	if active {
		box.Border, ink = th.Track, th.Accent
	}
	heading := func(gtx layout.Context) layout.Dimensions {
		return widget.Pad(theme.M, theme.S).Layout(gtx, func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, theme.S, layout.Rigid(icon.In(ink)),
				layout.Flexed(1, widget.Text(th, title).Bold().Layout), layout.Rigid(widget.Code(th, note).In(th.Muted).Layout))
		})
	}
	return func(gtx layout.Context) layout.Dimensions {
		return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions { return widget.Headed(gtx, th, heading, body) })
	}
}

func (v *visit) folders(th *theme.Theme) layout.Widget {
	b := &v.browser
	v.folderList.Marked = !v.onSessions
	list := func(gtx layout.Context) layout.Dimensions {
		if len(b.entries) == 0 && b.failure == nil && !b.loading {
			return widget.Empty(gtx, th, widget.IconFolder, "No such folder", "Type another name, or a path that starts with / or ~.")
		}
		v.folderList.Heading = func(i int) string {
			switch isRecent := b.entries[i].kind == recent; {
			case i > 0 && isRecent == (b.entries[i-1].kind == recent):
				return ""
			case isRecent:
				return "Recent"
			}
			if b.listing.Path == b.listing.Home {
				return "In your home folder"
			}
			return "In " + tail(b.short(b.listing.Path), int(gtx.Metric.PxToDp(gtx.Constraints.Max.X)/th.Scaled(8)))
		}
		return v.folderList.Layout(gtx, th, len(b.entries), func(gtx layout.Context, i int) layout.Dimensions {
			return v.layoutEntry(gtx, th, b.entries[i])
		})
	}
	if b.failure == nil {
		return list
	}
	return func(gtx layout.Context) layout.Dimensions {
		return widget.Noted(gtx, widget.Notice(th, b.failure.Error(), true), list)
	}
}

// tail keeps the end of a path, which says more than its start.
func tail(folder string, most int) string {
	if runes := []rune(folder); len(runes) > most {
		return "…" + string(runes[len(runes)-most:])
	}
	return folder
}

func (v *visit) layoutEntry(gtx layout.Context, th *theme.Theme, e entry) layout.Dimensions {
	name := path.Base(v.browser.short(e.path))
	icon, label, note, after := widget.IconFolder.In(th.Muted), widget.Text(th, name), "", widget.Blank
	switch e.kind {
	case recent:
		icon, note = widget.IconClock.In(th.Muted), v.browser.short(path.Dir(e.path))
	case here:
		icon, label = widget.IconCheck.In(th.Accent), widget.Text(th, "Open “"+name+"”").In(th.Accent)
		if name == "~" {
			label.Text = "Open the home folder"
		}
	case create:
		icon, label = widget.IconFolderNew.In(th.Good), widget.Text(th, "Create and open “"+name+"”").In(th.Good)
	case parent:
		icon, label = widget.IconArrowUp.In(th.Muted), widget.Text(th, "Parent folder").In(th.Muted)
	case child:
		after = widget.IconChevronRight.Sized(14, th.Muted)
	}
	return widget.Row(gtx, theme.S, layout.Rigid(icon), layout.Flexed(1, widget.Annotated(th, label, note)), layout.Rigid(after))
}

func (v *visit) sessionCount() string {
	switch all, shown := len(v.sessions.All), len(v.sessions.Shown); {
	case all == 0 || !v.sessions.Complete:
		return ""
	case shown < all:
		return view.Count(shown) + " of " + view.Count(all)
	default:
		return view.Count(all)
	}
}

func (v *visit) savedSessions(th *theme.Theme, currentID string) layout.Widget {
	s := &v.sessions
	v.sessionList.Marked = v.onSessions
	return func(gtx layout.Context) layout.Dimensions {
		if len(s.Shown) == 0 {
			return s.Empty(gtx, th)
		}
		return v.sessionList.Layout(gtx, th, len(s.Shown), func(gtx layout.Context, i int) layout.Dimensions {
			session := s.Shown[i]
			age := widget.Caption(th, view.Age(time.UnixMilli(session.ModifiedMS), gtx.Now))
			if session.ID == currentID {
				age = widget.Caption(th, "this session").In(th.Accent)
			}
			folder := widget.Caption(th, cmp.Or(tail(v.browser.short(session.Workspace), 44), "Folder unknown"))
			return widget.Column(gtx, 2, widget.Ends(widget.Text(th, saved.Title(session)).Layout, age.Layout),
				widget.Ends(folder.Layout, widget.Caption(th, view.Bytes(session.Bytes)).Layout))
		})
	}
}

func (v *visit) hints(th *theme.Theme) layout.Widget {
	hints := [][2]string{{"↑ ↓", "move"}, {"Enter", "choose"}, {"Ctrl+Enter", "open folder"}, {"Alt+↑", "parent"}, {"Tab", "other list"}}
	var parts []layout.FlexChild
	for _, hint := range hints {
		parts = append(parts, layout.Rigid(widget.Chip(th, hint[0], th.Muted)), layout.Rigid(func(gtx layout.Context) layout.Dimensions {
			return layout.Inset{Right: theme.M}.Layout(gtx, widget.Caption(th, hint[1]).Layout)
		}))
	}
	if v.opening && v.failure == nil {
		parts = []layout.FlexChild{layout.Rigid(widget.Chip(th, "Opening…", th.Accent))}
	}
	return func(gtx layout.Context) layout.Dimensions { return widget.Row(gtx, 6, parts...) }
}
