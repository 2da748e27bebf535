// Package saved is the list of saved sessions, as the picker and the settings filter it.
package saved

import (
	"cmp"
	"strings"

	"gioui.org/layout"

	"noob/gui/panel"
	"noob/gui/theme"
	"noob/gui/widget"
	"noob/proto"
)

// newest is how many sessions are asked for first, since reading thousands takes a while.
const newest = 200

// A List is empty until it is loaded.
type List struct {
	All      []proto.SavedSession
	Shown    []*proto.SavedSession // those that pass the filter
	Complete bool                  // All is not only the newest, or nothing yet
	Err      error

	search []string // for each of All, the lower-case text that the filter looks in
	serial int      // of the newest request
}

// Load asks for the sessions, and calls changed after each part. That has to call Filter.
func (l *List) Load(core panel.Core, ask proto.SessionList, changed func()) {
	if len(l.All) == 0 {
		ask.Limit = newest
	}
	l.serial++
	serial := l.serial
	panel.Request(core, &ask, func(list proto.Sessions, err error) {
		if serial != l.serial {
			return
		}
		l.Err, l.Complete = err, err != nil || ask.Limit == 0 || len(list.Sessions) < ask.Limit
		l.All, l.search = list.Sessions, make([]string, len(list.Sessions))
		for i, s := range l.All {
			l.search[i] = strings.ToLower(s.Title + "\n" + s.Workspace + "/\n" + s.ID)
		}
		if changed(); !l.Complete {
			l.Load(core, proto.SessionList{Context: ask.Context}, changed)
		}
	})
}

// Filter shows the sessions that hold every word of text.
func (l *List) Filter(text string) {
	words := widget.WordsOf(text)
	l.Shown = l.Shown[:0]
	for i := range l.All {
		if words.In(l.search[i]) {
			l.Shown = append(l.Shown, &l.All[i])
		}
	}
}

// Empty says why nothing is shown.
func (l *List) Empty(gtx layout.Context, th *theme.Theme) layout.Dimensions {
	switch {
	case l.Err != nil:
		return widget.Noted(gtx, widget.Notice(th, l.Err.Error(), true), widget.Blank)
	case !l.Complete:
		return widget.Empty(gtx, th, widget.IconClock, "Reading the sessions…", "")
	case len(l.All) == 0:
		return widget.Empty(gtx, th, widget.IconChat, "No saved sessions", "Each conversation is saved from its first message on, and is listed here.")
	}
	return widget.Empty(gtx, th, widget.IconSearch, "No session matches", "The filter looks at the first message, the folder and the id.")
}

// Title names a session by its first message.
func Title(s *proto.SavedSession) string { return cmp.Or(strings.TrimSpace(s.Title), s.ID) }
