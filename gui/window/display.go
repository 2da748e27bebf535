package window

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"gioui.org/app"
	"gioui.org/io/event"
	"gioui.org/io/system"
	"gioui.org/op"
	"gioui.org/text"

	"noob/gui/theme"
)

// frameGap paces the frames that the core causes, which leaves the GPU to the model.
// With the ticks of clocks and the caret, it comes to 30 a second.
const frameGap = time.Second / 28

// loadingGap paces them while a log or a saved session is read, which drawing would hold up.
const loadingGap = time.Second / 2

// withheld is how long a frame can fail to come before the window counts as out of
// sight, of which Wayland gives no other sign.
const withheld = 3 * time.Second

// A display shows a Window on the desktop.
type display struct {
	*Window
	native *app.Window
	theme  func() *theme.Theme
	shaper chan *text.Shaper // with the system's fonts, once they are read
	ops    op.Ops
	title  string

	pumped  time.Time // by a frame, or without one
	drawn   time.Time
	awaited time.Time        // since when a frame has been, or zero
	again   <-chan time.Time // when to ask for it once more
	started sync.Once

	view    app.ViewEvent
	bare    bool // the desktop draws no title bar
	bar     titleBar
	opacity float32 // as last set
	mapped  chan bool
}

// settle does what the first frame need not wait for.
func (d *display) settle() {
	debug.SetGCPercent(gcPercent)
	go func() { d.shaper <- theme.FullShaper() }()
}

func (d *display) loop(ctx context.Context, woken <-chan struct{}) error {
	// Gio has a goroutine of its own, so that the core is heard even while the
	// window is hidden: it then has no frames, or the driver sits on the last one.
	events, replies := make(chan event.Event), make(chan func())
	go func() {
		// Not before Gio has connected: the driver's brief connections make an X server with no other client reset.
		startDriver := sync.OnceFunc(func() { go loadDriver() })
		for {
			e := d.native.Event()
			startDriver()
			events <- e
			if reply := <-replies; reply != nil {
				reply()
			}
		}
	}()
	var due <-chan time.Time
	for !d.Quit() {
		select {
		case <-ctx.Done():
			return nil
		case e := <-events:
			if end, ok := e.(app.DestroyEvent); ok {
				return end.Err
			}
			replies <- d.handle(e)
		case mapped := <-d.mapped:
			d.SetHidden(!mapped)
			d.ask(time.Now())
		case d.theme().Shaper = <-d.shaper:
			d.ask(time.Now())
		case <-woken:
			if due == nil {
				due = time.After(time.Until(d.pumped.Add(frameGap)))
			}
		case now := <-d.again:
			d.ask(now)
		case now := <-due:
			due = nil
			d.refresh(now)
		}
	}
	return nil
}

// refresh takes in what has arrived, and asks for a frame if that would show it.
func (d *display) refresh(now time.Time) {
	d.pumped = now
	if d.Pump(now); d.Title() == d.title && (d.hidden || d.loading() && now.Sub(d.drawn) < loadingGap) {
		return
	}
	d.ask(now)
}

// ask asks for a frame, and again until one comes: Gio drops a request that it
// gets while it presents the frame before.
func (d *display) ask(now time.Time) {
	pause := frameGap
	if d.awaited.IsZero() {
		d.awaited = now
	} else if now.Sub(d.awaited) > withheld {
		d.dock.SetHidden(true) // until the next frame
		pause = time.Second
	}
	d.again = time.After(pause)
	d.native.Invalidate()
}

// handle returns what is left for Gio's goroutine to do, if anything.
func (d *display) handle(e event.Event) (reply func()) {
	switch e := e.(type) {
	case app.ViewEvent:
		d.view, d.settings.Appearance.CanFade = e, canFade(e)
		if watchMapping(e, d.mapped); onWayland(e) {
			return func() { d.native.Option(app.Decorated(false)) } // a compositor that draws a title bar still does
		}
	case app.ConfigEvent:
		if e.Config.Focused && !d.Focused { // the file may have been edited meanwhile
			d.conf.Reload()
			d.ask(time.Now())
		}
		d.Focused, d.bar.maximised = e.Config.Focused, e.Config.Mode == app.Maximized
		d.bare = !e.Config.Decorated && e.Config.Mode != app.Fullscreen
	case app.FrameEvent:
		return d.draw(e)
	}
	return nil
}

func (d *display) draw(e app.FrameEvent) (present func()) {
	d.pumped, d.drawn, d.awaited, d.again = e.Now, e.Now, time.Time{}, nil
	var asked system.Action
	switch gtx := app.NewContext(&d.ops, e); {
	case d.hidden: // an empty frame asks for no other, which stops every clock and caret
	case d.bare && onWayland(d.view):
		asked = d.bar.Layout(gtx, d.theme(), d.Title(), d.Layout)
	default:
		d.Layout(gtx, d.theme())
	}
	if opacity := d.conf.WindowOpacity(); opacity != d.opacity {
		d.opacity = opacity
		fade(d.view, opacity)
	}
	title, was := d.Title(), d.title
	d.title = title
	return func() {
		e.Frame(&d.ops)
		d.started.Do(d.settle)
		if title != was {
			d.native.Option(app.Title(title))
		}
		if asked != 0 {
			d.native.Perform(asked)
		}
	}
}

func onWayland(view app.ViewEvent) bool {
	wayland, ok := view.(app.WaylandViewEvent)
	return ok && wayland.Valid()
}
