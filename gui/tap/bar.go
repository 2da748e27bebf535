package tap

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"gioui.org/io/key"
	"gioui.org/layout"
	"gioui.org/op"

	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

const playFrame = time.Second / 28

type bar struct {
	play, speed, end, runs widget.Button
	slider                 widget.Slider
	menu                   widget.Menu
}

// Update handles input. Call it on every frame, ahead of the panels.
func (l *Log) Update(gtx layout.Context) {
	b := &l.bar
	if b.menu.Update(gtx); l.current == nil {
		return
	}
	if b.runs.Clicked(gtx) {
		b.menu.Width = 480
		b.menu.Open(image.Pt(gtx.Constraints.Max.X, 0), l.menuItems())
		b.menu.Point(slices.Index(l.runs.all, l.current))
	}
	if l.Reading() {
		return
	}
	if b.play.Clicked(gtx) {
		l.togglePlay(gtx.Now)
	}
	if b.speed.Clicked(gtx) {
		l.speed = (l.speed + 1) % len(speeds)
	}
	r := l.current
	if b.end.Clicked(gtx) {
		l.seek(len(r.events))
	}
	if share, moved := b.slider.Dragged(gtx); moved {
		l.seek(r.countAt(int64(share * float64(r.length()))))
	}
	isStep := func(e proto.Event) bool { return !isDelta(e) && !isGauge(e) }
	endsTurn := func(e proto.Event) bool { _, ok := e.(*proto.TurnEnd); return ok }
	for name := range widget.Keys(gtx, &b.slider, key.NameSpace, key.NameLeftArrow, key.NameRightArrow, key.NamePageUp, key.NamePageDown, key.NameHome, key.NameEnd) {
		switch name {
		case key.NameSpace:
			l.togglePlay(gtx.Now)
		case key.NameLeftArrow:
			l.seek(r.stopAfter(l.shown, -1, isStep))
		case key.NameRightArrow:
			l.seek(r.stopAfter(l.shown, 1, isStep))
		case key.NamePageUp:
			l.seek(r.stopAfter(l.shown, -1, endsTurn))
		case key.NamePageDown:
			l.seek(r.stopAfter(l.shown, 1, endsTurn))
		case key.NameHome:
			l.seek(0)
		case key.NameEnd:
			l.seek(len(r.events))
		}
	}
	if l.playing {
		gtx.Execute(op.InvalidateCmd{At: gtx.Now.Add(playFrame)})
	}
}

func isGauge(event proto.Event) bool {
	switch event.(type) {
	case *proto.Metrics, *proto.ContextParts, *proto.Usage, *proto.Prefill, *proto.FileSpan, *proto.UndoState:
		return true
	}
	return false
}

// Focus gives the scrubber the keyboard.
func (l *Log) Focus(gtx layout.Context) {
	if l.current != nil && !l.Reading() {
		gtx.Execute(key.FocusCmd{Tag: &l.bar.slider})
	}
}

func (l *Log) menuItems() []widget.MenuItem {
	items := make([]widget.MenuItem, len(l.runs.all))
	for i, r := range l.runs.all {
		items[i] = widget.MenuItem{Label: fmt.Sprintf("%d. %s", i+1, r.title()), Checked: r == l.current, Do: func() {
			l.choose(r)
			l.pinned = i < len(l.runs.all)-1
			l.wake()
		}}
		if len(r.events)+r.shelved == 0 {
			items[i].Hint, items[i].Do = "no longer in the file", nil
		} else if r.busy() {
			items[i].Hint = "working"
		}
	}
	return items
}

// Runs is the button for choosing among the log's runs. It is blank while there is only one.
func (l *Log) Runs(th *theme.Theme) layout.Widget {
	if len(l.runs.all) < 2 || !l.caughtUp {
		return widget.Blank
	}
	label := fmt.Sprintf("Run %d of %d", slices.Index(l.runs.all, l.current)+1, len(l.runs.all))
	return l.bar.runs.Text(th, label).With(widget.IconChevronDown).Layout
}

// LayoutMenu draws the list of runs, if it is open.
func (l *Log) LayoutMenu(gtx layout.Context, th *theme.Theme) { l.bar.menu.Layout(gtx, th) }

// Name is the log's, for people.
func (l *Log) Name() string {
	if l.Path == "-" {
		return "standard input"
	}
	return l.Path
}

// Empty stands in for a conversation with nothing in it.
func (l *Log) Empty(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	title, hint := "Nothing yet", "Run noob with NOOB_EMIT="+l.Path+" and its work appears here."
	switch {
	case l.err != nil:
		title, hint = "The log cannot be read", ""
	case !l.caughtUp && (l.Path != "-" || l.Reading()):
		title, hint = "Reading the log…", view.Plural(l.frames, "frame")+" so far"
	case l.Reading():
		title, hint = "Reading that run again…", ""
	case l.current != nil:
		hint = "The conversation appears here from its first message."
	case l.skipped > 0 || l.finished:
		title, hint = "No frames in this log", "It should be a file that noob wrote through NOOB_EMIT."
	case l.waiting:
		title = "Waiting for the file"
	case l.Path == "-":
		hint = "Frames that arrive on standard input appear here."
	}
	return widget.Empty(gtx, th, widget.IconActivity, title, hint)
}

// Layout draws the scrubber across the width, under any question or failure.
func (l *Log) Layout(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	var parts []layout.Widget
	if l.err != nil {
		parts = append(parts, widget.Notice(th, l.err.Error(), true))
	}
	if l.Reading() && len(l.state.Items) > 0 {
		parts = append(parts, widget.Notice(th, "This is only the end of the log. Reading all of it: "+view.Plural(l.frames, "frame")+" so far.", false))
	}
	if ask := l.state.Ask; ask != nil {
		parts = append(parts, widget.Notice(th, "The agent asks its own user: "+ask.Question, false))
	}
	if l.current != nil && !l.Reading() {
		box := widget.Box{Fill: th.Sunken, Border: th.Track, Radius: theme.PanelRadius, Inset: widget.Pad(theme.M, theme.S)}
		parts = append(parts, func(gtx layout.Context) layout.Dimensions { return box.Layout(gtx, l.controls(th)) })
	}
	return widget.Column(gtx, theme.S, parts...)
}

func (l *Log) controls(th *theme.Theme) layout.Widget {
	b, r := &l.bar, l.current
	play := b.play.Icon(th, widget.IconPlay, "Play")
	if l.playing {
		play = b.play.Icon(th, widget.IconPause, "Pause")
	}
	facts := []string{"frame " + view.Count(l.shown) + " of " + view.Count(len(r.events))}
	if ts := l.stamp(); ts != 0 {
		facts = slices.Insert(facts, 0, time.UnixMilli(ts).Format("2 Jan 15:04:05"))
	}
	if l.skipped > 0 {
		facts = append(facts, view.Plural(l.skipped, "line")+" skipped")
	}
	if l.restarts > 0 {
		facts = append(facts, "the file began again")
	}
	slider := func(gtx layout.Context) layout.Dimensions {
		return b.slider.Layout(gtx, th, "Position in the log", float64(r.timeAfter(l.shown))/float64(cmp.Or(r.length(), 1)))
	}
	return widget.Stack(theme.XS, slider, widget.Line(
		layout.Rigid(play.As(widget.Primary).Layout),
		layout.Rigid(b.speed.Text(th, fmt.Sprintf("%v×", speeds[l.speed])).As(widget.Quiet).Layout),
		layout.Flexed(1, widget.Caption(th, strings.Join(facts, " · ")).Wrap(2).Layout),
		layout.Rigid(widget.DisabledIf(!l.paused, b.end.Text(th, "To the end").As(widget.Quiet).Layout))))
}
