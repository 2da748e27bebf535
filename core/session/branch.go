package session

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// Branch starts a new session that holds this one's first prompts and all that answered them.
func (st Store) Branch(from *Session, prompts int) (*Session, error) {
	if from.troubled {
		return nil, fmt.Errorf("session %s is not all saved, so it stays open; make room on the disk and try again", from.ID)
	}
	id := NewID()
	if prompts > 0 {
		if err := st.copyTurns(from, id, prompts); err != nil {
			_ = st.delete(id) // half a copy would pass for the newest session
			return nil, fmt.Errorf("cannot copy session %s, which stays as it is: %w", from.ID, err)
		}
	}
	s, err := st.Open(id, from.project)
	if err != nil {
		return nil, err
	}
	if s.parent = from.ID; from.Prefix != nil {
		s.SetPrefix(*from.Prefix)
	}
	s.Ledger.Restore(from.Ledger.State()) // going back refunds nothing
	s.Sync()
	return s, nil
}

func (st Store) copyTurns(from *Session, id string, prompts int) error {
	r, err := from.read()
	if err != nil {
		return err
	}
	defer r.Close()
	// From the end, since the first turn may be a reset with several prompts in it.
	count := len(r.turns) - (len(from.Prompts()) - prompts)
	if count < 1 || from.unsaved {
		return errors.New("its file lacks some of those turns")
	}
	if recorded := r.recordEnd(count); recorded > 0 {
		if err := copyPart(appender{path: st.recordPath(id)}, r.record, 0, recorded); err != nil {
			return err
		}
	}
	transcript := appender{path: st.path(id)}
	transcript.add(metaLine(id, from.Workspace, from.ID))
	return copyPart(transcript, r.transcript, r.afterMeta, r.turns[count-1].transcript.end)
}

func copyPart(to appender, from *os.File, start, end int64) error {
	if err := to.open(os.O_CREATE | os.O_EXCL); err != nil {
		return err
	}
	err := to.flush()
	if err == nil {
		_, err = io.Copy(to.file, io.NewSectionReader(from, start, end-start))
	}
	return errors.Join(err, to.file.Close())
}
