package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"runtime"
	"sync"

	"noob/core/model"
	"noob/proto"
)

// A Turn is all from one prompt up to the next: from the record where that has it whole, else from the transcript.
type Turn struct {
	Number  int // from 1
	Events  []proto.Event
	Rebuilt bool // from the transcript, so it has no times, and one Usage for all that was computed
	Damaged bool // lines were passed over
	Err     error
}

// From yields the turns in order from one on, counted from 0, and decodes the next few meanwhile.
func (r *Reader) From(first int) iter.Seq[Turn] {
	return func(yield func(Turn) bool) {
		var decoding sync.WaitGroup
		defer decoding.Wait()
		var ahead []chan Turn
		for i := first; i < len(r.turns); i++ {
			for len(ahead) <= min(runtime.GOMAXPROCS(0), 4) && i+len(ahead) < len(r.turns) {
				next, result := i+len(ahead), make(chan Turn, 1)
				ahead = append(ahead, result)
				decoding.Go(func() { result <- r.Turn(next) })
			}
			if !yield(<-ahead[0]) {
				return
			}
			ahead = ahead[1:]
		}
	}
}

// Turn decodes one, counted from 0. It is safe for concurrent use.
func (r *Reader) Turn(i int) Turn {
	turn := Turn{Number: i + 1, Events: r.recorded(r.turns[i].record)}
	if turn.Events != nil && turn.Events[0].Head().TS != 0 {
		return turn
	}
	var part Session
	at := r.turns[i].transcript
	if turn.Err = part.load(io.NewSectionReader(r.transcript, at.start, at.end-at.start), false); turn.Events != nil {
		addResults(turn.Events, part.History())
		return turn
	}
	running := r.Open && i == len(r.turns)-1
	turn.Events, turn.Rebuilt, turn.Damaged = rebuild(&part, turn.Number, running), true, part.Problems != nil && !running
	return turn
}

// recorded returns nil unless the record has the whole turn.
func (r *Reader) recorded(at extent) (events []proto.Event) {
	if !at.ended {
		return nil
	}
	damaged := false
	err := eachLine(io.NewSectionReader(r.record, at.start, at.end-at.start), func(text []byte) {
		if r.NoProgress && bytes.HasPrefix(text, []byte(`{"v":3,"t":"tool.progress"`)) {
			return
		}
		frame, err := proto.Decode(text)
		if event, ok := frame.(proto.Event); ok && replayable(event) {
			events = append(events, event)
		} else if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON && len(bytes.TrimSpace(text)) > 0 {
			damaged = true
		}
	})
	if err != nil || damaged {
		return nil
	}
	return events
}

// addResults serves the records of noob-cli, which have none.
func addResults(events []proto.Event, items []model.Item) {
	results := map[string][]string{}
	for _, it := range items {
		results[it.CallID] = append(results[it.CallID], it.Text)
	}
	for _, event := range events {
		if end, ok := event.(*proto.ToolEnd); ok && len(results[end.CallID]) > 0 {
			end.Output, results[end.CallID] = results[end.CallID][0], results[end.CallID][1:]
		}
	}
}

func rebuild(part *Session, number int, running bool) (events []proto.Event) {
	items := part.History()
	for running && len(items) > 0 && items[len(items)-1].Role == model.Tool && items[len(items)-1].Text == abandoned {
		items = items[:len(items)-1] // the load took a call that is under way for an abandoned one
	}
	for _, turn := range splitTurns(items) {
		events = append(events, convert(turn, number)...)
	}
	if events == nil {
		return nil
	}
	end, events := events[len(events)-1].(*proto.TurnEnd), events[:len(events)-1]
	if part.prefilled+part.generated > 0 {
		events = append(events, &proto.Usage{Usage: proto.Tokens{Prompt: part.prefilled, Completion: part.generated, CacheUnknown: true}})
	}
	if running && end.Interrupted {
		return events
	}
	return append(events, end)
}
