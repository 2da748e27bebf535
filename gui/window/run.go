package window

import (
	"context"
	"runtime/debug"
	"sync"

	"gioui.org/app"
	"gioui.org/text"

	"noob/gui/hardware"
	"noob/gui/link"
	"noob/gui/prompt"
	"noob/gui/store"
	"noob/gui/theme"
)

// gcPercent trades a little time for memory: most of the heap is the transcript, which stays.
const gcPercent = 40

// Until the first frame is shown, collecting would find little to free.
const startingGCPercent = 1000

// A Place is what a window opens on. The zero value is the picker.
type Place struct {
	Host   link.Host // of the folder, unless that is on this machine
	Folder string
	Tap    string // a log to show instead
}

// Run opens a window, and returns once it is closed or ctx is done, and the core has ended.
func Run(ctx context.Context, place Place) error {
	debug.SetGCPercent(startingGCPercent)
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
