// Package transcript turns a conversation into rows: those that are final, for
// the scrollback, and those that are still changing, for the dock.
package transcript

import (
	"slices"
	"strings"
	"time"

	"noob/core/surface/printer"
	"noob/core/surface/term/ink"
	"noob/core/surface/term/markdown"
	"noob/proto"
	"noob/proto/view"
)

// A Transcript follows one stream of events. The zero value is ready to use.
type Transcript struct {
	view.State
	Verbose    bool // fold nothing
	PlanPinned bool // the plan belongs in the dock
	Streamed   int  // deltas, about a token each, that no Usage has counted yet

	waiting  []*entry
	taken    int // of Items
	spacing  spacing
	spoken   *view.Item // the last answer with rows in the scrollback
	unfolded int        // the index in Items that Unfold last showed
}

// An entry is an item or an aside that is not yet wholly in the scrollback.
type entry struct {
	item  *view.Item
	aside func(width int) []ink.Line
	tight bool

	text  *markdown.Stream
	fed   int  // bytes of the item's text
	begun bool // some of its rows are out
	since time.Time
}

// spacing puts a blank row between entries, unless both are tight, as cards are.
type spacing struct{ started, tight bool }

func (s *spacing) add(rows, more []ink.Line, e *entry) []ink.Line {
	if len(more) == 0 {
		return rows
	}
	if s.started && !e.begun && (!s.tight || !e.tight) {
		rows = append(rows, nil)
	}
	s.started, s.tight = true, e.tight && len(more) == 1
	return append(rows, more...)
}

// Say adds rows of the front end's own.
func (t *Transcript) Say(aside func(width int) []ink.Line) {
	t.waiting = append(t.waiting, &entry{aside: aside})
}

// mark adds a line that stands with the cards.
func (t *Transcript) mark(sign ink.Line, text string) {
	t.waiting = append(t.waiting, &entry{tight: true, aside: func(width int) []ink.Line { return ink.Dim.Block(text, width, sign) }})
}

// Apply folds an event into the state, and notes what it adds to the conversation.
func (t *Transcript) Apply(event proto.Event) {
	ask := t.Ask
	if _, ok := event.(*proto.SessionStart); ok {
		t.Interrupt(0)
		t.take()
		t.taken, t.PlanPinned = 0, false
	}
	t.State.Apply(event)
	t.take()
	switch e := event.(type) {
	case *proto.SessionStart:
		t.Say(banner(e))
	case *proto.ReplayEnd:
		t.keepTheEnd()
	case *proto.TextDelta, *proto.ReasoningDelta:
		t.Streamed++
	case *proto.Usage:
		t.Streamed = 0
	case *proto.TextRetract:
		if t.spoken != nil && t.spoken.Withdrawn {
			t.spoken = nil
			t.mark(ink.Warn.Of("↺ "), "the text above is withdrawn")
		}
	case *proto.Mend:
		t.mark(ink.Dim.Of("↺ "), "mended: "+e.Detail)
	case *proto.AskEnd:
		if ask != nil && ask.AskID == e.AskID {
			t.mark(ink.Warn.Of("? "), ask.Question+map[bool]string{true: " → yes", false: " → no"}[e.Yes])
		}
	case *proto.AgentState:
		if e.State.Ended() {
			t.agentEnded(e.AgentID)
		}
	case *proto.PlanState:
		t.PlanPinned = len(t.Plan) > 0
	case *proto.ToolEnd:
		t.PlanPinned = len(t.Plan) > 0 && (t.PlanPinned || PlanDone(t.Plan) == "")
	case *proto.TurnEnd:
		if done := PlanDone(t.Plan); t.PlanPinned && done != "" {
			t.PlanPinned = false
			t.mark(ink.Good.Of("✓ "), done)
		}
		t.Streamed = 0
	}
}

func (t *Transcript) take() {
	for _, item := range t.Items[t.taken:] {
		t.waiting = append(t.waiting, &entry{item: item, tight: item.Kind == view.Tool || item.Kind == view.Reasoning, since: time.Now()})
		t.unfolded = len(t.Items)
	}
	t.taken = len(t.Items)
}

func (t *Transcript) agentEnded(id string) {
	for _, a := range slices.Backward(t.Agents) {
		if a.ID != id {
			continue
		}
		sign, state, took, detail := ink.Good.Of("✓ "), string(a.State), "", oneLine(a.Detail)
		if a.State != proto.JobDone {
			sign = ink.Bad.Of("✗ ")
		}
		if a.StartedAt != 0 {
			took = view.Millis(a.EndedAt - a.StartedAt)
		}
		if strings.HasPrefix(detail, state) {
			state, detail = detail, ""
		}
		t.mark(sign, Dots(id+" "+state, took, detail))
		return
	}
}

// replayRows is about as much as terminals keep by default.
const replayRows = 2000

// keepTheEnd drops the start of a long replay, which would only scroll past, and says so.
func (t *Transcript) keepTheEnd() {
	first := slices.IndexFunc(t.waiting, func(e *entry) bool { return len(t.Items) > 0 && e.item == t.Items[0] })
	from := len(t.waiting)
	for rows := 0; from > max(first, 0) && rows <= replayRows; from-- {
		rows += t.waiting[from-1].likelyRows()
	}
	if first >= 0 && (from > first || t.Session.Skipped > 0) {
		text := printer.Earlier(t.Session.ID)
		t.waiting = slices.Replace(t.waiting, first, from, &entry{aside: func(width int) []ink.Line { return ink.Dim.Block(text, width, ink.Dim.Of("… ")) }})
	}
}

func (e *entry) likelyRows() int {
	switch it := e.item; {
	case it == nil || it.Kind == view.Reasoning:
		return 1
	case it.Call != nil:
		return 1 + 8*len(it.Call.Edits)
	default:
		return 1 + strings.Count(it.Text(), "\n") + len(it.Text())/200
	}
}

const margin = 2

// Flush returns the rows that have become final.
func (t *Transcript) Flush(width int) (rows []ink.Line) {
	if t.Session.Replaying {
		return nil
	}
	callWaits := false
	var code *markdown.Stream // a code block that a note broke into
	t.waiting = slices.DeleteFunc(t.waiting, func(e *entry) (done bool) {
		var final []ink.Line
		switch it := e.item; {
		case it == nil:
			final, done = e.aside(width), true
		case it.Withdrawn:
			return true
		case it.Kind == view.Tool:
			if callWaits = callWaits || !it.Call.Done; !callWaits {
				final, done = card(it.Call, width, t.Verbose), true
			}
		case it.Kind == view.Answer || it.Kind == view.Reasoning && t.Verbose:
			if e.text == nil {
				if e.text = code; code == nil {
					e.text = &markdown.Stream{}
				}
			}
			final, done = t.stream(e, width)
			if code = nil; !it.Open && !done {
				code, done = e.text, t.resumes(it)
			}
		case it.Kind == view.Reasoning:
			if done = !it.Open; done {
				final = thought(it.Text(), time.Since(e.since), width)
			}
		default:
			final, done = plain(it, width), true
		}
		rows = t.spacing.add(rows, final, e)
		e.begun = e.begun || len(final) > 0
		return done
	})
	return rows
}

func (t *Transcript) stream(e *entry, width int) (rows []ink.Line, done bool) {
	it, width := e.item, max(width-margin, 1)
	rows, e.fed = e.text.Write(it.Text()[e.fed:], width), len(it.Text())
	if done = !it.Open && (!e.text.InCode() || !t.onlyNotesFollow(it)); done {
		rows = append(rows, e.text.Close(width)...)
	}
	if len(rows) > 0 {
		t.spoken = it
	}
	return inMargin(it, rows), done
}

// after returns the items that follow one, up to the first that is not the output of a slash command.
func (t *Transcript) after(it *view.Item) (notes int, next *view.Item) {
	for _, next = range t.Items[slices.Index(t.Items, it)+1:] {
		if next.Kind != view.Note && next.Kind != view.Error {
			return notes, next
		}
		notes++
	}
	return notes, nil
}

func (t *Transcript) onlyNotesFollow(it *view.Item) bool {
	notes, next := t.after(it)
	return notes > 0 && (next == nil && t.Turn.Running || next != nil && next.Kind == it.Kind)
}

func (t *Transcript) resumes(it *view.Item) bool {
	_, next := t.after(it)
	return next != nil
}

func inMargin(it *view.Item, rows []ink.Line) []ink.Line {
	if it.Kind == view.Reasoning {
		for i, row := range rows {
			rows[i] = (ink.Dim | ink.Italic).Of(row.String())
		}
	}
	return ink.Indent(ink.Space(margin), rows)
}

// Open returns the last rows of what is still changing, after a Flush.
func (t *Transcript) Open(width, most int, now time.Time) (rows []ink.Line) {
	if t.Session.Replaying {
		return nil
	}
	spacing := t.spacing
	for i, e := range t.waiting {
		var open []ink.Line
		switch it := e.item; {
		case it == nil:
		case it.Kind == view.Tool && len(rows) >= most-1 && i < len(t.waiting)-1: // the calls that run are the first
			return ink.Last(append(rows, ink.Dim.Of("  … "+view.Plural(len(t.waiting)-i, "more call"))), most)
		case it.Kind == view.Tool:
			open = liveCard(it.Call, width, t.Ask != nil, now)
		case e.text != nil:
			open = ink.Chop(inMargin(it, e.text.Open(max(width-margin, 1))), width)
		case it.Kind == view.Reasoning:
			open = thinking(it.Text(), width)
		}
		rows = spacing.add(rows, open, e)
	}
	return ink.Last(rows, most)
}

// Unfold shows the newest call or reasoning in full, and each time again the one before.
func (t *Transcript) Unfold() (found bool) {
	for i, it := range slices.Backward(t.Items[:min(t.unfolded, len(t.Items))]) {
		switch {
		case it.Kind == view.Tool:
			t.Say(func(width int) []ink.Line { return card(it.Call, width, true) })
		case it.Kind == view.Reasoning && !it.Withdrawn:
			t.Say(func(width int) []ink.Line { return (ink.Dim | ink.Italic).Block(it.Text(), width, ink.Dim.Of("∴ ")) })
		default:
			continue
		}
		t.unfolded = i
		return true
	}
	return false
}
