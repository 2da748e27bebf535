package window

/*
#cgo pkg-config: x11
#include <X11/Xlib.h>

static int next_mapping(Display *display) {
	for (XEvent e;;) {
		XNextEvent(display, &e);
		if (e.type == MapNotify || e.type == UnmapNotify) return e.type == MapNotify;
	}
}
*/
import "C"

import "gioui.org/app"

// watchMapping reports when an X11 window is minimised or shown again, which
// Gio does not notice. A Wayland compositor withholds frames by itself.
func watchMapping(view app.ViewEvent, mapped chan<- bool) {
	x11, ok := view.(app.X11ViewEvent)
	if !ok || !x11.Valid() {
		return
	}
	// Gio's own connection is not ours to read events from.
	display := C.XOpenDisplay(nil)
	if display == nil {
		return
	}
	C.XSync((*C.Display)(x11.Display), C.False) // the server must know the window first
	C.XSelectInput(display, C.Window(x11.Window), C.StructureNotifyMask)
	go func() {
		for {
			mapped <- C.next_mapping(display) != 0
		}
	}()
}
