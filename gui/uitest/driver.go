// Package uitest drives widgets in tests as a user would, with no display.
//
// Set NOOB_SHOTS to a folder to have every Shot saved there.
package uitest

import (
	"image"
	"testing"
	"time"
	"unicode/utf8"

	"gioui.org/f32"
	"gioui.org/io/event"
	"gioui.org/io/input"
	"gioui.org/io/key"
	"gioui.org/io/pointer"
	"gioui.org/layout"
	"gioui.org/op"
	"gioui.org/op/paint"
	"gioui.org/unit"

	"noob/gui/theme"
)

// Epoch is the time of a Driver's first frame.
var Epoch = time.Date(2026, 3, 14, 15, 9, 26, 0, time.Local)

// A Driver is a window that exists only in memory. Positions are in pixels.
// Every action ends by drawing until the widget asks for no more frames.
type Driver struct {
	Router input.Router
	Theme  *theme.Theme
	Now    time.Time // moves only by Advance

	t       testing.TB
	draw    func(layout.Context, *theme.Theme)
	ops     op.Ops
	size    image.Point
	scale   float32
	held    pointer.Buttons
	clock   time.Duration // of pointer events
	wake    time.Time
	waiting bool // for a frame at wake
}

// New draws a first frame of width by height dp, in the bundled fonts and on
// the theme's Surface.
func New(t testing.TB, width, height int, draw func(gtx layout.Context, th *theme.Theme)) *Driver {
	d := &Driver{Theme: theme.New(), Now: Epoch, t: t, draw: draw}
	d.Resize(width, height, 1)
	return d
}

// Resize sets the size in dp, and the pixels to a dp.
func (d *Driver) Resize(width, height int, scale float32) {
	d.size, d.scale = image.Pt(int(float32(width)*scale), int(float32(height)*scale)), scale
	d.Settle()
}

// Frame draws exactly one frame.
func (d *Driver) Frame() {
	d.ops.Reset()
	paint.Fill(&d.ops, d.Theme.Surface)
	d.draw(layout.Context{
		Ops: &d.ops, Now: d.Now, Source: d.Router.Source(),
		Metric: unit.Metric{PxPerDp: d.scale, PxPerSp: d.scale}, Constraints: layout.Exact(d.size),
	}, d.Theme)
	d.Router.Frame(&d.ops)
	d.wake, d.waiting = d.Router.WakeupTime()
}

// Settle draws until no frame is wanted at once, and fails if that never comes.
func (d *Driver) Settle() {
	d.t.Helper()
	for range 20 {
		if d.Frame(); !d.waiting || d.wake.After(d.Now) {
			return
		}
	}
	d.t.Fatal("still asking for a new frame after 20")
}

// Idle reports whether the last frame asked for no other, now or later.
func (d *Driver) Idle() bool { return !d.waiting }

// Advance moves the clock on and draws.
func (d *Driver) Advance(by time.Duration) {
	d.Now = d.Now.Add(by)
	d.Settle()
}

// Queue delivers raw events and draws.
func (d *Driver) Queue(events ...event.Event) {
	d.Router.Queue(events...)
	d.Settle()
}

func (d *Driver) point(kind pointer.Kind, at image.Point, scroll f32.Point) {
	d.clock += time.Millisecond
	d.Queue(pointer.Event{Kind: kind, Source: pointer.Mouse, Buttons: d.held, Position: layout.FPt(at), Scroll: scroll, Time: d.clock})
}

// Move moves the pointer, which drags if a button is held.
func (d *Driver) Move(to image.Point) { d.point(pointer.Move, to, f32.Point{}) }

// Press holds a button down at a point.
func (d *Driver) Press(at image.Point, button pointer.Buttons) {
	d.Move(at)
	d.held = button
	d.point(pointer.Press, at, f32.Point{})
}

// Release lets the held button go.
func (d *Driver) Release(at image.Point) {
	d.held = 0
	d.point(pointer.Release, at, f32.Point{})
}

// Tap clicks a button at a point, times in quick succession.
func (d *Driver) Tap(at image.Point, button pointer.Buttons, times int) {
	d.clock += time.Second
	for range times {
		d.Press(at, button)
		d.Release(at)
	}
}

// ClickAt clicks the primary button at a point.
func (d *Driver) ClickAt(at image.Point) { d.Tap(at, pointer.ButtonPrimary, 1) }

// Click clicks what Find finds.
func (d *Driver) Click(label string) {
	d.t.Helper()
	d.ClickAt(Center(d.Find(label)))
}

// Hold presses at one point and drags to another, without letting go.
func (d *Driver) Hold(from, to image.Point) {
	d.clock += time.Second
	d.Press(from, pointer.ButtonPrimary)
	d.Move(from.Add(to).Div(2))
	d.Move(to)
}

// Drag is Hold, then Release.
func (d *Driver) Drag(from, to image.Point) {
	d.Hold(from, to)
	d.Release(to)
}

// Scroll turns the wheel over a point; positive is down.
func (d *Driver) Scroll(at image.Point, pixels int) {
	d.Move(at)
	d.point(pointer.Scroll, at, f32.Pt(0, float32(pixels)))
}

// Key presses and releases a key. As in a real window, a Tab that nothing
// takes moves the focus.
func (d *Driver) Key(name key.Name, modifiers ...key.Modifiers) {
	press := key.Event{Name: name, State: key.Press}
	for _, m := range modifiers {
		press.Modifiers |= m
	}
	direction, moves := map[key.Modifiers]key.FocusDirection{0: key.FocusForward, key.ModShift: key.FocusBackward}[press.Modifiers]
	if name == key.NameTab && moves {
		d.Router.Queue(input.SystemEvent{Event: press})
		if _, handled := d.Router.WakeupTime(); !handled {
			d.Router.MoveFocus(direction)
		}
		d.Settle()
	} else {
		d.Queue(press)
	}
	press.State = key.Release
	d.Queue(press)
}

// Type enters text into the focused editor.
func (d *Driver) Type(text string) {
	selected := d.Router.EditorState().Selection.Range
	caret := min(selected.Start, selected.End) + utf8.RuneCountInString(text)
	d.Queue(key.EditEvent{Range: selected, Text: text}, key.SelectionEvent{Start: caret, End: caret})
}

// Center is the middle of a rectangle.
func Center(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }
