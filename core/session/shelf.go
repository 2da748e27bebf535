package session

import (
	"os"
	"slices"
	"sync"
)

// A Shelf remembers the last few sessions that were closed, so that opening one again
// need not read its transcript. It holds no file and no lock. A nil one remembers nothing.
type Shelf struct {
	mu   sync.Mutex
	kept []shelved // the newest last
}

type shelved struct {
	session *Session
	file    os.FileInfo // the transcript, as the session left it
}

const (
	maxShelved      = 16
	maxShelvedBytes = 64 << 20 // of transcripts
)

// Open is Store.Open. It reads the transcript only if that has changed since Close.
func (sh *Shelf) Open(st Store, id, workspace string) (*Session, error) {
	was, found := sh.take(id)
	if !found {
		return st.Open(id, workspace)
	}
	s := &Session{ID: id, project: workspace, store: st, log: appender{path: st.path(id)}}
	if s.log.open(0) != nil {
		return st.Open(id, workspace)
	}
	if err := s.log.lock(id); err != nil {
		return nil, err
	}
	if now, err := s.log.file.Stat(); err != nil || !os.SameFile(now, was.file) || now.Size() != was.file.Size() || !now.ModTime().Equal(was.file.ModTime()) {
		s.closeFiles()
		return st.Open(id, workspace)
	}
	s.carryOn(was.session)
	return s, nil
}

// carryOn takes from a closed session what load would find in its transcript.
func (s *Session) carryOn(old *Session) {
	s.Workspace, s.Items, s.Measured, s.Problems, s.Harness = old.Workspace, old.Items, old.Measured, old.Problems, old.Harness
	s.Prefix, s.prefixSaved, s.past, s.hasMeta = old.Prefix, old.prefixSaved, old.past, old.hasMeta
	s.prefilled, s.generated, s.ledgerSaved = old.prefilled, old.generated, old.ledgerSaved
	s.Ledger.Restore(old.ledgerSaved)
	s.Ledger.Save, s.record.path = s.saveLedger, old.record.path
	s.record.begun, s.record.after, s.resumed = true, len(s.past.prompts), len(s.past.items) > 0
}

func (sh *Shelf) take(id string) (was shelved, found bool) {
	if sh == nil {
		return was, false
	}
	sh.mu.Lock()
	defer sh.mu.Unlock()
	at := slices.IndexFunc(sh.kept, func(k shelved) bool { return k.session.ID == id })
	if at < 0 {
		return was, false
	}
	was = sh.kept[at]
	sh.kept = slices.Delete(sh.kept, at, at+1)
	return was, true
}

// Close closes a session, and remembers it if all of it is on disk.
func (sh *Shelf) Close(s *Session) {
	defer s.Close()
	if sh == nil {
		return
	}
	s.flush()
	s.logMu.Lock()
	defer s.logMu.Unlock()
	if s.log.file == nil || s.troubled || len(s.log.pending) > 0 {
		return
	}
	if file, err := s.log.file.Stat(); err == nil && file.Size() <= maxShelvedBytes {
		bare := &Session{ID: s.ID} // s itself would keep its host alive, through OnTrouble
		bare.carryOn(s)
		sh.put(shelved{bare, file})
	}
}

func (sh *Shelf) put(newest shelved) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.kept = append(sh.kept, newest)
	var size int64
	for i, k := range slices.Backward(sh.kept) {
		if size += k.file.Size(); size > maxShelvedBytes || len(sh.kept)-i > maxShelved {
			sh.kept = slices.Delete(sh.kept, 0, i+1)
			return
		}
	}
}
