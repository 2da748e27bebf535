package window

/*
#cgo pkg-config: x11
#include <stdio.h>
#include <X11/Xatom.h>
#include <X11/Xlib.h>

static int composited(Display *display) {
	char name[32];
	snprintf(name, sizeof name, "_NET_WM_CM_S%d", DefaultScreen(display));
	return XGetSelectionOwner(display, XInternAtom(display, name, False)) != None;
}

static void set_opacity(Display *display, Window window, unsigned long opacity) {
	Atom property = XInternAtom(display, "_NET_WM_WINDOW_OPACITY", False);
	XChangeProperty(display, window, property, XA_CARDINAL, 32, PropModeReplace, (unsigned char *)&opacity, 1);
	XFlush(display);
}
*/
import "C"

import (
	"math"

	"gioui.org/app"
)

// canFade reports whether a compositor is there to blend the window.
func canFade(view app.ViewEvent) bool {
	x11, ok := view.(app.X11ViewEvent)
	return ok && x11.Valid() && C.composited((*C.Display)(x11.Display)) != 0
}

// fade sets the opacity of the whole window, which is all that Gio leaves open.
func fade(view app.ViewEvent, opacity float32) {
	if x11, ok := view.(app.X11ViewEvent); ok && x11.Valid() {
		C.set_opacity((*C.Display)(x11.Display), C.Window(x11.Window), C.ulong(float64(opacity)*math.MaxUint32))
	}
}
