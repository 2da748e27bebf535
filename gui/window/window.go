// Package window puts NO0B together: the dock and its panels, the prompt and
// the picker, around one conversation with a core.
package window

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"noob/gui/conf"
	"noob/gui/dock"
	"noob/gui/firstrun"
	sensors "noob/gui/hardware"
	"noob/gui/link"
	"noob/gui/panel/agents"
	"noob/gui/panel/hardware"
	"noob/gui/panel/output"
	"noob/gui/picker"
	"noob/gui/prompt"
	"noob/gui/settings"
	"noob/gui/tap"
	"noob/proto"
)

// Options is all that a Window needs from outside.
type Options struct {
	Target link.Target
	Dial   func(link.Target) link.Dial
	// Host is where Dial starts the core, unless that is this machine.
	Host link.Host
	// Machine is what the Hardware panel measures.
	Machine sensors.Source
	// Tap, if set, is a log to show in place of a core.
	Tap string
	// Dir holds the window's own files. If empty, nothing is kept.
	Dir string
	// Wake asks for a call to Pump and a frame. Any goroutine may call it.
	Wake func()
	// Notify tells a user who is looking elsewhere. It must not block.
	Notify func(title, body string)
}

// A Window is the whole interface, without the display that it is shown on.
// One goroutine owns it.
type Window struct {
	// Focused is whether the desktop gives the window the keyboard.
	Focused bool

	client   *link.Client
	tap      *tap.Log // if set, it fills the client's State, and no core runs
	host     link.Host
	conf     *conf.Conf
	settings *settings.Pages
	dock     *dock.Dock
	picker   *picker.Picker
	prompt   *prompt.Prompt
	output   *output.Panel
	firstRun *firstrun.Form
	hardware *hardware.Panel
	agents   []agentTab
	header   header
	fault    fault

	generation int
	looked     int // the revision of conf that is applied
	hidden     bool
	quitting   bool   // the last line asked the core to end
	footDrawn  bool   // in this frame
	wantsFocus bool   // for the prompt, at the end of the frame
	problem    string // the window's own, until dismissed
}

// New starts the core in the background and returns at once.
func New(o Options) *Window {
	w := &Window{client: link.NewClient(o.Dial, o.Wake), hardware: hardware.New(o.Machine, o.Wake), host: o.Host, conf: conf.Open(o.Dir)}
	recents := o.Dir
	if o.Dir != "" && o.Host.Name != "" {
		recents = filepath.Join(o.Dir, "no0b.hosts", o.Host.String())
	}
	w.prompt, w.picker, w.settings = prompt.New(w.client), picker.New(w.client, recents), settings.New(w.client, w.conf)
	w.picker.Host, w.picker.OnSettings = o.Host.Name, w.settings.Open
	if o.Tap != "" {
		w.tap = tap.Open(o.Tap, &w.client.State, o.Wake)
	}
	w.output, w.firstRun = w.newOutput(), firstrun.New(w.client)
	w.firstRun.OnOpen = func() { w.dock.Show(outputID) }
	w.prompt.OnPage = func(pages int) { w.conversation().Page(pages) }
	w.prompt.OnSubmit = func(line string) {
		w.quitting = slices.Contains([]string{"/quit", "/q", "/exit"}, line)
		w.output.ToEnd()
		w.dock.Show(outputID)
	}

	layoutFile := ""
	if o.Dir != "" {
		layoutFile = filepath.Join(o.Dir, dock.FileName)
	}
	w.dock = dock.New(layoutFile, w.tabs()...)
	w.inheritLayout()
	w.dock.OnError = func(err error) { w.problem = err.Error() }
	w.dock.OnFocusFree = func() { w.wantsFocus = true }

	w.client.OnDropped = func(queue []proto.Queued) {
		for i := len(queue) - 1; i >= 0; i-- {
			w.prompt.Restore(queue[i].Text)
		}
	}
	w.client.OnEvent = func(event proto.Event) {
		if title, body, ok := prompt.News(event, &w.client.State); ok && !w.Focused && w.client.Live() {
			o.Notify(title, body)
		}
	}
	if w.tap == nil {
		w.client.Connect(o.Target)
	}
	return w
}

// Pump takes in what the core has sent. Layout does it too; call it when there
// will be no frame.
func (w *Window) Pump(now time.Time) {
	if w.tap != nil {
		w.tap.Pump(now)
	} else {
		w.client.Pump(now)
	}
}

func (w *Window) replaying() bool { return w.client.State.Session.Replaying && w.client.Ready() }

// loading reports that a log or a saved session is still being read.
func (w *Window) loading() bool { return w.replaying() || w.tap != nil && w.tap.Reading() }

// SetHidden says whether the window is out of sight, so that its panels can rest.
func (w *Window) SetHidden(hidden bool) {
	w.hidden = hidden
	w.dock.SetHidden(hidden || w.picker.IsOpen() || w.settings.IsOpen())
}

// Title names the project, and says what the agent is doing unless it is idle.
func (w *Window) Title() string {
	if w.tap != nil {
		return proto.Plain(filepath.Base(w.tap.Name())) + " - NO0B (" + w.tap.Condition() + ")"
	}
	var places []string
	if folder := w.client.Folder(); folder != "" {
		places = append(places, proto.Plain(filepath.Base(folder)))
	}
	if w.host.Name != "" {
		places = append(places, w.host.Name)
	}
	title := strings.TrimPrefix(strings.Join(places, " on ")+" - NO0B", " - ")
	switch s := &w.client.State; {
	case w.client.Reconnecting():
		return title + " (reconnecting)"
	case w.client.Exit != nil:
		return title + " (stopped)"
	case !w.client.Ready():
		return title + " (starting)"
	case s.Session.Replaying:
		return title + " (loading)"
	case s.Ask != nil:
		return title + " (asking)"
	case s.Turn.Running || agents.AtWork(s) > 0:
		return title + " (working)"
	}
	return title
}

// Quit reports whether the core has ended because the user told it to.
func (w *Window) Quit() bool { return w.quitting && w.client.Exit != nil && w.client.Exit.Err == nil }

// Close ends the core, and returns once it is gone.
func (w *Window) Close() {
	w.hardware.Close()
	if w.tap != nil {
		w.tap.Close()
	} else {
		<-w.client.Close()
	}
}
