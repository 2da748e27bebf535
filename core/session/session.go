// Package session stores conversations. The transcript, ID.jsonl, is the truth
// and is only ever appended to. The record, ID.frames.jsonl, is what clients
// were shown, and whatever it lacks is rebuilt from the transcript.
package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"noob/core/budget"
	"noob/core/model"
	"noob/proto"
)

// A Measure is the server's own count of the tokens up to some item.
type Measure struct {
	Tokens int
	Items  int
}

// A Session is one conversation. One goroutine changes it; Record, Totals and Ledger may be used from any.
type Session struct {
	ID        string
	Workspace string        // where it began, if that is known
	Prefix    *model.Prefix // set it before the first Append if it is nil
	Items     []model.Item  // what the model sees
	Measured  Measure
	Problems  []string        // found while opening it
	Ledger    budget.Ledger   // which its sub-agents share
	Harness   json.RawMessage // the other agent that holds it, in the host's format

	// OnTrouble is told when saving starts to fail, and with nil when it works again.
	OnTrouble func(error)

	store       Store
	past        past
	project     string // where it is open
	placed      bool
	parent      string
	resumed     bool
	prefixSaved bool

	logMu       sync.Mutex // a sub-agent's spending is written from its own goroutine
	ledgerSaved budget.State
	hasMeta     bool
	unsaved     bool
	troubled    bool
	log         appender

	mu                   sync.Mutex
	prefilled, generated int
	record               record
}

// prepareEncoder has encoding/json reflect over a line while the host opens, and not ahead of the first request.
var prepareEncoder = sync.OnceFunc(func() {
	go func() { _, _ = json.Marshal(line{}) }()
})

// Open resumes a session, or starts one of that name. Its files appear with its first prompt.
func (st Store) Open(id, workspace string) (*Session, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	prepareEncoder()
	s := &Session{ID: id, Workspace: workspace, project: workspace, store: st, log: appender{path: st.path(id)}}
	s.record.path = st.recordPath(id)
	s.Ledger.Save = s.saveLedger
	err := s.log.open(0)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		if err := s.log.lock(id); err != nil {
			return nil, err
		}
		if err = s.load(s.log.file, true); err != nil {
			s.log.file.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open session %s: %w", id, err)
	}
	s.record.begun, s.record.after, s.resumed = true, len(s.past.prompts), len(s.past.items) > 0
	return s, nil
}

// Forget lets go of the files, and keeps the rest of the session in memory only.
func (s *Session) Forget() {
	s.closeFiles()
	s.logMu.Lock()
	defer s.logMu.Unlock()
	s.unsaved, s.record.begun = true, false
}

// Resumed reports whether it began with history.
func (s *Session) Resumed() bool { return s.resumed }

// Prompts returns what the user has typed so far.
func (s *Session) Prompts() []string { return slices.Clip(s.past.prompts) }

// History returns every item there has been. Of those from before the last Reset it
// has only an outline: no reasoning or images, the first outlineBytes of a result,
// and of a call's arguments, unless they are short or a plan, only the path.
func (s *Session) History() []model.Item { return s.past.items }

// SetPrefix replaces the start of every request. It is saved with the next item.
func (s *Session) SetPrefix(prefix model.Prefix) { s.Prefix, s.prefixSaved = &prefix, false }

// Reset replaces what the model sees.
func (s *Session) Reset(items []model.Item) {
	s.Items, s.Measured = slices.Clip(items), Measure{}
	s.past.outline()
	l := line{T: "reset"}
	for _, it := range items {
		l.Items = append(l.Items, *store(it))
	}
	s.write(l)
}

// Claim creates the session's file if need be. It fails only when another
// process has taken the name meanwhile; other trouble goes to OnTrouble.
func (s *Session) Claim() error {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	if s.unsaved || s.log.file != nil {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(s.log.path), 0o700)
	if err == nil {
		if err = s.log.open(os.O_CREATE | os.O_EXCL); errors.Is(err, fs.ErrExist) {
			return &HeldError{ID: s.ID}
		}
	}
	if err != nil {
		s.report(err)
		return nil
	}
	s.mu.Lock()
	s.record.begun = true
	s.mu.Unlock()
	return s.log.lock(s.ID)
}

// Append adds an item and writes it.
func (s *Session) Append(it model.Item) {
	s.Items, s.past.items = append(s.Items, it), append(s.past.items, it)
	if s.past.notePrompt(it); s.Workspace == "" && !s.placed && !s.unsaved {
		s.placed = true
		s.store.place(s.ID, s.project)
	}
	l := line{T: "item", Item: store(it)}
	if !s.prefixSaved {
		l.Prefix, s.prefixSaved = s.Prefix, true
	}
	s.write(l)
}

// AddUsage records what a request cost. One that gave the newest item also measures the context.
func (s *Session) AddUsage(tokens proto.Tokens, measures bool) {
	prefilled := tokens.Prefilled() + tokens.Warmed
	s.mu.Lock()
	s.prefilled, s.generated = s.prefilled+prefilled, s.generated+tokens.Completion
	s.mu.Unlock()
	l := line{T: "usage", Prefilled: &prefilled, Generated: &tokens.Completion}
	if measures {
		l.Context = tokens.Prompt + tokens.Completion
		s.Measured = Measure{l.Context, len(s.Items)}
	}
	s.write(l)
}

// SetHarness saves the state of the other agent.
func (s *Session) SetHarness(state json.RawMessage) {
	l := carrier()
	s.Harness, l.Harness = state, state
	s.write(l)
}

// Totals returns the tokens that the server has computed for this session.
func (s *Session) Totals() (prefilled, generated int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.prefilled, s.generated
}

func (s *Session) write(l line) {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	s.writeLocked(l)
}

// saveLedger gives a change a line of its own, unless another line has taken it along.
func (s *Session) saveLedger() {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	if s.log.file != nil && s.Ledger.State() != s.ledgerSaved {
		s.writeLocked(carrier())
	}
}

func (s *Session) writeLocked(l line) {
	if s.unsaved {
		return
	}
	if state := s.Ledger.State(); state != s.ledgerSaved {
		l.Budget, s.ledgerSaved = &state, state
	}
	if !s.hasMeta {
		s.log.add(metaLine(s.ID, s.Workspace, s.parent))
		s.hasMeta = true
	}
	if s.log.add(l); s.log.file != nil {
		s.report(s.log.flush())
	}
}

// Sync makes all that was appended survive a power cut.
func (s *Session) Sync() {
	s.saveLedger()
	s.logMu.Lock()
	defer s.logMu.Unlock()
	if s.log.file != nil {
		s.report(cmp.Or(s.log.flush(), s.log.file.Sync()))
	}
}

func (s *Session) report(err error) {
	if failing := err != nil; failing != s.troubled {
		if s.troubled = failing; s.OnTrouble != nil {
			s.OnTrouble(err)
		}
	}
}

// Close writes what is left and lets another process have the session.
func (s *Session) Close() {
	s.flush()
	s.closeFiles()
}

func (s *Session) flush() {
	s.saveLedger()
	s.logMu.Lock()
	troubled := s.troubled
	if s.logMu.Unlock(); troubled {
		s.Sync()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.flush()
}

func (s *Session) closeFiles() {
	s.logMu.Lock()
	defer s.logMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range []*appender{&s.log, &s.record.appender} {
		if a.file != nil {
			a.file.Close()
			a.file = nil
		}
	}
	s.record.begun = false
}
