package window

import (
	"errors"
	"image"
	"strings"

	"gioui.org/layout"

	"noob/gui/link"
	"noob/gui/text"
	"noob/gui/theme"
	"noob/gui/widget"
)

// A fault is the notice of a core that has gone away, or never came.
type fault struct {
	exit                  *link.Exit // the one that stderr shows
	stderr                text.Document
	resume, pick, dismiss widget.Button
}

func (w *Window) updateFault(gtx layout.Context) {
	f := &w.fault
	if f.resume.Clicked(gtx) {
		w.resume()
	}
	if f.pick.Clicked(gtx) {
		w.pick()
	}
	if f.dismiss.Clicked(gtx) {
		w.problem = ""
	}
	if exit := w.client.Exit; exit != nil && exit != f.exit {
		f.exit, f.stderr = exit, text.Document{Follow: true, Margin: theme.S}
		f.stderr.Set(text.Plain(exit.Stderr, text.Style{Face: text.Mono, Ink: text.Muted}))
	}
}

func (w *Window) resume() {
	if w.client.Exit != nil {
		w.client.Resume()
	}
}

// layoutFoot draws the prompt, under whatever has gone wrong.
func (w *Window) layoutFoot(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	room := gtx.Constraints.Max.Y
	var parts []layout.Widget
	if w.problem != "" {
		parts = append(parts, func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, theme.XS,
				layout.Flexed(1, widget.Notice(th, w.problem, true)),
				layout.Rigid(w.fault.dismiss.Icon(th, widget.IconClose, "Dismiss").Compact().Layout))
		})
	}
	if w.tap != nil {
		return widget.Column(gtx, theme.S, append(parts, func(gtx layout.Context) layout.Dimensions { return w.tap.Layout(gtx, th) })...)
	}
	if w.client.Reconnecting() {
		notice := widget.Notice(th, "The link to "+w.host.Name+" has dropped. The session resumes once it is back.", false)
		parts = append(parts, widget.Ends(notice, widget.DisabledIf(w.client.Exit == nil, w.fault.resume.Text(th, "Try now").With(widget.IconRetry).Layout)))
	} else if w.client.Exit != nil {
		parts = append(parts, func(gtx layout.Context) layout.Dimensions { return w.layoutFault(gtx, th, room/5) })
	}
	if banner := w.firstRun.Banner(th, &w.client.State); banner != nil && w.client.Exit == nil {
		parts = append(parts, banner)
	}
	gtx.Constraints.Max.Y = 1 << 16
	return widget.Column(gtx, theme.S, append(parts, func(gtx layout.Context) layout.Dimensions {
		gtx.Constraints.Max.Y = room
		return w.prompt.Layout(gtx, th, &w.client.State)
	})...)
}

func (w *Window) describeFault() (title, detail, action string) {
	remote, isRemote := errors.AsType[*link.RemoteError](w.client.Exit.Err)
	switch exit := w.client.Exit; {
	case isRemote:
		return "The agent is not running on " + w.host.Name, remote.Text, "Try again"
	case !exit.Started:
		return "The agent could not be started", widget.Sentence(exit.Err.Error()) + ".", "Try again"
	case !w.client.Greeted():
		title, action = "The agent stopped before it was ready", "Try again"
		if w.client.Folder() == "" {
			detail = "If it is an older noob, name a project: no0b FOLDER."
		}
	default:
		title, detail, action = "The agent has stopped", "The conversation and your draft are kept.", "Resume"
	}
	if err := w.client.Exit.Err; err != nil {
		detail = strings.TrimSpace("It ended with " + err.Error() + ". " + detail)
	}
	return title, detail, action
}

func (w *Window) layoutFault(gtx layout.Context, th *theme.Theme, room int) layout.Dimensions {
	f := &w.fault
	title, detail, action := w.describeFault()
	parts := []layout.Widget{
		func(gtx layout.Context) layout.Dimensions {
			return widget.Row(gtx, theme.S, layout.Rigid(widget.IconAlert.In(th.Bad)), layout.Flexed(1, widget.Text(th, title).Bold().Layout))
		},
		widget.Text(th, detail).Wrap(5).Layout,
	}
	if lines := f.stderr.Len(); lines > 0 {
		parts = append(parts, func(gtx layout.Context) layout.Dimensions {
			size := image.Pt(gtx.Constraints.Max.X, min(gtx.Dp(th.Scaled(19))*(lines+1)+gtx.Dp(theme.L), room))
			widget.Fill(gtx, image.Rectangle{Max: size}, theme.Radius, th.Sunken)
			gtx.Constraints = layout.Exact(size)
			return f.stderr.Layout(gtx, th)
		})
	}
	parts = append(parts, func(gtx layout.Context) layout.Dimensions {
		return widget.Row(gtx, theme.S,
			layout.Rigid(f.resume.Text(th, action).With(widget.IconRetry).As(widget.Primary).Layout),
			layout.Rigid(f.pick.Text(th, "Open another project").Layout))
	})
	box := widget.Box{Fill: th.Deleted, Border: theme.Mix(th.Deleted, th.Bad, 0.25), Radius: theme.PanelRadius, Inset: widget.Pad(theme.M, theme.M)}
	return box.Layout(gtx, func(gtx layout.Context) layout.Dimensions { return widget.Column(gtx, theme.S, parts...) })
}
