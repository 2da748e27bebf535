package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"noob/core/textfile"
	"noob/proto"
)

// Measure adds each session's record to its size, and fills in how full its
// context was after its last request, where that is known.
func (st Store) Measure(sessions []proto.SavedSession) {
	index := st.index()
	inParallel(sessions, func(part []proto.SavedSession) {
		buf := make([]byte, readSize)
		for i := range part {
			st.measure(&part[i], index[part[i].ID], buf)
		}
	})
}

func (st Store) measure(saved *proto.SavedSession, indexed proto.SavedSession, buf []byte) {
	var last struct {
		Usage   proto.Tokens // in the record
		Context int          // in the transcript
	}
	line, size := lastUsage(st.recordPath(saved.ID), buf)
	_ = json.Unmarshal(line, &last) // a damaged line says nothing
	if saved.Bytes += size; last.Usage.Prompt == 0 {
		line, _ = lastUsage(st.path(saved.ID), buf)
		_ = json.Unmarshal(line, &last)
	}
	saved.ContextUsed = cmp.Or(last.Usage.Prompt+last.Usage.Completion, last.Context, indexed.ContextUsed)
	saved.ContextTotal = cmp.Or(last.Usage.ContextTotal, indexed.ContextTotal)
}

// maxLookBack bounds the cost of a file that records no usage.
const maxLookBack = 1 << 20

// lastUsage returns a file's last line of that type, or nil, and its size. Such lines are short.
func lastUsage(path string, buf []byte) (line []byte, size int64) {
	const margin = 1 << 10
	file, info, err := textfile.Open(path)
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	for end := info.Size(); end > info.Size()-maxLookBack; end -= int64(len(buf) - 2*margin) {
		start := max(end-int64(len(buf)), 0)
		n, err := file.ReadAt(buf[:end-start], start)
		if err != nil && err != io.EOF {
			break
		}
		if at := bytes.LastIndex(buf[:n], []byte(`"t":"usage"`)); at >= margin || (at >= 0 && start == 0) {
			line, _, _ = bytes.Cut(buf[bytes.LastIndexByte(buf[:at], '\n')+1:n], []byte("\n"))
			break
		}
		if start == 0 {
			break
		}
	}
	return line, info.Size()
}
