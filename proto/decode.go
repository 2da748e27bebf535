package proto

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Decode parses one line. A field that is missing or of the wrong type is left
// zero. A frame of an unknown type or a newer version comes back as *Unknown.
// The error says why the line is no frame at all.
func Decode(line []byte) (Frame, error) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	version, name, err := decodeStamp(line)
	if err != nil {
		return nil, err
	}
	var f Frame
	if t := typeByName[name]; t != nil && version <= Version {
		f = t.new()
	} else {
		f = &Unknown{Type: name}
	}
	if err := json.Unmarshal(line, f); err != nil {
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); !mistyped {
			return nil, notJSON(err)
		}
		dropMistypedFailure(f, line)
	}
	if s, ok := f.(*AgentState); ok && !s.State.Ended() && s.State != JobQueued && s.State != JobRunning {
		s.State = JobUnknown
	}
	return f, nil
}

func decodeStamp(line []byte) (version uint64, name string, err error) {
	// Writers put v and t first, which spares nearly every line a second parse.
	if rest, ok := bytes.CutPrefix(line, []byte(`{"v":`)); ok && len(rest) > 0 && '0' <= rest[0] && rest[0] <= '9' {
		if tail, ok := bytes.CutPrefix(rest[1:], []byte(`,"t":"`)); ok {
			word, _, _ := bytes.Cut(tail, []byte(`"`))
			if t := typeByName[string(word)]; t != nil {
				return uint64(rest[0] - '0'), t.name, nil
			}
		}
	}
	var stamp struct {
		V *uint64 `json:"v"`
		T string  `json:"t"`
	}
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(line, &stamp); {
	case errors.As(err, &syntax):
		return 0, "", notJSON(err)
	case err != nil || stamp.V == nil:
		return 0, "", errors.New(`a frame is an object with a whole number "v" and a string "t"`)
	}
	return *stamp.V, stamp.T, nil
}

func notJSON(err error) error { return fmt.Errorf("not JSON: %w", err) }

// encoding/json allocates a pointer before it notices the wrong type, which
// would turn "error":false into a failure.
func dropMistypedFailure(f Frame, line []byte) {
	var raw struct {
		Error json.RawMessage `json:"error"`
	}
	if json.Unmarshal(line, &raw) != nil || bytes.HasPrefix(raw.Error, []byte("{")) {
		return
	}
	switch f := f.(type) {
	case *ToolEnd:
		f.Error = nil
	case *Reply:
		f.Error = nil
	}
}
