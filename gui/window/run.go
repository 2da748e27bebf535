package window

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"gioui.org/app"
	"gioui.org/io/event"
	"gioui.org/op"
	"gioui.org/text"

	"noob/gui/hardware"
	"noob/gui/link"
	"noob/gui/prompt"
	"noob/gui/store"
	"noob/gui/theme"
)

// frameGap paces the frames that the core causes, which leaves the GPU to the model.
// With the ticks of clocks and the caret, it comes to 30 a second.
const frameGap = time.Second / 28

// loadingGap paces them while a log or a saved session is read, which drawing would hold up.
const loadingGap = time.Second / 4

// gcPercent trades a little time for memory: most of the heap is the transcript, which stays.
const gcPercent = 40

// Until the first frame is shown, collecting would find little to free.
const startingGCPercent = 1000

// A display shows a Window on the desktop.
type display struct {
	*Window
	native *app.Window
	theme  func() *theme.Theme
	ops    op.Ops
	title  string
	drawn  time.Time // the start of the last frame, or of the last Pump
	shown  time.Time // of the last frame alone

	view    app.ViewEvent
	opacity float32 // as last set
	mapped  chan bool
	shaper  chan *text.Shaper // with the system's fonts, once they are read
	started sync.Once
}

// A Place is what a window opens on. The zero value is the picker.
type Place struct {
	Host   link.Host // of the folder, unless that is on this machine
	Folder string
	Tap    string // a log to show instead
}

// Run opens a window, and returns once it is closed or ctx is done, and the core has ended.
func Run(ctx context.Context, place Place) error {
	debug.SetGCPercent(startingGCPercent)
	go loadDriver()
	dial, machine := link.Local, hardware.Machine()
	if host := place.Host; host.Name != "" {
		dial, machine = host.Dial, hardware.Remote(host.Name, host.Metrics(link.Environ))
	}
	woken := make(chan struct{}, 1)
	var notifier prompt.Notifier
	d := &display{native: new(app.Window), theme: loadTheme(), opacity: 1, mapped: make(chan bool), shaper: make(chan *text.Shaper, 1)}
	d.Window = New(Options{
		Target:  link.Target{Folder: place.Folder},
		Dial:    func(target link.Target) link.Dial { return dial(target, link.Environ) },
		Host:    place.Host,
		Machine: machine,
		Tap:     place.Tap,
		Dir:     store.Dir(),
		Wake: func() {
			select {
			case woken <- struct{}{}:
			default:
			}
		},
		// A desktop without notifications is no fault of the conversation.
		Notify: func(title, body string) { go func() { _ = notifier.Notify(title, body) }() },
	})
	defer d.Close()
	d.title = d.Title()
	d.native.Option(app.Title(d.title), app.Size(1280, 800), app.MinSize(560, 400))
	return d.loop(ctx, woken)
}

// loadTheme reads the fonts while the window and the core are starting.
func loadTheme() func() *theme.Theme {
	load := sync.OnceValue(theme.New)
	go load()
	return load
}

// settle does what the first frame need not wait for.
func (d *display) settle() {
	debug.SetGCPercent(gcPercent)
	go func() { d.shaper <- theme.FullShaper() }()
}

func (d *display) loop(ctx context.Context, woken <-chan struct{}) error {
	// Gio's events come by a goroutine of their own, so that the core is heard
	// even while the window is hidden and has no frames.
	events, handled := make(chan event.Event), make(chan struct{})
	go func() {
		for {
			events <- d.native.Event()
			<-handled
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
			d.handle(e)
			handled <- struct{}{}
		case mapped := <-d.mapped:
			d.SetHidden(!mapped)
			d.native.Invalidate()
		case d.theme().Shaper = <-d.shaper:
			d.native.Invalidate()
		case <-woken:
			if due == nil {
				due = time.After(time.Until(d.drawn.Add(frameGap)))
			}
		case now := <-due:
			due, d.drawn = nil, now
			if d.Pump(now); d.Title() != d.title || !d.hidden && (!d.loading() || now.Sub(d.shown) > loadingGap) {
				d.native.Invalidate()
			}
		}
	}
	return nil
}

func (d *display) handle(e event.Event) {
	switch e := e.(type) {
	case app.ViewEvent:
		d.view, d.settings.Appearance.CanFade = e, canFade(e)
		watchMapping(e, d.mapped)
	case app.ConfigEvent:
		if e.Config.Focused && !d.Focused { // the file may have been edited meanwhile
			d.conf.Reload()
			d.native.Invalidate()
		}
		d.Focused = e.Config.Focused
	case app.FrameEvent:
		// An empty frame asks for no other, which stops every clock and caret.
		if gtx := app.NewContext(&d.ops, e); !d.hidden {
			d.drawn, d.shown = e.Now, e.Now
			d.Layout(gtx, d.theme())
		}
		if opacity := d.conf.WindowOpacity(); opacity != d.opacity {
			d.opacity = opacity
			fade(d.view, opacity)
		}
		e.Frame(&d.ops)
		d.started.Do(d.settle)
		if title := d.Title(); title != d.title {
			d.title = title
			d.native.Option(app.Title(title))
		}
	}
}
