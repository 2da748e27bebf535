package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"noob/core/textfile"
)

// A Reader looks at a saved session without taking or changing it, so another
// process may be writing it. It decodes only the turns that are asked for.
type Reader struct {
	Workspace string
	CreatedMS int64
	Open      bool // a process holds the session
	// NoProgress leaves out the lines of running commands, which are most of a record's frames.
	NoProgress bool

	transcript, record *os.File
	afterMeta          int64
	turns              []turnPlace
}

// An extent is the lines from one prompt up to the next, in either file.
type extent struct {
	start, end int64
	prompt     uint64 // its hash
	ended      bool   // in a record: its last turn has an end
	after      int    // in a record: so many turns came before it, where that is known
}

type turnPlace struct{ transcript, record extent }

// Read finds the turns of a saved session.
func (st Store) Read(id string) (*Reader, error) {
	if err := st.Find(id); err != nil {
		return nil, err
	}
	file, _, err := textfile.Open(st.path(id))
	if err != nil {
		return nil, fmt.Errorf("cannot read session %s: %w", id, err)
	}
	r := &Reader{transcript: file}
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	r.Open = unix.FcntlFlock(file.Fd(), getLock, &lock) == nil && lock.Type != unix.F_UNLCK

	seed := maphash.MakeSeed()
	var recorded []extent
	var scanning sync.WaitGroup
	if r.record, _, _ = textfile.Open(st.recordPath(id)); r.record != nil { // the transcript does without it
		scanning.Go(func() { recorded = scanRecord(r.record, seed) })
	}
	turns, err := r.scanTranscript(seed)
	if scanning.Wait(); err != nil {
		r.Close()
		return nil, fmt.Errorf("cannot read session %s: %w", id, err)
	}
	r.pair(turns, recorded)
	return r, nil
}

// Close closes the session's files.
func (r *Reader) Close() {
	r.transcript.Close()
	r.record.Close()
}

// Turns is the number of turns.
func (r *Reader) Turns() int { return len(r.turns) }

// scanTranscript gives whatever comes before the first prompt to the first turn. History that came by a reset is a turn of its own.
func (r *Reader) scanTranscript(seed maphash.Seed) (turns []extent, err error) {
	var current extent
	version, prompted := 0, false
	err = eachLine(r.transcript, func(text []byte) {
		if prompt, ok := promptIn(text); ok {
			if prompted {
				turns, current = append(turns, current), extent{start: current.end, end: current.end}
			}
			current.prompt, prompted = maphash.String(seed, prompt), true
		} else if !prompted {
			l, ok := parseLine(text)
			if prompted = ok && l.T == "reset"; ok && l.T == "meta" {
				version, r.Workspace, r.CreatedMS, r.afterMeta = l.V, l.Workspace, l.CreatedMS, current.end+int64(len(text))
			}
		}
		current.end += int64(len(text))
	})
	return append(turns, current), errors.Join(err, checkVersion(version))
}

func scanRecord(file *os.File, seed maphash.Seed) (turns []extent) {
	var at int64
	err := eachLine(file, func(text []byte) {
		stamp := text[:min(len(text), 32)] // writers put the type first
		if bytes.Contains(stamp, []byte(`"user.echo"`)) {
			var echo struct {
				Text  string
				After int
			}
			if json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &echo) == nil {
				turns = append(turns, extent{start: at, prompt: maphash.String(seed, echo.Text), after: echo.After})
			}
		}
		if at += int64(len(text)); len(turns) > 0 {
			last := &turns[len(turns)-1]
			last.end = at
			last.ended = bytes.Contains(stamp, []byte(`"turn.end"`)) || (last.ended && !bytes.Contains(stamp, []byte(`"turn.start"`)))
		}
	})
	if err != nil {
		return nil
	}
	return turns
}

// pair matches turns by their prompts. A crash can cost a turn its record, and
// the same prompt is then often sent again: after tells the two apart.
func (r *Reader) pair(turns, recorded []extent) {
	last := map[uint64]int{}
	for i, turn := range turns {
		last[turn.prompt] = i + 1
	}
	for i, turn := range turns {
		for len(recorded) > 0 && last[recorded[0].prompt] <= i {
			recorded = recorded[1:]
		}
		place := turnPlace{transcript: turn}
		if len(recorded) > 0 && recorded[0].prompt == turn.prompt {
			if later := recorded[0].after; later <= i || later >= len(turns) || turns[later].prompt != turn.prompt {
				place.record, recorded = recorded[0], recorded[1:]
			}
		}
		r.turns = append(r.turns, place)
	}
}
