// Package tap shows a NOOB_EMIT log, live or finished, in place of a core.
package tap

import (
	"context"
	"os"
	"sync"
	"time"

	"noob/proto"
	"noob/proto/view"
	"noob/tail"
)

// A Log plays one of its runs into a State. One goroutine owns it.
type Log struct {
	// Path is the file, or "-" for standard input.
	Path string
	// Kept is how many events of the runs that are not in view stay in memory.
	// An older run of a file is read again when it is picked.
	Kept int

	state *view.State
	wake  func()
	stop  context.CancelFunc

	mu      sync.Mutex
	preview []proto.Event
	updates []tail.Update
	outcome *error // once the log can give no more

	runs     runs
	frames   int
	caughtUp bool // once; until then only a preview is shown, as the rest would flicker past
	waiting  bool
	finished bool
	err      error
	skipped  int
	restarts int

	rereading *rereading // the start of current

	current *run
	pinned  bool // the user chose it
	shown   int  // events of current that are in state
	marks   []mark
	paused  bool // away from the end, or on the way there by playing
	playing bool
	played  time.Time // the last frame of playing
	clock   float64   // where playing stands, in ms
	speed   int       // an index of speeds

	bar bar
}

// Open follows a log in the background. Wake is called, from another goroutine, when Pump has something to do.
func Open(path string, state *view.State, wake func()) *Log {
	ctx, stop := context.WithCancel(context.Background())
	l := &Log{Path: path, Kept: 200_000, state: state, wake: wake, stop: stop}
	go func() {
		end := preview(ctx, path)
		l.mu.Lock()
		l.preview = end
		l.mu.Unlock()
		err := tail.Follow(ctx, path, func(u tail.Update) {
			l.mu.Lock()
			l.updates = append(l.updates, u)
			l.mu.Unlock()
			wake()
		})
		l.mu.Lock()
		l.outcome = &err
		l.mu.Unlock()
		wake()
	}()
	return l
}

// Close stops following.
func (l *Log) Close() {
	l.stop()
	l.stopRereading()
}

// Pump takes in what has been read, and moves a replay on.
func (l *Log) Pump(now time.Time) {
	l.mu.Lock()
	end, updates, outcome, behind := l.preview, l.updates, l.outcome, !l.caughtUp
	l.preview, l.updates = nil, nil
	l.mu.Unlock()
	for _, event := range end {
		l.state.Apply(event)
	}
	if l.finished = outcome != nil; l.finished {
		l.err, l.caughtUp = *outcome, true
	}
	for _, u := range updates {
		if l.waiting, l.skipped = u.Waiting, l.skipped+u.Skipped; u.Restarted {
			l.restarts++
			for _, r := range l.runs.all {
				r.shelved = 0 // gone with the file
			}
		}
		for _, event := range u.Events {
			l.add(event)
		}
		l.frames, l.caughtUp = l.frames+len(u.Events), l.caughtUp || u.CaughtUp
	}
	if behind && l.caughtUp && l.current != nil {
		l.rewind(0) // the preview goes
	}
	if len(updates) > 0 && l.canReread() {
		l.runs.shelve(l.current, l.Kept)
	}
	switch l.restore(); {
	case l.current == nil || l.Reading():
	case l.playing:
		// A window that was out of sight carries on from where it was.
		l.clock += speeds[l.speed] * min(now.Sub(l.played), time.Second).Seconds() * 1000
		l.played = now
		l.show(l.current.countAt(int64(l.clock)))
		l.playing = l.paused
	case !l.paused:
		l.show(len(l.current.events))
	}
}

func (l *Log) add(event proto.Event) {
	r, first := l.runs.add(event)
	_, works := event.(*proto.TurnStart)
	if l.current == nil || r != l.current && !l.pinned && !l.paused && (first && !l.current.busy() || works && l.current.ended) {
		l.choose(r)
	}
}

func (l *Log) choose(r *run) {
	l.stopRereading()
	l.current, l.paused, l.playing = r, false, false
	if l.marks = []mark{{}}; l.caughtUp {
		l.rewind(0)
	}
}

// Reading reports that what is to be shown has yet to be read.
func (l *Log) Reading() bool {
	return l.current != nil && (!l.caughtUp || l.current.shelved > 0)
}

func (l *Log) canReread() bool {
	info, err := os.Stat(l.Path)
	return l.Path != "-" && l.restarts == 0 && err == nil && info.Mode().IsRegular()
}

// A rereading fetches the shelved start of a run.
type rereading struct {
	stop   context.CancelFunc
	events chan []proto.Event
}

// restore has the current run read again, if it was shelved.
func (l *Log) restore() {
	r := l.current
	if r == nil || r.shelved == 0 || !l.caughtUp {
		return
	}
	if l.rereading == nil {
		ctx, stop := context.WithCancel(context.Background())
		events, source, count := make(chan []proto.Event, 1), l.runs.sourceOf(r), r.shelved
		l.rereading = &rereading{stop, events}
		go func() {
			events <- source.reread(ctx, l.Path, count)
			l.wake()
		}()
	}
	select {
	case events := <-l.rereading.events:
		l.stopRereading()
		r.unshelve(events)
	default:
	}
}

func (l *Log) stopRereading() {
	if l.rereading != nil {
		l.rereading.stop()
		l.rereading = nil
	}
}

// Condition is a word for how the log stands.
func (l *Log) Condition() string {
	switch {
	case l.err != nil:
		return "failed"
	case l.Reading():
		return "reading"
	case l.playing:
		return "replaying"
	case l.paused:
		return "paused"
	case l.current == nil && !l.finished:
		return "waiting"
	case l.finished || l.current.ended:
		return "finished"
	}
	return "following"
}
