package tail

import (
	"bytes"
	"encoding/json"
	"sync"

	"noob/proto"
)

// A splitter turns the pieces of one file into events.
type splitter struct {
	names   *writers
	half    []byte // a line whose end has not come
	tooLong bool
}

func (s *splitter) add(piece []byte, u *Update) {
	if len(s.half) > 0 || s.tooLong {
		end := bytes.IndexByte(piece, '\n') + 1
		if end == 0 {
			s.hold(piece)
			return
		}
		s.hold(piece[:end])
		s.end(u)
		piece = piece[end:]
	}
	whole := bytes.LastIndexByte(piece, '\n') + 1
	s.decode(piece[:whole], u)
	s.hold(piece[whole:])
}

func (s *splitter) hold(part []byte) {
	if s.tooLong = s.tooLong || len(s.half)+len(part) > proto.MaxLine; s.tooLong {
		s.half = nil
	} else {
		s.half = append(s.half, part...)
	}
}

// end takes the half line for a whole one.
func (s *splitter) end(u *Update) {
	if s.tooLong {
		u.Skipped++
	}
	s.decode(s.half, u)
	s.half, s.tooLong = nil, false
}

// pause delivers a last frame that lacks only its newline.
func (s *splitter) pause(u *Update) {
	if bytes.HasSuffix(s.half, []byte("}")) && json.Valid(s.half) {
		s.end(u)
	}
}

// shareSize is what one goroutine decodes, so that a long log is read on all cores.
const shareSize = 16 << 10

func (s *splitter) decode(lines []byte, u *Update) {
	var shares []*Update
	var decoding sync.WaitGroup
	for len(lines) > 0 {
		_, rest, _ := bytes.Cut(lines[min(shareSize, len(lines)):], []byte("\n"))
		part, share := lines[:len(lines)-len(rest)], &Update{}
		lines, shares = rest, append(shares, share)
		decoding.Go(func() {
			for line := range bytes.Lines(part) {
				share.addLine(bytes.TrimSpace(line))
			}
		})
	}
	decoding.Wait()
	for _, share := range shares {
		for _, event := range share.Events {
			s.names.name(event)
		}
		u.Events, u.Skipped = append(u.Events, share.Events...), u.Skipped+share.Skipped
	}
}

// A writer that dies in mid-line leaves its scrap ahead of the next writer's frame.
const maxScraps = 8

func (u *Update) addLine(line []byte) {
	if len(line) == 0 {
		return
	}
	frame, err := proto.Decode(line)
	if _, ok := frame.(proto.Event); !ok {
		u.Skipped++
	}
	for scraps := 0; err != nil && scraps < maxScraps; scraps++ {
		next := bytes.Index(line[1:], []byte(`{"v":`))
		if next < 0 {
			return
		}
		line = line[1+next:]
		frame, err = proto.Decode(line)
	}
	if event, ok := frame.(proto.Event); ok {
		u.Events = append(u.Events, event)
	}
}
