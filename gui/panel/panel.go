// Package panel says what a dockable panel is, and how one talks to the core.
package panel

import (
	"encoding/json"
	"fmt"
	"image/color"

	"gioui.org/layout"

	"noob/gui/theme"
	"noob/proto"
	"noob/proto/view"
)

// A Panel draws part of the state. It keeps widget state only, and drops what
// it has cached when s.Generation changes. Layout is called only while the
// panel is visible, with exact constraints, on a background of th.Surface.
type Panel interface {
	Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions
}

// Func makes a Panel of a function.
type Func func(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions

// Layout calls f.
func (f Func) Layout(gtx layout.Context, th *theme.Theme, s *view.State) layout.Dimensions {
	return f(gtx, th, s)
}

// A Watcher is a Panel that is told when it comes into view or leaves it.
type Watcher interface {
	SetVisible(visible bool)
}

// A Badger is a Panel whose tab carries a short note, such as a count, so that
// it can be followed while hidden. Empty text means no note. A tab with no
// room for it shows a dot instead, unless the colour is th.Muted.
type Badger interface {
	Badge(th *theme.Theme, s *view.State) (text string, c color.NRGBA)
}

// Core is the way to the agent. Its methods never block, and are called on the
// window's goroutine.
type Core interface {
	// Send sends a command that needs no answer.
	Send(cmd proto.Command)
	// Request sends a command and calls done exactly once, on the window's
	// goroutine and ahead of a frame. The error is a *proto.Failure if the core
	// refused, and any other error if it is gone or cannot reply.
	Request(cmd proto.Command, done func(result json.RawMessage, err error))
}

// Request is Core.Request with the result decoded, as in
//
//	panel.Request(core, &proto.FileRead{Path: p}, func(f proto.FileText, err error) { ... })
func Request[T any](core Core, cmd proto.Command, done func(T, error)) {
	core.Request(cmd, func(raw json.RawMessage, err error) {
		var result T
		if err == nil && len(raw) > 0 {
			if err = json.Unmarshal(raw, &result); err != nil {
				err = fmt.Errorf("the agent's answer to %s is unreadable (%w); check that noob and no0b are the same version", proto.TypeOf(cmd), err)
			}
		}
		done(result, err)
	})
}
