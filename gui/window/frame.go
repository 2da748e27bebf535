package window

import (
	"image"
	"strings"

	"gioui.org/io/event"
	"gioui.org/io/key"
	"gioui.org/io/pointer"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/clip"

	"noob/gui/prompt"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto/view"
)

// Layout handles input and draws one frame.
func (w *Window) Layout(gtx layout.Context, th *theme.Theme) {
	if w.Pump(gtx.Now); w.tap != nil {
		w.tap.Update(gtx)
		if at, stopped := w.tap.Stopped(); stopped {
			gtx = widget.StopClocks(gtx, at)
		}
	} else {
		w.picker.Observe(&w.client.State)
	}
	s := &w.client.State
	if s.Generation != w.generation {
		w.generation, w.wantsFocus = s.Generation, true
		w.closeAgents()
	}
	w.updateLook(gtx, th)
	w.updateHeader(gtx)
	w.updateFault(gtx)
	picking := w.picker.IsOpen() && w.client.Ready()
	w.dock.SetHidden(w.hidden || picking || w.settings.IsOpen())

	widget.Fill(gtx, image.Rectangle{Max: gtx.Constraints.Max}, 0, th.Window)
	switch {
	case w.settings.IsOpen():
		w.settings.Absent, w.wantsFocus = w.absence(), true
		w.layoutFrame(gtx, th, func(gtx layout.Context) layout.Dimensions { return w.settings.Layout(gtx, th, s) })
	case w.tap == nil && w.client.Folder() == "" && w.client.Exit == nil && !w.client.Ready(): // the picker is on its way
		widget.Empty(gtx, th, widget.IconFolder, strings.TrimSuffix("Starting on "+w.host.Name, " on "), "")
	case picking:
		if w.picker.Layout(gtx, th, s); !w.picker.IsOpen() || w.settings.IsOpen() {
			gtx.Execute(op.InvalidateCmd{})
		}
	default:
		w.layoutSession(gtx, th)
	}
}

// absence says why the settings have no core to ask, if they have none.
func (w *Window) absence() string {
	switch {
	case w.tap != nil:
		return "This window only shows a log. Open it on a project to change the agent's settings."
	case !w.client.Ready():
		return "The agent keeps these settings, and it is not running."
	}
	return ""
}

func (w *Window) layoutSession(gtx layout.Context, th *theme.Theme) {
	s, focus := &w.client.State, w.prompt.Focus
	if w.tap != nil {
		focus = w.tap.Focus
	} else {
		w.prompt.Update(gtx, s)
		w.firstRun.Update(gtx, s)
	}
	if w.replaying() { // drawing a session as it rushes past would only slow it down
		s = new(view.State)
	}
	inDock := w.promptInDock()
	docks := func(gtx layout.Context) layout.Dimensions { return w.dock.Layout(gtx, th, s) }
	w.layoutFrame(gtx, th, func(gtx layout.Context) layout.Dimensions {
		if w.footDrawn = false; inDock {
			return docks(gtx)
		}
		return w.aboveFoot(gtx, th, 6, docks)
	})
	if w.promptInDock() != inDock {
		gtx.Execute(op.InvalidateCmd{})
	}
	w.updateShortcuts(gtx)
	if w.wantsFocus || gtx.Focused(nil) {
		w.wantsFocus = false
		focus(gtx)
	}
}

// layoutFrame sets a body between the header and the status line.
func (w *Window) layoutFrame(gtx layout.Context, th *theme.Theme, body layout.Widget) {
	area := image.Rectangle{Max: gtx.Constraints.Max}
	top, status := area, area
	top.Max.Y, status.Min.Y = gtx.Dp(th.Scaled(36)), area.Max.Y-gtx.Dp(th.Scaled(24))
	if area.Min.Y, area.Max.Y = top.Max.Y, status.Min.Y+gtx.Dp(2); !w.settings.IsOpen() {
		w.catchRightClicks(gtx, area)
	}
	widget.Place(gtx, top, func(gtx layout.Context) layout.Dimensions { return w.layoutHeader(gtx, th) })
	widget.Place(gtx, area, func(gtx layout.Context) layout.Dimensions {
		if w.tap != nil {
			defer w.tap.LayoutMenu(gtx, th)
		}
		return body(gtx)
	})
	status.Min.X, status.Max.X, status.Max.Y = gtx.Dp(theme.L), status.Max.X-gtx.Dp(theme.L), status.Max.Y-gtx.Dp(theme.XS)
	widget.Place(gtx, status, func(gtx layout.Context) layout.Dimensions { return prompt.Status(gtx, th, &w.client.State, w.health()) })
}

func (w *Window) health() prompt.Health {
	switch {
	case w.tap != nil:
		return prompt.Health("Log: " + w.tap.Condition())
	case w.client.Reconnecting():
		return prompt.Reconnecting
	case w.client.Exit != nil:
		return prompt.Stopped
	case !w.client.Ready():
		return prompt.Starting
	}
	return prompt.Running
}

// catchRightClicks opens the dock's menu from what lies around the dock. Whatever
// is drawn afterwards and takes the pointer covers it.
func (w *Window) catchRightClicks(gtx layout.Context, dock image.Rectangle) {
	filter := pointer.Filter{Target: w, Kinds: pointer.Press}
	for raw, ok := gtx.Event(filter); ok; raw, ok = gtx.Event(filter) {
		if e, ok := raw.(pointer.Event); ok && e.Buttons == pointer.ButtonSecondary {
			w.dock.OpenMenu(e.Position.Round().Sub(dock.Min))
		}
	}
	defer clip.Rect{Max: gtx.Constraints.Max}.Push(gtx.Ops).Pop()
	event.Op(gtx.Ops, w)
}

// updateShortcuts comes last, so it gets only the keys that nothing in focus took.
func (w *Window) updateShortcuts(gtx layout.Context) {
	filters := []event.Filter{key.Filter{Name: key.NameEscape}}
	names := []key.Name{"F", "L", "N", "O", "R"}
	if w.tap != nil {
		names = names[:2]
	}
	for _, name := range names {
		filters = append(filters, key.Filter{Name: name, Required: key.ModShortcut})
	}
	for e := range widget.Presses(gtx, filters...) {
		switch e.Name {
		case key.NameEscape:
			// From elsewhere it only returns to the prompt, so closing something twice stops no turn.
			if w.wantsFocus = true; w.prompt.Focused(gtx) {
				w.prompt.Escape(&w.client.State)
			}
		case "F":
			if w.conversation() == w.output {
				w.dock.Show(outputID)
			}
			w.conversation().Find()
		case "L":
			w.wantsFocus = true
		case "N":
			w.newSession()
		case "O":
			w.pick()
		case "R":
			w.resume()
		}
		gtx.Execute(op.InvalidateCmd{})
	}
}
