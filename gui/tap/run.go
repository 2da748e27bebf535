package tap

import (
	"cmp"
	"path"
	"sort"

	"noob/proto"
)

// A run is one session of one writer.
type run struct {
	writer  string
	events  []proto.Event
	times   []int64 // of each event in a replay, in ms from the start; strictly rising
	lastTS  int64
	shelved int // events ahead of those, which are only in the file

	project, prompt string
	turn            bool // one is running
	agents          map[string]bool
	ended           bool
}

// The pace of a replay, in ms. Deltas have no time of their own, nor has any frame of version 3.
const (
	deltaGap   = 12
	unknownGap = 120
	longestGap = 2000
)

func isDelta(event proto.Event) bool {
	switch event.(type) {
	case *proto.TextDelta, *proto.ReasoningDelta:
		return true
	}
	return false
}

func (r *run) add(event proto.Event) {
	gap := int64(unknownGap)
	if ts := event.Head().TS; ts != 0 {
		gap, r.lastTS = min(max(ts-cmp.Or(r.lastTS, ts), 1), longestGap), ts
	} else if isDelta(event) {
		if gap = deltaGap; r.lastTS != 0 {
			r.lastTS += gap // so that the time of the reply is not counted twice
		}
	}
	r.events, r.times = append(r.events, event), append(r.times, r.length()+gap)

	switch e := event.(type) {
	case *proto.SessionStart:
		e.Capabilities = nil // nothing can be asked of a log
		r.project = e.Workspace
	case *proto.SessionEnd:
		r.ended = true
	case *proto.UserEcho:
		r.prompt = cmp.Or(r.prompt, e.Text)
	case *proto.TurnStart:
		r.turn, r.prompt = true, cmp.Or(r.prompt, e.Prompt)
	case *proto.TurnEnd:
		r.turn = false
	case *proto.AgentState:
		if r.agents == nil {
			r.agents = map[string]bool{}
		}
		if r.agents[e.AgentID] = true; e.State.Ended() {
			delete(r.agents, e.AgentID)
		}
	}
}

// unshelve puts the run's first events back.
func (r *run) unshelve(first []proto.Event) {
	var whole run
	for _, event := range append(first, r.events...) {
		whole.add(event)
	}
	r.events, r.times, r.lastTS, r.shelved = whole.events, whole.times, whole.lastTS, 0
}

func (r *run) busy() bool { return !r.ended && (r.turn || len(r.agents) > 0) }

func (r *run) length() int64 { return r.timeAfter(len(r.times)) }

// timeAfter is where a replay stands once it has shown n events.
func (r *run) timeAfter(n int) int64 {
	if n == 0 {
		return 0
	}
	return r.times[n-1]
}

// countAt is how many events a replay has shown at a time.
func (r *run) countAt(ms int64) int {
	return sort.Search(len(r.times), func(i int) bool { return r.times[i] > ms })
}

// stopAfter returns the count at the next or previous event that stops, from n.
func (r *run) stopAfter(n, by int, stops func(proto.Event) bool) int {
	for n += by; n > 0 && n < len(r.events) && !stops(r.events[n-1]); n += by {
	}
	return n
}

func (r *run) title() string {
	if r.prompt == "" && r.project != "" {
		return "in " + path.Base(r.project)
	}
	return cmp.Or(r.prompt, "no prompt")
}
