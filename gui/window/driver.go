package window

/*
#cgo pkg-config: egl
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

static void load_driver(EGLenum platform) {
	EGLDisplay display = eglGetPlatformDisplay(platform, EGL_DEFAULT_DISPLAY, NULL);
	if (display != EGL_NO_DISPLAY) eglInitialize(display, NULL, NULL);
}
*/
import "C"

import "os"

// loadDriver loads the graphics driver, which Gio would start on only once the
// first frame is laid out. A failure is Gio's to report.
func loadDriver() {
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		C.load_driver(C.EGL_PLATFORM_WAYLAND_KHR)
	} else if os.Getenv("DISPLAY") != "" {
		C.load_driver(C.EGL_PLATFORM_X11_KHR)
	}
}
