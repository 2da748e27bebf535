// Package picker is the page for choosing a project folder or a saved session.
package picker

import (
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"gioui.org/io/key"
	"gioui.org/layout"
	"gioui.org/op"

	"noob/gui/panel"
	"noob/gui/saved"
	"noob/gui/widget"
	"noob/proto"
	"noob/proto/view"
)

// A Picker belongs to the window's goroutine.
type Picker struct {
	// Host names the machine whose folders these are, unless it is this one.
	Host string
	// OnSettings, if set, is told when the user asks for the settings.
	OnSettings func()

	core       panel.Core
	dir        string // the window's own folder
	generation int
	session    view.Session
	unsaved    error  // about the recent folders, for the next visit
	visit      *visit // nil while closed
}

// A visit is the picker from opening to closing. Late replies go to their own visit.
type visit struct {
	core     panel.Core
	browser  browser
	sessions saved.List

	field       widget.Field
	folderList  widget.Choices
	sessionList widget.Choices
	close       widget.Button
	settings    widget.Button
	takeOver    widget.Button
	harnesses   widget.Segments
	harness     string             // for a new session
	held        *proto.SessionOpen // it was refused, as another noob has that session
	focused     bool
	onSessions  bool // the keys steer the sessions
	steered     bool // the user has said which list they mean
	submitted   bool // Enter waits for the listing

	adopting *proto.SavedSession // it is to be resumed in the folder that is picked
	opening  bool
	failure  error
}

// New returns a closed picker that keeps its recent folders in dir, or nowhere if that is empty.
func New(core panel.Core, dir string) *Picker { return &Picker{core: core, dir: dir} }

// IsOpen reports whether the picker should be drawn in place of the session.
func (p *Picker) IsOpen() bool { return p.visit != nil }

// Observe follows the session, and is called before each frame. The picker
// opens when there is no project, and closes when one is opened.
func (p *Picker) Observe(s *view.State) {
	if p.session = s.Session; p.generation == s.Generation {
		return
	}
	if p.generation, p.visit = s.Generation, nil; s.Session.Workspace == "" {
		p.Open()
	} else {
		p.unsaved = remember(p.dir, s.Session.Workspace)
	}
}

// Open shows the picker, with fresh lists.
func (p *Picker) Open() {
	if p.IsOpen() {
		return
	}
	v := &visit{core: p.core, browser: browser{base: p.session.Workspace}, harness: p.session.Harness}
	p.visit = v
	if v.browser.recents, _, v.failure = readRecent(p.dir); v.failure == nil {
		v.failure = p.unsaved
	}
	if !p.session.Can(proto.CapFolders) {
		v.failure = errors.New("this version of noob cannot switch folders or sessions; update it, or start the window as: no0b FOLDER")
		v.opening, v.sessions.Complete = true, true
		v.refilter()
		return
	}
	v.browser.list(v.core, v.browser.base, v.refilter)
	v.refilter()
	v.sessions.Load(v.core, proto.SessionList{}, v.refilter)
}

// harnesses lists the agents that can do the work, noob's own first.
func (p *Picker) harnesses() []string {
	const own = "noob"
	return append([]string{own}, slices.DeleteFunc(slices.Clone(p.session.Harnesses), func(name string) bool { return name == own })...)
}

func (p *Picker) dismissible() bool { return p.session.Workspace != "" }

func (v *visit) text() string { return strings.TrimSpace(v.field.Text()) }

// retype follows a change to the text or to the folder being browsed.
func (v *visit) retype() {
	v.folderList.Cursor, v.sessionList.Cursor, v.submitted = 0, 0, false
	v.folderList.ScrollTo(0)
	v.sessionList.ScrollTo(0)
	if dir, _ := v.browser.split(v.text()); dir != v.browser.asked {
		v.browser.list(v.core, dir, v.refilter)
		return
	}
	v.refilter()
}

func (v *visit) refilter() {
	text := v.text()
	v.browser.filter(text, v.adopting == nil)
	if rest, ok := strings.CutPrefix(text, "~"); ok {
		v.sessions.Filter(v.browser.listing.Home + rest)
	} else {
		v.sessions.Filter(text)
	}
	if !v.steered {
		v.onSessions = v.maySeekSession() && len(v.sessions.Shown) > 0
	}
}

// maySeekSession reports that the text is words which find no folder. If they find a
// session they are a search for it, and only otherwise the name of a new folder.
func (v *visit) maySeekSession() bool {
	text, entries := v.text(), v.browser.entries
	return (len(entries) == 0 || entries[0].kind == create) && text != "" && !isPath(text) && v.adopting == nil
}

// listing reports whether what Enter means is still to arrive.
func (v *visit) listing() bool {
	return v.browser.loading || !v.sessions.Complete && len(v.sessions.Shown) == 0 && (v.onSessions || v.maySeekSession())
}

func (v *visit) browse(folder string) {
	v.browser.base, v.browser.wandered, v.onSessions, v.failure = folder, true, false, nil
	v.field.Replace("")
	v.retype()
}

// choose acts on a folder. Told to open, it opens even one that it would browse.
func (v *visit) choose(e entry, open bool) {
	switch {
	case e.kind >= parent && !open:
		v.browse(e.path)
	case v.adopting != nil:
		v.send(&proto.SessionOpen{ID: v.adopting.ID, Workspace: e.path}, nil)
	default:
		v.send(&proto.SessionNew{Workspace: e.path, Create: e.kind == create, Harness: v.harness}, nil)
	}
}

func (p *Picker) resume(session *proto.SavedSession) {
	switch v := p.visit; {
	case session.ID == p.session.ID && p.dismissible():
		p.visit = nil
	case session.Workspace == "":
		v.adopt(session)
	default:
		v.send(&proto.SessionOpen{ID: session.ID}, func() { v.adopt(session) })
	}
}

// adopt starts, or with nil ends, the search for a folder to resume a session in.
func (v *visit) adopt(session *proto.SavedSession) {
	v.adopting, v.onSessions, v.steered = session, false, false
	v.field.Replace("")
	v.retype()
}

// send asks for another session. Its start closes the picker.
func (v *visit) send(cmd proto.Command, notFound func()) {
	v.opening, v.failure, v.held = true, nil, nil
	v.core.Request(cmd, func(_ json.RawMessage, err error) {
		if v.opening, v.failure = false, err; err != nil {
			v.retype() // the text may have changed meanwhile
		}
		switch failure, refused := errors.AsType[*proto.Failure](err); {
		case refused && failure.Kind == proto.KindNotFound && notFound != nil:
			notFound()
		case refused && failure.Kind == proto.KindHeld:
			v.held, _ = cmd.(*proto.SessionOpen)
		}
	})
}

func (p *Picker) update(gtx layout.Context) {
	v := p.visit
	if !v.focused || gtx.Focused(nil) {
		v.focused = true
		v.field.Focus(gtx)
	}
	if (p.dismissible() || v.adopting != nil) && v.close.Clicked(gtx) {
		p.escape(false)
		gtx.Execute(op.InvalidateCmd{})
		return
	}
	if v.settings.Clicked(gtx) {
		p.OnSettings()
		gtx.Execute(key.FocusCmd{})
	}
	if i, chosen := v.harnesses.Clicked(gtx); chosen {
		v.harness = p.harnesses()[i]
	}
	if v.held != nil && v.takeOver.Clicked(gtx) {
		v.send(&proto.SessionOpen{ID: v.held.ID, Workspace: v.held.Workspace, TakeOver: true}, nil)
	}
	open := p.updateKeys(gtx)
	edited, submitted := v.field.Changed(gtx)
	if edited && !v.opening {
		v.retype()
	}
	if v.opening || !p.IsOpen() {
		return
	}
	folder, folderChosen := v.folderList.Update(gtx, len(v.browser.entries))
	session, sessionChosen := v.sessionList.Update(gtx, len(v.sessions.Shown))
	if v.submitted = v.submitted || submitted; (v.submitted || open) && !v.listing() {
		v.submitted = false
		folderChosen, sessionChosen = !v.onSessions && len(v.browser.entries) > 0, v.onSessions && len(v.sessions.Shown) > 0
	}
	switch {
	case folderChosen:
		v.choose(v.browser.entries[folder], open)
	case sessionChosen:
		p.resume(v.sessions.Shown[session])
	}
}

// updateKeys steers the lists from the field, and reports Ctrl+Enter.
func (p *Picker) updateKeys(gtx layout.Context) (open bool) {
	v := p.visit
	field := &v.field.Editor
	for e := range widget.Presses(gtx,
		key.Filter{Name: key.NameEscape},
		key.Filter{Name: key.NameReturn, Required: key.ModCtrl},
		key.Filter{Focus: field, Name: key.NameTab},
		key.Filter{Focus: field, Name: key.NameUpArrow, Optional: key.ModAlt},
		key.Filter{Focus: field, Name: key.NameDownArrow},
		key.Filter{Focus: field, Name: key.NamePageUp},
		key.Filter{Focus: field, Name: key.NamePageDown}) {
		switch {
		case e.Name == key.NameEscape:
			if p.escape(true); !p.IsOpen() {
				return false
			}
		case v.opening:
		case e.Name == key.NameReturn:
			open = true
		case e.Name == key.NameTab:
			v.onSessions, v.steered = !v.onSessions && v.adopting == nil, true
		case e.Modifiers == key.ModAlt:
			if dir := v.browser.listing.Path; path.IsAbs(dir) {
				v.browse(path.Dir(dir))
			}
		case v.onSessions:
			v.sessionList.Steer(e.Name, len(v.sessions.Shown))
		default:
			v.folderList.Steer(e.Name, len(v.browser.entries))
		}
	}
	return open
}

// escape undoes one thing: the text, the search for a folder, or the visit.
func (p *Picker) escape(textFirst bool) {
	switch v := p.visit; {
	case textFirst && v.field.Len() > 0:
		v.field.Replace("")
	case v.adopting != nil:
		v.failure = nil
		v.adopt(nil)
	case p.dismissible():
		p.visit = nil
	}
}
