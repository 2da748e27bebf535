package tap

import (
	"slices"
	"time"

	"noob/proto/view"
)

// A mark is the state after so many events of the current run.
type mark struct {
	view.Mark
	shown int
}

// markGap is the fewest events between two marks, and about the most that a step back applies again.
const markGap = 500

var speeds = []float64{1, 4, 16}

// rewind goes back to the last mark within n events.
func (l *Log) rewind(n int) {
	l.marks = slices.DeleteFunc(l.marks, func(m mark) bool { return m.shown > n })
	last := l.marks[len(l.marks)-1]
	l.state.Return(last.Mark)
	l.shown = last.shown
}

// show puts the first n events of the current run in the state. At the end, it follows.
func (l *Log) show(n int) {
	events := l.current.events
	if n = min(max(n, 1), len(events)); n < l.shown {
		l.rewind(n)
	}
	for _, event := range events[l.shown:n] {
		l.state.Apply(event)
		// A mark copies the list of files, so a long list spaces the marks out.
		if l.shown++; l.shown-l.marks[len(l.marks)-1].shown >= max(markGap, len(l.state.Files)) {
			if m, ok := l.state.Mark(); ok {
				l.marks = append(l.marks, mark{m, l.shown})
			}
		}
	}
	l.paused = n < len(events)
}

// seek stops playing at so many events.
func (l *Log) seek(n int) {
	l.playing = false
	l.show(n)
}

func (l *Log) togglePlay(now time.Time) {
	if l.playing = !l.playing; l.playing && !l.paused {
		l.show(0)
	}
	l.played, l.clock = now, float64(l.current.timeAfter(l.shown))
}

// Stopped returns the time in the log at which its clocks stand, unless it is being followed live.
func (l *Log) Stopped() (unixMS int64, stopped bool) {
	if l.current == nil || !l.paused && !l.finished {
		return 0, false
	}
	return l.stamp(), true
}

// stamp is the time of the newest event shown that has one, or 0.
func (l *Log) stamp() int64 {
	if l.current.lastTS != 0 {
		for _, event := range slices.Backward(l.current.events[:l.shown]) {
			if ts := event.Head().TS; ts != 0 {
				return ts
			}
		}
	}
	return 0
}
